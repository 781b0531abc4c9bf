"""What the step of each layer does, and when it has nothing to do."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from django.template.defaultfilters import filesizeformat

from exchange.exports import stored_exports
from exchange.exports.state import state_digest
from exchange.models.exports import Export
from ingest.definitions.checks import check_definition
from ingest.definitions.storage import fetch_context
from ingest.fetchers.dispatch import fetch
from ingest.fetchers.spec import FetchSpec
from ingest.models import Run, Source
from ingest.runs.execution import inputs_of, run_and_wait
from ingest.runs.summary import outcome
from kgportal.errors import PortalError
from kgportal.files import is_stored
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.heartbeats import held_here
from kgportal.models import Project
from kgportal.models.jobs import JobStatus
from kgportal.wording import counted
from projects.bronze import files
from projects.models.pipeline import Step
from projects.pipeline.inputs import Inputs, latest_landing


class StepResult(NamedTuple):
    worked: bool
    """False if it found nothing to do."""
    message: str
    result: dict[str, Any] | None = None


def perform(step: Step, claim: Claim[Step]) -> None:
    worked, message, result = _LAYERS[step.layer](step, claim)
    claim.end(JobStatus.SUCCEEDED if worked else JobStatus.SKIPPED, message, result=result or {})


def _landing(step: Step, claim: Claim[Step]) -> StepResult:
    """It always asks the source, which alone knows whether it has changed."""
    source = _source(step)
    check_definition(source)
    before, context = latest_landing(source), fetch_context(source, source.published, claim.tick)
    fetched = fetch(FetchSpec.model_validate(source.fetch), context)
    size = filesizeformat(sum(file.size for file in fetched.files))
    message = f"{counted(len(fetched.files), 'file')}, {size}"
    changed = before is None or before.files != fetched.files
    return StepResult(changed, message, {"fetch": source.fetch, "landing": asdict(fetched)})


def _bronze(step: Step, claim: Claim[Step]) -> StepResult:
    inputs = Inputs.of(_source(step))
    source, recipe, fetched = inputs.source.pk, inputs.recipe, inputs.fetched
    found = None if step.pipeline_run.force else files.find(source, recipe.digest, fetched)
    table = found or files.make(source, recipe, fetched, claim.tick)
    files.delete_unused(source, keep=table["file"])
    return StepResult(found is None, counted(table["rows"], "row"), dict(table))


def _silver(step: Step, claim: Claim[Step]) -> StepResult:
    source = _source(step)
    inputs = Inputs.of(source)
    # Only a new run clears the banner of one that failed or is held.
    troubled = source.runs.values_list("status", flat=True).first() in (Run.Status.FAILED, Run.Status.HELD)
    if source.published and inputs.are_published and not (step.pipeline_run.force or troubled):
        _link(step, run=source.published)
        return StepResult(False, f"As run {source.published.pk} left it")

    def watch(run: Run) -> None:
        # Not `tick`, which raises: a cancelled step has its run cancelled, and that ends by itself.
        claim.doing = f"{run.doing}, {counted(run.records, 'row')}"

    given = inputs_of(source, inputs.fetched)
    with Project.lock():
        # A run that waits already will fetch for itself, and so read nothing older.
        queued, _ = source.runs.get_or_create(
            status=Run.Status.QUEUED, defaults=given | {"user": step.pipeline_run.user}
        )
        _link(step, run=queued)
    runner.recover(Run)
    run = run_and_wait(queued, watch)
    if run.status != Run.Status.SUCCEEDED:
        raise PortalError(f"{run} is held. {run.error}" if run.status == Run.Status.HELD else run.error)
    return StepResult(True, outcome(run, with_waiting_edges=False))


def _gold(step: Step, claim: Claim[Step]) -> StepResult:
    same = Export.objects.filter(format=step.subject, candidates=True, status=JobStatus.SUCCEEDED)
    earlier = None if step.pipeline_run.force else same.filter(state=state_digest()).first()
    if earlier and is_stored(earlier.file):
        _link(step, export=earlier)
        return StepResult(False, earlier.message)
    # Held from the start, so that the sweep does not send it to another worker.
    export = Export.objects.create(format=step.subject, user=step.pipeline_run.user, **held_here())
    _link(step, export=export)
    built = stored_exports.build(export.pk, claim.tick)
    if built is None or built.status != JobStatus.SUCCEEDED:
        raise PortalError(built.message if built else f"{export} was deleted before it was finished.")
    return StepResult(True, built.message)


def _source(step: Step) -> Source:
    if source := Source.objects.select_related("published").filter(name=step.subject).first():
        return source
    raise PortalError(f"The source '{step.subject}' no longer exists.")


def _link(step: Step, **made: Run | Export) -> None:
    Step.objects.filter(pk=step.pk).update(**made)


_LAYERS: dict[str, Callable[[Step, Claim[Step]], StepResult]] = {
    "landing": _landing,
    "bronze": _bronze,
    "silver": _silver,
    "gold": _gold,
}
