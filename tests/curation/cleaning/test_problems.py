import pytest

from curation.cleaning import problems, sheets
from curation.cleaning.sheets import ProblemSheet
from curation.sheet.files import read_sheet_file
from curation.sheet.kinds import Answer
from kgportal.errors import ConflictError
from mappings.history.log import undo
from mappings.own_concepts.structure import merge_concepts
from tests.fixtures.catalogue import ACT
from tests.fixtures.cleaning import K, apply, exported, links
from vocabularies.actions import delete_vocabulary, save_vocabulary
from vocabularies.imports import import_skos
from vocabularies.models import Concept, Survey

ROUTE = "/api/v1/vocabularies/sshoc-keyword/problems/"


def listed(api, **query):
    answer = api.get(ROUTE, query)
    assert answer.status_code == 200, answer.text
    return [
        (each["kind"], each["concepts"][0].removeprefix(K), each["fix"]) for each in answer.json()["results"]
    ]


def test_each_problem_is_listed_with_its_fix(messy, viewer_api):
    found = listed(viewer_api)
    assert [(kind, code, fix["action"]) for kind, code, fix in found if kind != "unused"] == [
        ("unlabelled", "%C3%96vdalian", "label"),
        ("unlabelled", "10+languages", "label"),
        ("markup", "python", "label"),
        ("markup", "python", "label"),
        ("junk", "none", "delete"),
        ("junk", "10+languages", "deprecate"),
        ("duplicate", "maps", "merge"),
        ("double", "publishing", "merge"),
        ("cycle", "egg", "remove"),
        ("redundant", "icons", "remove"),
        ("clash", "art", "remove"),
        ("preferred", "history", "label"),
        ("overlap", "history", "remove"),
    ]
    assert found[0][2]["label"] == "Övdalian"
    assert listed(viewer_api, kind="double")[0][2] == {"action": "merge", "into": ACT + "publishing"}
    assert {code for _, code, _ in listed(viewer_api, kind="unused")} == {"none", "oral", "hen", "egg"}
    assert viewer_api.get(ROUTE, {"kind": "ugly"}).status_code == 400
    assert viewer_api.get("/api/v1/vocabularies/nope/problems/").status_code == 404


def test_all_fixes_are_one_decision_that_loses_no_link(messy, curator, skosify_says):
    before, graph, linked = exported(), messy.graph(), links()
    assert skosify_says()
    outcome = apply(curator, ProblemSheet())
    assert outcome.refused == {}
    assert list(ProblemSheet().rows()) == []
    assert skosify_says() == []
    moved = {K + "maps": K + "map", K + "publishing": ACT + "publishing"}
    assert links() == {term: {moved.get(uri, uri) for uri in uris} for term, uris in linked.items()}
    assert Concept.objects.get(uri=K + "10+languages").deprecated
    assert Concept.objects.get(uri=K + "none").status == "removed"
    assert Concept.objects.get(uri=K + "history").details["altLabel"] == {"en": ["the past"]}
    assert Concept.objects.get(uri=K + "python").details["altLabel"] == {"en": ["Py&Co"]}
    undo(curator, outcome.decision)
    assert (exported(), messy.graph()) == (before, graph)


def test_junk_in_use_is_unlinked_only_on_purpose(messy, curator):
    def junk(action):
        sheet = ProblemSheet()
        rows = [row for row in sheet.rows() if row.about.kind == "junk"]
        sheet.rows = lambda: rows
        return apply(curator, sheet, **{"10 languages": Answer(action)})

    with pytest.raises(ConflictError, match="cannot be 'delete'"):
        junk("delete")
    junk("reject")
    assert ("keyword", "10 languages") not in messy.graph().links("c5")


def test_a_label_that_makes_a_value_ambiguous_does_not_unlink_it(messy, curator):
    linked = links()
    apply(curator, ProblemSheet(), **{"Övdalian": Answer("label", label="art history")})
    assert Concept.objects.filter(label="art history").count() == 2
    assert links() == linked


def test_a_pair_of_duplicates_can_be_turned_round(messy, curator):
    apply(curator, ProblemSheet(), maps=Answer("merge", (K + "maps",)))
    assert Concept.objects.get(uri=K + "map").details["isReplacedBy"] == [K + "maps"]


def test_what_is_left_as_it_is_stays_off_the_list_until_that_is_undone(messy, curator, viewer_api):
    outcome = apply(curator, ProblemSheet(), maps=Answer("leave"))
    messy.edit("courses.csv", "|map|", "|")  # The other one would now stay.
    messy.ingest()
    assert listed(viewer_api, kind="duplicate") == []
    undo(curator, outcome.decision)
    assert [code for _, code, _ in listed(viewer_api, kind="duplicate")] == ["map"]


def test_a_run_changes_what_is_unused(messy, viewer_api):
    assert "oral" in {code for _, code, _ in listed(viewer_api, kind="unused")}
    messy.edit("courses.csv", "|map|", "|map|oral history|")
    messy.ingest()
    assert "oral" not in {code for _, code, _ in listed(viewer_api, kind="unused")}


def test_a_closed_vocabulary_is_listed_but_not_fixed(messy, curator, curator_client):
    sheet = ProblemSheet({"vocabulary": "activities"})
    assert [row.about.kind for row in sheet.rows()] == ["duplicate"]
    assert "activities is closed" in curator_client.get(sheet.url).text
    with pytest.raises(ConflictError, match="activities is closed"):
        apply(curator, sheet)


def test_a_large_vocabulary_is_a_job_and_is_never_stale(
    sent, messy, curator, viewer_api, viewer_client, monkeypatch
):
    def wait():
        sent.clear()
        answer = viewer_api.get(ROUTE)
        assert (answer.status_code, answer["Retry-After"]) == (503, "2")
        assert ProblemSheet().pending()
        assert list(ProblemSheet().rows()) == []
        assert viewer_client.get("/sheet/problems/download/csv/").status_code == 503
        (task,) = sent
        task()

    monkeypatch.setattr(problems, "AT_ONCE", 3)
    wait()
    assert len(listed(viewer_api, kind="duplicate")) == 1
    merge_concepts(curator, [K + "maps"], K + "map")
    wait()
    assert listed(viewer_api, kind="duplicate") == []


def test_a_full_sheet_has_every_kind_and_says_what_it_leaves_out(
    messy, curator_client, viewer_api, monkeypatch
):
    assert ProblemSheet().omitted() == ""
    monkeypatch.setattr(sheets, "MOST_ROWS", 12)
    sheet = ProblemSheet()
    kinds = [row.about.kind for row in sheet.rows()]
    assert (len(kinds), len(set(kinds))) == (12, 10)
    said = sheet.omitted()
    assert "leaves out 1: the least sure 1 of “" in said
    assert said in curator_client.get(sheet.url).text
    assert viewer_api.get("/api/v1/sheets/problems/").json()["omitted"] == said
    file = curator_client.get("/sheet/problems/download/csv/").getvalue()
    assert said in file.decode().splitlines()[1]
    without_ticks = b"\n".join(line.partition(b",")[2] for line in file.splitlines())
    assert len(read_sheet_file(sheet, "sheet.csv", without_ticks).entries) == 12


def test_a_surveyed_vocabulary_can_be_deleted(db):
    vocabulary = save_vocabulary("spare")
    import_skos(vocabulary, "spare.ttl", b"<urn:x:a> a <http://www.w3.org/2004/02/skos/core#Concept> .")
    assert problems.Problems(vocabulary).findings().count() == 2
    delete_vocabulary(vocabulary)
    assert not Survey.objects.exists()
