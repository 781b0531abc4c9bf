"""A hidden record stays hidden when a source drops its id, since visitors would see it before any curator.

Its other id is hidden by a decision, which can be undone, and from which the graph still follows.
"""

from collections.abc import Collection

from curation.records.override_changes import KIND, subject_of
from ingest.graph.fusion import Fusion
from ingest.graph.merges import all_merges, merges_by_key
from ingest.graph.overrides import Aspect, of_nodes
from ingest.graph.part import Part
from ingest.models import Dataset, Note, NoteData, Run
from ingest.runs.notes import insert_notes
from ingest.store.reading import Store
from linkage.models.comparisons import LIKELY
from linkage.successors.search import departures
from mappings.decisions.wording import listing
from mappings.history.kinds import State
from mappings.history.log import decide

ACTION = "keep hidden"


def keep_hidden(dataset: Dataset, before: Run) -> None:
    """Call it in the transaction in which the dataset stops showing that run."""
    now = Fusion()
    if not (successors := _successors(now, dataset, before)):
        return
    part = Part(successors, now)
    shown = {id: node for id in sorted(successors) if (node := part.node(id)) and not node.hidden}
    if not shown:
        return
    states = {subject_of(id, Aspect.HIDDEN): True for node in shown.values() for id in node.ids}
    summary = f"Keep {listing(list(dict.fromkeys(node.name for node in shown.values())))} hidden"
    dropped = listing(sorted({successors[id] for id in shown}))
    why = f"The portal took it for what has become of the hidden {dropped}, which {dataset} has dropped."
    decide(None, ACTION, summary, {KIND: states}, why)
    if (run := dataset.published) and run.pk > before.pk:
        reason = "It is kept hidden, as the likely successor of the hidden record {}."
        notes = (NoteData(Note.Kind.HIDDEN, "", None, "", id, reason.format(successors[id])) for id in shown)
        insert_notes(run, notes)


def showing_again(ids: Collection[str]) -> dict[str, State]:
    """The states that show those of these ids which only `keep_hidden` hid."""
    kept = of_nodes(ids, Aspect.HIDDEN).filter(decision__action=ACTION).values_list("node", flat=True)
    return dict.fromkeys(subject_of(id, Aspect.HIDDEN) for id in kept)


def _successors(now: Fusion, dataset: Dataset, before: Run) -> dict[str, str]:
    """By the id that it has become, each hidden id that the run stated and no source states any more."""
    lost = (earlier := Store.kept(before) or Store()).without(now.store)
    hidden = now.overrides.hidden_among(lost.node_ids()) if lost.parts else set()
    if not (gone := sorted(hidden.difference(now.store.node_ids(hidden) if hidden else ()))):
        return {}
    found = {
        id: each.node
        for each in departures(now, dataset, earlier, gone)
        for id, probability, _ in each.candidates[:1]
        if probability >= LIKELY
    }
    if merges_by_key(now):  # An id that joined the record after it was hidden has no override of its own.
        merges = all_merges(Fusion(Store.with_staged(before)))
        found |= {other: id for id in gone for other in merges.group(id) if other != id}
    return found
