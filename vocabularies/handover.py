"""Who keeps a URI that two vocabularies have, where one of them only borrows it.

Ontologies import one another's terms: Mondo's file has some of HPO's, and both have BFO's. A term belongs to
its own ontology if the portal has that, whichever came first, and else to the first that brought it.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.wording import counted
from vocabularies import storage
from vocabularies.models import Concept, Vocabulary
from vocabularies.ontologies.ids import home_space, space_of
from vocabularies.skos.data import Scheme


@dataclass
class Handover:
    left: set[str] = field(default_factory=set)
    """The URIs that stay in other vocabularies."""
    taken: dict[str, int] = field(default_factory=dict)
    """The ids of the concepts that move here, by URI."""
    warnings: list[str] = field(default_factory=list)


def plan_handover(name: str, scheme: Scheme, new: Iterable[str]) -> Handover:
    """Of the `new` URIs that other vocabularies have. Raises if both have one as their own."""

    @cache
    def home_of(code: str) -> str:
        holder = Vocabulary.objects.get(code=code)
        return home_space(holder.scheme, holder.concepts.filter(imported=True).values_list("uri", flat=True))

    plan, left, taken = Handover(), Counter[str](), Counter[str]()
    for batch in batched(new):
        rows = Concept.objects.filter(uri__in=batch).values_list("uri", "id", "vocabulary__code", "status")
        for uri, id, holder, status in sorted(rows):
            if status == Concept.Status.OFFERED:
                plan.taken[uri] = id
            elif scheme.home and space_of(uri) != scheme.home:
                plan.left.add(uri)
                left[holder] += 1
            elif scheme.home and home_of(holder) != scheme.home:
                plan.taken[uri] = id
                taken[holder] += 1
            else:
                raise PortalError(
                    f"{name}: the concept {uri} already belongs to the vocabulary '{holder}'. "
                    "To update that vocabulary, import the file as its new version."
                )
    advice = "For values to match the terms of both, a property has to name both vocabularies."
    for holder, count in left.items():
        plan.warnings.append(f"'{holder}' keeps {counted(count, 'term')} that this file imports. {advice}")
    for holder, count in taken.items():
        plan.warnings.append(f"'{holder}' hands over {counted(count, 'term')} that it imported. {advice}")
    return plan


def hand_over(ids: Collection[int], vocabulary: Vocabulary) -> list[Vocabulary]:
    """Move concepts, and give the vocabularies that had them. Children that stay keep a link to them."""
    holders, children = set[Vocabulary](), set[int]()
    for some in batched(ids):
        holders.update(Vocabulary.objects.filter(concepts__in=some).distinct())
        children.update(Concept.objects.filter(broader__in=some).values_list("id", flat=True))
        Concept.objects.filter(pk__in=some).update(vocabulary=vocabulary, imported=True)
    for some in batched(children.difference(ids)):
        links = storage.Parent.objects.filter(from_concept__in=some, to_concept__vocabulary=vocabulary)
        stayed = Concept.objects.in_bulk(some)
        for child, parent in links.values_list("from_concept", "to_concept__uri"):
            details = stayed[child].details
            details["broader"] = sorted({*details.get("broader", ()), parent})
            stayed[child].digest = ""  # So that the next version does not take this for a curator's edit.
        links.delete()
        Concept.objects.bulk_update(stayed.values(), ["details", "digest"], batch_size=200)
    return list(holders)
