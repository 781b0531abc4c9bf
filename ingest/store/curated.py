"""The records and edges that curators made, in the shape of stored ones.

They have no row and no source. The id of the override is their `row_id`, and the id of their type or relation
their `entry`, both negated. They have no facts either: a created record's values are corrections.
"""

from ingest.models import EdgeOverride, NodeOverride
from mappings.models import NodeType, Relation


def curated_rows(table: str) -> list[tuple[object, ...]]:
    """With the columns of one of a part's tables."""
    if table == "statements":
        created = NodeOverride.objects.filter(aspect=NodeOverride.Aspect.CREATED)
        if records := list(created.values_list("pk", "state", "node")):
            types = dict(NodeType.objects.values_list("name", "pk"))
            return [(-pk, 0, -types[type], id, []) for pk, type, id in records if type in types]
    elif table in ("edges", "ends"):
        added = EdgeOverride.objects.filter(property="", value=EdgeOverride.ADDED)
        if edges := list(added.values_list("pk", "relation", "start", "end", "key")):
            relations = dict(Relation.objects.values_list("name", "pk"))
            return [(-pk, 0, -relations[name], *rest, []) for pk, name, *rest in edges if name in relations]
    return []
