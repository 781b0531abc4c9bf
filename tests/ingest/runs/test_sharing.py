"""A large run, whose parts other workers may make."""

import json
import pickle
from io import BytesIO
from itertools import pairwise

import pytest

from ingest.models import Note, PartJob, Run, Source
from ingest.readers import packing
from ingest.readers.base import batch_of
from ingest.readers.objects import Numeral, Objects
from ingest.readers.tables import Table
from ingest.runs import queue, sharing, terms
from ingest.runs.execution import Parts, execute
from ingest.store import writing
from ingest.store.parts import names_in
from ingest.store.reading import Store
from kgportal.files import stored_files
from kgportal.formats.json_text import DECODER
from kgportal.formats.tables.cells import Number
from kgportal.jobs import runner
from kgportal.jobs.tasks import run_line

COLUMNS = ["id", "title", "year", "activities", "topics", "teams", "after"]
ROWS = [
    [f"r{n}", f"Row {n}", str(2000 + n) if n % 10 else "soon", "", f"everywhere|t{n // 20}", "Lab", ""]
    for n in range(45)
]


@pytest.fixture
def large(catalogue, settings, monkeypatch):
    settings.KGPORTAL_PART_ROWS = 10
    monkeypatch.setattr("ingest.readers.delimited.BLOCK_CHARACTERS", 100)
    for module in ("files", "tables", "json"):
        monkeypatch.setattr(f"ingest.readers.{module}.BATCH_SIZE", 5)
    catalogue.write("courses.csv", "\n".join(map(",".join, [COLUMNS, *ROWS])))
    catalogue.load()
    return catalogue


def work(job):
    run_line("ingest.partjob", job.pk)


def die(job):
    runner.take(Parts(), job.pk)
    PartJob.objects.filter(pk=job.pk).update(heartbeat=None)


def map_otherwise(job):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ingest.recipe.REVISION", 0)
        work(job)


WORKERS = {
    "answers": work,
    "gets each task twice": lambda job: [work(job), work(job)],
    "answers out of order": lambda job: job.pk % 2 or runner.run(Parts(), job.pk),
    "dies": die,
    "would map otherwise": map_otherwise,
    "comes too late": lambda job: None,
}


def run_with(worker, monkeypatch):
    """The run, the jobs that it sent, and how many parts the worker made."""
    sent, made, make_part = [], [], sharing.make_part
    monkeypatch.setattr(sharing, "make_part", lambda claim: made.append(make_part(claim)))
    monkeypatch.setattr(runner, "send_group", lambda jobs: [(sent.append(job), worker(job)) for job in jobs])
    return execute(queue.enqueue(None, Source.objects.get()).pk), sent, len(made)


@pytest.mark.parametrize("worker", WORKERS)
def test_a_run_gives_the_same_whatever_the_other_worker_does(large, monkeypatch, worker):
    run, sent, made = run_with(WORKERS[worker], monkeypatch)
    for job in sent:
        work(job)

    assert len(sent) >= 3
    assert bool(made) == (worker in list(WORKERS)[:3])
    assert (run.status, run.records_added, run.nodes, run.dropped) == ("succeeded", 45, 46, 5)
    parts = Store.live().parts
    assert (set(stored_files("parts/")), PartJob.objects.count()) == (names_in(parts), 0)
    assert all(one.last < other.first for one, other in pairwise(parts))
    assert list(Note.objects.filter(kind="value").values_list("row", flat=True)) == [2, 12, 22, 32, 42]
    assert large.awaiting() == {"everywhere": 45, "t0": 20, "t1": 20, "t2": 5}
    firsts = [("everywhere", 2), ("t0", 2), ("t1", 22), ("t2", 42)]
    assert [(entry.value, entry.row) for entry in run.log.all()] == firsts
    assert len(large.graph().records()) == 46


def test_a_worker_reads_a_number_as_the_whole_file_shows_it_without_reading_that(large, monkeypatch):
    years = {0: "2.021", 44: "1.234.567"}
    rows = [dict(zip(COLUMNS, row, strict=True)) | {"year": years.get(n, "")} for n, row in enumerate(ROWS)]
    large.write("courses.csv", "\n".join([*map(json.dumps, rows), "{broken"]))
    Source.objects.update(read={"format": "jsonl"})

    def blind(job):
        with monkeypatch.context() as patch:
            patch.delattr("ingest.mapped_input.read")
            work(job)

    run, sent, made = run_with(blind, monkeypatch)
    assert (run.status, run.records, run.rejected, made) == ("succeeded", 46, 1, len(sent))
    assert large.graph().nodes["r0"]["year"] == 2021


def test_a_worker_keeps_the_terms_that_it_has_met_while_parts_wait(large, monkeypatch):
    def work_late(job):
        for each in list(PartJob.objects.all()) if PartJob.objects.count() > 2 else ():
            work(each)

    asked, stored_ids = [], terms.stored_ids
    monkeypatch.setattr(
        terms, "stored_ids", lambda field, texts: asked.extend(texts) or stored_ids(field, texts)
    )
    _, _, made = run_with(work_late, monkeypatch)
    assert made >= 3
    assert asked.count("everywhere") <= 2  # The other is the run's own worker.
    assert sharing._terms_met.cache_info().currsize == 0


def test_a_run_that_is_cancelled_leaves_no_job_and_no_file(large, monkeypatch):
    run, sent, _ = run_with(lambda job: runner.cancel(Run.objects.all(), None), monkeypatch)
    assert (run.status, len(sent), PartJob.objects.count()) == ("cancelled", 2, 0)
    assert (large.graph().nodes, list(stored_files("parts/"))) == ({}, [])


def test_a_part_that_cannot_be_written_fails_the_run_and_leaves_no_file(large, monkeypatch):
    write, calls = writing.write_sorted, []

    def failing(*arguments):
        calls.append(write(*arguments))
        if len(calls) >= 7:
            raise OSError("No space left on device")
        return calls[-1]

    monkeypatch.setattr(writing, "write_sorted", failing)
    assert "No space left" in run_with(work, monkeypatch)[0].error
    assert (large.graph().nodes, list(stored_files("parts/"))) == ({}, [])


@pytest.mark.parametrize(
    "records",
    [
        Objects([DECODER.decode('{"a": 1.10, "b": [{"c": null}]}'), {"a": Numeral("007")}]),
        Table.from_rows(["a", "b"], [[Number.of(0.1234, "12%"), ""], ["x", "y"]]),
    ],
)
def test_packed_rows_keep_their_numbers_and_spelling(records):
    batch, beside = packing.unpack(BytesIO(packing.pack(batch_of(records, "file", [3, 9]), "beside")))
    assert (list(batch.files), batch.rows.tolist(), beside) == (["file"] * 2, [3, 9], "beside")
    assert batch.records.contents() == records.contents()
    assert batch.records.numbers("a").equals(records.numbers("a"))


def test_no_other_class_is_packed_or_unpacked():
    assert packing.pack(batch_of(Objects([{"a": BytesIO()}]), "file", [1]), None) is None
    with pytest.raises(pickle.UnpicklingError, match="BytesIO"):
        packing.unpack(BytesIO(pickle.dumps(BytesIO())))
