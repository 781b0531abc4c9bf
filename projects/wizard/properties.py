"""Choosing the property that a column fills: one that the schema has if that suits, else a new one."""

import re
from collections.abc import Collection
from typing import Any

from mappings.models import KEYWORD, NAME, Property
from mappings.models.schema import Schema
from projects.wizard.additions import Additions, allowed_vocabularies
from projects.wizard.names import same, steps_of, unnumbered, unused, words_of
from projects.wizard.profiles import Column

Declaration = dict[str, Any]
"""A property as `project.yaml` declares it."""

KEYWORDS = {"keyword", "tag", "topic", "subject", "theme", "category"}
SYNONYMS = {
    "description": {"abstract", "summary"},
    "published": {"date", "issued", "date_published", "publication_date"},
    "language": {"lang"},
    "url": {"link", "homepage", "website"},
    "licence": {"license"},
}
P_VALUE = re.compile(r"(adj(usted)?_?)?[pq](_?val(ue)?)?(_?adj)?|fdr")
DETAILS = {"name", "id", "value", "text", "label", "title", "type", "code", "url"}
"""Steps of a path that say little without the step before them."""


class PropertyChooser:
    def __init__(self, schema: Schema, additions: Additions) -> None:
        """What the schema lacks is put into `additions`."""
        self.schema, self.additions = schema, additions
        self.allowed = allowed_vocabularies()

    def fill(self, node: dict[str, Any], column: Column) -> None:
        """Give a node entry the property that suits a column."""
        properties = node.setdefault("properties", {})
        name = self._property(column, node.get("type", ""), properties)
        value = briefly(column.value())
        if column.many and not _takes_many(self._declared()[name]):
            whole = briefly(column.value(split=False))
            value = whole if column.separator else {"join": briefly(column.value()), "with": ", "}
        earlier = properties.get(name)
        properties[name] = (
            [*(earlier if isinstance(earlier, list) else [earlier]), value] if earlier else value
        )

    def fill_edge(self, edge: dict[str, Any], column: Column) -> None:
        """Rows with the same ends are one edge, so a new property keeps all their values, or the least p."""
        name, filled = property_name(column), edge.setdefault("properties", {})
        declared: Declaration = {"type": column.kind, "many": True}
        if column.kind == "number" and not column.many and P_VALUE.fullmatch(name):
            declared = {"type": column.kind, "fuse": Property.Fuse.MIN.value}
            if name in self.schema.properties and self.schema.properties[name].fuse != declared["fuse"]:
                name += "_min"
        known = self._declared().get(name, {})
        if known.get("type") != column.kind or name in filled or (column.many and not known.get("many")):
            name = self._add_property(name, declared)
        filled[name] = briefly(column.value())

    def for_concepts(self, column: Column, vocabulary: str) -> str:
        """The property for an edge's end. It cannot be private, since the edge shows its concepts."""
        wanted, declared = property_name(column), self._declared()
        known = [
            name
            for name in sorted(declared, key=lambda name: (name != wanted, name == KEYWORD, name))
            if vocabulary in declared[name].get("vocabularies", ()) and name not in self.schema.private
        ]
        return known[0] if known else self._add_property(wanted, {"vocabularies": [vocabulary]})

    def _declared(self) -> dict[str, Declaration]:
        """The properties that a column may fill, in the schema or among the additions."""
        known: dict[str, Declaration] = {
            name: {"vocabularies": self.allowed[name]}
            if each.takes_concepts
            else {"type": each.kind, "many": each.many}
            for name, each in self.schema.properties.items()
            if each.active and name != NAME
        }
        return self.additions["properties"] | known

    def _property(self, column: Column, type: str, taken: Collection[str]) -> str:
        """One that is called as the column is, else one that takes its vocabulary, else a new one."""
        wanted, code = property_name(column), vocabulary_for(column)
        usable = {name: each for name, each in sorted(self._declared().items()) if self._belongs(name, type)}
        namesakes = [
            name
            for name, each in usable.items()
            if (_means(unnumbered(name), wanted) or name == _with_type(wanted, each))
            and _suits(each, column)
            and (name not in taken or _takes_many(each))
        ]
        allowing = [name for name, each in usable.items() if code in each.get("vocabularies", ())]
        if best := next((name for name in namesakes if name in allowing), None):
            return best
        if namesakes and (code is None or namesakes[0] != KEYWORD):
            return namesakes[0]
        if code:
            free = (name for name in allowing if name not in taken)
            return next(free, None) or self._add_property(wanted, {"vocabularies": [code]})
        if wanted in KEYWORDS and column.kind == "text":
            return KEYWORD
        return self._add_property(wanted, {"type": column.kind} | ({"many": True} if column.many else {}))

    def _belongs(self, property: str, type: str) -> bool:
        domain = self.schema.properties[property].domain if property in self.schema.properties else None
        return not domain or bool(set(domain) & set(self.schema.lineage.get(type, ())))

    def _add_property(self, wanted: str, declared: Declaration) -> str:
        namesake = self._declared().get(wanted)
        if namesake and _with_type(wanted, namesake) != _with_type(wanted, declared):
            wanted = _with_type(wanted[:90], declared)
        name = unused(wanted[:100], [*self.schema.properties, *self.additions["properties"]])
        self.additions["properties"][name] = declared
        return name


def briefly(value: dict[str, Any]) -> Any:
    return value["column"] if value.keys() == {"column"} else value


def _with_type(name: str, declared: Declaration) -> str:
    """A name that tells a property from its namesake of another type, as `year_text` beside `year`."""
    return f"{name}_{declared.get('type', 'concept')}"


def _takes_many(declared: Declaration) -> bool:
    return "vocabularies" in declared or bool(declared.get("many"))


def _suits(declared: Declaration, column: Column) -> bool:
    """Whether a property can hold a column's values. One text can hold a whole list."""
    kind = declared.get("type", "text")
    if kind == "text":
        return True
    years = column.kind == "integer" and all(len(text) == 4 for text, _ in column.common)
    fits = kind == column.kind or (kind, column.kind) == ("number", "integer") or (kind == "date" and years)
    return fits and (_takes_many(declared) or not column.many)


def vocabulary_for(column: Column) -> str | None:
    """Numbers and short words match some code by chance, so the evidence must be more than that."""
    for coverage in column.coverage:
        if not coverage.telling:
            continue
        if same(coverage.vocabulary, property_name(column)) or coverage.expected:
            return coverage.vocabulary
        recurring = column.distinct <= 0.2 * column.values and column.length > 4
        enough = 0.6 if property_name(column) in KEYWORDS or not recurring else 0.2
        if column.kind in ("text", "url") and coverage.share >= enough:
            return coverage.vocabulary
    return None


def property_name(column: Column) -> str:
    steps = steps_of(column.name)
    if len(steps) > 1 and steps[-1] in DETAILS:
        return steps[-2] if steps[-1] in ("name", "value", "text", "label") else "_".join(steps[-2:])
    # `pages` holds one number, where `topics` holds several topics.
    plain = "_".join(words_of(column.name))
    return plain if len(steps) == 1 and plain and column.kind in ("integer", "number") else steps[-1]


def _means(property: str, wanted: str) -> bool:
    return (
        same(property, wanted) or wanted in SYNONYMS.get(property, ()) or property in SYNONYMS.get(wanted, ())
    )
