"""A first mapping, from the profile of the input and from what the schema already has."""

import re
from collections import defaultdict
from typing import Any

from kgportal.formats.placeholders import may_be_placeholder
from mappings.language.values import POSITION
from mappings.models.schema import CONCEPT_LABEL, Schema
from projects.wizard.additions import Additions
from projects.wizard.ids import Key, first_of, item_keys, row_keys
from projects.wizard.names import (
    AGENTS,
    AUTHORITIES,
    NAMES,
    id_word,
    name_word,
    same,
    singular,
    steps_of,
    unnumbered,
    unused,
    words_of,
)
from projects.wizard.profiles import LONGEST_LABEL, Column, Profile
from projects.wizard.properties import KEYWORDS, PropertyChooser, briefly, property_name, vocabulary_for

POINTERS = {"id", "parent", "ref", "of", "previous", "next", "after", "related"}
VAGUE = {
    "data", "export", "download", "file", "page", "list", "all", "api", "sheet", "table", "final", "new",
    "result", "hit", "row", "record", "oai", "dump", "copy", "json", "csv", "xml", "catalogue", "catalog",
}  # fmt: skip


class Proposer:
    def __init__(self, profile: Profile) -> None:
        self.profile, self.schema = profile, Schema.read()
        self.additions: Additions = {"types": {}, "properties": {}, "relations": {}}
        self.fill = PropertyChooser(self.schema, self.additions).fill
        self.nodes: dict[str, Any] = {}
        self.edges: list[Any] = []

    def mapping(self, name: str, records: str) -> dict[str, Any]:
        """`nodes` and `edges` for a source's name and `read.records`. `additions` gets what they need."""
        words = [singular(word) for word in [*words_of(records)[-1:], *words_of(name)] if word.isalpha()]
        self.entry = next(iter(words[:1]), "") if records else ""
        if not self.entry or self.entry in VAGUE | {"item"}:
            self.entry = next((word for word in reversed(words) if word not in VAGUE), "item")
        self.type = self._type(self.entry.title())
        names = {column.name for column in self.profile.columns}
        columns = [column for column in self.profile.columns if column.filled and not _aside(column, names)]
        lists = self._lists_of_objects(columns)
        columns = [column for column in columns if column.holder not in lists]
        agent_ids = _agent_ids(columns)
        columns = [column for column in columns if column not in agent_ids.values()]
        title = _title(columns) or self._leading_text(columns)
        self.source = "-".join(words_of(name))
        self.keys = row_keys(self.profile, columns, title)
        key = self.keys[0]
        node: dict[str, Any] = {"type": self.type, "id": self._id(self.entry, self.keys)}
        self.nodes[self.entry] = node | ({"name": briefly(title.value(split=False))} if title else {})
        for column in columns:
            if column is key.own or column is title:
                continue
            if _refers(column, key):
                self._reference(column, key)
            elif role := _role(column):
                self._agent(column, role, agent_ids.get(column.name))
            else:
                self.fill(self.nodes[self.entry], column)
        for holder, inside in lists.items():
            self._objects(holder, inside)
        return {"nodes": self.nodes} | ({"edges": self.edges} if self.edges else {})

    def edges_to_concepts(self, start: Column, end: Column, vocabulary: str) -> dict[str, Any]:
        """A mapping in which each row is an edge from what one column names to what another means."""
        entry = singular(next((word for word in words_of(start.name)[::-1] if _is_noun(word)), "item"))
        void = {*start.placeholders, *(text for text, _ in start.common if may_be_placeholder(text))}
        item, type = Column(name=entry), self._type(entry.title())
        loop = start.value(then=[{"skip": sorted(void)}] if void else []) | {"as": entry}
        node = {"type": type, "for_each": loop, "id": Key((item,)).value(entry), "name": entry}
        chooser = PropertyChooser(self.schema, self.additions)
        property = chooser.for_concepts(end, vocabulary)
        known = self.schema.relations.get(relation := f"{entry}_{property}")
        if not (known and known.active and known.to_concept):
            relation = unused(relation, self.schema.relations)
            self.additions["relations"][relation] = {"from": type, "to": CONCEPT_LABEL}
        edge = {
            "from": entry,
            "relation": relation,
            "to": {"property": property, "value": briefly(end.value())},
        }
        for column in self.profile.columns:
            if column.filled and column is not start and column is not end:
                chooser.fill_edge(edge, column)
        return {"nodes": {entry: node}, "edges": [edge]}

    def _leading_text(self, columns: list[Column]) -> Column | None:
        """Where no column is called a name: one that is called as the rows are, else the first."""
        for column in (*(each for each in columns if same(each.name, self.entry)), *columns[:1]):
            wordy = column.kind == "text" and not (column.digits or id_word(column.name) or _role(column))
            varied = column.distinct >= 0.5 * self.profile.records and column.length <= LONGEST_LABEL
            if wordy and varied and not column.many and not vocabulary_for(column):
                return column
        return None

    def _id(self, noun: str, keys: list[Key]) -> Any:
        """Ids say what they are ids of, since nodes with one id are one node whatever their source."""
        return first_of([key.value(self._scope(noun, key)) for key in keys])

    def _scope(self, noun: str, key: Key) -> str:
        if not key.local:
            return noun
        scope = self.source if noun == self.entry else f"{self.source}-{noun}"
        # Row 7 is not the row whose id is 7.
        return f"{scope}-row" if key is not self.keys[0] and noun == self.entry else scope

    def _reference(self, column: Column, key: Key) -> None:
        end = {
            "type": self.type,
            "id": key.value(self._scope(self.entry, key), column.name, column.separator),
        }
        words = words_of(re.split(r"[./]", column.name)[-1])  # A verb such as `follows` is no plural.
        self._edge("_".join(word for word in words if word not in ("id", "ids")) or "related", end, self.type)

    def _agent(self, column: Column, role: str, id: Column | None) -> None:
        type = self._type(AGENTS[role])
        node: dict[str, Any] = {"type": type}
        if id:
            node |= {"id": self._id(type.lower(), [Key((id,)), Key((column,))]), "name": column.name}
        else:
            # Also where the sample has one in each row, since a later row may list several.
            loop = column.value(then=[{"skip": column.placeholders}] if column.placeholders else [])
            item = column.model_copy(update={"name": role, "placeholders": []})
            node |= {
                "for_each": loop | {"as": role},
                "id": self._id(type.lower(), [Key((item,))]),
                "name": role,
            }
        entry = unused(role, self.nodes)
        self.nodes[entry] = node
        self._edge(role, entry, type)

    def _lists_of_objects(self, columns: list[Column]) -> dict[str, list[Column]]:
        """Lists whose objects have a name, and more to them than a label of a concept."""
        lists: dict[str, list[Column]] = defaultdict(list)
        for column in columns:
            if column.holder:
                lists[column.holder].append(column)
        return {
            holder: inside
            for holder, inside in lists.items()
            if (title := _item_title(inside, holder)) is not None
            and steps_of(holder)[-1] not in KEYWORDS
            and (steps_of(holder)[-1] in AGENTS or (len(inside) > 1 and not vocabulary_for(title)))
        }

    def _objects(self, holder: str, inside: list[Column]) -> None:
        role = steps_of(holder)[-1]
        type = self._type(AGENTS.get(role, role.title().replace("_", "")))

        def reached(name: str) -> str:
            return role + name.removeprefix(holder).removeprefix("[]")

        columns = [
            each.model_copy(
                update={"name": reached(each.name), "varying": [*map(reached, each.varying)], "many": False}
            )
            for each in inside
        ]
        title = _item_title(columns, role)
        assert title is not None
        # A person is the same in every row; a file called README is not.
        position = None if role in AGENTS else Column(name=f"{role}.{POSITION}")
        keys = item_keys(columns, title, self.keys[-1], position)
        node = {"type": type, "for_each": {"column": holder, "as": role}}
        node |= {"id": self._id(type.lower(), keys), "name": title.name}
        for column in columns:
            if column is not title and column is not keys[0].own:
                self.fill(node, column)
        entry = unused(role, self.nodes)
        self.nodes[entry] = node
        self._edge(role, entry, type)

    def _type(self, wanted: str) -> str:
        known = (name for name, type in self.schema.types.items() if type.active and same(name, wanted))
        added = (name for name in self.additions["types"] if same(unnumbered(name), wanted))
        if name := next(known, None) or next(added, None):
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
            for name, each in sorted(relations.items(), key=lambda pair: len(pair[0]))
            if each.active
            and not each.to_concept
            and any(same(unnumbered(name), one) for one in (wanted, f"{self.entry}_{wanted}"))
            and fits(self.type, each.from_type)
            and fits(type, each.to_type)
        )
        if not (name := next(suitable, None)):
            taken = [*relations, *self.schema.properties, *self.additions["relations"]]
            name = unused(wanted if unused(wanted, taken) == wanted else f"{self.entry}_{wanted}", taken)
            self.additions["relations"][name] = {"from": self.type, "to": type}
        self.edges.append({"from": self.entry, "relation": name, "to": end})


