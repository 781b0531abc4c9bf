from typing import Any

from django.template.defaultfilters import pluralize

from ingest.models import Run
from kgportal.wording import counted

FIELDS = (
    *("id", "status", "error", "records", "rejected", "new_candidates", "coverage"),
    *("left_out", "dropped", "without_id", "waiting_edges"),
    *("records_added", "records_withdrawn", "nodes", "nodes_added", "nodes_withdrawn"),
    *("records_changed", "columns"),
)
"""What the command and the API both tell of a run, beside its source and its log."""


def summary(run: Run) -> dict[str, Any]:
    return {"id": run.pk, "source": run.source.name} | {name: getattr(run, name) for name in FIELDS}


def in_words(run: Run) -> str:
    if run.status != Run.Status.SUCCEEDED:
        return f"{run.source.name}: run {run.pk} {run.status}. {run.error}"
    counts = {
        "rejected": run.rejected,
        "left out": run.left_out,
        f"value{pluralize(run.dropped)} dropped": run.dropped,
        f"edge{pluralize(run.waiting_edges)} waiting": run.waiting_edges,
        f"new candidate{pluralize(run.new_candidates)}": run.new_candidates,
    }
    parts = [counted(run.records, "record")]
    parts += (f"{count:,} {what}" for what, count in counts.items() if count)
    if not (run.records_added or run.records_withdrawn):
        parts.append("nothing changed")
    return f"{run.source.name}: run {run.pk} succeeded: {', '.join(parts)}."
