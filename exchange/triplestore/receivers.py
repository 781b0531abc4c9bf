"""The outbox of the SPARQL index: a row for each change, written in the transaction that makes it."""

from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from exchange.models.rdf import NamedGraph, SparqlChange
from ingest.graph.signals import nodes_changed
from ingest.models import Dataset
from ingest.signals import published
from mappings.signals import links_changed
from vocabularies.models import Vocabulary
from vocabularies.signals import concepts_changed, matches_changed


@receiver(published)
def note_run(dataset: Dataset, **signal: Any) -> None:
    # A named graph's run writes to the store itself, and changes candidates only if it has fields.
    if not NamedGraph.objects.filter(dataset=dataset, dataset__mapping__fields=None).exists():
        SparqlChange.objects.create(
            kind=SparqlChange.Kind.RUN, owner=dataset.pk, keys=[dataset.published_id or 0]
        )


@receiver(links_changed)
def note_terms(terms: Collection[int], **signal: Any) -> None:
    SparqlChange.objects.create(kind=SparqlChange.Kind.TERMS, keys=list(terms))


@receiver(nodes_changed)
def note_nodes(ids: Collection[str], **signal: Any) -> None:
    SparqlChange.objects.create(kind=SparqlChange.Kind.NODES, keys=list(ids))


@receiver([concepts_changed, matches_changed])
def note_concepts(vocabulary: Vocabulary, concepts: Collection[int] | None = None, **signal: Any) -> None:
    keys = None if concepts is None else list(concepts)
    SparqlChange.objects.create(kind=SparqlChange.Kind.CONCEPTS, owner=vocabulary.pk, keys=keys)
