"""A run's cleaned table: the job that makes it, and asking for it."""

from django.http import HttpResponseBase
from django.utils import timezone

from ingest.models import Run
from ingest.recipe import Recipe
from kgportal.errors import PortalError
from kgportal.files import chunks_of, is_stored
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.heartbeats import held_here
from kgportal.jobs.kinds import JobKind
from kgportal.web.downloads import download
from projects.bronze import files
from projects.models.bronze import Bronze

FORMATS = ("parquet", "tsv")
AT_ONCE = 1 << 20
"""From files of up to this many bytes, a request makes the table itself."""


class CleanedTables(JobKind[Bronze]):
    model = Bronze
    attempts = 3

    def perform(self, claim: Claim[Bronze]) -> None:
        run = claim.job.run
        assert run.fetched is not None
        table = _find(run) or files.make(run.source.pk, Recipe.of_run(run), run.fetched, claim.tick)
        claim.save(**table)


def ask_for(run: Run, *, again: bool = False) -> Bronze:
    """The table as it stands: made, failed, or left to a worker. A failed one is tried only `again`."""
    run = _reading_run(run)
    assert run.fetched is not None
    quick = sum(file.size for file in run.fetched.files) <= AT_ONCE or _find(run)
    held = held_here() if quick else {}
    runner.recover(Bronze)
    bronze, new = Bronze.objects.get_or_create(run=run, defaults=held)
    if is_stored(bronze.file) or (bronze.error and not again):
        return bronze
    if not bronze.active:
        runner.restart(bronze, file="", asked=timezone.now(), **held)
    if quick:
        return runner.run(CleanedTables(), bronze.pk) or bronze
    if new:
        runner.send(bronze)
    return bronze


def bronze_download(bronze: Bronze, format: str) -> HttpResponseBase:
    name = f"{bronze.run.source.name}-run-{bronze.run_id}.{format}"
    if format == "parquet":
        return download(chunks_of(bronze.file), name, "application/vnd.apache.parquet")
    return download(files.as_tsv(bronze.file), name, "text/tab-separated-values; charset=utf-8")


def _reading_run(run: Run) -> Run:
    if run.status not in (Run.Status.SUCCEEDED, Run.Status.HELD) or not (run.landing and run.version_id):
        raise PortalError(f"{run} has no cleaned table: it has not read and mapped its files to the end.")
    return run.reading


def _find(run: Run) -> files.TableFile | None:
    return files.find(run.source.pk, run.recipe, run.fetched) if run.fetched else None
