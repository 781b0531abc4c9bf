import csv

import pytest

from curation.edits.edges import edit_edge
from curation.records import decisions
from ingest.graph.part import Part
from ingest.models import Distinction, NodeOverride, Run
from kgportal.errors import ConflictError
from kgportal.models import Project
from linkage.models import Succession
from mappings.history import proposals
from mappings.history.files import COLUMNS, history_rows, import_history
from mappings.history.log import undo
from mappings.models import Decision
from tests.ingest.graph.library import read
from tests.linkage.papers import PAPERS, PRESS, papers_in, row

SHEET = "/api/v1/sheets/successors/"
RENAMED = [row("n00", 0), row("n01", 1, PAPERS[1][0] + " again"), row("n02", 2), row("n03", 3), row("n04", 4)]


@pytest.fixture
def renamed(catalogue):
    """Decisions stand on four of five ids that change, and on one that is only deleted."""
    papers = papers_in(catalogue)
    decisions.correct(None, "p00", "year", ["1900"])
    decisions.hide(None, "p01")
    decisions.merge(None, ["p02", "w02"])
    decisions.tell_apart(None, ["p03", "w03"])
    decisions.hide(None, "p05")
    papers.run("press", *RENAMED, *PRESS[6:])
    return papers


def proposed(api):
    rows = api.get(SHEET).json()["results"]
    return sorted((each for each in rows if each["action"] == "carry"), key=lambda each: each["record"])


def apply(api, rows, status=201):
    entries = [{name: each[name] for name in ("id", "action", "record") if each.get(name)} for each in rows]
    response = api.post(SHEET, {"rows": entries}, format="json")
    assert response.status_code == status, response.text
    return Decision.objects.latest("pk")


def node(id):
    return Part([id]).node(id)


def test_accepting_carries_the_decisions_over_with_one_undo(renamed, curator_api, curator_client):
    rows = proposed(curator_api)
    assert [(each["value"], each["record"]) for each in rows] == [(PAPERS[n][0], f"n0{n}") for n in range(4)]
    page = curator_client.get("/sheet/successors/").text
    for text in (
        "the correction of year",
        "that it is hidden",
        "its merge with “w02”",
        "that it is not “w03”",
    ):
        assert text in page
    decision = apply(curator_api, rows)
    assert (node("n00").values.shown["year"], node("n01").hidden, node("w02").id) == (["1900"], True, "n02")
    with pytest.raises(ConflictError, match="is not the same as"):
        decisions.merge(None, ["n03", "w03"])
    assert curator_client.get("/records/record/?id=p00").url == "/records/record/?id=n00"
    assert proposed(curator_api) == []
    undo(None, decision)
    assert (node("n00").corrections, node("w02").id, node("p00"), node("p01")) == (None, "w02", None, None)
    assert proposed(curator_api) == rows


def test_a_hidden_record_stays_hidden_under_a_new_id(catalogue):
    papers = papers_in(catalogue)
    for id in ("p01", "p02", "p03", "p04"):
        decisions.hide(None, id)
    alike = f"n04,Another paper,,,{PAPERS[4][1]},1-2"
    papers.run(
        "press",
        PRESS[0],
        row("n01", 1),
        row("n02", 2, PAPERS[2][0] + " 2"),
        row("n30", 30),
        alike,
        *PRESS[5:],
    )
    assert [node(id).hidden for id in ("n01", "n02", "n30", "n04")] == [True, True, False, False]
    notes = Run.objects.latest("pk").notes.filter(kind="hidden")
    assert [each.value for each in notes] == ["n01", "n02"]
    undo(None, Decision.objects.latest("pk"))
    assert not node("n01").hidden


def test_decisions_on_edges_follow_ids_that_a_new_mapping_has_changed(catalogue, curator_api, curator_client):
    papers = papers_in(catalogue)
    papers.run("links", "w25,p13", "w26,old")
    edit_edge(None, "add", "p12", "cites", "w27")
    edit_edge(None, "remove", "w25", "cites", "p13")
    rows = [{"value": "old", "action": "point", "record": "p14"}]
    assert curator_api.post("/api/v1/sheets/ends/", {"rows": rows}, format="json").status_code == 201
    catalogue.edit("sources/press.yaml", "id: id", 'id: {template: "x{id}"}')
    catalogue.load()
    catalogue.ingest("press")
    rows = proposed(curator_api)
    assert [each["record"] for each in rows] == ["xp12", "xp13", "xp14"]
    page = curator_client.get("/sheet/successors/").text
    assert ("the edit of an edge cites" in page, "the edges that were pointed at it" in page) == (True, True)
    apply(curator_api, rows)
    assert read()[1] == [("w26", "cites", "xp14"), ("xp12", "cites", "w27")]


def test_a_proposal_outlasts_the_old_runs_and_ends_when_the_id_returns(renamed, curator_api):
    rows = proposed(curator_api)
    renamed.run("press", *RENAMED, *PRESS[7:])
    Run.objects.filter(dataset__name="press").exclude(pk=Run.objects.latest("pk").pk).update(parts=None)
    assert proposed(curator_api) == rows
    renamed.run("press", *PRESS[:2], *RENAMED[2:], *PRESS[7:])
    *others, back = proposed(curator_api)
    assert (others, back["record"]) == (rows[2:], "p01")  # n01 was kept hidden, and has now gone in turn.


def test_other_answers(renamed, curator_api):
    first, second, third, fourth = proposed(curator_api)
    apply(curator_api, [fourth | {"record": "w03"}], 409)
    apply(curator_api, [{"id": first["id"], "action": "none"}, second | {"record": "w01"}])
    assert (node("n00").corrections, node("w01").hidden, node("n01").hidden) == (None, True, False)
    assert proposed(curator_api) == [third, fourth]


def test_a_curators_answer_can_wait_for_approval(renamed, curator_api, admin):
    Project.objects.update(needs_approval=True)
    proposal = apply(curator_api, proposed(curator_api))
    assert not node("n00").corrections
    proposals.approve(admin, proposal)
    assert node("n00").corrections


def test_the_history_file_brings_successions_and_distinctions(renamed, curator_api, tmp_path):
    apply(curator_api, proposed(curator_api))
    with (path := tmp_path / "decisions.csv").open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *history_rows()])
    for model in (Succession, Distinction, NodeOverride, Decision):
        model.objects.all().delete()
    import_history(path.name, path.read_bytes())
    assert (node("n01").hidden, Succession.objects.count(), str(Distinction.objects.get())) == (
        True,
        4,
        "p03 is not w03",
    )
