import csv
import io
from dataclasses import replace

import pytest
from django.core.files.storage import default_storage

from ingest import landing
from ingest.models import Note, Run, Source
from ingest.runs import execution, queue
from ingest.runs.candidate_log import log_file
from ingest.runs.execution import Runs, execute, run_here
from ingest.runs.publication import confirm, roll_back
from ingest.store.reading import Store
from kgportal.errors import ConflictError
from kgportal.jobs import heartbeats, runner
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import reject

HEADER = "id,title,year,activities,topics,teams,after\n"


def log_of(run):
    with default_storage.open(log_file(run)) as file:
        return list(csv.DictReader(io.StringIO(file.read().decode("utf-8-sig"))))


def append(catalogue, row):
    catalogue.write("courses.csv", (catalogue.folder / "courses.csv").read_text() + row + "\n")


def many(catalogue, count):
    catalogue.write("courses.csv", HEADER + "".join(f"m{n},Course {n},,,t{n % 3},,\n" for n in range(count)))


def test_a_run_keeps_its_file_and_counts_what_it_did(ingested):
    run = Run.objects.get()
    with landing.open_landed(run.fetched.files[0].checksum) as kept:
        assert kept.read() == (ingested.folder / "courses.csv").read_bytes()
    assert (run.records, run.rejected, run.nodes, run.new_candidates) == (4, 0, 6, 4)
    assert [(each["field"], each["values"], each["matched"]) for each in run.coverage] == [
        ("course.activity", 8, 3),
        ("course.keyword", 6, 0),
    ]


def test_the_log_names_each_candidate_and_field_once(ingested):
    rows = log_of(Run.objects.get())
    assert ",".join(rows[0]) == "time,run,source,record,field,property,value,vocabulary,concept,occurrences"
    assert {(row["record"], row["property"], row["value"], row["occurrences"]) for row in rows} == {
        ("courses.csv:2", "activity", "presenting", "3"),
        ("courses.csv:2", "keyword", "Topic Model", "2"),
        ("courses.csv:2", "keyword", "python", "2"),
        ("courses.csv:4", "keyword", "maps", "1"),
    }
    append(ingested, "c5,More,2024,python,python|rust,,")
    run = ingested.ingest()
    assert {(row["field"], row["concept"]) for row in log_of(run)} == {
        ("course.activity", f"{KEYWORDS}python"),
        ("course.keyword", f"{KEYWORDS}rust"),
    }
    assert run.new_candidates == 1


def test_an_unchanged_source_is_skipped(ingested):
    before = ingested.graph()
    run = ingested.ingest()
    assert (run.same_as_id, run.records, run.records_added, log_of(run)) == (run.previous_id, 4, 0, [])
    assert ingested.graph() == before


def test_only_changed_records_are_written(ingested):
    ingested.edit("courses.csv", "Old maps online,2023,Mapping|presenting|misc,maps", "Old maps,2023,,gis")
    run = ingested.ingest()
    assert (
        run.records_added,
        run.records_withdrawn,
        Store.live().row_ids()[-1] - Store.after(run.previous).row_ids()[-1],
    ) == (1, 1, 1)
    assert ingested.awaiting() == {"presenting": 2, "topic model": 2, "python": 2, "gis": 1}
    assert ingested.graph().nodes["c3"]["name"] == "Old maps"


def test_bad_rows_and_values_are_logged_and_stop_nothing(ingested):
    append(ingested, ",No id,,,,,\nc6,Soon,soon,,,,\nc7,Too,many,cells,in,this,row,here")
    for _ in range(2):
        run = ingested.ingest()
        notes = {(note.kind, note.row) for note in Note.objects.of(run)}
        assert {("record", 6), ("value", 7), ("record", 8)} <= notes
        assert (run.records, run.rejected) == (7, 2)
        ingested.edit("courses.csv", "Soon,", "Very Soon,")
    assert "year" not in ingested.graph().nodes["c6"]


def test_a_missing_column_fails_the_run_and_leaves_the_graph(ingested):
    before = ingested.graph()
    ingested.edit("courses.csv", "id,title", "id,titel")
    run = ingested.ingest(status="failed")
    assert "title" in run.error
    assert "titel" in run.error
    assert ingested.graph() == before


def test_a_source_with_no_rows_is_valid(ingested, curator):
    ingested.write("courses.csv", HEADER)
    confirm(curator, ingested.ingest(status="held"))
    assert ingested.ingest().records == 0
    assert (ingested.graph().nodes, ingested.awaiting()) == ({}, {})


