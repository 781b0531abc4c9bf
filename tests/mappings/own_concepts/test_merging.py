import pytest
from django.db import transaction

from curation.records.decisions import correct
from kgportal.errors import PortalError
from kgportal.models import Project
from mappings.history import proposals
from mappings.history.log import decide, undo
from mappings.models import Decision, Rule
from mappings.own_concepts.draft import Draft
from mappings.own_concepts.structure import merge_concepts
from mappings.updates.repairs import flagged
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.catalogue import ACT
from tests.fixtures.catalogue import KEYWORDS as K
from tests.fixtures.decisions import map_to
from tests.mappings.own_concepts.keywords import KEYWORD_FILE, everything, state
from vocabularies.actions import create_vocabulary, save_vocabulary
from vocabularies.exports import export_skos
from vocabularies.imports import import_skos
from vocabularies.models import Concept, Vocabulary


def merge(api, codes, into):
    body = {"concepts": [K + code for code in codes], "into": into if "/" in into else K + into}
    return api.post("/api/v1/concepts/merge/", body, format="json")


def topics(catalogue, id):
    return {name for relation, name in catalogue.graph().links(id) if relation == "keyword"}


def home():
    return Vocabulary.objects.get(code="sshoc-keyword")


def test_a_concept_that_is_its_own_parent_can_be_merged(db):
    loop = KEYWORD_FILE + ":things skos:broader :things ."
    import_skos(home(), "keywords.ttl", loop.encode())
    merge_concepts(None, [K + "things"], K + "charts")
    assert [state(code)["broader"] for code in ("things", "charts", "maps")] == [[], [], [K + "charts"]]


def test_everything_follows_and_one_undo_restores_it(keywords, curator, curator_api):
    map_to(curator, [K + "presenting"], [K + "maps"])
    correct(curator, "c4", "keyword", [K + "python", K + "maps"])
    before = everything(keywords)
    answer = merge(curator_api, ["maps"], "charts")
    assert (answer.status_code, answer.json()["summary"]) == (201, "Merge “Maps” into “Charts”")

    assert [topics(keywords, id) for id in ("c2", "c3", "c4")] == [
        {"Charts", "topic model"},
        {"Charts"},
        {"Charts", "Python"},
    ]
    assert Rule.objects.get(lookup="presenting").concept.uri == K + "charts"
    assert state("charts")["details"] == {
        "prefLabel": {"en": ["Charts"]},
        "altLabel": {"en": ["Maps", "plans"], "de": ["Karten"]},
        "definition": {"en": ["Pictures of places."]},
        "related": [K + "python"],
        "exactMatch": ["https://example.org/elsewhere/maps"],
    }
    assert [state(code)["broader"] for code in ("charts", "atlases", "maps")] == [
        [K + "things"],
        [K + "charts"],
        [],
    ]
    assert state("python")["details"]["related"] == [K + "charts"]
    assert (state("maps")["deprecated"], state("maps")["details"]["isReplacedBy"]) == (True, [K + "charts"])
    assert not flagged(home())
    assert merge(curator_api, ["maps"], "charts").status_code == 409

    undo(curator, Decision.objects.get(pk=answer.json()["id"]))
    assert everything(keywords) == before


def test_the_old_uri_says_what_replaces_it(keywords, curator_client):
    merge_concepts(None, [K + "maps"], K + "charts")
    assert f"dct:isReplacedBy <{K}charts>" in export_skos(home(), "turtle").decode()
    assert (
        "isReplacedBy"
        in curator_client.get(
            "/rest/v1/sshoc-keyword/data", {"uri": K + "maps", "format": "text/turtle"}
        ).text
    )
    tree, deprecated = (
        curator_client.get(home().get_absolute_url(), {"tab": tab}) for tab in ("", "deprecated")
    )
    assert (">Maps<" in tree.text, ">Maps<" in deprecated.text) == (False, True)
    page = curator_client.get(Concept.objects.get(uri=K + "maps").get_absolute_url()).text
    assert Concept.objects.get(uri=K + "charts").get_absolute_url() in page


