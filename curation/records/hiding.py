"""A record that is hidden through one of its ids stays hidden when a source drops that id.

`merge_on` can join a new id to a record after a curator hid that, and the merge ends with the old id's row.
The new id is then hidden by a decision, so that the graph still follows from the inputs and the history.
"""

from curation.records.override_changes import KIND, subject_of
from ingest.graph.fusion import Fusion
from ingest.graph.merges import all_merges, merges_by_key
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from ingest.models import Dataset, Run
from ingest.store.reading import Store
from mappings.decisions.wording import listing
from mappings.history.log import decide


def keep_hidden(dataset: Dataset, before: Run) -> None:
    """Call it in the transaction in which the dataset stops showing that run."""
    if not (merges_by_key(now := Fusion()) and (gone := _dropped(now, before))):
        return
    joined = all_merges(Fusion(Store.with_staged(before))).with_merged(gone)
    if shown := Part(joined - gone, now).nodes():
        states = {subject_of(node.id, Aspect.HIDDEN): True for node in shown}
        summary = f"Keep {listing([node.name for node in shown])} hidden"
        decide(None, "hide", summary, {KIND: states}, f"{dataset} has dropped the id that a curator hid.")


def _dropped(now: Fusion, before: Run) -> set[str]:
    """The hidden ids that the run stated, and that no source states any more."""
    lost = (Store.kept(before) or Store()).without(now.store)
    hidden = now.overrides.hidden_among(lost.node_ids()) if lost.parts else set()
    return hidden.difference(now.store.node_ids(hidden) if hidden else ())
