"""The rules, corrections and candidates that a vocabulary's waiting version would affect."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from kgportal.db.bulk import batched
from mappings.history import references
from vocabularies.models import Concept, Version


@dataclass(frozen=True)
class LostConcept:
    """A concept in use that the version removes or deprecates."""

    concept: Concept
    kind: str
    rules: int
    corrections: int
    concepts: int
    proposals: int


def losses(version: Version) -> list[LostConcept]:
    kinds = {each["uri"]: kind for kind in ("removed", "deprecated") for each in version.differences[kind]}
    naming: dict[str, Counter[str]] = defaultdict(Counter)
    proposals: dict[str, set[int]] = defaultdict(set)
    for use in references.uses(references.concepts(kinds)):
        if use.decision:
            proposals[use.reference.name].add(use.decision)
        else:
            naming[use.reference.name][use.kind] += 1
    found = []
    for uri, concept in Concept.objects.in_bulk(kinds, field_name="uri").items():
        counts, waiting = naming[uri], len(proposals[uri])
        if concept.uses or counts or waiting:
            found.append(
                LostConcept(concept, kinds[uri], counts["rule"], counts["record"], counts["concept"], waiting)
            )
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
