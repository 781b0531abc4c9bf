"""A record's values, each with the source, run, row and rule behind it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from curation.records.decisions import version_of
from curation.records.override_changes import KIND, subject_of
from ingest.graph.concepts import corrected_concepts
from ingest.graph.fusion import Node
from ingest.graph.overrides import Aspect, Correction, of_nodes
from ingest.graph.part import Part
from ingest.graph.places import Place
from ingest.models.overrides import NodeOverride
from kgportal.db.bulk import batched, each_of
from mappings.models import NAME, Change, Decision, Field, Link, Property, Term
from vocabularies.models import Concept

SHOWN, OUTVOTED, DISPUTED, CORRECTED, REMOVED = "shown", "outvoted", "disputed", "corrected", "removed"
PASSED_OVER = {"min": "higher", "max": "lower"}
"""By `fuse`, the status of the values that it does not show."""


@dataclass
class ValueOrigin:
    """The rows that state a value in one field, in one spelling."""

    field: Field
    raw: str
    term: Term | None
    place: Place
    """The first of them."""
    rows: int

    @property
    def rule(self) -> str:
        return self.term.explanation() if self.term else ""

    @property
    def decision(self) -> int | None:
        return self.term.rule.decision_id if self.term and self.term.rule else None


@dataclass
class TracedValue:
    text: str
    """Canonical text, a concept's URI, or a value that links to nothing."""
    status: str
    """One of this module's constants, or the state of a term that links to nothing."""
    concept: Concept | None = None
    origins: list[ValueOrigin] = field(default_factory=list)
    decision: Decision | None = None
    """The one that set it or took it out."""


@dataclass
class TracedProperty:
    property: Property
    values: list[TracedValue]
    corrected: bool
    decision: Decision | None
    version: str
    conflict: bool


def trace(part: Part, nodes: Iterable[Node]) -> dict[str, list[TracedProperty]]:
    """The properties of each node, in a fixed number of queries."""
    nodes = list(nodes)
    ids = [id for node in nodes for id in node.ids]
    origins = _origins(part, ids)
    links: dict[int, list[Link]] = defaultdict(list)
    for some in batched({origin.term.pk for each in origins.values() for _, origin in each if origin.term}):
        for link in Link.objects.filter(term__in=some).select_related("property", "concept__vocabulary"):
            links[link.term_id].append(link)
    added = {uri for node in nodes for _, uri in corrected_concepts(part.fusion, node.corrections)[0]}
    concepts = Concept.objects.select_related("vocabulary").in_bulk(added, field_name="uri")
    overrides = (
        NodeOverride.objects.filter(aspect=Aspect.VALUE).select_related("decision").order_by("decision")
    )
    decisions = {
        (part.merges.lead(override.node), override.property): override.decision
        for some in batched(part.fusion.overrides.of(ids))
        for override in overrides.filter(node__in=some)
    }
    traced, credits = {}, _credits(part, ids)
    for node in nodes:
        values = _values(part, node, origins[node.id], links, concepts)
        corrections = node.corrections or {}
        for name in corrections:
            for value in (each for each in values.get(name, ()) if each.status in (CORRECTED, REMOVED)):
                key = node.id, name, value.status, value.text
                value.decision = credits.get(key) or credits.get((*key[:3], None)) or decisions.get(key[:2])
        traced[node.id] = [
            TracedProperty(
                part.fusion.schema.properties[name],
                values.get(name, []),
                name in corrections,
                decisions.get((node.id, name)),
                version_of(part, node, name),
                name in node.values.outvoted,
            )
            for name in sorted({*values, *corrections}, key=lambda name: (name != NAME, name))
        ]
    return traced


def creation_of(node: Node) -> Decision | None:
    """The decision that created a record, if a curator did."""
    return Decision.objects.filter(pk__in=of_nodes(node.ids, Aspect.CREATED).values("decision")).last()


def _credits(part: Part, ids: list[str]) -> dict[tuple[str, str, str, str | None], Decision]:
    """By record, property, status and text: the decision that did so. Later ones may have done more."""
    corrected = part.fusion.overrides.of(ids)
    subjects = {subject_of(id, Aspect.VALUE, name): (id, name) for id in corrected for name in corrected[id]}
    changes = Change.objects.standing().filter(kind=KIND, subject__in=each_of(subjects))
    return {
        (part.merges.lead(subjects[change.subject][0]), subjects[change.subject][1], *effect): change.decision
        for change in changes.select_related("decision").order_by("decision")
        for effect in _effects(change.after) - _effects(change.before)
    }


