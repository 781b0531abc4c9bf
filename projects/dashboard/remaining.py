"""What is left for curators to check: the sheet's rows, and the uses that they cover."""

from dataclasses import dataclass
from typing import Self

from django.db.models import Count, Q, Sum

from curation.recommendations.hiding import hiding
from curation.review.filters import Filter
from curation.review.recommended import recommendations
from mappings.models import Term
from mappings.suggestions.confidence import STRONG
from projects.dashboard.measurements import CurrentCoverage


@dataclass(frozen=True)
class Remaining:
    rows: int
    uses: int
    hiding: int
    """The rows of values that match outside their property's vocabularies."""
    strong: int
    """The rows whose recommendation is strong."""
    strong_uses: int
    complete: bool
    """Whether every value has its recommendation. Until then, `hiding` and `strong` may be too low."""

    @classmethod
    def now(cls, standing: CurrentCoverage) -> Self:
        hides, strong = Q(term__state=Term.State.MAPPED), Q(confidence__gte=STRONG)
        found = recommendations(Filter()).aggregate(
            recommended=Count("id"),
            hiding=Count("id", filter=hides),
            hiding_uses=Sum("uses", filter=hides, default=0),
            strong=Count("id", filter=strong),
            strong_uses=Sum("uses", filter=strong, default=0),
        )
        counts, rows = standing.overall(), standing.candidates + standing.waiting + found["hiding"]
        return cls(
            rows,
            counts["candidates"] + counts["waiting"] + found["hiding_uses"],
            found["hiding"],
            found["strong"],
            found["strong_uses"],
            complete=found["recommended"] >= rows and not hiding().filter(recommendation=None).exists(),
        )