def _is_noun(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and word not in (*NAMES, "code", "symbol", "identifier")


def _refers(column: Column, key: Key) -> bool:
    if key.own.name not in column.refers_to or (column.separator and len(key.columns) > 1):
        return False
    return not key.own.digits or bool(POINTERS & set(words_of(column.name)))


def _agent_ids(columns: list[Column]) -> dict[str, Column]:
    """By each column that names one person or organisation, the column beside it that holds their id."""
    agents = [(each, role) for each in columns if (role := _role(each))]
    found = {}
    for agent, role in agents:
        bare = "orcid" if AGENTS[role] == "Person" else "ror"
        alone = [AGENTS[other] for _, other in agents].count(AGENTS[role]) == 1
        for column in columns:
            word, words = id_word(column.name), [*map(singular, words_of(column.name))]
            own = role in words or (alone and words[:1] == [bare])
            if word in (*AUTHORITIES, "id") and own and not (agent.many or column.many):
                found[agent.name] = column
                break
    return found


def _title(columns: list[Column], single: bool = True) -> Column | None:
    def rank(column: Column) -> tuple[int, bool, int]:
        steps = steps_of(column.name)
        word = name_word(column.name)
        return len(steps), word != steps[-1], NAMES.index(word) if word else -1

    fullest = max((each.filled for each in columns), default=0)
    named = [each for each in columns if rank(each)[2] >= 0 and each.filled >= fullest / 2]
    return min((each for each in named if not (single and _role(each) and each.many)), key=rank, default=None)


def _item_title(columns: list[Column], holder: str) -> Column | None:
    """An XML element may have its name as its own text."""
    return _title(columns, single=False) or next((each for each in columns if each.name == holder), None)


def _aside(column: Column, names: set[str]) -> bool:
    """An attribute for validators, or one language of an RDF property that is there whole."""
    whole, at, _ = column.name.rpartition("@")
    return "@xsi:" in column.name or bool(at and whole in names)


def _role(column: Column) -> str | None:
    name = property_name(column).removesuffix("_name")
    return name if name in AGENTS and column.kind == "text" else None
