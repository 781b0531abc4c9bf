"""Parts that are missing or altered: which datasets have any, and how each gets them back."""

import math
import time
from collections.abc import Iterator

from ingest import landing
from ingest.models import Dataset, Run
from ingest.run_kinds import SOURCE
from ingest.store.parts import StoredPart
from kgportal.columnar import files
from kgportal.errors import PortalError
from kgportal.files import place_of
from kgportal.jobs.runner import send_task


class DamagedPartError(PortalError):
    _reported = -math.inf

    def __init__(self, name: str) -> None:
        super().__init__(_in_words(name, Dataset.objects.filter(pk=int(name.split("/")[1])).first()))
        if time.monotonic() > DamagedPartError._reported + 60:
            DamagedPartError._reported = time.monotonic()
            send_task("ingest.runs.tasks.rebuild_damaged")


def damage() -> Iterator[str]:
    """A message for each dataset whose published parts are not whole."""
    for dataset in Dataset.objects.exclude(published=None).select_related("published"):
        parts = map(StoredPart.from_json, (dataset.published and dataset.published.parts) or ())
        if lost := files.first_damaged([file for part in parts for file in part.files.values()]):
            yield _in_words(lost.name, dataset)


def _in_words(name: str, dataset: Dataset | None) -> str:
    problem = f"A part of the stored graph is missing or damaged: {place_of(name)}."
    if not (dataset and (run := dataset.published)):
        return problem
    if held := dataset.runs.filter(status=Run.Status.HELD).first():
        return f"{problem} It can be rebuilt once run {held.pk} of {dataset} is confirmed or discarded."
    if (
        run.kind == SOURCE
        and run.fetched
        and not all(landing.exists(each.checksum) for each in run.fetched.files)
    ):
        return (
            f"{problem} Its landing files are no longer kept, so run {dataset} again, on its present input."
        )
    remedy = f"The next run of {dataset} rebuilds it from the landing files."
    return f"{problem} {remedy} A worker starts that run by itself."