def test_a_file_with_nothing_in_it_withdraws_nothing(ingested):
    ingested.write("courses.csv", "")
    assert "empty" in ingested.ingest(status="failed").error
    assert len(ingested.graph().records()) == 6


def test_an_edge_waits_for_its_end(ingested):
    append(ingested, "c5,Later,,,,,c9")
    run = ingested.ingest()
    assert (run.waiting_edges, Note.objects.of(run).get(kind="waiting").row) == (1, 6)
    append(ingested, "c9,Earlier,,,,,")
    assert ingested.ingest().waiting_edges == 0
    assert ingested.graph().links("c5") == {("follows", "Earlier")}


def test_a_run_that_removes_most_nodes_is_held(catalogue, curator):
    many(catalogue, 100)
    catalogue.load()
    catalogue.ingest()
    many(catalogue, 49)
    run = catalogue.ingest(status="held")
    assert "51 of the source's 100" in run.error
    assert len(catalogue.graph().records()) == 100
    confirm(curator, run)
    assert len(catalogue.graph().records()) == 49
    with pytest.raises(ConflictError):
        confirm(curator, run)


def test_a_held_run_that_is_passed_over_leaves_nothing(catalogue):
    many(catalogue, 100)
    catalogue.load()
    catalogue.ingest()
    catalogue.write("courses.csv", HEADER + "x,Stray,,,stray,,\n")
    held = catalogue.ingest(status="held")
    many(catalogue, 101)
    catalogue.ingest()
    held.refresh_from_db()
    assert held.status == "cancelled"
    assert catalogue.graph().records() == {f"m{n}" for n in range(101)}
    assert catalogue.awaiting() == {"t0": 34, "t1": 34, "t2": 33}


def test_a_rollback_restores_graph_and_counts_and_keeps_decisions(ingested, curator):
    reject(curator, [f"{KEYWORDS}maps"])
    before = ingested.graph(), ingested.awaiting()
    ingested.edit("courses.csv", "python", "rust")
    run = ingested.ingest()
    after = ingested.graph()
    roll_back(curator, run)
    assert (ingested.graph(), ingested.awaiting()) == before
    ingested.ingest()
    assert ingested.graph() == after


def test_nothing_shows_before_the_end_and_a_cancelled_run_leaves_nothing(ingested, curator):
    before = ingested.graph(), ingested.awaiting()
    ingested.edit("courses.csv", "python", "rust")

    def cancel_late(run):
        if run.doing == "Publishing" and run.status == "running":
            assert (ingested.graph(), ingested.awaiting()) == before
            queue.cancel(curator, Run.objects.get(pk=run.pk))

    assert run_here(Source.objects.get(), cancel_late).status == "cancelled"
    assert (ingested.graph(), ingested.awaiting()) == before
    ingested.ingest()
    assert ingested.awaiting() == {"presenting": 3, "topic model": 2, "rust": 2, "maps": 1}


def test_a_source_started_twice_runs_once_and_a_task_delivered_twice_is_harmless(ingested, curator):
    source = Source.objects.get()
    run = queue.enqueue(curator, source)
    assert queue.enqueue(curator, source) == run
    assert execute(run.pk).status == "succeeded"
    assert execute(run.pk) is None


def test_a_run_whose_worker_is_gone_is_tried_again_and_then_fails(ingested):
    run = queue.enqueue(None, Source.objects.get())
    for expected in ("queued", "queued", "failed"):
        assert runner.take(Runs(), run.pk)
        Run.objects.filter(pk=run.pk).update(worker="elsewhere:1", heartbeat=run.created - heartbeats.SILENCE)
        runner.recover(Run)
        run.refresh_from_db()
        assert run.status == expected
    assert "worker stopped" in run.error


@pytest.mark.parametrize("later", [False, True])
def test_rows_that_share_an_id_and_disagree_are_pointed_out_by_every_run(catalogue, later):
    many(catalogue, 50)
    catalogue.load()
    if later:
        catalogue.ingest()
    for row in ("m1,Another title,,,,,", "x,Unrelated,,,,,"):
        append(catalogue, row)
        warnings = Note.objects.of(catalogue.ingest()).filter(kind="warning", field="course.name")
        assert [(note.row, note.value) for note in warnings] == [(52, "m1")]


def test_a_fetchers_remark_is_noted_once_by_each_run(catalogue, monkeypatch):
    fetch = execution.fetch
    monkeypatch.setattr(execution, "fetch", lambda *given: replace(fetch(*given), notes=["It fell short."]))
    catalogue.load()
    for _ in range(2):
        assert [note.reason for note in Note.objects.of(catalogue.ingest())] == ["It fell short."]
