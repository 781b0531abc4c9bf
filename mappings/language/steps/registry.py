"""Finding a step by its name."""

from functools import cache
from hashlib import blake2b
from importlib.metadata import entry_points
from inspect import getfile
from pathlib import Path
from typing import Any

from kgportal.errors import did_you_mean
from kgportal.formats.documents import Document, ProblemsError
from mappings.language.steps import lookups, people, pieces, text
from mappings.language.steps.base import Step

BUILT_IN: dict[str, type[Step]] = {
    "lower": text.Lower,
    "upper": text.Upper,
    "capitalize": text.Capitalize,
    "squeeze": text.Squeeze,
    "strip_html": text.StripHtml,
    "digest": text.Digest,
    "replace": text.Replace,
    "format": text.Format,
    "compute": text.Compute,
    "float": text.Float,
    "split": pieces.Split,
    "split_outside_brackets": pieces.SplitOutsideBrackets,
    "extract": pieces.Extract,
    "skip": pieces.Skip,
    "json": pieces.Json,
    "translate": lookups.Translate,
    "lookup": lookups.Lookup,
    "person_name": people.PersonName,
}


@cache
def added() -> dict[str, type[Step]]:
    return {point.name: point.load() for point in entry_points(group="kgportal.steps")}


def kinds() -> dict[str, type[Step]]:
    """Every step by its name, the built-in ones first."""
    return BUILT_IN | {name: kind for name, kind in added().items() if name not in BUILT_IN}


@cache
def code_digest(kind: type[Step]) -> str:
    """Of the file that defines a plug-in's step. Empty for a built-in one, which `REVISION` covers."""
    return "" if kind in BUILT_IN.values() else blake2b(Path(getfile(kind)).read_bytes()).hexdigest()


def read_step(written: Any) -> Step:
    """The step that a name, or a map from one name to its options, stands for."""
    if isinstance(written, str):
        written = {written: None}
    if not isinstance(written, dict) or len(written) != 1:
        raise ValueError("A step is a name, or one name with its options, as in {split: ';'}.")
    [(name, options)] = written.items()
    kind = BUILT_IN.get(name) or added().get(name)
    if kind is None:
        names = list(kinds())
        hint = did_you_mean(str(name), names) or f" The steps are {', '.join(names)}."
        raise ValueError(f"There is no step '{name}'.{hint}")
    try:
        return Document(options).read_as(kind)
    except ProblemsError as error:
        raise ValueError(f"{name}: {' '.join(each.message for each in error.problems)}") from None
