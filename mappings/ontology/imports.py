"""Bringing an ontology into the schema."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from kgportal.errors import did_you_mean
from kgportal.formats.documents import Document, Problem, ProblemsError
from kgportal.models import Project
from mappings.models import KEYWORD, NAME
from mappings.ontology.reader import Declarations, Ontology, read_ontology
from mappings.schema.declarations import declarations, declarations_in, save_schema
from mappings.schema.spec import FUSED_TYPES, NOUNS, SchemaSpec


@dataclass(frozen=True)
class Element:
    noun: str
    name: str
    declaration: dict[str, Any]
    change: str
    """`new`, `changed` or `unchanged`."""

    @property
    def active(self) -> bool:
        return self.declaration.get("active", True)


@dataclass(frozen=True)
class Imported:
    elements: list[Element]
    warnings: list[str]

    def __str__(self) -> str:
        nouns = Counter(each.noun for each in self.elements)
        changes = Counter(each.change for each in self.elements)
        inactive = sum(not each.active for each in self.elements)
        sizes = ", ".join(f"{nouns[one]:,} {one if nouns[one] == 1 else many}" for many, one in NOUNS.items())
        return f"{sizes}: {changes['new']:,} new, {changes['changed']:,} changed, {inactive:,} inactive."


def import_ontology(
    name: str, data: bytes, *, active: Collection[str] = (), inactive: Collection[str] = (), save: bool = True
) -> Imported:
    """Add and update; nothing is removed, and what an ontology cannot say, such as `merge_on`, stays."""
    ontology = read_ontology(name, data, declarations())
    wanted = selected(ontology, active, inactive)
    with Project.lock():
        now = declarations()
        merged = {
            section: {each: overlaid(now[section].get(each, {}), new) for each, new in elements.items()}
            for section, elements in wanted.items()
        }
        document = Document(merged, name)
        shortest = declarations_in(document.read_as(SchemaSpec))
        if save:
            changed = {
                section: {
                    each: new
                    for each, new in elements.items()
                    if shortest[section][each] != now[section].get(each)
                }
                for section, elements in merged.items()
            }
            save_schema(Document(changed, name))
    elements = [
        Element(NOUNS[section], each, new, _change(now[section].get(each), new))
        for section in NOUNS
        for each, new in sorted(shortest[section].items())
    ]
    return Imported(elements, ontology.warnings)


def selected(ontology: Ontology, active: Collection[str], inactive: Collection[str]) -> Declarations:
    """Where `active` names any type, only those are active; likewise properties and relations.

    A type stands for its subtypes too, and the nearest one that is named decides.
    """
    sections = ontology.declarations
    known = {name for elements in sections.values() for name in elements}
    if unknown := [name for name in (*active, *inactive) if name not in known]:
        raise ProblemsError(
            Problem((), f"The ontology has no '{name}'.{did_you_mean(name, known)}") for name in unknown
        )
    chosen = dict.fromkeys(active, True) | dict.fromkeys(inactive, False)

    def state(elements: dict[str, dict[str, Any]], name: str, narrowed: bool) -> dict[str, bool]:
        if name not in chosen and "active" in elements[name]:
            return {}  # Deprecated, which only naming it overrules.
        while name and name not in chosen:
            name = elements[name].get("is_a", "")
        return {"active": chosen[name]} if name else {"active": False} if narrowed else {}

    result: Declarations = {}
    for section, elements in sections.items():
        narrowed = any(name in elements for name in active)
        result[section] = {name: each | state(elements, name, narrowed) for name, each in elements.items()}
    for name in result["properties"].keys() & {NAME, KEYWORD}:
        result["properties"][name] = {"iri": result["properties"][name]["iri"]}
    return result


def overlaid(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """Two declarations of one element. What curators chose for its values wins over an ontology's range."""
    merged = below | above
    if "vocabularies" in merged:
        return {key: value for key, value in merged.items() if key not in ("type", "many")}
    if (fuse := merged.get("fuse")) not in (None, "unite", "priority"):
        merged.pop("many", None)
    if fuse in FUSED_TYPES and merged.get("type") not in FUSED_TYPES[fuse]:
        merged |= {"type": (above if "fuse" in above else below).get("type", "text")}
    return merged


def _change(old: dict[str, Any] | None, new: dict[str, Any]) -> str:
    return "new" if old is None else "unchanged" if old == new else "changed"
