"""Edges whose rows disagree: what a curator needs to see of them, and picking a value."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from curation.records.corrections import typed
from curation.records.edge_changes import KIND
from curation.records.neighbours import Named, concept_ends
from curation.records.provenance import DISPUTED, OUTVOTED, SHOWN, TracedProperty, TracedValue, ValueOrigin
from ingest.graph.fused_edges import FusedEdge, Identity
from ingest.graph.fusion import Node
from ingest.graph.index.conflicts import Conflict
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part, StatedEdge
from ingest.graph.places import places
from ingest.store.reading import Store
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history.kinds import subject_of
from mappings.history.log import by_whom, decide
from mappings.models import Decision, Field


class DisputedEdge(NamedTuple):
    start: Node
    relation: str
    end: Named
    key: str
    traced: TracedProperty


def disputed_edges(conflicts: Collection[Conflict]) -> dict[Conflict, DisputedEdge]:
    """Without those that have ended since the edges were last compared."""
    if not conflicts:
        return {}
    part = Part(id for each in conflicts for id in (each.node, each.end))
    edges, fields = _edges(part), Field.objects.select_related("property").in_bulk()
    found, concepts = {}, concept_ends(each.end for each in conflicts)
    for each in conflicts:
        start, record = part.node(each.node), part.node(each.end)
        end = Named(record.id, record.name, record.type) if record else concepts.get(each.end)
        edge, rows = edges.get((each.node, each.end, each.relation, each.key), (None, []))
        if start and end and edge and each.property in edge.values.outvoted:
            values = _values(edge, each.property, rows, fields, part.fusion.store)
            traced = TracedProperty(
                part.fusion.schema.properties[each.property], values, False, None, "", True
            )
            found[each] = DisputedEdge(start, each.relation, end, each.key, traced)
    return found


def pick_edge_value(
    user: User | None,
    start: str,
    relation: str,
    end: str,
    key: str,
    property: str,
    value: str,
    note: str = "",
) -> Decision:
    """End an edge's conflict with one of the values that its rows state."""
    catch_up(seconds=2)
    with Project.lock():
        part = Part([start, end])
        start, end = part.merges.lead(start), part.merges.lead(end)
        identity = (start, end, relation, key)
        if not (found := _edges(part).get(identity)):
            raise PortalError(f"There is no edge {relation} from {listing([start])} to {listing([end])}.")
        values, earlier = found[0].values, part.picks.get(identity, {}).get(property)
        if property not in values.outvoted:
            if earlier and earlier.decision:
                raise ConflictError(
                    f"Already decided{by_whom(earlier.decision)}: {earlier.decision.summary}."
                )
            raise ConflictError(f"The rows of this edge do not disagree on {property}.")
        stated = {typed(text): text for text in (*values.shown.get(property, ()), *values.outvoted[property])}
        if (picked := stated.get(typed(value))) is None:
            raise PortalError(f"Choose among the values that the rows state: {listing(list(stated))}.")
        # A pick whose value no row states any more gives way, under whichever ids it was stored.
        ends = (earlier.start, earlier.end) if earlier else (start, end)
        subject = subject_of(ends[0], relation, ends[1], key, property)
        edge = f"the edge {relation} from {listing([start])} to {listing([end])}"
        summary = f"Set {property} of {edge} to {listing([picked])}"
        return decide(user, "pick", summary, {KIND: {subject: picked}}, note)


def _edges(part: Part) -> dict[Identity, tuple[FusedEdge, list[StatedEdge]]]:
    """Those between the part's nodes, each with the rows that state it."""
    stated, _ = part.stated_edges(inner=True)
    rows = defaultdict(list)
    for each in stated:
        if each.ends:
            rows[*each.ends, each.entry.relation.name, each.key].append(each)
    fused = {(edge.start, edge.end, edge.relation.name, edge.key): edge for edge in part.fused(stated)}
    return {identity: (edge, rows[identity]) for identity, edge in fused.items()}


def _values(
    edge: FusedEdge, property: str, rows: list[StatedEdge], fields: dict[int, Field], store: Store
) -> list[TracedValue]:
    """The rival values, the strongest first, each with its origins."""
    shown = edge.values.shown.get(property, [])
    values = {text: TracedValue(text, SHOWN) for text in shown}
    values |= {
        text: TracedValue(text, OUTVOTED if shown else DISPUTED) for text in edge.values.outvoted[property]
    }
    rows = [each for each in rows if each.facts]
    located = places((each.row_id for each in rows), store)
    origins: dict[tuple[int, str | int, str | None], ValueOrigin] = {}
    for row in sorted(rows, key=lambda each: located[each.row_id]):
        for fact in dict.fromkeys(row.facts):
            if fields[fact.field].property.name == property:
                if fact not in origins:
                    text = str(fact.value)
                    origins[fact] = ValueOrigin(
                        fields[fact.field], fact.raw or text, None, located[row.row_id], 0
                    )
                    values[text].origins.append(origins[fact])
                origins[fact].rows += 1
    return list(values.values())
