"""Where candidates and waiting values come from."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ingest.models import LogEntry
from mappings.models import Link, Term
from vocabularies.models import Concept


class QueueOrigin(NamedTuple):
    """One spelling in one field."""

    term: Term
    first_seen: LogEntry | None = None
    """The field's entry in the log, which has the place of one spelling only."""

    @property
    def place(self) -> str | None:
        return self.first_seen.place if self.first_seen and self.first_seen.value == self.term.text else None


def candidate_origins(candidates: Collection[Concept]) -> dict[int, list[QueueOrigin]]:
    """By the candidate's id, the most used first."""
    uris = {each.pk: each.uri for each in candidates}
    logged = {
        (each.concept, each.field_id): each
        for each in LogEntry.objects.standing().filter(concept__in=uris.values())
    }
    links = Link.objects.filter(concept__in=uris, term__uses__gt=0).order_by("-term__uses", "term")
    origins = defaultdict(list)
    for link in links.select_related("term__field__property", "term__field__mapping"):
        first_seen = logged.get((uris[link.concept_id], link.term.field_id))
        origins[link.concept_id].append(QueueOrigin(link.term, first_seen))
    return origins


def value_origins(values: Collection[Term]) -> dict[int, list[QueueOrigin]]:
    """By the id of the term that stands for the value."""
    terms = Term.objects.filter(key__in={each.key for each in values}, uses__gt=0).order_by("-uses", "id")
    origins = defaultdict(list)
    for term in terms.select_related("field__property", "field__mapping"):
        if term.state in Term.WAITING:
            origins[term.field.property_id, term.text].append(QueueOrigin(term))
    return {each.pk: origins[each.field.property_id, each.text] for each in values}
