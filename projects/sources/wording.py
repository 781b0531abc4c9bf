"""A definition as people read it: in words, as YAML, and as a difference."""

from difflib import unified_diff
from typing import Any, NamedTuple

from ingest.fetchers.written_keys import masked
from kgportal.formats.documents import to_yaml


class InputSummary(NamedTuple):
    kind: str
    place: str


class DiffLine(NamedTuple):
    kind: str
    """`added`, `withdrawn`, `same`, or `gap` between two changes."""
    text: str


def input_of(fetch: dict[str, Any]) -> InputSummary:
    fetch = masked(fetch)
    if uploads := fetch.get("upload"):
        more = f" and {len(uploads) - 3} more" if len(uploads) > 3 else ""
        return InputSummary("Upload", ", ".join(each["name"] for each in uploads[:3]) + more)
    if place := _setting(fetch, "file"):
        return InputSummary("Server file", place)
    if place := _setting(fetch, "url"):
        return InputSummary("Paged API" if fetch.get("paging") else "Address", place)
    if repository := fetch.get("oai_pmh"):
        return InputSummary("OAI-PMH", _setting(repository, "url"))
    return InputSummary("Plug-in", ", ".join(fetch))


def as_yaml(definition: dict[str, Any]) -> str:
    shown = {key: masked(value) if key == "fetch" else value for key, value in definition.items()}
    return to_yaml(_without_nulls(shown))


def difference(old: dict[str, Any], new: dict[str, Any]) -> list[DiffLine]:
    kinds = {"+": "added", "-": "withdrawn", " ": "same", "@": "gap"}
    lines = unified_diff(as_yaml(old).splitlines(), as_yaml(new).splitlines(), n=4)
    return [DiffLine(kinds[line[0]], "…" if line[0] == "@" else line[1:]) for line in list(lines)[3:]]


def _setting(settings: dict[str, Any], key: str) -> str:
    return f"${settings[f'{key}_env']}" if settings.get(f"{key}_env") else settings.get(key, "")


def _without_nulls(data: Any) -> Any:
    """`Document.parse` would read `null` back as text."""
    if isinstance(data, dict):
        return {key: _without_nulls(value) for key, value in data.items() if value is not None}
    return [_without_nulls(item) for item in data] if isinstance(data, list) else data
