import csv
import os
import subprocess

import pytest
import rdflib
from django.core.management import call_command
from django.db import transaction
from playwright.sync_api import expect
from rdflib import SKOS, URIRef

from curation.alignment.changes import store_matches
from curation.alignment.sheet import AlignmentSheet
from curation.sheet.kinds import Answer
from kgportal.errors import ConflictError
from kgportal.models import Project
from mappings.history.log import undo
from mappings.own_concepts.structure import merge_concepts
from projects.folders.load import load_project
from tests.conftest import missing
from tests.exchange.sssom.test_round_trip import VALIDATE
from tests.fixtures.catalogue import ACT
from tests.fixtures.cleaning import apply, exported
from vocabularies.actions import delete_vocabulary
from vocabularies.alignments import Match, matches_of
from vocabularies.models import Concept, Vocabulary

M = "https://example.org/methods/"
METHODS = f"""
    @prefix : <{M}> .
    @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    :a a skos:Concept ; skos:prefLabel "Analyzing"@en .
    :tag a skos:Concept ; skos:prefLabel "Entity tagging"@en .
    :web a skos:Concept ; skos:prefLabel "Web publishing"@en .
    :geo a skos:Concept ; skos:prefLabel "Drawing the earth"@en ; skos:closeMatch <{ACT}cartography> .
    :knit a skos:Concept ; skos:prefLabel "Knitting"@en .
    """
PAIR = {"vocabulary": "methods", "to": "activities"}
BROAD = Match(M + "web", "broadMatch", ACT + "publishing")


@pytest.fixture
def two(catalogue):
    catalogue.write("methods.ttl", METHODS)
    catalogue.edit(
        "project.yaml",
        "activities.ttl}",
        "activities.ttl, closed: true}\n  methods: {file: methods.ttl, closed: false}",
    )
    return catalogue


@pytest.fixture
def loaded(two):
    two.load()
    return two


def proposals(**scope):
    rows = AlignmentSheet(PAIR | scope).rows()
    return {
        row.subject: (row.answer.action, *(uri.rpartition("/")[2] for uri in row.answer.concepts))
        for row in rows
    }


def test_each_concept_gets_its_likeliest_match(loaded):
    assert proposals() == {
        "Analyzing": ("exact", "analysing"),
        "Entity tagging": ("exact", "ner"),
        "Web publishing": ("broad", "publishing"),
        "Drawing the earth": ("close", "cartography"),
        "Knitting": ("leave",),
    }
    assert proposals(vocabulary="activities", to="methods")["Publishing"] == ("narrow", "web")


def test_matches_are_one_decision_and_change_neither_vocabulary(loaded, curator, viewer_client):
    concepts = list(Concept.objects.order_by("pk").values())
    decision = apply(curator, AlignmentSheet(PAIR)).decision
    assert (proposals(), len(proposals(show="stored"))) == ({}, 4)
    assert list(Concept.objects.order_by("pk").values()) == concepts
    page = viewer_client.get(Concept.objects.get(uri=ACT + "publishing").get_absolute_url()).text
    assert "Narrower match" in page
    assert "Web publishing" in page
    ends = URIRef(BROAD.subject), URIRef(BROAD.object)
    assert (ends[0], SKOS.broadMatch, ends[1]) in rdflib.Graph().parse(data=exported("methods"))
    assert (ends[1], SKOS.narrowMatch, ends[0]) in rdflib.Graph().parse(data=exported("activities"))
    undo(curator, decision)
    assert (len(proposals()), proposals(show="stored")) == (5, {})


def test_a_stored_match_can_be_changed_or_taken_away(loaded, curator):
    apply(curator, AlignmentSheet(PAIR))
    changes = {"Web publishing": Answer("related", (ACT + "ner",)), "Analyzing": Answer("leave")}
    apply(curator, AlignmentSheet(PAIR | {"show": "stored"}), **changes)
    assert matches_of([M + "web", M + "a"]) == [Match(M + "web", "relatedMatch", ACT + "ner")]
    assert list(proposals()) == ["Analyzing"]


