"""Reading the matches that curators have stored between vocabularies."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from kgportal.db.bulk import each_of
from vocabularies.models import Alignment, Vocabulary
from vocabularies.skos.data import ConceptData

_INVERSES = {"broadMatch": "narrowMatch", "narrowMatch": "broadMatch"}


class Match(NamedTuple):
    subject: str
    relation: str
    object: str

    def inverse(self) -> "Match":
        return Match(self.object, _INVERSES.get(self.relation, self.relation), self.subject)

    def as_stored(self) -> "Match":
        return self if self.subject < self.object else self.inverse()


def _both_ways(rows: QuerySet[Alignment]) -> Iterator[Match]:
    for match in map(Match._make, rows.values_list("first", "relation", "second")):
        yield from (match, match.inverse())


def matches_of(uris: Collection[str]) -> list[Match]:
    """With these concepts as their subjects."""
    if not uris or not Alignment.objects.exists():
        return []
    rows = Alignment.objects.filter(Q(first__in=each_of(uris)) | Q(second__in=each_of(uris)))
    wanted = set(uris)
    return sorted(match for match in _both_ways(rows) if match.subject in wanted)


def matches_between(source: Vocabulary, target: Vocabulary) -> list[Match]:
    ours, theirs = source.concepts.values("uri"), target.concepts.values("uri")
    forward = Alignment.objects.filter(first__in=ours, second__in=theirs)
    backward = Alignment.objects.filter(first__in=theirs, second__in=ours)
    columns = ("first", "relation", "second")
    found = [Match(*row) for row in forward.values_list(*columns)]
    return sorted(found + [Match(*row).inverse() for row in backward.values_list(*columns)])


def with_matches(details: Mapping[str, Any], matches: Collection[Match]) -> dict[str, Any]:
    """A concept's details, with its stored matches among the links."""
    details = dict(details)
    for match in matches:
        details[match.relation] = sorted({*details.get(match.relation, ()), match.object})
    return details


def add_matches(concepts: Mapping[str, ConceptData]) -> None:
    """Put the stored matches among these concepts' links, for an export."""
    for match in matches_of(concepts.keys()):
        concept = concepts[match.subject]
        concept.details = with_matches(concept.details, [match])
