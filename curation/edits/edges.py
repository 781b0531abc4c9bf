"""Adding an edge that no source states, and removing one."""

from itertools import product
from typing import NamedTuple

from curation.records.edge_changes import KIND
from ingest.graph.edge_ends import fits
from ingest.graph.fused_edges import removals_in
from ingest.graph.fusion import Node
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.models import EdgeOverride
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history.kinds import State, subject_of
from mappings.history.log import already_decided_error, decide
from mappings.models import Decision, Relation
from vocabularies.lookup import find_concepts
from vocabularies.models import Concept, Vocabulary

ADD, REMOVE = "add", "remove"
_MOST_PAIRS = 1000


class _End(NamedTuple):
    ids: tuple[str, ...]
    """Its own first."""
    name: str
    thing: Node | Concept


def edit_edge(
    user: User | None, action: str, start: str, relation: str, end: str, key: str = "", note: str = ""
) -> Decision:
    """Adding an edge that was removed puts it back. `end` names a concept if the relation ends at those."""
    if action not in (ADD, REMOVE):
        raise PortalError(f"'{action}' is no edit of an edge. They are: {ADD}, {REMOVE}.")
    catch_up(seconds=2)
    with Project.lock():
        relations = Relation.objects.select_related("from_type", "to_type").in_bulk(field_name="name")
        if not (declared := relations.get(relation)):
            raise PortalError(f"There is no relation '{relation}'.{did_you_mean(relation, relations)}")
        concept = _concept(end) if declared.to_concept else None
        part = Part([start, concept.ids[0] if concept else end])
        first, second = _record(part, start), concept or _record(part, end)
        ends = first.ids[0], second.ids[0]
        edge = (*((min(ends), max(ends)) if declared.undirected else ends), relation, key)
        stated = [
            each for each in part.stated_edges(inner=True, with_removed=True)[0] if each.identity == edge
        ]
        earlier = (each for each in part.rulings.get(edge, ()) if not each.property)
        states: dict[str, State] = {
            subject_of(each.start, relation, each.end, key, ""): None for each in earlier
        }
        exists, in_sources = (
            stated and edge not in removals_in(part.rulings),
            any(e.row_id > 0 for e in stated),
        )
        words = f"{relation} from {listing([first.name])} to {listing([second.name])}"
        if action == ADD and exists:
            raise already_decided_error({KIND: states}, f"There is already an edge {words}.")
        if action == REMOVE and not exists:
            raise already_decided_error({KIND: states}, f"There is no edge {words}.")
        if action == ADD and not in_sources:
            first, second = _in_order(part, declared, first, second, key)
            states[subject_of(first.ids[0], relation, second.ids[0], key, "")] = EdgeOverride.ADDED
        elif action == REMOVE and in_sources:
            # For each pair of ids, so that it stays out if they part, or if a source drops one of them.
            many = len(first.ids) * len(second.ids) > _MOST_PAIRS
            for one, other in [ends] if many else product(first.ids, second.ids):
                states[subject_of(one, relation, other, key, "")] = EdgeOverride.REMOVED
        return decide(user, f"{action} edge", f"{action.capitalize()} the edge {words}", {KIND: states}, note)


def _record(part: Part, id: str) -> _End:
    if not (node := part.node(id)):
        raise PortalError(f"No record has the id {listing([id])}.")
    if node.hidden:
        raise ConflictError(f"{listing([node.name])} is hidden. Show it again before you edit its edges.")
    return _End(node.ids, node.name, node)


def _concept(reference: str) -> _End:
    [found] = find_concepts([reference], list(Vocabulary.objects.values_list("id", flat=True))).values()
    if isinstance(found, str):
        raise PortalError(found)
    return _End((found.uri,), found.label, found)


def _in_order(part: Part, relation: Relation, first: _End, second: _End, key: str) -> tuple[_End, _End]:
    """The ends of a new edge, as its relation has them. Raises if the schema does not allow it."""
    if not relation.active:
        raise PortalError(f"{relation} is not active in the schema.")
    if key:
        raise PortalError("Only an edge that a source states has a key.")
    if isinstance(second.thing, Concept) and (second.thing.candidate or second.thing.retired):
        raise PortalError(
            f"'{second.name}' is {'still a candidate' if second.thing.candidate else 'no longer in use'}."
        )
    wanted = [side.name if side else "" for side in (relation.from_type, relation.to_type)]
    for ends in [(first, second), (second, first)][: 1 + relation.undirected]:
        types = (getattr(end.thing, "type", "") for end in ends)
        if all(fits(part.fusion.schema, *pair) for pair in zip(types, wanted, strict=True)):
            return ends
    goal = "a concept" if relation.to_concept else wanted[1] or "any type"
    raise PortalError(f"{relation} goes from {wanted[0] or 'any type'} to {goal}, which these do not fit.")
