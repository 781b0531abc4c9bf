from contextlib import suppress

from ingest.models import Dataset, Run
from ingest.run_kinds import SOURCE
from ingest.runs.replays import replay
from ingest.store.reading import Store
from kgportal.celery import app
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.models import Project


@app.task
def rebuild_damaged() -> None:
    """Start a run of each dataset whose published parts are missing or damaged, unless one is due."""
    for dataset in Dataset.objects.exclude(runs__status__in=[*Run.ACTIVE, Run.Status.HELD]):
        if (run := dataset.published) is None or Store.kept(run):
            continue
        if run.kind == SOURCE:
            with suppress(PortalError):  # Its landing files are lost too, so it must be fetched again.
                replay(None, run, original_mapping=True)
        else:
            with Project.lock():
                runner.send(dataset.runs.create(kind=run.kind))
