"""A first mapping, from the profile of the input and from what the schema already has."""

import re
from collections import defaultdict
from typing import Any

from ingest.wizard.additions import Additions
from ingest.wizard.naming import same, singular, steps_of, unused, words_of
from ingest.wizard.profiles import Column, Profile
from mappings.models import KEYWORD, NAME, Property
from mappings.schema.reading import Schema
from vocabularies.models import KEYWORD_VOCABULARY

IDS = ("id", "identifier", "uuid", "slug", "iri", "uri", "key", "pid", "accession", "code", "doi", "isbn")
NAMES = ("name", "title", "label", "full_name", "display_name", "pref_label", "titel", "titre", "nom")
KEYWORDS = {"keyword", "tag", "topic", "subject", "theme", "category"}
AGENTS = dict.fromkeys(
    ("author", "creator", "contributor", "editor", "reviewer", "translator", "maintainer", "teacher"),
    "Person",
) | dict.fromkeys(("publisher", "organisation", "organization", "institution", "funder"), "Organisation")
POINTERS = {"id", "parent", "ref", "of", "previous", "next", "after", "related"}
SYNONYMS = {
    "description": {"abstract", "summary"},
    "published": {"date", "issued", "date_published", "publication_date"},
    "language": {"lang"},
    "url": {"link", "homepage", "website"},
    "licence": {"license"},
}
VAGUE = {"data", "export", "download", "file", "page", "list", "all", "api", "sheet", "table", "final", "new"}
VAGUE |= {
    "result",
    "hit",
    "row",
    "record",
    "oai",
    "dump",
    "copy",
    "json",
    "csv",
    "xml",
    "catalogue",
    "catalog",
}
DETAILS = {"name", "id", "value", "text", "label", "title", "type", "code", "url"}
"""Steps of a path that say little without the step before them."""


def propose_mapping(name: str, records: str, profile: Profile) -> tuple[dict[str, Any], Additions]:
    """`nodes` and `edges` for the source of this name and `read.records`, and what the schema lacks."""
    proposer = Proposer(profile)
    return proposer.mapping(name, records), proposer.additions


