"""From the names of files and columns to names for the schema."""

import re
from collections.abc import Iterable

from kgportal.files.names import UniqueNames

AUTHORITIES = ("orcid", "isni", "viaf", "ror")
"""Registers of people and organisations. Their ids tell namesakes apart, even if few rows have one."""
IDS = (
    *("id", "identifier", "uuid", "slug", "iri", "uri", "key", "pid", "accession"),
    *AUTHORITIES,
    *("code", "doi", "isbn"),
)
NAMES = ("name", "title", "label", "full_name", "display_name", "pref_label", "titel", "titre", "nom")
AGENTS = dict.fromkeys(
    ("author", "creator", "contributor", "editor", "reviewer", "translator", "maintainer", "teacher"),
    "Person",
) | dict.fromkeys(("publisher", "organisation", "organization", "institution", "funder"), "Organisation")

_WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PREFIX = re.compile(r"(?<![^/@])[\w-]+:(?=\w)")
_UNCHANGED = (
    "ss", "us", "is", "tics", "sics", "mics", "thics", "series", "species", "news", "alias", "rights",
)  # fmt: skip


def words_of(name: str) -> list[str]:
    """`dc:dateCreated` gives `date`, `created`."""
    return [word.lower() for word in _WORD.findall(_CAMEL.sub(" ", _PREFIX.sub("", name)))]


def steps_of(column: str) -> list[str]:
    """The steps of a path, each as one name: `meta.Creators[].full name` ends in `creator`, `full_name`."""
    steps = (words_of(step) for step in re.split(r"(?<=\S)[./](?=\S)", column))
    return ["_".join([*words[:-1], singular(words[-1])]) for words in steps if words] or ["value"]


def holder_of(column: str) -> str:
    """The path of the list of objects that holds a column. Empty if there is none, or lists are nested."""
    holder, found, rest = column.partition("[].")
    return holder if found and "[]" not in rest else ""


def agent_element(column: str) -> str:
    """The path of the XML element for a person or an organisation that holds a column, if one does."""
    steps = column.split("/")
    roles = [number for number, step in enumerate(steps, 1) if steps_of(step)[-1] in AGENTS]
    return "/".join(steps[: roles[-1]]) if roles else ""


def id_word(column: str) -> str | None:
    """The word of `IDS` by which a column's name says that it holds ids, as `orcid` in `ORCID iD`."""
    words = steps_of(column)[-1].split("_")
    return next((word for word in words if word in AUTHORITIES), words[-1] if words[-1] in IDS else None)


def name_word(column: str) -> str | None:
    """The word of `NAMES` by which a column's name says that it holds names."""
    last = steps_of(column)[-1]
    return next((word for word in (last, last.rpartition("_")[2]) if word in NAMES), None)


def singular(word: str) -> str:
    if len(word) < 4 or word.endswith(_UNCHANGED):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word.removesuffix("s")


def same(one: str, other: str) -> bool:
    return steps_of(one)[-1].replace("_", "") == steps_of(other)[-1].replace("_", "")


def unused(name: str, taken: Iterable[str]) -> str:
    """The name, or else the name with the first number that is not taken: `year_2`."""
    return UniqueNames(taken, fold=True).new(name)


def unnumbered(name: str) -> str:
    """The name without the number that `unused` added."""
    return re.sub(r"_[2-9]$", "", name)
