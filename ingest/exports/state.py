"""Whether the graph is still as an export found it."""

from datetime import datetime
from hashlib import blake2b
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Coalesce

from ingest.models import Run, Source
from kgportal import __version__
from kgportal.models import Project
from mappings.models import Decision, Link, NodeType, Property, Relation
from vocabularies.models import Concept, Vocabulary


def state_digest() -> str:
    """Of all that decides what an export holds. It reads every link in use, so it is not for pages."""
    concepts = Concept.objects.filter(Q(uses__gt=0) | Q(key__gt=""))
    parts: list[QuerySet[Any, Any]] = [
        Project.objects.values_list("name", "base_iri", "prefixes"),
        Source.with_graphs.values_list("name", "priority", Coalesce("published__same_as", "published")),
        *(model.objects.values_list() for model in (NodeType, Property, Relation)),
        Vocabulary.objects.values_list("code", "revision", "scheme", "namespace"),
        Decision.objects.filter(status=Decision.Status.TAKEN).values_list("pk"),
        concepts.values_list("pk", "uri", "label", "status", "vocabulary", "details"),
    ]
    links = Link.objects.filter(term__uses__gt=0).order_by("term", "concept")
    digest = blake2b(__version__.encode(), digest_size=16)
    for rows in [*(part.order_by("pk") for part in parts), links.values_list("term", "concept", "property")]:
        for row in rows.iterator(10_000):
            digest.update(repr(row).encode())
    return digest.hexdigest()


def last_change() -> datetime | None:
    """When a run, a rollback, a decision or a vocabulary's import last changed the graph."""
    changing = Q(status=Run.Status.SUCCEEDED) & (Q(records_added__gt=0) | Q(records_withdrawn__gt=0))
    times = [
        *Run.objects.filter(changing).aggregate(Max("finished"), Max("rolled_back")).values(),
        Decision.objects.filter(status=Decision.Status.TAKEN).values_list("created", flat=True).first(),
        *Vocabulary.objects.aggregate(Max("imported_at")).values(),
    ]
    return max(filter(None, times), default=None)