class Proposer:
    def __init__(self, profile: Profile) -> None:
        self.profile, self.schema = profile, Schema.read()
        self.additions: Additions = {"types": {}, "properties": {}, "relations": {}}
        self.allowed: dict[str, set[str]] = defaultdict(set)
        for name, code in Property.objects.exclude(vocabularies=None).values_list(
            "name", "vocabularies__code"
        ):
            self.allowed[name].add(code)
        self.nodes: dict[str, Any] = {}
        self.edges: list[Any] = []

    def mapping(self, name: str, records: str) -> dict[str, Any]:
        words = [singular(word) for word in [*words_of(records)[-1:], *words_of(name)] if word.isalpha()]
        self.entry = next(iter(words[:1]), "") if records else ""
        if not self.entry or self.entry in VAGUE | {"item"}:
            self.entry = next((word for word in reversed(words) if word not in VAGUE), "item")
        self.type = self._type(self.entry.title())
        names = {column.name for column in self.profile.columns}
        columns = [column for column in self.profile.columns if column.filled and not _aside(column, names)]
        lists = self._lists_of_objects(columns)
        columns = [column for column in columns if _holder(column) not in lists]
        title = _title(columns)
        key = self._key(columns, title)
        # Other sources count from 1 as well, and their records are other things.
        self.scope = "-".join(words_of(name)) if key.kind == "integer" else self.entry
        node: dict[str, Any] = {"type": self.type, "id": self._id(self.scope, key)}
        self.nodes[self.entry] = node | ({"name": title.name} if title else {})
        for column in columns:
            if column.name == key.name or column is title:
                continue
            if key.name in column.refers_to and (
                key.kind != "integer" or POINTERS & set(words_of(column.name))
            ):
                self._reference(column, key)
            elif role := _role(column):
                self._agent(column, role)
            else:
                self.fill(self.nodes[self.entry], column)
        for holder, inside in lists.items():
            self._objects(holder, inside)
        return {"nodes": self.nodes} | ({"edges": self.edges} if self.edges else {})

    def fill(self, node: dict[str, Any], column: Column) -> None:
        """Give a node entry the property that suits a column."""
        value: Any = {"column": column.name, "split": column.separator} if column.separator else column.name
        properties = node.setdefault("properties", {})
        name = self._concept_property(column, properties) or self._plain_property(column, properties)
        earlier = properties.get(name)
        properties[name] = (
            [*(earlier if isinstance(earlier, list) else [earlier]), value] if earlier else value
        )

    def _key(self, columns: list[Column], title: Column | None) -> Column:
        def rank(column: Column) -> tuple[int, int]:
            steps = steps_of(column.name)
            last = steps[-1].rpartition("_")[2]
            return IDS.index(last) if last in IDS else len(IDS), len(steps) + (last != steps[-1])

        size = self.profile.records
        named = [each for each in columns if rank(each)[0] < len(IDS) and not each.many]
        # A column that is called an id is one even if a few rows repeat or lack it: the dry run shows those.
        if ids := [each for each in named if each.distinct >= 0.9 * size]:
            return min(ids, key=rank)
        if size > 1 and self.profile.files == size:
            return Column(name="_stem")
        complete = [each for each in columns if each.unique and each.filled == size and not each.many]
        addresses = [each for each in complete if each.kind == "url"]
        codes = [each for each in complete if each.kind in ("text", "integer") and each.length <= 40]
        titles = [title] if title and title.distinct >= 0.9 * size else []
        first = [each for each in codes if each is columns[0]]
        return next(iter([*first, *addresses, *titles, *codes]), Column(name="_row", kind="integer"))

    def _id(self, entry: str, key: Column, column: str = "", split: str = "") -> Any:
        """Ids carry their entry's name, since nodes with one id are one node whatever their source."""
        column = column or key.name
        universal = key.common and all(re.match(r"https?://|(urn|oai):", text) for text, _ in key.common)
        if not (universal or split or set("{}") & set(column)):
            return {"template": f"{entry}:{{{column}}}"}
        value = {"column": column, "split": split, "prefix": "" if universal else f"{entry}:"}
        return {option: text for option, text in value.items() if text} if split or not universal else column

    def _reference(self, column: Column, key: Column) -> None:
        end = {"type": self.type, "id": self._id(self.scope, key, column.name, column.separator)}
        words = words_of(re.split(r"[./]", column.name)[-1])  # A verb such as `follows` is no plural.
        self._edge("_".join(word for word in words if word not in ("id", "ids")) or "related", end, self.type)

    def _agent(self, column: Column, role: str) -> None:
        type = self._type(AGENTS[role])
        # Also where the sample has one in each record, since a later record may list several.
        split = {"split": column.separator} if column.separator else {}
        node = {"type": type, "for_each": {"column": column.name, **split, "as": role}}
        entry = unused(role, self.nodes)
        self.nodes[entry] = node | {"id": self._id(type.lower(), column, role), "name": role}
        self._edge(role, entry, type)

    def _lists_of_objects(self, columns: list[Column]) -> dict[str, list[Column]]:
        """Lists whose objects have a name, and more to them than a label of a concept."""
        lists: dict[str, list[Column]] = defaultdict(list)
        for column in columns:
            if holder := _holder(column):
                lists[holder].append(column)
        return {
            holder: inside
            for holder, inside in lists.items()
            if (title := _title(inside, single=False)) is not None
            and steps_of(holder)[-1] not in KEYWORDS
            and (steps_of(holder)[-1] in AGENTS or (len(inside) > 1 and not self._vocabulary(title)))
        }

    def _objects(self, holder: str, inside: list[Column]) -> None:
        role = steps_of(holder)[-1]
        type = self._type(AGENTS.get(role, role.title().replace("_", "")))
        columns = [
            each.model_copy(update={"name": role + each.name.removeprefix(f"{holder}[]"), "many": False})
            for each in inside
        ]
        title = _title(columns)
        assert title is not None
        ids = (each for each in columns if steps_of(each.name)[1:] == ["id"] and each.values >= title.values)
        key = next(ids, title)
        node = {"type": type, "for_each": {"column": holder, "as": role}}
        node |= {"id": self._id(type.lower(), key), "name": title.name}
        for column in columns:
            if column is not title and column is not key:
                self.fill(node, column)
        entry = unused(role, self.nodes)
        self.nodes[entry] = node
        self._edge(role, entry, type)

    def _type(self, wanted: str) -> str:
        known = (name for name, type in self.schema.types.items() if type.active and same(name, wanted))
        if name := next(known, None):
            return name
        name = unused(wanted, [*self.schema.types, "Concept"])
        self.additions["types"][name] = {}
        return name

    def _edge(self, wanted: str, end: Any, type: str) -> None:
        def fits(own: str, allowed: Any) -> bool:
            return allowed is None or (own in self.schema.types and self.schema.is_a(own, allowed.name))

        relations = self.schema.relations
        suitable = (
            name
            for name, each in relations.items()
            if each.active
            and same(name, wanted)
            and fits(self.type, each.from_type)
            and fits(type, each.to_type)
        )
        if not (name := next(suitable, None)):
            taken = [*relations, *self.schema.properties, *self.additions["relations"]]
            name = unused(f"{self.entry}_{wanted}" if wanted in taken else wanted, taken)
            self.additions["relations"][name] = {"from": self.type, "to": type}
        self.edges.append({"from": self.entry, "relation": name, "to": end})

    def _vocabulary(self, column: Column) -> str | None:
        """Numbers and short words match some code by chance, so the evidence must be more than that."""
        for coverage in column.coverage:
            if coverage.vocabulary == KEYWORD_VOCABULARY:
                continue
            if same(coverage.vocabulary, _property_name(column)):
                return coverage.vocabulary
            recurring = column.distinct <= 0.2 * column.values and column.length > 4
            enough = 0.6 if _property_name(column) in KEYWORDS or not recurring else 0.2
            if column.kind in ("text", "url") and coverage.share >= enough:
                return coverage.vocabulary
        return None

    def _concept_property(self, column: Column, taken: dict[str, Any]) -> str | None:
        wanted, code = _property_name(column), self._vocabulary(column)
        known = [name for name in sorted(self.allowed) if self.schema.properties[name].active]
        for name in known:
            if _means(name, wanted) and (code is None or code in self.allowed[name]):
                return name
        if code is None:
            return KEYWORD if wanted in KEYWORDS and column.kind == "text" else None
        declared = {"vocabularies": [code]}
        own = [name for name, each in self.additions["properties"].items() if each == declared]
        allowing = [name for name in known if code in self.allowed[name]]
        free = (name for name in (*allowing, *own) if name not in taken)
        return next(free, None) or self._add_property(wanted, declared, [])

    def _plain_property(self, column: Column, taken: dict[str, Any]) -> str:
        wanted = _property_name(column)
        for name, each in self.schema.properties.items():
            suits = each.kind in (column.kind, "text") and (each.many or not column.many)
            if each.active and suits and name not in (NAME, *taken) and _means(name, wanted):
                return name
        declared = {"type": column.kind} | ({"many": True} if column.many else {})
        return self._add_property(wanted, declared, list(taken))

    def _add_property(self, wanted: str, declared: dict[str, Any], taken: list[str]) -> str:
        others = [name for name, each in self.additions["properties"].items() if each != declared]
        name = unused(wanted[:100], [*self.schema.properties, *others, *taken])
        self.additions["properties"][name] = declared
        return name


