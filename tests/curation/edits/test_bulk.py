import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from curation.edits import bulk
from curation.edits.bulk import Edit, edit_records, preview
from curation.records import decisions
from curation.records.provenance import trace
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.models import NodeOverride
from kgportal.errors import ConflictError, PortalError
from mappings.history import proposals, references
from mappings.history.files import import_history
from mappings.history.log import decide_if_changed, undo
from mappings.history.table_entries import TableEntry, table_named
from mappings.tables.edits import edit
from projects.folders.dump import dump_project
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.ingest.graph.library import Library, read

COURSES = ["c1", "c2", "c3", "c4"]
EDITS = "/api/v1/records/edits/"


def stored():
    return {(each.node, each.property): each.state for each in NodeOverride.objects.all()}


def test_each_edit_stores_what_correcting_its_records_one_by_one_would(ingested):
    decisions.merge(None, ["c1", "c4"])
    decisions.correct(None, "c2", "activity", [ACT + "publishing"])
    decisions.correct(None, "c3", "year", [])
    start = ingested.graph()
    for each, changed in [
        (Edit("add", "activity", ["publishing"]), 2),
        (Edit("replace", "activity", ["ner"], ["Analysing"]), 1),
        (Edit("remove", "keyword", old=[KEYWORDS + "presenting"]), 3),
        (Edit("set", "activity", ["ner", "publishing"]), 3),
        (Edit("clear", "keyword"), 3),
        (Edit("add", "year", [" 1999"]), 1),
        (Edit("replace", "year", ["2000"], ["2022", "1"]), 1),
        (Edit("set", "summary", ["=1+1"]), 3),
        (Edit("clear", "year"), 2),
    ]:
        planned = preview(COURSES, each)
        assert (planned.selected, planned.changed) == (3, changed), each
        with transaction.atomic():
            for id, (_, after) in planned.changes.items():
                decisions.correct(None, id, each.property, after)
            expected = stored(), ingested.graph()
            transaction.set_rollback(True)
        decision = edit_records(None, COURSES, each, seen=planned.version)
        assert (stored(), ingested.graph()) == expected, each
        assert preview(COURSES, each).changed == 0
        undo(None, decision)
    assert ingested.graph() == start


def test_many_values_keep_their_order_and_take_in_later_runs(catalogue):
    library = Library(catalogue)
    catalogue.edit("project.yaml", "isbn: {many: true}", "isbn: {many: true, type: integer}")
    catalogue.edit("project.yaml", "merge_on: [doi, isbn]", "merge_on: [doi]")
    catalogue.load()
    library.run("press", "a,Ash,,9|100", "b,Birch,,100", "c,Cedar")
    edit_records(None, ["a", "b", "c"], Edit("replace", "isbn", ["20"], ["100"]))
    library.run("press", "a,Ash,,9|100|300", "b,Birch,,100", "c,Cedar")
    shown = {id: node.values.shown.get("isbn") for id, node in read()[0].items()}
    assert shown == {"a": ["9", "20", "300"], "b": ["20"], "c": None}


def test_a_candidate_that_was_taken_out_stays_out_when_its_value_is_mapped(ingested):
    edit_records(None, ["c1", "c2"], Edit("remove", "keyword", old=[KEYWORDS + "presenting"]))
    edit(None, table_named("activities"), [TableEntry.of("presenting", "key", [ACT + "publishing"])])
    assert {start for start, _, end in ingested.graph().edges if end == ACT + "publishing"} == {"c3"}


