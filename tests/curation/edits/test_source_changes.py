"""A correction comes up for another look when its source changes the value."""

import pytest

from curation.edits.bulk import Edit, edit_records
from curation.edits.source_changes import outdated
from curation.records import decisions
from ingest.models import Run
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry, table_named
from mappings.models import Decision
from mappings.tables.edits import edit
from tests.curation.records.test_lasting import as_first_release_stored
from tests.fixtures.catalogue import ACT

SHEET = "/api/v1/sheets/corrections/"


def changes():
    return {
        (each.node, each.property): tuple(map(each.source_change.get, ("was", "now"))) for each in outdated()
    }


def run_with(catalogue, *pairs):
    for old, new in pairs:
        catalogue.edit("courses.csv", old, new)
    return catalogue.ingest()


def test_a_changed_value_is_listed_until_a_curator_keeps_or_drops_the_correction(
    ingested, curator_api, curator_client
):
    edit_records(None, ["c1", "c2", "c3"], Edit("set", "year", ["1999"]))
    decisions.correct(None, "c4", "activity", [ACT + "publishing"])
    edit(None, table_named("activities"), [TableEntry.of("studying", "key", [ACT + "ner"])])
    decisions.merge(None, ["c3", "c4"])
    run_with(ingested, ("Finding names", "Finding places"))
    assert changes() == {}
    run_with(ingested, ("2021", "2020"), ("2022", "1999"), ("2023,studying", "2023,Publishing"))
    assert changes() == {
        ("c1", "year"): (["2021"], ["2020"]),
        ("c2", "year"): (["2022"], ["1999"]),
        ("c4", "activity"): (["studying"], ["Publishing"]),
    }
    assert "3 corrected values" in curator_client.get("/dashboard/graph/").text
    assert "source changed" in curator_client.get("/records/record/?id=c1").text
    rows = {row["value"]: row for row in curator_api.get(SHEET).json()["results"]}
    assert rows["Reading at a distance"]["reason"] == (
        "The source had “2021”, and now has “2020”. The correction gives “1999”."
    )
    assert [rows[name]["action"] for name in ("Reading at a distance", "Finding places")] == ["keep", "take"]
    answers = [{"id": row["id"], "action": row["action"]} for row in rows.values()]
    decision = curator_api.post(SHEET, {"rows": answers}, format="json").json()["decision"]
    assert changes() == {}
    run_with(ingested, ("2020", "2019"), ("1999", "2024"))
    assert changes() == {("c1", "year"): (["2020"], ["2019"])}
    assert [ingested.graph().nodes[id]["year"] for id in ("c1", "c2")] == [1999, 2024]
    undo(None, Decision.objects.get(pk=decision["id"]))
    assert len(changes()) == 3
    run_with(ingested, ("2019", "2021"))
    assert ("c1", "year") not in changes()


def test_a_later_bulk_edit_does_not_pass_for_a_look(ingested):
    edit_records(None, ["c4"], Edit("add", "activity", ["publishing"]))
    run_with(ingested, ("2023,studying", "2023,"))
    edit_records(None, ["c4"], Edit("add", "activity", ["ner"]))
    assert changes() == {("c4", "activity"): (["studying"], [])}


def test_a_dropped_record_is_compared_with_its_successor(ingested):
    decisions.correct(None, "c3", "year", ["1999"])
    run_with(ingested, ("c3,Old maps online,2023", "c5,Old maps online,2024"))
    assert changes() == {}
    same = {'["c5", "same", ""]': ["c3"]}
    decisions.decide(None, "merge", "Succeed", {"record": same})
    assert changes() == {("c3", "year"): (["2023"], ["2024"])}


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_correction_without_a_baseline_is_compared_with_the_run_of_its_time(ingested, curator_api, is_kept):
    for id in ("c1", "c2"):
        decisions.correct(None, id, "year", ["1999"])
    as_first_release_stored()
    assert changes() == {}
    run = run_with(ingested, ("2021", "2020"))
    if is_kept:
        assert changes() == {("c1", "year"): (["2021"], ["2020"])}
    else:
        Run.objects.exclude(pk=run.pk).update(parts=None)
        assert changes() == {("c1", "year"): (None, ["2020"]), ("c2", "year"): (None, ["2022"])}
    answers = [{"id": row["id"], "action": "keep"} for row in curator_api.get(SHEET).json()["results"]]
    assert curator_api.post(SHEET, {"rows": answers}, format="json").status_code == 201
    assert changes() == {}


def test_the_change_at_the_end_of_a_long_text_shows(ingested, curator_api):
    start = "A title that goes on " + "and on " * 20
    run_with(ingested, ("Finding names", start + "to its end"))
    decisions.correct(None, "c2", "name", ["Short"])
    run_with(ingested, ("its end", "the last"))
    [row] = curator_api.get(SHEET).json()["results"]
    assert "and on to its end”, and now has “…" in row["reason"]
    assert "and on to the last”. The correction" in row["reason"]