def test_values_follow_although_another_concept_has_their_label_as_a_synonym(keywords):
    merge_concepts(None, [K + "python"], K + "things")
    assert topics(keywords, "c4") == {"Things"}


def test_a_closed_vocabulary_takes_the_values_and_stays_as_it_is(keywords, curator_api):
    closed = Vocabulary.objects.get(code="activities")
    before = export_skos(closed, "turtle"), closed.revision
    assert merge(curator_api, ["maps", "topic+model", "presenting"], ACT + "publishing").status_code == 201
    closed.refresh_from_db()
    assert (export_skos(closed, "turtle"), closed.revision) == before
    assert all(("activity", "Publishing") in keywords.graph().links(id) for id in ("c1", "c2", "c3"))
    assert (
        state("presenting")["details"]["isReplacedBy"] == state("atlases")["broader"] == [ACT + "publishing"]
    )

    body = {"concepts": [ACT + "ner"], "into": K + "charts"}
    assert "is closed" in curator_api.post("/api/v1/concepts/merge/", body, format="json").text


@pytest.mark.parametrize(
    "value", ["MAPS", "Karten", "plans", K + "maps", "charts", "https://example.org/elsewhere/maps"]
)
def test_later_values_follow_a_chain_of_merges(keywords, value):
    before = everything(keywords)
    steps = [
        merge_concepts(None, [K + "maps"], K + "charts"),
        merge_concepts(None, [K + "charts"], ACT + "ner"),
    ]
    assert state("maps")["details"]["isReplacedBy"] == [ACT + "ner"]
    with pytest.raises(PortalError, match="Undo that one first"):
        undo(None, steps[0])
    keywords.edit("courses.csv", "studying,python", f"studying,{value}")
    keywords.load()
    keywords.ingest()
    assert keywords.graph().links("c4") >= {("activity", "Named entity recognition")}
    assert set(keywords.awaiting()) == {"presenting"}
    for step in reversed(steps):
        undo(None, step)
    assert everything(keywords)[1:] == before[1:]


@pytest.mark.parametrize(
    ("old", "into", "parents"),
    [
        ("maps", "road-atlases", {"atlases": ["things"], "road-atlases": ["atlases"]}),
        ("road-atlases", "maps", {"maps": ["things"], "atlases": ["maps"]}),
        ("atlases", "maps", {"maps": ["things"], "road-atlases": ["maps"]}),
        ("maps", "atlases", {"atlases": ["things"], "road-atlases": ["atlases"]}),
    ],
)
def test_merging_within_a_branch_makes_no_cycle_and_no_redundant_link(keywords, old, into, parents):
    merge_concepts(None, [K + old], K + into)
    assert {code: [uri.removeprefix(K) for uri in state(code)["broader"]] for code in parents} == parents


@pytest.mark.parametrize(
    ("codes", "into", "message"),
    [
        ([], "maps", "at least one"),
        (["maps"], "maps", "into itself"),
        (["nothing"], "maps", "There is no concept"),
        (["maps"], "nothing", "There is no concept"),
        (["maps"], "snakes", "is deprecated. Merge into 'Python'"),
        (["snakes"], "maps", "already replaced by 'Python'"),
    ],
)
def test_a_merge_that_makes_no_sense_is_refused(keywords, curator_api, codes, into, message):
    merge_concepts(None, [K + "snakes"], K + "python")
    answer = merge(curator_api, codes, into)
    assert answer.status_code in (400, 409)
    assert message in answer.text


def test_a_concept_can_join_a_candidate(keywords):
    before = everything(keywords)
    decision = merge_concepts(None, [K + "maps"], K + "presenting")
    assert topics(keywords, "c3") == {"presenting"}
    undo(None, decision)
    assert everything(keywords) == before


def test_a_waiting_proposal_follows(keywords, curator, admin):
    proposals.require_approval(admin, True)
    mapping = map_to(curator, [K + "presenting"], [K + "maps"])
    merge_concepts(admin, [K + "maps"], K + "charts")
    proposals.approve(admin, mapping)
    assert Rule.objects.get(lookup="presenting").concept.uri == K + "charts"


