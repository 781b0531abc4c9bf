"""A cleaned table belongs to a run. The bronze step makes it ahead of that run, which then takes it over."""

import tempfile
from collections.abc import Callable
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage

from ingest.models import Run
from kgportal.models.jobs import DONE, JobStatus
from projects.models.bronze import Bronze
from projects.models.pipeline import Step
from projects.pipeline.inputs import Inputs

FIELDS = ("file", "rows", "filtered", "duplicates")

Table = dict[str, Any]
"""The `FIELDS` of a `Bronze`, and the digest of the `inputs`."""


def find(inputs: Inputs) -> Table | None:
    """The table that a step or the published run has made of the same inputs."""
    found = [table for table in _drafts(inputs) if table["inputs"] == inputs.digest]
    if (run := inputs.source.published) and inputs.were_read_by(run):
        found += Bronze.objects.filter(run=run.reading).exclude(file="").values(*FIELDS)
    kept = next((table for table in found if default_storage.exists(table["file"])), None)
    return kept and kept | {"inputs": inputs.digest}


def make(inputs: Inputs, tick: Callable[[str], None]) -> Table:
    import pyarrow.parquet as pq

    from projects.bronze.cleaner import clean
    from projects.bronze.tables import ROOT

    cleaned = clean(inputs.recipe, inputs.fetched, lambda: tick("Cleaning"))
    drafts = {table["file"] for table in _drafts(inputs)}
    for unclaimed in drafts - set(Bronze.objects.filter(file__in=drafts).values_list("file", flat=True)):
        default_storage.delete(unclaimed)
    with tempfile.TemporaryFile() as file:
        pq.write_table(cleaned.table, file, row_group_size=20_000, compression="zstd")
        stored = default_storage.save(f"{ROOT}/{inputs.source.pk}-{inputs.digest}.parquet", File(file))
    counts = {"rows": len(cleaned.table), "filtered": cleaned.filtered, "duplicates": cleaned.duplicates}
    table = {"file": stored, **counts}
    if (run := inputs.source.published) and inputs.were_read_by(run):
        _give(table, run)
    return table | {"inputs": inputs.digest}


def hand_over(inputs: Inputs, run: Run) -> None:
    if inputs.were_read_by(run) and (table := find(inputs)):
        _give(table, run)


def _give(table: Table, run: Run) -> None:
    # A file has one owner, so that deleting a run never takes another run's table.
    if not Bronze.objects.filter(file=table["file"]).exists():
        made = {name: table[name] for name in FIELDS} | {"status": JobStatus.SUCCEEDED}
        Bronze.objects.get_or_create(run=run.reading, defaults=made)


def _drafts(inputs: Inputs) -> list[Table]:
    steps = Step.objects.filter(name=f"bronze.{inputs.source.name}", status__in=DONE)
    return list(steps.order_by("-id").values_list("result", flat=True))
