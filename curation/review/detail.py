"""All that a curator needs to decide one item."""

from dataclasses import dataclass

from curation.records.examples import Example, examples
from curation.review.filters import any_number
from curation.review.items import QueueItem, described, in_clusters
from curation.review.origins import QueueOrigin, candidate_origins, value_origins
from mappings.decisions.splits import parts_of
from mappings.models import KEYWORD, Field, Property, Term
from mappings.resolution.usage import rows_holding
from mappings.suggestions import Suggestion, notice, suggest
from mappings.suggestions.authorities import services_notice
from vocabularies.models import Concept, Posting

MOST_VARIANTS = 50


@dataclass(frozen=True)
class Detail:
    item: QueueItem
    origins: list[QueueOrigin]
    variants: list[Concept]
    suggestions: list[Suggestion]
    examples: list[Example]
    notice: str
    aim: Property
    """The property that the value was meant for."""
    postings: list[Posting]

    @property
    def fields(self) -> list[Field]:
        return list(dict.fromkeys(origin.term.field for origin in self.origins))

    @property
    def family(self) -> str:
        return any_number(self.item.label)

    @property
    def looks_like_a_list(self) -> bool:
        return len(parts_of(self.item.label)) > 1


def detail_of(thing: Concept | Term) -> Detail | None:
    """None if it no longer awaits a decision."""
    choices: list[int] = []
    if isinstance(thing, Concept):
        origins = candidate_origins([thing])[thing.pk] if thing.candidate else []
    else:
        origins, choices = value_origins([thing])[thing.pk], thing.choices or []
    posted = isinstance(thing, Concept) and thing.candidate and thing.posted
    if not (origins or posted):
        return None
    terms = [origin.term for origin in origins]
    aim = terms[0].field.property if terms else Property.objects.get(name=KEYWORD)
    uses = thing.uses if isinstance(thing, Concept) else rows_holding({0: [term.pk for term in terms]})[0]
    (item,) = described([QueueItem(thing, uses)])
    variants = in_clusters([item.cluster]).exclude(pk=thing.pk).order_by("-uses", "id")
    return Detail(
        item,
        origins,
        list(variants[:MOST_VARIANTS]),
        suggest(item.label, aim, choices=choices),
        examples(terms, 4),
        f"{notice()} {services_notice()}".strip(),
        aim,
        list(Posting.objects.filter(uri=thing.uri).order_by("id"))
        if isinstance(thing, Concept) and posted
        else [],
    )
