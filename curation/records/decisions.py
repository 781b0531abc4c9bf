"""What a curator can decide about records. Each decision lasts through runs, and can be undone."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations

from django.utils.text import Truncator

from curation.records import identity
from curation.records.baselines import stated_by, with_baseline
from curation.records.corrections import (
    candidate_values,
    canonical,
    concept_labels,
    difference,
    of_many,
    property_named,
    require_fitting,
    typed,
    types_taking,
)
from curation.records.override_changes import KIND, subject_of
from ingest.graph.distinctions import told_apart
from ingest.graph.fusion import Node
from ingest.graph.index.upkeep import catch_up
from ingest.graph.merges import merges_by_key
from ingest.graph.overrides import Aspect, Correction, states_value
from ingest.graph.part import Part
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.text import clean
from mappings.decisions.wording import listing
from mappings.history import optimistic_lock
from mappings.history.kinds import State
from mappings.history.log import already_decided_error, decide
from mappings.models import Decision, Property

ACTIONS = ("correct", "restore", "retype", "hide", "show", "merge", "separate", "distinguish")


def version_of(part: Part, node: Node, property: str) -> str:
    """The optimistic lock of a property, or of the type. Callers send it back as `seen`."""
    correction = (node.corrections or {}).get(property) if property else part.fusion.overrides.type(node.ids)
    # An empty `seen` asks for no check, so having no correction needs a version too.
    return optimistic_lock.version_of([correction])


def addable(part: Part, node: Node) -> list[str]:
    """The names of the properties that a curator can give a record: the active ones of its type."""
    schema = part.fusion.schema
    return [name for name, each in schema.properties.items() if node.type in types_taking(schema, each)]


def require_correctable(part: Part, node: Node, property: Property) -> None:
    """Refuse a property that the schema does not offer for the record's type, unless it has it already."""
    name = property.name
    has = node.values.shown.keys() | node.values.outvoted.keys() | (node.corrections or {}).keys()
    if name in addable(part, node) or name in has or name in dict(part.concepts_of(node)):
        return
    if not property.active:
        raise PortalError(f"{name} is not active in the schema.")
    raise PortalError(
        f"{name} belongs to {' or '.join(property.domain)}, and {listing([node.name])} is a {node.type}."
    )


def decide_records(
    user: User | None,
    action: str,
    ids: Sequence[str],
    property: str = "",
    values: Sequence[str] = (),
    note: str = "",
    seen: str = "",
) -> Decision:
    """Dispatch one of `ACTIONS`, with the arguments that a form or the API gives."""
    match action, ids:
        case "correct", [id]:
            return correct(user, id, property, values, note, seen)
        case "restore", [id]:
            return restore(user, id, property, note, seen)
        case "retype", [id]:
            return pick_type(user, id, values[0] if len(values) == 1 else "", note, seen)
        case "hide", [id]:
            return hide(user, id, note)
        case "show", [id]:
            return show(user, id, note)
        case "separate", [id]:
            return separate(user, id, note)
        case "merge", _:
            return merge(user, ids, note)
        case "distinguish", _:
            return tell_apart(user, ids, note)
    if action in ACTIONS:
        raise PortalError(f"'{action}' takes one record, not {len(ids)}.")
    raise PortalError(f"'{action}' is no decision on records. They are: {', '.join(ACTIONS)}.")


