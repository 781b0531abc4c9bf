"""Completeness by type and source, with its history."""

from contextlib import suppress
from typing import Any

from django.utils import timezone

from curation.models import CompletenessMeasurement
from curation.quality.completeness import Completeness, Group, record_completeness
from kgportal.db.write_queue import limited_wait
from kgportal.errors import BusyError
from projects.dashboard.charts import Chart, share_chart
from projects.dashboard.measurements import evenly


def completeness_now(points: int) -> dict[str, Any]:
    """The index must be current. It adds to the history, which so grows also where no worker runs."""
    now = Completeness()
    overall, types, sources = now.overall(), now.by_type(), now.by_source()
    with suppress(BusyError), limited_wait(1):
        record_completeness([overall, *types, *sources])
    ids = list(CompletenessMeasurement.objects.values_list("id", flat=True))
    history = list(CompletenessMeasurement.objects.filter(pk__in=evenly(ids, points)))

    def trend(group: Group) -> Chart | None:
        series = [(each.time, each.figures[group.key]) for each in history if group.key in each.figures]
        series.append((timezone.now(), [group.filled, group.expected]))
        return share_chart([(time, filled / expected) for time, (filled, expected) in series if expected])

    return {
        "overall": overall,
        "chart": trend(overall),
        "dead": now.dead_links(),
        "tables": {
            "Type": [(each, trend(each)) for each in types],
            "Source": [(each, trend(each)) for each in sources],
        },
    }