def test_a_concept_leaves_only_the_property_that_it_is_taken_out_of(catalogue, curator_api):
    catalogue.edit("project.yaml", "summary: {}", "needs: {vocabularies: [activities]}")
    catalogue.edit(
        "sources/courses.yaml", "year: year", 'needs: {column: activities, split: "|", table: activities}'
    )
    catalogue.load()
    catalogue.ingest()

    def holders(name, code):
        uri, part = ACT + code, Part(COURSES)
        fused = {start for start, *rest in catalogue.graph().edges if rest == [name, uri]}
        assert {node.id for node in part.nodes() if (name, uri) in part.concepts_of(node)} == fused
        assert preview(COURSES, Edit("remove", name, old=[uri])).changes.keys() == fused
        listed = curator_api.get("/api/v1/records/", {f"is.{name}": uri}).json()["results"]
        return fused, {each["id"] for each in listed}

    edit_records(None, COURSES, Edit("remove", "activity", old=["ner"]))
    assert holders("activity", "ner") == (set(), set())
    assert holders("needs", "ner") == ({"c2"}, {"c2"})
    edit_records(None, ["c1"], Edit("remove", "activity", old=["analysing"]))
    moved = references.redirected({ACT + "publishing": [ACT + "analysing"]}, merging=True)
    decide_if_changed(None, "merge", "Move", moved)
    assert holders("activity", "analysing") == ({"c4"}, {"c4"})


def test_the_api_previews_a_filter_and_applies_just_that(ingested, curator_api):
    ingested.edit("project.yaml", "summary: {}", "summary: {domain: [Course]}")
    ingested.load()
    decisions.correct(None, "c1", "summary", ["Kept"])
    asked = {"filter": "", "action": "add", "property": "summary", "values": ["New"]}
    said = curator_api.post(EDITS, asked | {"dry_run": True}, format="json").json()
    assert [said[key] for key in ("selected", "changed", "unchanged", "unfit")] == [6, 3, 1, 2]
    assert said["examples"][0] == {"id": "c2", "name": "Finding names", "before": [], "after": ["New"]}
    hiding = decisions.hide(None, "c2")
    assert curator_api.post(EDITS, asked | {"seen": said["version"]}, format="json").status_code == 409
    undo(None, hiding)
    taken = curator_api.post(EDITS, asked | {"seen": said["version"]}, format="json").json()
    assert taken["summary"] == "Add “New” to summary of 3 records"
    assert curator_api.get("/api/v1/records/?q=new").json()["count"] == 3

    for action, query, left in (("hide", "type=Team&sort=-name", 4), ("show", "hidden=true", 6)):
        assert curator_api.post(EDITS, {"filter": query, "action": action}, format="json").status_code == 201
        assert len(ingested.graph().records()) == curator_api.get("/api/v1/records/").json()["count"] == left


def test_a_wrong_edit_changes_nothing(ingested, curator_api, monkeypatch):
    monkeypatch.setattr(bulk, "MOST_RECORDS", 5)
    for body, message in [
        ({"filter": "tpye=Team", "action": "hide"}, "no filter"),
        ({"filter": "type=Team&page=2", "action": "hide"}, "no filter"),
        ({"filter": "type=", "action": "hide"}, "lacks a value"),
        ({"filter": "", "action": "hide"}, "up to 5 records"),
        ({"action": "hide"}, "either ids or filter"),
        ({"ids": ["c1"], "action": "hide", "dryrun": True}, "no such key"),
        ({"ids": ["c1", "c9"], "action": "hide"}, "No record has the id"),
        ({"ids": ["c9"], "action": "clear", "property": "year"}, "No record has the id"),
        ({"ids": ["c1"], "action": "show"}, "change none"),
        ({"ids": [], "action": "clear", "property": "year"}, "change none"),
        ({"ids": ["c1"], "action": "remove", "property": "year"}, "needs the value"),
        ({"ids": ["c1"], "action": "clear", "property": "year", "old": ["1"]}, "does not go with"),
        ({"ids": ["c1"], "action": "set", "property": "year", "values": ["soon"]}, "whole number"),
        ({"ids": ["c1"], "action": "set", "property": "year", "values": ["1", "2"]}, "one value"),
        ({"ids": ["c1"], "action": "add", "property": "keyword", "values": [KEYWORDS + "maps"]}, "candidate"),
    ]:
        response = curator_api.post(EDITS, body, format="json")
        assert response.status_code in (400, 409), body
        assert message in response.text, body
    assert not stored()


