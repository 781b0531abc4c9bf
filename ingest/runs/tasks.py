from contextlib import suppress

from ingest.models import Dataset, Run
from ingest.run_kinds import SOURCE
from ingest.runs.replays import replay
from ingest.store.damage import missing_files, published_files
from ingest.store.reading import Store
from kgportal.celery import app
from kgportal.columnar import files
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.models import Project


@app.task
def rebuild_damaged(name: str = "") -> None:
    """Start a run of each dataset whose published parts are missing or damaged, unless one is due.

    If this machine has a copy of what a bucket has lost, or of the file that was found damaged, that serves.
    """
    lost = {name, *missing_files()}
    for file in published_files():
        if file.name in lost:
            files.put_back(file)
    for dataset in Dataset.objects.exclude(runs__status__in=[*Run.ACTIVE, Run.Status.HELD]):
        if (run := dataset.published) is None or Store.kept(run):
            continue
        if run.kind == SOURCE:
            with suppress(PortalError):  # Its landing files are lost too, so it must be fetched again.
                replay(None, run, original_mapping=True)
        else:
            with Project.lock():
                runner.send(dataset.runs.create(kind=run.kind))
