"""Writing the change log, and waking its consumers. Every command loads it, so it imports little."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from ingest.graph.signals import concept_ends_changed, nodes_changed
from ingest.models import GraphChange, Source
from ingest.signals import published
from kgportal.db.bulk import batched, each_of
from kgportal.jobs.waking import wake
from kgportal.models import Project
from mappings.models import Decision, EdgeEntry, NodeType, Property, Relation, Term
from mappings.signals import links_changed
from vocabularies.models import Vocabulary
from vocabularies.signals import concepts_changed, matches_changed

INDEX = "ingest.graph.index.tasks.index_changes"
INDEX_AND_COUNT = "ingest.graph.index.tasks.index_and_count"
SPARQL = "exchange.sparql.tasks.update_sparql"
EMBED = "mappings.suggestions.tasks.embed_new_labels"
NODES_PER_CHANGE = 10_000

Kind = GraphChange.Kind


def note(kind: str, owner: int | None = None, keys: Iterable[object] | None = None, **due: bool) -> None:
    """Log a change for the SPARQL index, and for the other consumers that are named."""
    listed = None if keys is None else list(keys)
    GraphChange.objects.create(kind=kind, owner=owner, keys=listed, sparql=True, **due)
    wake(SPARQL)


def mark_stale(ids: Iterable[str], *, sparql: bool = False, kind: str = Kind.NODES) -> None:
    """Have these nodes indexed again."""
    for some in batched(sorted(ids), NODES_PER_CHANGE):
        GraphChange.objects.create(kind=kind, keys=list(some), size=len(some), search=True, sparql=sparql)


@receiver(nodes_changed)
def note_nodes(ids: Collection[str], only_values: bool = False, **signal: Any) -> None:
    mark_stale(ids, sparql=True, kind=Kind.VALUES if only_values else Kind.NODES)
    wake_indexes()


@receiver(links_changed)
def note_terms(terms: Collection[int], **signal: Any) -> None:
    note(Kind.TERMS, keys=terms, coverage=True)
    if _end_terms().filter(id__in=each_of(terms)).exists():
        concept_ends_changed.send(Term)


@receiver(concepts_changed)
def note_ends(vocabulary: Vocabulary, concepts: Collection[int] | None = None, **signal: Any) -> None:
    """A candidate that is approved keeps its links, and yet the edges that waited for it appear."""
    linked = vocabulary.concepts.all() if concepts is None else each_of(concepts)
    if terms := set(_end_terms().filter(links__concept__in=linked).values_list("id", flat=True)):
        note(Kind.TERMS, keys=sorted(terms))
        concept_ends_changed.send(Term)


def _end_terms() -> QuerySet[Term]:
    return Term.objects.used().filter(field__in=EdgeEntry.objects.values("end_field"))


@receiver(concept_ends_changed)
def note_edges(**signal: Any) -> None:
    """A change that names no node takes the index one step on, after which edges are counted again."""
    GraphChange.objects.create(kind=Kind.NODES, keys=[], search=True)
    wake(INDEX)


@receiver([concepts_changed, matches_changed])
def note_concepts(vocabulary: Vocabulary, concepts: Collection[int] | None = None, **signal: Any) -> None:
    note(Kind.CONCEPTS, vocabulary.pk, concepts, coverage=True)


@receiver(post_save, sender=Decision)
def note_decision(**signal: Any) -> None:
    """Coverage can change while the graph does not, as when a waiting value is ignored."""
    GraphChange.objects.create(kind=Kind.DECISION, coverage=True)


@receiver(published)
def index_run(**signal: Any) -> None:
    wake(INDEX_AND_COUNT)


@receiver(post_save, sender=Vocabulary)
def embed_import(**signal: Any) -> None:
    wake(EMBED)


def wake_indexes(**signal: Any) -> None:
    wake(INDEX)
    wake(SPARQL)


# A change to these needs no row: each index compares them with the stamp of what it was built from.
for model in (Project, Source, NodeType, Property, Relation, Vocabulary):
    post_save.connect(wake_indexes, model)
    post_delete.connect(wake_indexes, model)
