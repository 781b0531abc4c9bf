"""Keeping the addresses of a merged record alive after a source drops one of its ids.

A curator's merge outlasts that by itself. One by `merge_on` ends with the row that stated the value.
"""

from ingest.graph.fusion import Merges
from ingest.models import FormerId
from ingest.store.reading import Store
from kgportal.db import bulk


def keep(store: Store, old: Merges, new: Merges) -> None:
    """Note the ids that have left their record because no row of `store` states them any more."""
    groups = [old.group(lead) for lead, others in old.others.items() if new.others.get(lead) != others]
    known = set(FormerId.objects.values_list("node", flat=True))
    if not (ids := known.union(*groups)):
        return
    stated = set(store.node_ids(ids))
    moved = {
        id: kept
        for group in groups
        if (kept := next((id for id in group if id in stated), None))
        for id in group
        if stated.isdisjoint(new.group(id))
    }
    FormerId.objects.filter(node__in=bulk.each_of(known & {*stated, *moved})).delete()
    bulk.insert(FormerId, ("node", "kept_by"), sorted(moved.items()))


def followed(id: str) -> str:
    """The id that a former one leads to, perhaps through others; else the id itself."""
    seen = {id}
    while (former := FormerId.objects.filter(node=id).first()) and former.kept_by not in seen:
        seen.add(id := former.kept_by)
    return id


def with_former(ids: set[str]) -> set[str]:
    """These ids, and the former ones that lead to them."""
    found, level = set(ids), ids
    while level:
        leading = FormerId.objects.filter(kept_by__in=bulk.each_of(level)).values_list("node", flat=True)
        found |= (level := set(leading) - found)
    return found
