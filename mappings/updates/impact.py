"""What a waiting version would do to the curators' work."""

from dataclasses import dataclass

from django.db.models import Count

from kgportal.bulk import batched
from mappings.models import Rule
from vocabularies.models import Concept, Version


@dataclass(frozen=True)
class Loss:
    """A concept in use that the version removes or deprecates."""

    concept: Concept
    kind: str
    rules: int


def losses(version: Version) -> list[Loss]:
    kinds = {each["uri"]: kind for kind in ("removed", "deprecated") for each in version.differences[kind]}
    found = []
    for some in batched(kinds):
        naming = Rule.objects.filter(concept__uri__in=some).values_list("concept")
        rules = dict(naming.annotate(count=Count("pk")))
        found += [
            Loss(concept, kinds[concept.uri], rules.get(concept.pk, 0))
            for concept in Concept.objects.filter(uri__in=some)
            if concept.uses or concept.pk in rules
        ]
    return sorted(found, key=lambda loss: (-loss.concept.uses, loss.concept.uri))


def gains(version: Version) -> list[tuple[Concept, str]]:
    """The candidates that a new label matches, each with the label of its concept."""
    found = [
        (candidate, version.new_labels[candidate.key])
        for some in batched(version.new_labels)
        for candidate in Concept.objects.keyed(some).filter(uses__gt=0)
        if candidate.candidate
    ]
    return sorted(found, key=lambda pair: (-pair[0].uses, pair[0].key))
