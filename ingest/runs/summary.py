from typing import Any

from django.template.defaultfilters import pluralize

from ingest.models import Run
from kgportal.wording import counted

FIELDS = (
    *("id", "status", "error", "records", "rejected", "new_candidates", "coverage"),
    *("left_out", "dropped", "without_id", "waiting_edges", "merges", "waiting_merges"),
    *("records_added", "records_withdrawn", "nodes", "nodes_added", "nodes_withdrawn"),
    *("records_changed", "columns"),
)
"""What the command and the API both tell of a run, beside its source and its log."""


def summary(run: Run) -> dict[str, Any]:
    return {"id": run.pk, "source": run.dataset.name} | {name: getattr(run, name) for name in FIELDS}


def progress(run: Run) -> str:
    return f"{run.dataset.name}: {run.doing}, {run.records:,} rows"


def in_words(run: Run) -> str:
    if run.status != Run.Status.SUCCEEDED:
        return f"{run.dataset.name}: run {run.pk} {run.status}. {run.error}"
    return f"{run.dataset.name}: run {run.pk} succeeded: {outcome(run)}."


def outcome(run: Run, *, with_waiting_edges: bool = True) -> str:
    """The counts of a run that has succeeded. That of waiting edges changes as other sources run."""
    counts = {
        "rejected": run.rejected,
        "left out": run.left_out,
        f"value{pluralize(run.dropped)} dropped": run.dropped,
        f"edge{pluralize(run.waiting_edges)} waiting": run.waiting_edges if with_waiting_edges else 0,
        f"merge{pluralize(run.merges)}": run.merges,
        f"merge{pluralize(run.waiting_merges)} waiting for a curator": run.waiting_merges,
        f"new candidate{pluralize(run.new_candidates)}": run.new_candidates,
    }
    parts = [counted(run.records, "row")]
    parts += (f"{count:,} {what}" for what, count in counts.items() if count)
    if not (run.records_added or run.records_withdrawn):
        parts.append("nothing changed")
    return ", ".join(parts)
