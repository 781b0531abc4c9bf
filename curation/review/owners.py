"""The closed vocabulary whose owner a value is most likely meant for."""

from collections import Counter

from django.db.models import Sum

from curation.review.selection import Selection
from mappings.models import Link, Term
from mappings.suggestions import Ask, suggest_many
from vocabularies.models import Vocabulary

MOST_CONSULTED = 20


def likely_vocabulary(selection: Selection) -> Vocabulary | None:
    """Prefers those that the values' properties allow. None if there is no evidence for any.

    Among several, the vocabulary of the best suggestions wins, and then the one that the fields use most.
    """
    terms = [
        *Term.objects.filter(links__concept__in=selection.candidates).order_by("-uses")[:MOST_CONSULTED],
        *selection.values[:MOST_CONSULTED],
    ]
    closed = Vocabulary.objects.filter(closed=True)
    allowed = closed.filter(properties__fields__in={term.field_id for term in terms})
    eligible = allowed.in_bulk() or closed.in_bulk()
    if len(eligible) == 1:
        return eligible.popitem()[1]
    texts = [term.text for term in terms] or [each.label for each in selection.candidates[:MOST_CONSULTED]]
    votes: Counter[int] = Counter()
    for suggestions in suggest_many([Ask(text) for text in texts]):
        votes.update([id for each in suggestions if (id := each.concept.vocabulary_id) in eligible][:1])
    if not votes:
        links = Link.objects.filter(
            term__field__in={term.field_id for term in terms}, concept__vocabulary__in=eligible
        )
        votes.update(dict(links.values_list("concept__vocabulary").annotate(Sum("term__uses"))))
    return eligible[votes.most_common(1)[0][0]] if votes else None
