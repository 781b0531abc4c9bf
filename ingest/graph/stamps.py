"""Whether the index is current. A stamp lists what it was built from, to compare with the present."""

from typing import Any

from django.db.models import Count, Max

from ingest.graph.fusion import FUSION_REVISION
from ingest.models import Consumer, GraphChange, IndexState, MergeOverride, Source
from mappings.models import NodeType, Property, Relation
from vocabularies.term_ids import terms_stamp

Stamp = dict[str, Any]


def present_stamp() -> Stamp:
    """All that the index depends on, except node and edge overrides, which mark their nodes stale."""
    sections = {
        "sources": Source.objects.exclude(published=None).values_list("id", "published", "priority"),
        "types": NodeType.objects.values_list("id", "name", "is_a", "merge_on"),
        "properties": Property.objects.values_list("id", "name", "kind", "many", "fuse"),
        "relations": Relation.objects.values_list("id", "name", "undirected"),
    }
    stamp: Stamp = {name: {str(id): rest for id, *rest in rows} for name, rows in sections.items()}
    # A changed override is a new row, so these two figures tell any change.
    overrides = MergeOverride.objects.aggregate(count=Count("id"), last=Max("id"))
    return stamp | {
        "merges": overrides,
        "terms": terms_stamp(),
        "fusion": FUSION_REVISION,
    }


def rules_changed(old: Stamp, new: Stamp) -> bool:
    """Whether every node must be indexed again. Adding a type or a property does not require that."""
    return (
        old.get("fusion") != new["fusion"]
        or any(id not in new["sources"] for id in old["sources"])
        or any(new[part].get(id) != was for part in ("types", "properties") for id, was in old[part].items())
    )


def has_present_stamp() -> bool:
    return IndexState.get("stamp").stamp == present_stamp()


def distrust_merges() -> None:
    """After storing merges that rest on a later state than the index's, to which a rollback may return."""
    state = IndexState.get("stamp")
    if state.stamp and state.stamp != present_stamp():
        IndexState.objects.update(stamp=state.stamp | {"merges": None})


def is_current() -> bool:
    state, due = IndexState.get("stamp", "build"), GraphChange.objects.due(Consumer.SEARCH)
    return not state.build and not due.exists() and state.stamp == present_stamp()
