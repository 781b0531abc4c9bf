"""Whatever names a row names it in the files that the run read, wherever earlier runs met the record."""

import random
import zipfile

import pytest

from curation.records.examples import examples
from ingest.graph.places import places
from ingest.models import Note, Placement, RowCounter
from ingest.runs.changes import changes
from ingest.runs.publication import roll_back
from ingest.runs.report import report_rows
from ingest.store.reading import Store
from mappings.decisions.choice import Choice
from mappings.decisions.splits import split
from mappings.models import Term
from vocabularies.models import Concept

HEADER = "id,title,year,activities,topics,teams,after"
ROWS = ["a,Alpha,2020,,glass,,gone", "b,Beta,soon,,,,a", "c,Gamma,,,,,", "c,Other,,,,,"]
ON_TOP = ["x,New,,,,,", "y,Newer,,,,,"]


def run_on(catalogue, rows, file="courses.csv", status="succeeded"):
    catalogue.write(file, "\n".join([HEADER, *rows, ""]))
    catalogue.load()
    return catalogue.ingest(status=status)


def rows_by_node():
    stated = [(each.node, each.row_id) for each in Store.live().stated()]
    located = places((record for _, record in stated), Store.live())
    return sorted((node, *located[record][2:]) for node, record in stated)


def test_the_report_follows_rows_into_a_file_of_another_name(catalogue):
    first = run_on(catalogue, ROWS)
    catalogue.edit("sources/courses.yaml", "courses.csv", "later.csv")
    for _ in range(2):
        run = run_on(catalogue, ON_TOP + ROWS, "later.csv")
        report = [row for row in report_rows(run) if row[0]]
        assert [row[:4] for row in report] == [
            ("later.csv", 4, "after", "gone"),
            ("later.csv", 5, "year", "soon"),
            ("later.csv", 7, "title", "c"),
        ]
        assert "like row 6" in report[-1][-1]
    assert [row[:2] for row in report_rows(first) if row[0]] == [("courses.csv", row) for row in (2, 3, 5)]


def test_a_records_origins_move_with_it_and_return_with_a_rollback(catalogue, viewer_api, viewer_client):
    def places_of_b():
        record = viewer_api.get("/api/v1/records/record/?id=b").data
        found = [record["properties"][0]["values"][0]["origins"][0]["place"], *record["edges"][0]["places"]]
        return {(place["run"], place["row"]) for place in found}

    first = run_on(catalogue, ROWS)
    second = run_on(catalogue, ON_TOP + ROWS)
    catalogue.ingest()
    assert places_of_b() == {(second.pk, 5)}
    page = viewer_client.get("/records/record/?id=b").text
    assert "row 5" in page
    assert "row 3" not in page
    assert [each.row for each in examples(Term.objects.filter(text="glass"))] == [4]
    roll_back(None, second)
    assert places_of_b() == {(first.pk, 3)}


def test_a_withdrawn_record_is_shown_where_the_run_before_had_it(catalogue):
    run_on(catalogue, ROWS)
    run_on(catalogue, ON_TOP + ROWS)
    run = run_on(catalogue, ON_TOP + ROWS[1:])
    assert [change.place for change in changes(run, "withdrawn", 0, 5)] == ["courses.csv, row 4"]


@pytest.mark.parametrize(("on_top", "row"), [("x,New,,,,,", 3), ("x,New,,misc,,,", 2)])
def test_the_log_names_the_first_row_of_a_value_that_has_become_a_candidate(catalogue, on_top, row):
    run_on(catalogue, ["a,Alpha,,misc,,,"])
    catalogue.edit("tables/activities.csv", "misc,,ignore,\n", "")
    assert [(each.value, each.row) for each in run_on(catalogue, [on_top, "a,Alpha,,misc,,,"]).log.all()] == [
        ("misc", row)
    ]


def test_the_next_log_has_each_candidate_that_a_split_has_made(catalogue):
    rows = ["a,Alpha,,,tin and zinc,,", "b,Beta,,,tin and zinc,,"]
    run_on(catalogue, rows)
    split(None, Choice([Concept.objects.get(label="tin and zinc").uri]), ["tin", "zinc"])
    run = run_on(catalogue, [*rows, "c,Gamma,,,zinc|tin and zinc,,", "d,Delta,,,zinc,,"])
    logged = [(each.concept.rpartition("/")[2], each.row, each.occurrences) for each in run.log.all()]
    assert (logged, run.new_candidates) == ([("tin", 2, 3), ("zinc", 2, 4)], 2)


def test_a_value_that_fails_the_run_is_named_at_its_row(catalogue):
    catalogue.edit("sources/courses.yaml", "table: activities", "table: activities, unmatched: fail")
    run_on(catalogue, ["a,Alpha,,misc,,,"])
    catalogue.edit("tables/activities.csv", "misc,,ignore,\n", "")
    assert "row 4" in run_on(catalogue, [*ON_TOP, "a,Alpha,,misc,,,"], status="failed").error


def test_records_of_a_broken_file_keep_their_last_places(catalogue):
    def run(**members):
        with zipfile.ZipFile(catalogue.folder / "courses.zip", "w") as archive:
            for name, rows in members.items():
                archive.writestr(f"{name}.csv", "\n".join([HEADER, *rows]) if rows else '"\0\0\0')
        catalogue.load()
        return catalogue.ingest()

    catalogue.edit("sources/courses.yaml", "courses.csv", "courses.zip")
    run(one=["a,A,,,,,", "b,B,,,,,"], two=["c,C,,,,,"])
    run(one=["a,A,,,,,"], two=["c,C,,,,,", "d,D,,,,,", "b,B,,,,,"])
    before = rows_by_node()
    assert Note.objects.of(run(one=["a,A,,,,,"], two=[])).filter(kind="file").exists()
    assert rows_by_node() == before


def test_any_order_of_rows_is_followed_across_blocks(catalogue, monkeypatch):
    for module in ("graph.places", "runs.change_detection"):
        monkeypatch.setattr(f"ingest.{module}.BLOCK_BITS", 3)
    chance, ids = random.Random(7), [f"r{n}" for n in range(40)]
    for _ in range(4):
        chosen = chance.sample(ids, 30)
        run_on(catalogue, [f"{id},T,,,,," for id in chosen])
        assert rows_by_node() == sorted((id, "courses.csv", row) for row, id in enumerate(chosen, 2))


def test_rows_on_top_rewrite_no_record(catalogue):
    rows = [f"r{n},T,,,,," for n in range(50)]
    run_on(catalogue, rows)
    run_on(catalogue, ON_TOP + rows)
    assert RowCounter.objects.get().last == 52
    assert sum(len(each.spans) for each in Placement.objects.all()) == 1
