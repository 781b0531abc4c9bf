"""Each decision through `POST /api/v1/decisions/`, read back from the graph."""

import pytest
from django.core.management import call_command

from mappings.decisions.splits import parts_of
from mappings.decisions.unused import clear_unused, unused_candidates
from mappings.history.log import undo
from mappings.models import Decision, Nomination
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.catalogue import ACT, KEYWORDS
from vocabularies.models import Concept, Vocabulary

PRESENTING, PYTHON, MAPS = (KEYWORDS + key for key in ("presenting", "python", "maps"))
MAPPING = {"property": "activity", "value": "Mapping"}
ACTIVITY = {"source": "courses", "name": "course.activity"}


@pytest.fixture
def post(curator_api):
    def send(action, status=201, **body):
        response = curator_api.post("/api/v1/decisions/", {"action": action, **body}, format="json")
        assert response.status_code == status, response.json()
        return response.json()

    return send


def with_topics(catalogue, topics):
    catalogue.edit("courses.csv", "c4,", f'c5,New,2024,,"{topics}",,\nc4,')
    catalogue.ingest()


def test_a_decision_is_created_once_and_undone(ingested, post, curator_api, viewer_api):
    before = ingested.graph()
    body = {"candidates": [PRESENTING], "concepts": [ACT + "publishing"]}
    assert viewer_api.post("/api/v1/decisions/", {"action": "map", **body}, format="json").status_code == 403
    made = post("map", note="Nearest", **body)
    assert (made["author"], made["note"], made["status"]) == ("curator", "Nearest", "taken")
    assert "already decided by curator" in post("reject", 409, candidates=[PRESENTING], concepts=[])["detail"]
    assert curator_api.post(f"/api/v1/decisions/{made['id']}/undo/").status_code == 200
    assert ingested.graph() == before


def test_candidates_and_values_are_one_decision(ingested, post):
    post("map", candidates=[MAPS], values=[MAPPING], concepts=[ACT + "cartography"])
    assert ingested.graph().links("c3") == {
        ("activity", "Mapping"),
        ("keyword", "presenting"),
        ("taught_by", "Map room"),
    }
    assert Decision.objects.filter(author="curator").count() == 1


def test_approving_corrects_merges_and_remembers_the_variants(ingested, post, curator):
    with_topics(ingested, "tokenised|tokenization")
    before = ingested.graph()
    uris = [KEYWORDS + "tokenised", KEYWORDS + "tokenization"]
    corrections = {"label": "Tokenising", "definition": "Cutting into words.", "broader": [ACT + "analysing"]}
    made = post("approve", candidates=uris, merge=True, **corrections)
    concept = Concept.objects.get(uri=uris[0])
    assert (concept.status, concept.label, concept.definition) == (
        "active",
        "Tokenising",
        "Cutting into words.",
    )
    assert (concept.details["altLabel"], concept.details["broader"]) == (
        {"en": ["tokenization"]},
        [ACT + "analysing"],
    )
    assert ingested.graph().links("c5") == {("keyword", "Tokenising")}
    assert "already has 'tokenising'" in post("approve", 400, candidates=[MAPS], label="tokenising")["detail"]
    undo(curator, Decision.objects.get(pk=made["id"]))
    assert ingested.graph() == before


def test_candidates_are_approved_into_another_open_vocabulary(ingested, post, curator):
    ingested.edit("project.yaml", "types:", "  tools: {}\ntypes:")
    ingested.edit("project.yaml", "relations:", "  tool: {vocabularies: [tools]}\nrelations:")
    ingested.load()
    before = ingested.graph()
    made = post("approve", candidates=[PYTHON, MAPS], vocabulary="tools")
    assert ("c4", "tool", PYTHON) in ingested.graph().edges
    undo(curator, Decision.objects.get(pk=made["id"]))
    assert ingested.graph() == before


@pytest.mark.django_db(transaction=True)
def test_a_decision_for_one_field_leaves_the_others_and_travels_in_a_dump(ingested, post, tmp_path):
    with_topics(ingested, "Presenting")
    post("map", candidates=[PRESENTING], values=[MAPPING], concepts=[ACT + "publishing"], field=ACTIVITY)
    graph = ingested.graph()
    assert ("activity", "Publishing") in graph.links("c1")
    assert graph.links("c5") == {("keyword", "presenting")}
    assert ingested.awaiting()["presenting"] == 1

    dump_project(tmp_path / "dump")
    call_command("flush", interactive=False)
    load_project(tmp_path / "dump")
    ingested.ingest()
    assert ingested.graph() == graph


