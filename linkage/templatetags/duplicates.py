from typing import Any

from django import template

from ingest.graph.fusion import Node
from ingest.graph.part import Part
from linkage.models import DuplicateGroup

register = template.Library()
MOST_LISTED = 10


@register.inclusion_tag("linkage/duplicates/of_record.html")
def likely_duplicates(node: Node) -> dict[str, Any]:
    """As the latest comparison found them, so that a record's page never waits for one."""
    group = DuplicateGroup.objects.filter(members__node=node.id).likely().undecided().first()
    others = Part([id for id in group.ids if id != node.id][:MOST_LISTED]).nodes() if group else []
    return {"group": group, "others": others, "percent": int(100 * group.confidence) if group else 0}
