"""From the names of files and columns to names for the schema."""

import re
from collections.abc import Collection

_WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PREFIX = re.compile(r"(?<![^/@])[\w-]+:(?=\w)")
_UNCHANGED = (
    "ss",
    "us",
    "is",
    "tics",
    "sics",
    "mics",
    "thics",
    "series",
    "species",
    "news",
    "alias",
    "rights",
)


def words_of(name: str) -> list[str]:
    """`dc:dateCreated` gives `date`, `created`."""
    return [word.lower() for word in _WORD.findall(_CAMEL.sub(" ", _PREFIX.sub("", name)))]


def steps_of(column: str) -> list[str]:
    """The steps of a path, each as one name: `meta.Creators[].full name` ends in `creator`, `full_name`."""
    steps = (words_of(step) for step in re.split(r"(?<=\S)[./](?=\S)", column))
    return ["_".join([*words[:-1], singular(words[-1])]) for words in steps if words] or ["value"]


def singular(word: str) -> str:
    if len(word) < 4 or word.endswith(_UNCHANGED):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word.removesuffix("s")


def same(one: str, other: str) -> bool:
    return steps_of(one)[-1].replace("_", "") == steps_of(other)[-1].replace("_", "")


def unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(each for each in numbered if each not in taken)
