"""A large run, whose parts other workers may write."""

import pytest
from django.core.files.storage import default_storage

from ingest.models import Note, Source
from ingest.runs import queue
from ingest.runs.execution import execute
from ingest.store import writing
from ingest.store.parts import names_in
from ingest.store.reading import Store
from kgportal.files import stored_files


@pytest.fixture
def large(catalogue, settings, monkeypatch):
    settings.KGPORTAL_PART_ROWS = 10
    monkeypatch.setattr("ingest.readers.delimited.BLOCK_CHARACTERS", 100)
    monkeypatch.setattr("ingest.readers.files.BATCH_SIZE", 5)
    monkeypatch.setattr("ingest.readers.tables.BATCH_SIZE", 5)
    rows = [f"r{n},Row {n},{2000 + n if n % 10 else 'soon'},,everywhere|t{n // 20},Lab," for n in range(40)]
    catalogue.write("courses.csv", "\n".join(["id,title,year,activities,topics,teams,after", *rows]))
    catalogue.load()
    return catalogue


def dying(stem):
    default_storage.save(f"{stem}.json", writing.ContentFile(b'[1, 10, {"rows"'))


WORKERS = {
    "answers": writing.write_offered,
    "gets each task twice": lambda stem: [writing.write_offered(stem) for _ in range(2)],
    "dies while it answers": dying,
    "comes too late": lambda stem: None,
}


@pytest.mark.parametrize("worker", WORKERS)
def test_a_run_gives_the_same_whatever_the_other_worker_does(large, monkeypatch, worker):
    offers = []
    monkeypatch.setattr(writing, "send_task", lambda name, stem: (offers.append(stem), WORKERS[worker](stem)))
    run = execute(queue.enqueue(None, Source.objects.get()).pk)
    for stem in offers:
        writing.write_offered(stem)

    assert len(offers) >= 3
    assert (run.status, run.records_added, run.nodes, run.dropped) == ("succeeded", 40, 41, 4)
    names = names_in(Store.live().parts)
    assert set(stored_files("parts/")) == names
    assert any(name.startswith(f"{offers[0]}-") for name in names) == (worker in list(WORKERS)[:2])
    assert sorted(Note.objects.filter(kind="value").values_list("row", flat=True)) == [2, 12, 22, 32]
    assert large.awaiting() == {"everywhere": 40, "t0": 20, "t1": 20}
    assert {(entry.value, entry.row) for entry in run.log.all()} == {("everywhere", 2), ("t0", 2), ("t1", 22)}
    assert len(large.graph().records()) == 41


def test_a_part_that_cannot_be_written_fails_the_run_and_leaves_no_file(large, monkeypatch):
    write_part, calls = writing.write_part, []

    def failing(*arguments):
        calls.append(write_part(*arguments))
        if len(calls) == 2:
            raise OSError("No space left on device")
        return calls[-1]

    monkeypatch.setattr(writing, "write_part", failing)
    assert "No space left" in large.ingest(status="failed").error
    assert (large.graph().nodes, list(stored_files("parts/"))) == ({}, [])
