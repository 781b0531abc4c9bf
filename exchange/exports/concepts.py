"""What exports say of a concept, as plain data."""

from collections import defaultdict
from collections.abc import Collection, Container
from typing import NamedTuple

from kgportal.db import bulk
from vocabularies.alignments import matches_of
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.data import is_uri
from vocabularies.storage import Parent

ConceptName = tuple[str, str, str, bool]
"""The first four fields of an `ExportedConcept`, which are all that a table has of it."""


class ExportedConcept(NamedTuple):
    uri: str
    label: str
    vocabulary: str
    candidate: bool
    scheme: str
    scheme_title: str
    labels: dict[str, list[str]]
    """The preferred ones, by language."""
    broader: list[str]
    matches: list[tuple[str, str]]
    """The relation and the other concept's URI."""


def read_names(uris: Collection[str]) -> list[ConceptName]:
    """By URI."""
    rows = Concept.objects.filter(uri__in=bulk.each_of(uris)).values_list(
        "uri", "label", "vocabulary__code", "status"
    )
    candidate = Concept.Status.CANDIDATE.value
    return sorted((uri, label, code, status == candidate) for uri, label, code, status in rows)


def read_concepts(uris: Collection[str], left_out: Container[str]) -> list[ExportedConcept]:
    """By URI. Their parents are those that their vocabulary's download names, less `left_out`."""
    homes = {each.pk: (each.code, each.scheme_uri(), each.title) for each in Vocabulary.objects.all()}
    concepts = Concept.objects.filter(uri__in=bulk.each_of(uris))
    parents, matches = defaultdict(set), defaultdict(list)
    links = Parent.objects.filter(from_concept__in=concepts).values_list(
        "from_concept", "to_concept__uri", "to_concept__status"
    )
    for child, parent, status in links:
        if status in (Concept.Status.ACTIVE, Concept.Status.CANDIDATE):
            parents[child].add(parent)
    for match in matches_of(uris):
        if match.object not in left_out:
            matches[match.subject].append((match.relation, match.object))
    found = []
    for pk, uri, label, status, details, home in concepts.values_list(
        "pk", "uri", "label", "status", "details", "vocabulary"
    ):
        code, scheme, title = homes[home]
        above = parents[pk].union(filter(is_uri, details.get("broader", ())))
        found.append(
            ExportedConcept(
                uri,
                label,
                code,
                status == Concept.Status.CANDIDATE,
                scheme,
                title,
                details.get("prefLabel") or {"": [label]},
                sorted(each for each in above if each not in left_out),
                matches[uri],
            )
        )
    return sorted(found, key=lambda concept: concept.uri)