def test_matches_outlast_new_versions_and_follow_a_merge(loaded, curator):
    store_matches(curator, [BROAD])
    loaded.edit("activities.ttl", '"Publishing"', '"Making public"')
    loaded.edit("methods.ttl", '"Web publishing"', '"Posting"')
    loaded.load()
    assert matches_of([BROAD.subject]) == [BROAD]
    merged = merge_concepts(curator, [M + "web"], M + "knit")
    assert matches_of([BROAD.object]) == [BROAD._replace(subject=M + "knit").inverse()]
    undo(curator, merged)
    assert matches_of([BROAD.object]) == [BROAD.inverse()]
    with pytest.raises(ConflictError, match="matches"):
        delete_vocabulary(Vocabulary.objects.get(code="methods"))


def test_a_dump_holds_matches_and_dismissals(two, curator, tmp_path):
    with transaction.atomic():
        two.load()
        apply(curator, AlignmentSheet(PAIR))
        stored = proposals(show="stored")
        call_command("dump", tmp_path / "dump")
        transaction.set_rollback(True)
    load_project(tmp_path / "dump")
    assert (proposals(), proposals(show="stored")) == ({}, stored)
    assert "broadMatch" not in Concept.objects.get(uri=BROAD.subject).details


def test_the_graph_as_rdf_has_the_matches_of_its_concepts(loaded, curator, tmp_path):
    loaded.ingest()
    store_matches(curator, [Match(M + "a", "exactMatch", ACT + "analysing")])
    call_command("export", "turtle", tmp_path / "out")
    (file,) = (path for path in (tmp_path / "out").glob("*.ttl") if "exactMatch" in path.read_text())
    assert (URIRef(ACT + "analysing"), SKOS.exactMatch, URIRef(M + "a")) in rdflib.Graph().parse(file)


def test_the_api_stores_and_lists_matches(loaded, curator_api):
    def post(*match):
        return curator_api.post("/api/v1/alignments/", {"matches": [Match(*match)._asdict()]}, format="json")

    assert post(*BROAD).status_code == 201
    assert curator_api.get("/api/v1/alignments/", PAIR).json()["results"] == [BROAD._asdict()]
    assert post(*BROAD.inverse()).status_code == 409
    assert "joins two vocabularies" in post(M + "a", "closeMatch", M + "tag").text
    assert "is no concept" in post(M + "a", "closeMatch", ACT + "nothing").text
    Project.objects.update(needs_approval=True)
    assert post(BROAD.subject, "", BROAD.object).json()["status"] == "proposed"
    assert matches_of([BROAD.subject]) == [BROAD]


def test_the_export_is_valid_sssom(loaded, curator, curator_api, curator_client, tmp_path):
    apply(curator, AlignmentSheet(PAIR))
    assert "/vocabularies/methods/sssom/activities/" in curator_client.get(AlignmentSheet(PAIR).url).text
    data = curator_client.get("/vocabularies/methods/sssom/activities/").getvalue()
    assert curator_api.get("/api/v1/alignments/sssom/", PAIR).getvalue() == data
    rows = list(
        csv.DictReader((line for line in data.decode().splitlines() if line[0] != "#"), dialect="excel-tab")
    )
    said = [rows[-1][name] for name in ("subject_id", "predicate_id", "object_id", "author_label")]
    assert said == ["methods:web", "skos:broadMatch", "activities:publishing", curator.username]
    if not (python := os.environ.get("KGPORTAL_TEST_SSSOM_PYTHON")):
        missing("KGPORTAL_TEST_SSSOM_PYTHON names no Python that has the package sssom.")
    (file := tmp_path / "set.sssom.tsv").write_bytes(data)
    checked = subprocess.run([python, "-c", VALIDATE, file], capture_output=True, text=True)
    assert checked.stdout.split() == ["4"], checked.stderr


def test_aligning_by_keyboard(loaded, page, axe):
    page.goto("/vocabularies/methods/")
    page.get_by_role("link", name="Align").click()
    expect(page.get_by_label("Align with")).to_have_value("activities")
    page.get_by_role("checkbox", name="Web publishing").focus()
    axe(page)
    page.keyboard.press("x")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Why")).to_be_visible()
    page.get_by_label("Why").press("Enter")
    expect(page.get_by_role("link", name="Download as SSSOM")).to_be_visible()
    assert matches_of([BROAD.subject]) == [BROAD]