def _effects(state: Correction | None) -> set[tuple[str, str | None]]:
    if not state:
        return set()
    if "value" in state:
        return {(CORRECTED, state["value"]), (REMOVED, None)}
    return {(CORRECTED, text) for text in state["add"]} | {(REMOVED, text) for text in state["remove"]}


def _origins(part: Part, ids: list[str]) -> dict[str, list[tuple[str, ValueOrigin]]]:
    """For each node, each stated text with its origin."""
    found: dict[tuple[str, int, str | int, str | None], tuple[int, int]] = {}
    store = part.fusion.store
    about = store.about(ids)
    for id, field_id, text, term_id, raw, row_id, rows in store.db.all(
        f"""SELECT node, fact.*, min(row_id), count(DISTINCT (row_id, seq))
        FROM (SELECT node, row_id, seq, unnest(facts) AS fact FROM {about}) GROUP BY ALL ORDER BY ALL"""
    ):
        first, count = found.get(key := (part.merges.lead(id), field_id, term_id or text, raw), (row_id, 0))
        found[key] = min(first, row_id), count + rows
    fields = Field.objects.select_related("property").in_bulk({key[1] for key in found})
    terms = Term.objects.select_related("rule__table").in_bulk({k[2] for k in found if isinstance(k[2], int)})
    located = part.places(row_id for row_id, _ in found.values())
    origins = defaultdict(list)
    for (id, field_id, value, raw), (row_id, rows) in found.items():
        term = terms[value] if isinstance(value, int) else None
        text = term.text if term else str(value)
        origins[id].append((text, ValueOrigin(fields[field_id], raw or text, term, located[row_id], rows)))
    return origins


def _values(
    part: Part,
    node: Node,
    origins: list[tuple[str, ValueOrigin]],
    links: dict[int, list[Link]],
    concepts: dict[str, Concept],
) -> dict[str, list[TracedValue]]:
    linked = set(part.concepts_of(node))
    shown = {name: set(texts) for name, texts in node.values.shown.items()}
    values: dict[str, dict[str, TracedValue]] = defaultdict(dict)
    for text, origin in sorted(origins, key=lambda each: each[1].place):
        for name, value in _outcomes(node, shown, linked, text, origin, links):
            values[name].setdefault(value.text, value).origins.append(origin)
    for name, texts in node.values.shown.items():
        for text in texts:
            values[name].setdefault(text, TracedValue(text, CORRECTED))
    for name, uri in linked:
        values[name].setdefault(uri, TracedValue(uri, CORRECTED, concepts.get(uri)))

    def order(value: TracedValue) -> tuple[bool, str]:
        return value.status not in (SHOWN, CORRECTED), str(value.concept or value.text).casefold()

    return {name: sorted(some.values(), key=order) for name, some in values.items()}


def _outcomes(
    node: Node,
    shown: dict[str, set[str]],
    linked: set[tuple[str, str]],
    text: str,
    origin: ValueOrigin,
    links: dict[int, list[Link]],
) -> Iterator[tuple[str, TracedValue]]:
    """What a stated text became, and under which property."""
    name = origin.field.property.name
    fuse = origin.field.property.fuse
    if fuse in Property.COMBINING and name in shown and name not in (node.corrections or ()):
        [result] = shown[name]
        status = SHOWN if text == result else PASSED_OVER.get(fuse)
        yield name, TracedValue(text, status) if status else TracedValue(result, SHOWN)
    elif origin.term is None:
        lost = REMOVED if name not in node.values.outvoted else OUTVOTED if name in shown else DISPUTED
        yield name, TracedValue(text, SHOWN if text in shown.get(name, ()) else lost)
    elif origin.term.pk not in links:
        yield name, TracedValue(text, origin.term.state if origin.term.pk in node.values.terms else REMOVED)
    else:
        for link in links[origin.term.pk]:
            stored, uri = link.property.name, link.concept.uri
            yield stored, TracedValue(uri, SHOWN if (stored, uri) in linked else REMOVED, link.concept)
