"""What the index depends on that changes without a signal, in a form that can be stored and compared."""

from typing import Any

from ingest.graph.fusion import FUSION_REVISION
from ingest.models import Source
from kgportal.models import Project
from mappings.models import NodeType, Property, Relation
from vocabularies.models import Vocabulary
from vocabularies.term_ids import terms_stamp

Stamp = dict[str, Any]


def present_stamp() -> Stamp:
    project, sources = Project.get(), Source.objects.exclude(published=None)

    def by_id(rows: Any, *fields: str) -> dict[str, list[Any]]:
        return {str(id): rest for id, *rest in rows.values_list("id", *fields)}

    return {
        "base": project.base_iri,
        "fusion": FUSION_REVISION,
        "rules": {
            "prefixes": {"all": project.prefixes},
            "terms": {"all": terms_stamp()},
            "types": by_id(NodeType.objects, "name", "iri", "is_a", "merge_on"),
            "properties": by_id(Property.objects, "name", "iri", "kind", "many", "fuse", "private"),
            "relations": by_id(Relation.objects, "name", "iri", "undirected"),
            "sources": by_id(sources, "name", "priority"),
        },
        "private": list(Property.objects.filter(private=True).order_by("id").values_list("id", flat=True)),
        "runs": by_id(sources, "published", "title"),
        "ontology": [
            project.name,
            by_id(NodeType.objects, "active"),
            by_id(Property.objects, "active"),
            by_id(Relation.objects, "active", "from_type", "to_type", "to_concept"),
        ],
        "vocabularies": by_id(
            Vocabulary.objects, "code", "title", "description", "licence", "scheme", "namespace"
        ),
    }


def rules_changed(old: Stamp, new: Stamp) -> bool:
    """Whether any node could have other triples. A new type, property or source alone changes none."""
    if "rules" not in old or old.get("fusion") != new["fusion"]:
        return True
    return any(
        new["rules"][part].get(id) != was for part, rows in old["rules"].items() for id, was in rows.items()
    )