def test_the_parts_of_a_list_resolve_and_follow_later_decisions(ingested, post, curator):
    with_topics(ingested, "python, OCR")
    before = ingested.graph()
    first = post("split", candidates=[KEYWORDS + "python%2C+ocr"], parts=["Python", "OCR"])
    assert ingested.graph().links("c5") == {("keyword", "python"), ("keyword", "OCR")}
    second = post("reject", candidates=[KEYWORDS + "ocr"])
    assert ingested.graph().links("c5") == {("keyword", "python")}
    for made in (second, first):
        undo(curator, Decision.objects.get(pk=made["id"]))
    assert ingested.graph() == before


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("tagged, parsed and aligned", ["tagged", "parsed", "aligned"]),
        ("10,000 words; PoS (manual, automatic)", ["10,000 words", "PoS (manual, automatic)"]),
        ("English-Greek", ["English", "Greek"]),
        ("time-aligned", ["time-aligned"]),
        ("https://example.org/a", ["https://example.org/a"]),
    ],
)
def test_proposed_parts(text, parts):
    assert parts_of(text) == parts


def test_an_exact_match_is_a_label_or_synonym_of_one_concept_and_never_a_code(ingested, post):
    with_topics(ingested, "entity-tagging|publishing|ner|mapping")
    for key in ("ner", "mapping"):
        post("exact", 409, candidates=[KEYWORDS + key])
    post("exact", candidates=[KEYWORDS + "entity+tagging", KEYWORDS + "publishing"])
    assert {("activity", "Named entity recognition"), ("activity", "Publishing")} < ingested.graph().links(
        "c5"
    )


def test_a_note_for_an_owner_changes_no_record(ingested, post, curator):
    before = ingested.graph()
    made = post("nominate", candidates=[PRESENTING], vocabulary="activities", note="Not publishing")
    assert Nomination.objects.get().note == "Not publishing"
    assert ingested.graph() == before
    undo(curator, Decision.objects.get(pk=made["id"]))
    assert not Nomination.objects.exists()


def test_a_cleared_candidate_returns_with_undo_or_with_its_value(ingested, post, curator):
    before = ingested.graph()
    post("reject", candidates=[PYTHON])
    ingested.edit("courses.csv", ",maps,", ",,")
    ingested.ingest()
    undo(curator, clear_unused(curator))
    assert [each.uri for each in unused_candidates()] == [MAPS]
    clear_unused(curator)
    assert not Concept.objects.filter(uri=MAPS).exists()
    ingested.edit("courses.csv", "misc,,", "misc,maps,")
    ingested.ingest()
    assert ingested.graph().links("c3") == before.links("c3")


def test_senseless_requests_change_nothing(ingested, post):
    one = {"candidates": [PYTHON]}
    cases = [
        ("keep", one, "not a valid choice"),
        ("reject", {}, "at least one candidate"),
        ("map", one, "at least one concept"),
        ("reject", one | {"concepts": [MAPS]}, "takes no concepts"),
        ("reject", one | {"feild": ACTIVITY}, "no such key"),
        ("reject", one | {"field": ACTIVITY}, "No row of courses has that"),
        ("reject", one | {"field": ACTIVITY | {"name": "x"}}, "has no field 'x'"),
        ("reject", {"candidates": ["\0"]}, "Null characters"),
        ("approve", {"values": [MAPPING]}, "not a candidate"),
        ("approve", one | {"vocabulary": "activities"}, "activities is closed"),
        ("approve", one | {"broader": [PYTHON]}, "cannot go under itself"),
        ("approve", {"candidates": [PYTHON, MAPS], "label": "x"}, "is for one concept"),
        ("split", one | {"parts": ["a"]}, "at least two"),
        ("split", one | {"parts": ["Python", "b"]}, "the whole value"),
        ("split", {"candidates": [PRESENTING], "parts": ["new", "Mapping"]}, "would wait in review"),
        ("nominate", one | {"vocabulary": "sshoc-keyword"}, "is open"),
    ]
    counts = (Decision.objects.count(), Concept.objects.count(), Vocabulary.objects.count())
    for action, body, message in cases:
        assert message in str(post(action, 400, **body))
    assert (Decision.objects.count(), Concept.objects.count(), Vocabulary.objects.count()) == counts
