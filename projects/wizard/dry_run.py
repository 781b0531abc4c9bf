"""What a draft would make of the first rows of its input. Nothing of it is stored."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ingest.definitions.spec import SourceSpec
from ingest.mapped_input import MappedBatch, MappedInput
from ingest.mapper.output import MappedEdges, MappedNodes
from ingest.models.logs import Note, NoteData
from ingest.recipe import Recipe
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.formats.documents import Document
from kgportal.text import key_of
from mappings.definitions.field_renames import follow_fields
from mappings.definitions.versions import spec_of, unsaved_field
from mappings.language.spec import FieldSpec
from mappings.models import Field, Mapping, Term
from mappings.resolution.resolver import Resolution, Resolver
from projects.models.drafts import Draft
from projects.wizard import samples
from projects.wizard.additions import with_additions
from vocabularies.models import Concept

SHOWN_NODES = 5
SHOWN = 50
State = Term.State


@dataclass
class SampleValue:
    """A value of a node: its text, or the concept that it becomes."""

    text: str
    state: str = ""


@dataclass
class EntryResult:
    name: str
    type: str
    ids: set[str] = field(default_factory=set)
    repeats: int = 0
    """Rows that give an id which an earlier one has given. Not counted with `for_each`."""
    shared: int = 0
    """Ids that another source has too."""
    examples: dict[str, dict[str, list[SampleValue]]] = field(default_factory=dict)
    """By id, then by field."""

    @property
    def shown(self) -> list[tuple[str, list[tuple[str, list[SampleValue]]]]]:
        return [
            (id, [(name.removeprefix(f"{self.name}."), values) for name, values in fields.items()])
            for id, fields in self.examples.items()
        ]


@dataclass
class EdgeResult:
    name: str
    pairs: dict[tuple[str, str], None] = field(default_factory=dict)
    waiting: int = 0
    """Those with an end that neither the sample nor the graph has."""
    to_values: dict[str, dict[tuple[str, str], None]] = field(default_factory=lambda: defaultdict(dict))
    """If they end at concepts: by field, their starts and values, until these are resolved."""
    undecided: int = 0
    """Those whose value has no concept yet."""

    @property
    def examples(self) -> list[tuple[str, str]]:
        return list(self.pairs)[:3]


@dataclass
class FieldResult:
    name: str
    states: Counter[str]
    fails: bool
    intended: int
    """The values that match in a vocabulary of the field's property."""

    @property
    def values(self) -> int:
        return self.states.total()


@dataclass
class SampleCandidate:
    text: str
    new: bool
    rows: set[tuple[int, int]] = field(default_factory=set)
    fields: dict[str, None] = field(default_factory=dict)

    @property
    def uses(self) -> int:
        return len(self.rows)


