"""The kinds of run. All share one table, queue and page; this registry holds what differs between them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunKind:
    executor: str
    """The dotted path of the function that does an attempt's work. Few processes need to import it."""
    summary_template: str
    """The top of a run's page."""
    outcome_template: str
    """What a run that succeeded did, in a line."""
    in_line: bool = False
    """Each run has work of its own, so several may wait. Otherwise one waits at most."""
    keeps_files: bool = False
    """Its runs' landing files are never pruned."""
    rollback_refusal: str = ""
    """If its runs cannot be rolled back, the rest of a sentence that starts with the run and says so."""
    replay_refusal: str = ""
    """The same, if they cannot be replayed or run again."""


SOURCE = "source"

RUN_KINDS = {
    SOURCE: RunKind(
        executor="ingest.runs.execution.ingest_source",
        summary_template="ingest/runs/partials/source_summary.html",
        outcome_template="ingest/runs/partials/source_outcome.html",
    )
}
"""By `Run.kind`. An app adds its own when it starts."""