def correct(
    user: User | None, id: str, property: str, values: Iterable[str], note: str = "", seen: str = ""
) -> Decision:
    """Make a property show just these values: texts, or references to concepts. It also ends a conflict."""
    with _deciding([id]) as (part, [node]):
        target = property_named(property)
        require_correctable(part, node, target)
        _require_seen(part, node, property, seen)
        stated = [*node.values.shown.get(property, ()), *node.values.outvoted.get(property, ())]
        spelled = {typed(text): text for text in stated}
        texts = [spelled.get(text, text) for text in dict.fromkeys(map(typed, values)) if text]
        require_fitting(target, texts)
        earlier = (node.corrections or {}).get(property, {})
        state: Correction | None
        if target.takes_concepts:
            shown = {uri for name, uri in part.concepts_of(node) if name == property}
            labels = concept_labels(target, texts, shown)
            state = of_many(*difference(shown, set(labels), earlier), candidate_values(part, node, property))
            texts = list(labels.values())
            if shown == labels.keys():
                raise already_decided_error({KIND: _each(node, Aspect.VALUE, None, property)})
        elif target.many:
            shown = set(node.values.shown.get(property, ()))
            texts = canonical(target, texts, shown)
            state = of_many(*difference(shown, set(texts), earlier))
        else:
            texts = canonical(target, texts, stated)
            if texts == stated:
                raise already_decided_error({KIND: _each(node, Aspect.VALUE, None, property)})
            state = {"value": texts[0] if texts else None}
            stating = (
                states_value(part.fusion.store, node.ids, property, texts[0]) if texts and node.merged else {}
            )
            if donors := sorted(filter(stating.get, stating)):
                state["from"] = donors[0]
        summary = f"Set {property} of {listing([node.name])} to {listing(texts) if texts else 'nothing'}"
        action = "pick" if property in node.values.outvoted else "correct"
        was = stated_by(part.fusion.store, node.ids, [property])[property]
        states = {
            subject_of(id, Aspect.VALUE, property): with_baseline(state, node.ids, was.get(id, []))
            for id in node.ids
        }
        return decide(user, action, summary, {KIND: states}, note)


def restore(user: User | None, id: str, property: str, note: str = "", seen: str = "") -> Decision:
    """Drop the correction of a property, so that it follows the sources again."""
    with _deciding([id]) as (part, [node]):
        property_named(property)
        _require_seen(part, node, property, seen)
        summary = f"Let {property} of {listing([node.name])} follow the sources again"
        return decide(user, "restore", summary, {KIND: _each(node, Aspect.VALUE, None, property)}, note)


def pick_type(user: User | None, id: str, type: str, note: str = "", seen: str = "") -> Decision:
    """Choose among the unrelated types that sources give a record."""
    with _deciding([id]) as (part, [node]):
        _require_seen(part, node, "", seen)
        stated = part.fusion.types(dict.fromkeys(node.entries, 1))
        if len(stated) < 2:
            raise ConflictError(f"The sources agree that {listing([node.name])} is a {node.type}.")
        if type not in stated:
            raise PortalError(f"Choose among the types that the sources give it: {', '.join(stated)}.")
        summary = f"Set the type of {listing([node.name])} to {type}"
        return decide(user, "pick", summary, {KIND: _each(node, Aspect.TYPE, type)}, note)


def hide(user: User | None, id: str, note: str = "") -> Decision:
    """Leave a record and its edges out of the graph."""
    with _deciding([id]) as (_, [node]):
        if node.hidden:
            raise already_decided_error({KIND: _each(node, Aspect.HIDDEN, True)})
        summary = f"Hide {listing([node.name])}"
        return decide(user, "hide", summary, {KIND: _each(node, Aspect.HIDDEN, True)}, note)


def show(user: User | None, id: str, note: str = "") -> Decision:
    with _deciding([id]) as (_, [node]):
        summary = f"Show {listing([node.name])} again"
        return decide(user, "show", summary, {KIND: _each(node, Aspect.HIDDEN, None)}, note)


def merge(user: User | None, ids: Collection[str], note: str = "") -> Decision:
    """Make records one, under the lowest of their ids.

    Naming just the ids that were told apart is a change of mind. Any other way to join those is refused.
    """
    with _deciding(ids) as (part, nodes):
        if len(set(ids)) < 2:
            raise PortalError("Choose at least two records to merge.")
        if len(nodes) < 2:
            raise _already_one(nodes[0])
        if hidden := [node.name for node in nodes if node.hidden]:
            raise PortalError(f"{listing(hidden)} is hidden. Show it again before you merge it.")
        between = [pair for pair in told_apart(part.ids) if part.ids.issuperset(pair)]
        named = {id if id in part.ids else clean(id) for id in ids}
        if between and not set(between).issuperset(combinations(sorted(named), 2)):
            raise already_decided_error(
                {identity.KIND: map(identity.subject_of_pair, between)},
                f"They cannot be merged, since {identity.not_the_same(between[0])}.",
            )
        edits = {
            identity.KIND: dict.fromkeys(map(identity.subject_of_pair, between)),
            KIND: identity.merging(part.fusion, nodes[0].id, (node.id for node in nodes[1:])),
        }
        summary = f"Merge {_names(nodes)}" + ", although they were told apart" * bool(between)
        return decide(user, "merge", summary, edits, note)


