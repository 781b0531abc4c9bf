"""Parts that are missing or altered: the error, which says how they come back and asks for that."""

import math
import time

from ingest import landing
from ingest.models import Dataset, Run
from ingest.run_kinds import SOURCE
from ingest.store.parts import ROOT, published_parts
from kgportal.columnar.files import StoredFile
from kgportal.errors import PortalError
from kgportal.files import place_of, stored_files
from kgportal.jobs.runner import send_task


class DamagedPartError(PortalError):
    _reported = -math.inf

    def __init__(self, name: str) -> None:
        dataset = Dataset.objects.filter(pk=_dataset_of(name)).first()
        problem = f"A part of the stored graph is missing or damaged: {place_of(name)}."
        super().__init__(f"{problem} {_remedy(dataset)}" if dataset else problem)
        if time.monotonic() > DamagedPartError._reported + 60:
            DamagedPartError._reported = time.monotonic()
            send_task("ingest.runs.tasks.rebuild_damaged", name)


def published_files() -> list[StoredFile]:
    return [file for part in published_parts() for file in part.files.values()]


def missing_files() -> list[str]:
    """It reads none, and so does not find those that are altered."""
    wanted, stored = published_files(), set(stored_files(f"{ROOT}/"))
    return [file.name for file in wanted if file.name not in stored]


def reported(names: list[str]) -> list[str]:
    """The error's message for the first of each dataset's damaged files."""
    firsts = {_dataset_of(name): name for name in reversed(names)}
    return [str(DamagedPartError(name)) for _, name in sorted(firsts.items())]


def _dataset_of(name: str) -> int:
    return int(name.split("/")[1])


def _remedy(dataset: Dataset) -> str:
    if held := dataset.runs.filter(status=Run.Status.HELD).first():
        return f"It is not rebuilt while run {held.pk} of {dataset} waits for a curator."
    fetched = (run := dataset.published) and run.kind == SOURCE and run.fetched
    if fetched and not all(landing.exists(each.checksum) for each in fetched.files):
        return f"Its landing files are no longer kept, so run {dataset} again, on its present input."
    return (
        f"The next run of {dataset} rebuilds it from the landing files. A worker starts that run by itself."
    )
