"""Coverage and review backlog: the current figures, from stored counts, and their history."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from django.db.models import F
from django.utils import timezone

from curation.quality.schedule import measure_soon
from ingest.models import Consumer, GraphChange
from mappings.models import Field, Term
from mappings.resolution.usage import counts_by_field
from projects.models.measurements import Measurement
from vocabularies.models import Concept

MEASURE_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class CurrentCoverage:
    fields: dict[int, dict[Field, Counter[str]]]
    """By source: each field's `counts_by_field`."""
    candidates: int
    waiting: int
    """Distinct values that link to nothing until a curator decides; as in review, once for each property."""

    @classmethod
    def now(cls) -> Self:
        counts = counts_by_field(Term.objects.all())
        fields: dict[int, dict[Field, Counter[str]]] = defaultdict(dict)
        for each in Field.objects.filter(pk__in=counts, mapping__dataset__isnull=False).annotate(
            source_id=F("mapping__dataset")
        ):
            fields[each.source_id][each] = counts[each.pk]
        waiting = Term.objects.waiting().values("text", "field__property").distinct().count()
        return cls(dict(fields), Concept.objects.count_awaiting(), waiting)

    def of_source(self, source_id: int) -> Counter[str]:
        return sum(self.fields.get(source_id, {}).values(), Counter())

    def overall(self) -> Counter[str]:
        return sum(map(self.of_source, self.fields), Counter())

    def measurement(self) -> Measurement:
        totals = {source: self.of_source(source) for source in self.fields}
        coverage = {str(source): [each["matched"], each["values"]] for source, each in totals.items()}
        return Measurement(backlog=self.candidates + self.waiting, coverage=coverage)


def record_measurement() -> None:
    measure_soon()
    now, last = CurrentCoverage.now().measurement(), Measurement.objects.last()
    if (now.backlog, now.coverage) != ((last.backlog, last.coverage) if last else (0, {})):
        now.save()


def measure_if_due() -> None:
    """Decisions are measured some minutes later, together, so that the next item shows at once."""
    changes = dict(GraphChange.objects.due(Consumer.COVERAGE).values_list("id", "created"))
    if changes and min(changes.values()) <= timezone.now() - MEASURE_AFTER:
        record_measurement()
        GraphChange.objects.taken(Consumer.COVERAGE, list(changes))


def history(standing: CurrentCoverage, most: int) -> list[Measurement]:
    """Measurements picked evenly from the first to the last, which is the present one."""
    ids = list(Measurement.objects.values_list("id", flat=True))
    return [*Measurement.objects.filter(pk__in=evenly(ids, most)), standing.measurement()]


def evenly(ids: list[int], most: int) -> list[int]:
    """From the first to the last, leaving room for the present."""
    if len(ids) < most:
        return ids
    return [ids[round(step * (len(ids) - 1) / (most - 2))] for step in range(most - 1)]