def _title(columns: list[Column], single: bool = True) -> Column | None:
    def rank(column: Column) -> tuple[int, bool, int]:
        steps = steps_of(column.name)
        last = steps[-1] if steps[-1] in NAMES else steps[-1].rpartition("_")[2]
        return len(steps), last != steps[-1], NAMES.index(last) if last in NAMES else -1

    fullest = max((each.filled for each in columns), default=0)
    named = [each for each in columns if rank(each)[2] >= 0 and each.filled >= fullest / 2]
    return min((each for each in named if not (single and _role(each) and each.many)), key=rank, default=None)


def _aside(column: Column, names: set[str]) -> bool:
    """An attribute for validators, or one language of an RDF property that is there whole."""
    whole, at, _ = column.name.rpartition("@")
    return "@xsi:" in column.name or bool(at and whole in names)


def _holder(column: Column) -> str:
    """The list of objects that a column lies in, unless that is inside another."""
    holder, found, rest = column.name.partition("[].")
    return holder if found and "[]" not in rest else ""


def _role(column: Column) -> str | None:
    name = _property_name(column).removesuffix("_name")
    return name if name in AGENTS and column.kind == "text" else None


def _property_name(column: Column) -> str:
    steps = steps_of(column.name)
    if len(steps) > 1 and steps[-1] in DETAILS:
        return steps[-2] if steps[-1] in ("name", "value", "text", "label") else "_".join(steps[-2:])
    # `pages` holds one number, where `topics` holds several topics.
    plain = "_".join(words_of(column.name))
    return plain if len(steps) == 1 and plain and column.kind in ("integer", "number") else steps[-1]


def _means(property: str, wanted: str) -> bool:
    return same(property, wanted) or wanted in SYNONYMS.get(property, ())
