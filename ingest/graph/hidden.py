"""What hidden records alone bring into the portal."""

from ingest.graph.fusion import Fusion
from ingest.graph.part import Part
from kgportal.db.bulk import each_of
from mappings.models import Link
from vocabularies.models import Concept


def hidden_candidates(fusion: Fusion | None = None) -> set[int]:
    """The ids of the candidates that no record uses but hidden ones."""
    fusion = fusion or Fusion()
    if not (ids := fusion.overrides.hidden_among(None)):
        return set()
    store, db = fusion.store, fusion.store.db
    hidden = db.among("node", Part(ids, fusion).ids)
    rows = db.keep(f"SELECT DISTINCT row_id FROM {store.statements} WHERE {hidden}")
    # An edge's end is used by a row, and by no node.
    is_hidden = f"if(node IS NULL, row_id IN (FROM {rows}), {hidden})"
    terms = db.column(f"SELECT DISTINCT term FROM {store.uses} WHERE {is_hidden}")
    links = Link.objects.filter(concept__status=Concept.Status.CANDIDATE)
    held = set(links.filter(term__in=each_of(terms)).values_list("concept", flat=True))
    pairs = list(links.filter(concept__in=each_of(held)).values_list("term", "concept"))
    shown = set(db.column(f"SELECT term FROM {store.uses_of(dict(pairs))} WHERE NOT {is_hidden} GROUP BY 1"))
    return held - {concept for term, concept in pairs if term in shown}