def test_each_value_traces_to_the_edit_that_made_it(ingested):
    first = edit_records(None, COURSES, Edit("add", "activity", ["publishing"]))
    second = edit_records(None, COURSES, Edit("replace", "activity", ["ner"], ["analysing"]))
    part = Part(["c1"])
    [traced] = [each for each in trace(part, part.nodes())["c1"] if each.property.name == "activity"]
    assert {value.text.removeprefix(ACT): value.decision for value in traced.values} == {
        "publishing": first,
        "ner": second,
        "analysing": second,
    }
    with pytest.raises(ConflictError, match="Undo that one first"):
        undo(None, first)
    named = references.uses(references.concepts([ACT + "ner"]))
    assert sorted(map(str, named)) == ["activity of the record c1", "activity of the record c4"]


def test_a_proposed_edit_of_merged_and_single_records_is_approved_and_dumped(
    ingested, curator, admin, tmp_path
):
    before = ingested.graph()
    with transaction.atomic():
        merging = decisions.merge(None, ["c1", "c4"])
        proposals.require_approval(admin, True)
        merged = ingested.graph()
        waiting = [
            edit_records(curator, COURSES, Edit("set", "year", ["1999"])),
            edit_records(curator, ["c3", "team:Map room"], Edit("hide")),
        ]
        assert ingested.graph() == merged
        proposals.answer_all(admin, waiting, True)
        expected = ingested.graph()
        assert {id: node["year"] for id, node in expected.nodes.items() if "year" in node} == {
            "c1": 1999,
            "c2": 1999,
        }
        with pytest.raises(ConflictError, match="the merge of c4"):
            undo(None, merging)
        dump_project(tmp_path / "dump")
        transaction.set_rollback(True)
    assert ingested.graph() == before
    import_history("decisions.csv", (tmp_path / "dump/decisions.csv").read_bytes())
    assert ingested.graph() == expected


def test_the_queries_do_not_grow_with_the_records(catalogue, viewer_client):
    library, counts = Library(catalogue), []
    library.run("press", *(f"p{n},Paper {n}" for n in range(60)))
    for size in (3, 3, 60):
        catch_up()
        with CaptureQueriesContext(connection) as queries:
            decision = edit_records(None, [f"p{n}" for n in range(size)], Edit("add", "year", ["1999"]))
            catch_up()
            for address in (decision.get_absolute_url(), "/records/record/?id=p1"):
                assert viewer_client.get(address).status_code == 200
            assert sum("year" in node for node in catalogue.graph().nodes.values()) == size
            undo(None, decision)
        counts.append(len(queries))
    assert counts[2] <= counts[1]
    with pytest.raises(PortalError, match="no bulk edit"):
        preview(["p1"], Edit("drop"))


def test_any_text_is_stored_as_a_record_s_own_page_would(catalogue):
    odd = 'Zoë "😀" \\ \x1f\x7f\u2028\' ?'
    quoted = odd.replace('"', '""')
    catalogue.edit("project.yaml", "summary: {}", "summary: {many: true}")
    catalogue.edit("sources/courses.yaml", "year: year", "year: year\n      summary: title")
    catalogue.edit("courses.csv", "c3,Old maps online", f'"c {quoted}","{quoted}"')
    catalogue.load()
    catalogue.ingest()
    for each in (
        Edit("set", "summary", [f"new {odd}"]),
        Edit("set", "name", [f"new {odd}"]),
        Edit("clear", "keyword"),
    ):
        with transaction.atomic():
            decision = decisions.correct(None, f"c {odd}", each.property, each.values)
            expected = stored(), list(decision.changes.values_list("subject", "after"))
            transaction.set_rollback(True)
        decision = edit_records(None, [f"c {odd}"], each)
        assert (stored(), list(decision.changes.values_list("subject", "after"))) == expected