def test_a_proposed_merge_takes_along_what_was_decided_while_it_waited(keywords, curator, admin):
    proposals.require_approval(admin, True)
    merging = merge_concepts(curator, [K + "maps"], K + "charts")
    correct(admin, "c4", "keyword", [K + "maps"])
    assert topics(keywords, "c3") == {"Maps", "presenting"}
    proposals.approve(admin, merging)
    assert topics(keywords, "c4") == {"Charts"}


@pytest.mark.parametrize(
    "change",
    [
        ("Pictures of places.", "Drawings."),
        (":maps a skos:Concept", ":plans a skos:Concept"),
        ('"Atlases"@en', '"Atlases"@en, "Atlanten"@de'),
    ],
)
def test_a_new_version_does_not_revive_a_merged_concept(keywords, change):
    merge_concepts(None, [K + "maps"], K + "charts")
    merged = state("maps")
    report = import_skos(home(), "keywords.ttl", KEYWORD_FILE.replace(*change).encode())
    assert (state("maps"), state("atlases")["broader"]) == (merged, [K + "charts"])
    assert any("stays merged" in each for each in report.warnings) == (change[1] == "Drawings.")


def test_values_still_follow_once_the_vocabulary_is_closed(catalogue):
    catalogue.edit("project.yaml", "{file: activities.ttl}", "{file: activities.ttl, closed: false}")
    catalogue.load()
    catalogue.ingest()
    merge_concepts(None, [ACT + "ner"], ACT + "publishing")
    merge_concepts(None, [ACT + "publishing"], create_other())
    save_vocabulary("activities", closed=True)
    assert "Other" in {name for _, name in catalogue.graph().links("c2")}


def create_other():
    return create_vocabulary("other", ("other.csv", b"label\nOther\n"))[0].concepts.get().uri


def test_a_dump_carries_a_merge_and_its_undo_to_another_portal(keywords, tmp_path):
    original = everything(keywords)
    with transaction.atomic():
        merge_concepts(None, [K + "maps", K + "python", K + "presenting"], K + "charts")
        merged = everything(keywords)
        dump_project(tmp_path / "dump")
        transaction.set_rollback(True)
    load_project(tmp_path / "dump")
    assert everything(keywords) == merged
    undo(None, Decision.objects.get(action="merge"))
    assert everything(keywords) == original


def test_many_edits_build_on_each_other_in_one_decision(keywords):
    before = everything(keywords)
    with Project.lock():
        draft = Draft()
        draft.merge([K + "maps"], K + "charts")
        draft.relabel(K + "charts", "Maps")
        draft.merge([K + "topic+model"], K + "maps")
        draft.move(K + "snakes", [K + "maps"])
        draft.relabel(K + "python", "Python (language)")
        draft.delete(K + "atlases")
        decision = decide(None, "concept", "Tidy", draft.edits())
    assert topics(keywords, "c1") == {"Maps", "Python (language)", "presenting"}
    assert state("charts")["details"]["altLabel"]["en"] == ["plans", "topic model"]
    assert state("snakes")["broader"] == state("road-atlases")["broader"] == [K + "charts"]
    undo(None, decision)
    assert everything(keywords) == before


def test_a_merged_twin_does_not_take_the_values_of_the_other(keywords):
    twin = f"<{K}+topic+model> a skos:Concept .\n"
    import_skos(home(), "keywords.ttl", (KEYWORD_FILE + twin).encode())
    merge_concepts(None, [K + "+topic+model"], K + "charts")
    assert "topic model" in topics(keywords, "c2")
    merge_concepts(None, [K + "topic+model"], K + "things")
    assert topics(keywords, "c2") == {"Things", "presenting"}


@pytest.mark.parametrize(
    ("kept", "old", "into", "label"),
    [
        ("python", "python", "topic+model", "topic model"),
        ("python", "topic+model", "python", "Python"),
        ("charts", "charts", "python", "Python"),
    ],
)
def test_a_record_keeps_its_link_although_a_curator_took_the_twin_out(keywords, kept, old, into, label):
    correct(None, "c1", "keyword", [K + kept])
    before = everything(keywords)
    decision = merge_concepts(None, [K + old], K + into)
    assert topics(keywords, "c1") == {label}
    undo(None, decision)
    assert everything(keywords) == before
