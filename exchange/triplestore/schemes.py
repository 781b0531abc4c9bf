"""The vocabularies in the store, a graph for each, as their SKOS downloads have them."""

from collections.abc import Collection
from io import BytesIO

from exchange.triples.lines import terms_of
from exchange.triplestore import store, updates
from exchange.triplestore.names import vocabulary_graph
from kgportal.db.bulk import batched
from vocabularies import storage
from vocabularies.alignments import add_matches
from vocabularies.exports import scheme_of
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.data import KGPORTAL, SKOS, ConceptData, Scheme
from vocabularies.skos.writer import write_skos

FEW = 5000
_DOWNWARD = [f"<{SKOS}narrower>", f"<{SKOS}hasTopConcept>"]


def rewrite(vocabulary: Vocabulary) -> None:
    graph = vocabulary_graph(vocabulary.code)
    updates.change({graph: updates.difference(store.content(graph), _lines(scheme_of(vocabulary)))})


def follow(vocabulary: Vocabulary, concepts: Collection[int]) -> None:
    """Update these concepts, and the candidates that came into or went out of use."""
    graph, own = vocabulary_graph(vocabulary.code), vocabulary.concepts
    stored = store.column(f"SELECT ?s {{ GRAPH <{graph}> {{ ?s <{KGPORTAL}candidate> true }} }}")
    uris = set(stored) ^ set(own.awaiting().values_list("uri", flat=True))
    # A deleted concept has left no URI to look for.
    if len(uris) + len(concepts) > FEW or len(named := own.filter(id__in=concepts)) < len(concepts):
        rewrite(vocabulary)
        return
    uris.update(concept.uri for concept in named)
    uris.update(own.filter(broader__in=concepts).values_list("uri", flat=True))
    if uris:
        _rewrite_some(vocabulary, uris)


def _rewrite_some(vocabulary: Vocabulary, uris: set[str]) -> None:
    """Rewrite some concepts' triples. `narrower` and `hasTopConcept` count as their object's."""
    graph, listed = vocabulary_graph(vocabulary.code), Concept.objects.filter(vocabulary=vocabulary).listed()
    concepts: dict[str, ConceptData] = {}
    for some in batched(uris):
        for condition in ("uri__in", "narrower__uri__in"):
            concepts |= storage.load(listed.filter(**{condition: some}))
    for concept in concepts.values():
        concept.broader = [uri for uri in concept.broader if uri in concepts]
    scheme = Scheme(vocabulary.scheme_uri(), "", "", "", concepts)
    iris = {f"<{uri}>" for uri in uris}

    def is_owned(line: bytes) -> bool:
        subject, predicate, object = (term.decode() for term in terms_of(line))
        return (object if predicate in _DOWNWARD else subject) in iris

    stored = store.construct(
        f"""CONSTRUCT {{ ?n ?p ?o . ?s ?r ?n }} FROM <{graph}> WHERE {{ VALUES ?n {{ {" ".join(iris)} }}
        LATERAL {{ {{ ?n ?p ?o }} UNION {{ ?s ?r ?n }} }} }}"""
    )
    updates.change(
        {graph: updates.difference(set(filter(is_owned, stored)), set(filter(is_owned, _lines(scheme))))}
    )


def _lines(scheme: Scheme) -> set[bytes]:
    add_matches(scheme.concepts)
    return set(BytesIO(write_skos(scheme, store.N_TRIPLES)))