class DryRun:
    """Of a draft that has no problems."""

    def __init__(self, draft: Draft) -> None:
        self.spec, fetched = Document(draft.definition).read_as(SourceSpec), samples.fetched_for(draft)
        self.entries: dict[tuple[str, str], EntryResult] = {}
        self.edges: dict[str, EdgeResult] = {}
        self.fields: list[FieldResult] = []
        self.notes: list[NoteData] = []
        self.left_out = 0
        self._candidates: dict[str, SampleCandidate] = {}
        self._holders: dict[str, dict[str, set[tuple[int, int]]]] = defaultdict(lambda: defaultdict(set))
        """By field and text, the rows that hold it, each as its batch and its place in that."""
        self._batch = 0

        with with_additions(draft):
            source = MappedInput(Recipe.of_definition(self.spec, fetched, draft.name), fetched)
        # Outside the block, so that no other writer waits for the mapping.
        for columns in source.batches(self.notes.append, limit=samples.MOST_ROWS):
            self._take(source.map(columns))
        self.rows, self.whole = source.rows, source.whole and samples.has_every_page(self.spec.fetch, fetched)
        with with_additions(draft):
            self._resolve(draft)
        self._count_waiting(draft)
        self._count_shared(draft)

    def summary(self) -> dict[str, Any]:
        candidates = sorted(self._candidates.values(), key=lambda each: (-each.uses, each.text))
        rejected = [note for note in self.notes if note.kind == Note.Kind.ROW]
        dropped = [note for note in self.notes if note.kind == Note.Kind.VALUE]
        return {
            "records": self.rows,
            "whole": self.whole,
            "left_out": self.left_out,
            "nodes": len({id for entry in self.entries.values() for id in entry.ids}),
            "edge_count": sum(len(each.pairs) for each in self.edges.values()),
            "entries": list(self.entries.values()),
            "edges": list(self.edges.values()),
            "fields": self.fields,
            "candidate_count": len(candidates),
            "new_candidates": sum(each.new for each in candidates),
            "candidates": candidates[:SHOWN],
            "rejected": len(rejected),
            "dropped": len(dropped),
            "notes": [*rejected[:SHOWN], *dropped[:SHOWN]],
        }

    def _take(self, result: MappedBatch) -> None:
        self._batch += 1
        self.notes += result.notes()
        self.left_out += result.counts()["left_out"]
        for nodes in result.mapped.nodes:
            self._take_nodes(nodes)
        for edges in result.mapped.edges:
            self._take_edges(edges)

    def _take_nodes(self, part: MappedNodes) -> None:
        entry = self.entries.setdefault((part.entry, part.type), EntryResult(part.entry, part.type))
        ids, before = part.ids.tolist(), len(entry.ids)
        entry.ids.update(ids)
        if not self.spec.nodes[part.entry].for_each:
            entry.repeats += len(ids) - (len(entry.ids) - before)
        shown = {}
        for place, id in enumerate(ids):
            if len(entry.examples) < SHOWN_NODES and id not in entry.examples:
                shown[place] = entry.examples[id] = {}
        rows = part.rows.tolist()
        for each in part.fields:
            values = list(dict.fromkeys(zip(each.values.index.tolist(), each.values.tolist(), strict=True)))
            for place, text in values:
                self._holders[each.field][text].add((self._batch, rows[place]))
                if place in shown:
                    shown[place].setdefault(each.field, []).append(SampleValue(text))

    def _take_edges(self, part: MappedEdges) -> None:
        edges = self.edges.setdefault(part.entry, EdgeResult(part.entry))
        pairs = edges.to_values[part.end_field] if part.end_field else edges.pairs
        pairs |= dict.fromkeys(zip(part.starts.tolist(), part.ends.tolist(), strict=True))
        if part.end_field:
            for row, text in zip(part.rows.tolist(), part.ends.tolist(), strict=True):
                self._holders[part.end_field][text].add((self._batch, row))

    def _fields(self, draft: Draft) -> list[tuple[FieldSpec, Field]]:
        """Saved under the names that they will have, by which decisions that are limited to one find it."""
        fields = [(spec, unsaved_field(spec)) for spec in self.spec.field_specs()]
        if draft.source:
            mapping = draft.source.mapping
            with suppress(PortalError):  # Saving says what is unclear.
                follow_fields(mapping, spec_of(mapping.current()), self.spec)
        elif Mapping.objects.filter(name=draft.name).exists():
            return fields
        else:
            mapping = Mapping.objects.create(name=draft.name)
        for _, each in fields:
            each.pk = mapping.fields.get_or_create(name=each.name, property=each.property)[0].pk
        return fields

    def _resolve(self, draft: Draft) -> None:
        fields, resolver = self._fields(draft), Resolver()
        for spec, saved in fields:
            if not saved.property.takes_concepts:
                continue
            holders = self._holders[spec.name]
            texts = Counter({text: len(rows) for text, rows in holders.items()})
            outcomes = resolver.resolve(saved, texts)
            states: Counter[str] = Counter()
            for text, count in sorted(texts.items(), key=lambda each: (-each[1], each[0])):
                states[outcomes[text].state] += count
                if outcomes[text].state == State.CANDIDATE:
                    new = outcomes[text].new_in is not None
                    candidate = self._candidates.setdefault(key_of(text), SampleCandidate(text, new))
                    candidate.rows |= holders[text]
                    candidate.fields[spec.name] = None
            fails = saved.unmatched == Field.Unmatched.FAIL and states[State.UNMATCHED] > 0
            self.fields.append(
                FieldResult(spec.name, states, fails, _intended(resolver, saved, texts, outcomes))
            )
            self._label(spec.name, outcomes)
            if spec.is_end and spec.entry in self.edges:
                _end_at_concepts(self.edges[spec.entry], spec.name, outcomes)

    def _label(self, name: str, outcomes: dict[str, Resolution]) -> None:
        nodes = [node for entry in self.entries.values() for node in entry.examples.values()]
        values = [value for node in nodes for value in node.get(name, [])]
        concepts = Concept.objects.in_bulk([id for value in values for id in outcomes[value.text].concepts])
        for value in values:
            outcome = outcomes[value.text]
            value.state = outcome.state
            value.text = ", ".join(str(concepts[id]) for id in outcome.concepts) or value.text

    def _count_waiting(self, draft: Draft) -> None:
        known = {id for entry in self.entries.values() for id in entry.ids}
        graph = Store.live(without=draft.source_id if self.whole else None)
        for name, spec in self.spec.named_edges().items():
            sides = [side for side, end in enumerate(spec.ends().values()) if end.by == "id"]
            if not (edges := self.edges.get(name)):
                continue
            known.update(graph.node_ids({pair[side] for pair in edges.pairs for side in sides} - known))
            edges.waiting = sum(any(pair[side] not in known for side in sides) for pair in edges.pairs)

    def _count_shared(self, draft: Draft) -> None:
        others = Store.live(without=draft.source_id)
        for entry in self.entries.values():
            entry.shared = len(others.node_ids(entry.ids))


def _end_at_concepts(edges: EdgeResult, field: str, outcomes: dict[str, Resolution]) -> None:
    ids = {id for outcome in outcomes.values() for id in outcome.concepts}
    concepts = Concept.objects.exclude(status=Concept.Status.CANDIDATE).in_bulk(ids)
    for start, text in edges.to_values[field]:
        ends = [str(concepts[id]) for id in outcomes[text].concepts if id in concepts]
        edges.pairs |= dict.fromkeys((start, end) for end in ends)
        edges.undecided += not ends and outcomes[text].state != State.IGNORED


def _intended(resolver: Resolver, field: Field, texts: Counter[str], outcomes: dict[str, Resolution]) -> int:
    mapped = {text: each.concepts for text, each in outcomes.items() if each.state == State.MAPPED}
    own = {
        id
        for some in batched({id for ids in mapped.values() for id in ids})
        for id, vocabulary in Concept.objects.filter(pk__in=some).values_list("id", "vocabulary")
        if field.property_id in (resolver.keyword, resolver.stored_under(field, vocabulary))
    }
    return sum(texts[text] for text, ids in mapped.items() if own.intersection(ids))
