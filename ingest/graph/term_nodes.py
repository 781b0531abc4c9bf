"""An ontology's term is one node, under its URI, however records and the ends of edges spell its id."""

from collections import defaultdict

from ingest.graph.fusion import Fusion
from ingest.graph.shared_values import MergeValue
from kgportal.columnar.engine import literal
from vocabularies.term_ids import term_pattern, term_uris


def term_key(uri: str) -> str:
    """The `MergeKey` that all spellings of a term share."""
    return MergeValue("", "", uri).key()


def term_keys(fusion: Fusion) -> list[tuple[str, str]]:
    """Pairs of a merge key and an id, for the terms that are records and are not always spelled as URIs."""
    store = fusion.store
    if not (store.parts and (pattern := term_pattern())):
        return []

    def spelled(column: str, relation: str) -> set[str]:
        where = f"regexp_matches({column}, {literal(pattern)})"
        return set(store.db.column(f"SELECT DISTINCT {column} FROM {relation} WHERE {where}"))

    if not (stated := spelled("node", store.statements)):
        return []
    edges = store.relation("edges")
    spellings = defaultdict(set)
    for id, uri in term_uris(stated | spelled("start_at", edges) | spelled("end_at", edges)).items():
        spellings[uri].add(id)
    return [
        (term_key(uri), id)
        for uri, ids in spellings.items()
        if ids != {uri} and not ids.isdisjoint(stated)
        for id in ids | {uri}
    ]
