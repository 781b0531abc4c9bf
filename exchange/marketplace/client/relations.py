"""Keeping an item's related items through an update by an account that is shown none.

An update has only the relations that it sends, and a Marketplace shows a system contributor no related
items. The public sees them, but only while both ends are approved, and every update makes its item await
moderation. So the portal notes the relations that it has seen, for as long as they are out of sight.
"""

from typing import Any

from django.db import transaction
from django.db.models import Q

from exchange.marketplace.client import replies
from exchange.marketplace.client.remote import PATHS, Remote
from exchange.models.marketplace import SeenRelation


def related_items(remote: Remote, item: replies.Item) -> list[dict[str, Any]]:
    """The `relatedItems` for an update of `item`, which is the latest version."""
    public = remote.public_item(item.category, item.persistent_id)
    shown = [*(public.related_items if public else ()), *item.related_items]
    own = {"target": remote.target, "item": item.persistent_id, "item_category": item.category}
    relations = {
        each.persistent_id: SeenRelation(
            **own,
            other=each.persistent_id,
            other_category=each.category,
            code=each.relation.code,
            inverse=each.relation.inverse_of,
        )
        for each in shown
    }
    noted = remote.target.relations.filter(Q(item=item.persistent_id) | Q(other=item.persistent_id))
    for each in noted:
        relation = each if each.item == item.persistent_id else each.turned()
        if relation.code and relation.other not in relations and _is_hidden(remote, item, relation):
            relations[relation.other] = relation
    with transaction.atomic():
        noted.delete()
        SeenRelation.objects.bulk_create(relations.values())
    return [{"persistentId": other, "relation": {"code": each.code}} for other, each in relations.items()]


def _is_hidden(remote: Remote, item: replies.Item, relation: SeenRelation) -> bool:
    """Whether an end awaits moderation. If not, a relation that the public cannot see was removed."""
    other = remote.item(relation.other_category, relation.other) if relation.other_category in PATHS else None
    return other is not None and {item.status, other.status} != {replies.APPROVED}
