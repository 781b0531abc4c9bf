"""The way back from a node to the edges that find it by `match`."""

import json
from collections.abc import Iterable
from itertools import product

from django.db.models import Q

from ingest.graph.fusion import Node
from ingest.models import Run
from mappings.models import EdgeEntry, MappingVersion


def match_shapes() -> set[tuple[str, ...]]:
    """Each set of properties by which a published mapping has found ends."""
    matching = EdgeEntry.objects.filter(Q(start_by=EdgeEntry.End.MATCH) | Q(end_by=EdgeEntry.End.MATCH))
    runs = Run.objects.filter(status=Run.Status.SUCCEEDED, dataset__mapping__in=matching.values("mapping"))
    return {
        tuple(sorted(end["match"]))
        for version in MappingVersion.objects.filter(pk__in=runs.values("version"))
        for edge in version.definition.get("edges", ())
        for end in (edge["from"], edge["to"])
        if isinstance(end, dict) and end.get("match")
    }


def match_texts(node: Node, shapes: Iterable[tuple[str, ...]]) -> list[str]:
    """The stored ends that fit a node's values, as `ingest.mapper.mapping.match_text` writes them."""
    return [
        json.dumps(dict(zip(names, values, strict=True)), ensure_ascii=False)
        for names in shapes
        for values in product(*(node.values.shown.get(name, ()) for name in names))
    ]