def separate(user: User | None, id: str, note: str = "") -> Decision:
    """Take one id out of a merged record. From then on, `merge_on` leaves it alone."""
    with _deciding([id]) as (part, [node]):
        id = id if id in node.ids else clean(id)
        if not node.merged:
            told = [subject_of(id, aspect) for aspect in (Aspect.SAME, Aspect.APART, Aspect.DISTINCT)]
            raise already_decided_error(
                {KIND: told, identity.KIND: map(identity.subject_of_pair, told_apart([id]))},
                f"{id} is not merged with another record.",
            )
        overrides = part.fusion.overrides
        states: dict[str, State] = {}
        if merges_by_key(part.fusion):
            states[subject_of(id, Aspect.APART)] = True
        # Those that a curator merged with it stay together.
        partners = sorted(overrides.same.get(id, ()))
        for other in partners:
            kept = ({*overrides.merged_into.get(other, ()), partners[0]}) - {id, other}
            states[subject_of(other, Aspect.SAME)] = sorted(kept) or None
        states[subject_of(id, Aspect.SAME)] = None
        rest = [other for other in node.ids if other != id]
        states |= {
            subject_of(each, Aspect.VALUE, name): None
            for side in ([id], rest)
            for each in side
            for name in overrides.of([each]).get(each, ())
            if overrides.is_foreign(each, name, side)
        }
        summary = f"Separate {listing([id])} from {listing(rest)}"
        edits = {identity.KIND: identity.distinguishing([[id], rest]), KIND: states}
        return decide(user, "separate", summary, edits, note)


def tell_apart(user: User | None, ids: Collection[str], note: str = "") -> Decision:
    """Say of each two of these records that they are not the same."""
    with _deciding(ids) as (_, nodes):
        if len(set(ids)) < 2:
            raise PortalError("Choose at least two records to tell apart.")
        if len(nodes) < 2:
            raise _already_one(nodes[0])
        states = identity.distinguishing([node.ids for node in nodes])
        return decide(user, "distinguish", f"Keep {_names(nodes)} apart", {identity.KIND: states}, note)


@contextmanager
def _deciding(ids: Collection[str]) -> Iterator[tuple[Part, list[Node]]]:
    # With a current index, the lock is held only for a few look-ups.
    catch_up(seconds=2)
    with Project.lock():
        part, nodes = Part([*ids, *map(clean, ids)]), {}
        for id in ids:
            if not (node := part.node(id) or part.node(clean(id))):
                raise PortalError(f"No record has the id {listing([id])}.")
            nodes[node.id] = node
        yield part, [nodes[id] for id in sorted(nodes)]


def _each(node: Node, aspect: str, state: State, property: str = "") -> dict[str, State]:
    """The same state for each id of a node, so that the override stays if a source drops one of them."""
    return {subject_of(id, aspect, property): state for id in node.ids}


def _already_one(node: Node) -> ConflictError:
    return already_decided_error({KIND: _each(node, Aspect.SAME, None)}, "These are already one record.")


def _names(nodes: list[Node]) -> str:
    return listing([_name(node) for node in nodes])


def _name(node: Node) -> str:
    return node.id if node.name == node.id else f"{Truncator(node.name).chars(50)} ({node.id})"


def _require_seen(part: Part, node: Node, property: str, seen: str) -> None:
    if seen and seen != version_of(part, node, property):
        what = f"{property or 'the type'} of {listing([node.name])}"
        subjects = _each(node, Aspect.VALUE if property else Aspect.TYPE, None, property)
        how = optimistic_lock.last_change(subjects, KIND)
        raise ConflictError(f"Someone has decided on {what} meanwhile.{how} Reload, then decide again.")
