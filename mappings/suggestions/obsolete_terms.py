"""A value that names an obsolete term matches nothing, so the terms that take its place are suggested."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Q
from django.db.models.fields.json import KT
from django.db.models.functions import Lower

from kgportal.db.bulk import each_of
from mappings.resolution.replacements import linked_to, successors
from vocabularies.models import Concept, Vocabulary
from vocabularies.similarity.entries import Hit
from vocabularies.term_ids import curie_in

_REPLACES, _TO_CONSIDER = 0.95, 0.6
_MARKS = ("", "obsolete ", "obsolete_")
"""Ontologies put these before the name of a term that they retire."""


def successors_of(values: Sequence[str]) -> list[list[Hit]]:
    """For each value, which may be a term's id in any spelling, or its name."""
    hits: list[list[Hit]] = [[] for _ in values]
    if not (ontologies := list(Vocabulary.objects.exclude(term_prefixes=[]).values_list("pk", flat=True))):
        return hits
    places = defaultdict(set)
    for place, value in enumerate(values):
        for text in filter(None, (curie_in(value), *(mark + value for mark in _MARKS))):
            places[text.lower().replace("\0", "")].add(place)
    terms = list(
        Concept.objects.active()
        .filter(vocabulary__in=ontologies, deprecated=True)
        .annotate(curie=Lower(KT("details__notation__0")), name=Lower("label"))
        .filter(Q(curie__in=each_of(places)) | Q(name__in=each_of(places)))
    )
    linked = linked_to(terms, "consider")
    for term in terms:
        for place in places.get(term.curie, set()) | places.get(term.name, set()):
            hits[place] += _hits(term, linked)
    return hits


def _hits(term: Concept, linked: Mapping[str, Concept]) -> Iterator[Hit]:
    if heirs := successors(term, linked):
        score, reason = _REPLACES, f"Replaces “{term.label}”"
    else:
        named = (linked[uri] for uri in term.details.get("consider", ()) if uri in linked)
        heirs = [heir for each in named for heir in successors(each, linked)]
        score, reason = _TO_CONSIDER, f"To consider in place of “{term.label}”"
    return (Hit(heir.pk, score, reason, score / len(heirs), spelling=score) for heir in heirs)
