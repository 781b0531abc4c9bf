"""Keys that are written out in a source's `fetch`, where a variable should hold them.

The portal takes no new one, but stored sources and project folders may have them. These run, and whatever
shows or copies their settings goes through this module.
"""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_plus

from ingest.fetchers.spec import ENV
from kgportal.formats.documents import Path, Problem, ProblemsError
from kgportal.outbound import keys
from kgportal.outbound.addresses import without_parameters

Fetch = dict[str, Any]
NOT_SENT = {"file", "upload", "exclude", "checksum", "paging"}


def find(fetch: Any) -> dict[str, str]:
    """Each key, with the name of its parameter or header."""
    found = {}

    def note(path: Path, name: str, key: str) -> str:
        found[key if path[-1] == name else unquote_plus(key)] = name
        return key

    _rewrite(fetch, note)
    return found


def masked(fetch: Any) -> Any:
    return _rewrite(fetch, lambda path, name, key: keys.MASK)


def accept(fetch: Any, stored: Fetch, at: Path = ("fetch",)) -> Any:
    """What a user entered, with the stored key in place of each mask. Raises for any other key.

    A key is kept only for the address that it had, or an editor could have it sent to a host of their own.
    """
    known: dict[tuple[Path, str], list[str]] = {}
    problems = []

    def remember(path: Path, name: str, key: str) -> str:
        known.setdefault((path, name), []).append(key)
        return key

    def restore(path: Path, name: str, key: str) -> str:
        if (kept := known.get((path, name))) and key in (keys.MASK, kept[0]):
            return kept.pop(0)
        problems.append(Problem((*at, *path), _refusal(path, name, key)))
        return key

    if _destination(fetch) == _destination(stored):
        _rewrite(stored, remember)
    fetch = _rewrite(fetch, restore)
    if problems:
        raise ProblemsError(problems)
    return fetch


def with_variables(fetch: Fetch, source_name: str) -> tuple[Fetch, list[str]]:
    """The settings with an `_env` key in place of each key, and the variables that these name."""
    variables: list[str] = []

    def variable(name: str) -> str:
        stem = re.sub(r"[^A-Z0-9]+", "_", f"{source_name}_{name}".upper()).strip("_")
        variables.append(stem if stem[:1].isalpha() else f"SOURCE_{stem}")
        return variables[-1]

    def convert(section: Any) -> Any:
        if not isinstance(section, dict):
            return [convert(item) for item in section] if isinstance(section, list) else section
        result = {}
        for name, value in section.items():
            plain = isinstance(value, str) or (isinstance(value, list) and not any(map(_is_section, value)))
            if plain and find({name: value}):
                result[name + ENV] = variable(name)
            else:
                result[name] = value if name in NOT_SENT else convert(value)
        return result

    return convert(_keys_into_query(fetch)), variables


def _keys_into_query(fetch: Fetch) -> Fetch:
    """So that the address itself stays readable, and only its key goes into a variable."""
    section = fetch.get("oai_pmh") or fetch
    moved = {}

    def take(name: str, value: str) -> bool:
        if keys.is_key(name, value):
            moved[name] = value
        return name in moved

    url = without_parameters(section.get("url", ""), take)
    if not moved:
        return fetch
    query = fetch.get("query", {})
    moved = {name: key for name, key in moved.items() if name + ENV not in query}
    address = {"url": url} if section is fetch else {"oai_pmh": section | {"url": url}}
    return fetch | address | {"query": moved | query}


def _rewrite(value: Any, replace: Callable[[Path, str, str], str], path: Path = ()) -> Any:
    """Settings of any shape, with `replace(path, name, key)` for each key."""
    if isinstance(value, dict):
        return {
            name: member
            if str(name).endswith(ENV) or (not path and name in NOT_SENT)
            else _rewrite(member, replace, (*path, name))
            for name, member in value.items()
        }
    if isinstance(value, list):
        return [_rewrite(item, replace, path) for item in value]
    if not path or not isinstance(value, str | int) or isinstance(value, bool):
        return value
    if keys.is_key(name := str(path[-1]), str(value)):
        return replace(path, name, str(value))
    if isinstance(value, str) and "://" in value:
        return keys.replace_in_address(value, lambda name, key: replace(path, name, key))
    return value


def _is_section(value: Any) -> bool:
    return isinstance(value, dict | list)


def _destination(fetch: Any) -> Any:
    """Where the keys go: an address without its parameters, or else all of a plug-in's settings."""
    if not isinstance(fetch, dict):
        return None
    section = repository if isinstance(repository := fetch.get("oai_pmh"), dict) else fetch
    if url := section.get("url"):
        return str(url).partition("?")[0]
    return section.get("url_env") or masked({name: fetch[name] for name in fetch.keys() - NOT_SENT})


def _refusal(path: Path, name: str, key: str) -> str:
    if key == keys.MASK:
        return (
            f"{keys.MASK} stands for a stored key, which is kept only for the address that it had. "
            f"Name a variable that holds the key, with '{name}{ENV}'."
        )
    if path[-1] == name:
        return f"A credential in '{name}' would be stored. Use '{name}{ENV}'."
    if name == "password":
        return "A password in the address would be stored. Use 'auth' or 'url_env'."
    return f"The key '{name}' in the address would be stored. Use '{name}{ENV}' under 'query', or 'url_env'."
