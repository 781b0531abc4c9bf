"""Whether the graph is still as an export found it."""

from collections.abc import Iterable
from datetime import datetime
from hashlib import blake2b
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from ingest.models import Dataset, Run
from kgportal import __version__
from kgportal.models import Project
from mappings.models import Decision, Field, Link, NodeType, Property, Relation, Rule, Term
from vocabularies.models import Concept, Vocabulary

_CHANGING_RUNS = Q(status=Run.Status.SUCCEEDED) & (Q(records_added__gt=0) | Q(records_withdrawn__gt=0))


def state_digest() -> str:
    """A digest of all that decides an export's content. It reads every link in use: too slow for pages."""
    concepts = Concept.objects.filter(Q(uses__gt=0) | Q(key__gt=""))
    links = Link.objects.filter(term__uses__gt=0).order_by("term", "concept")
    return outline_digest() + _digest(
        Dataset.objects.order_by("pk").values_list(Coalesce("published__same_as", "published")),
        concepts.order_by("pk").values_list("pk", "uri", "label", "status", "vocabulary", "details"),
        links.values_list("term", "concept", "property"),
    )


def outline_digest() -> str:
    """The first half of `state_digest`, quick enough for pages. It changes whenever the graph does."""
    changing = _CHANGING_RUNS & Q(dataset=OuterRef("pk"), rolled_back=None)
    datasets = Dataset.objects.annotate(run=Subquery(Run.objects.filter(changing).values("pk")[:1]))
    parts: list[QuerySet[Any, Any]] = [
        Project.objects.values_list("name", "base_iri", "prefixes"),
        datasets.exclude(run=None).values_list("name", "source__priority", "run"),
        *(model.objects.values_list() for model in (NodeType, Property, Relation)),
        Property.vocabularies.through.objects.values_list("property", "vocabulary"),
        Field.objects.filter(Exists(Term.objects.used().filter(field=OuterRef("pk")))).values_list(
            "table", "unmatched", "vocabulary", "language"
        ),
        Vocabulary.objects.values_list("code", "title", "revision", "scheme", "namespace"),
    ]
    # A changed rule is a new row, and an undo a new decision.
    growing = (Rule.objects.all(), Decision.objects.filter(status=Decision.Status.TAKEN))
    return _digest(
        *(part.order_by("pk") for part in parts), [each.aggregate(Count("pk"), Max("pk")) for each in growing]
    )


def _digest(*parts: Iterable[object]) -> str:
    digest = blake2b(__version__.encode(), digest_size=8)
    for rows in parts:
        for row in rows.iterator(10_000) if isinstance(rows, QuerySet) else rows:
            digest.update(repr(row).encode())
    return digest.hexdigest()


def last_change() -> datetime | None:
    """When a run, a rollback, a decision or a vocabulary's import last changed the graph."""
    times = [
        *Run.objects.filter(_CHANGING_RUNS).aggregate(Max("finished"), Max("rolled_back")).values(),
        Decision.objects.filter(status=Decision.Status.TAKEN).values_list("created", flat=True).first(),
        *Vocabulary.objects.aggregate(Max("imported_at")).values(),
    ]
    return max(filter(None, times), default=None)
