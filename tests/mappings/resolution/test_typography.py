"""Values that differ from a label, a rule or each other in typography alone."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from kgportal import text
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.language.steps.base import Replacements
from mappings.models import Term
from mappings.resolution.pending_terms import resolve_pending
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject
from vocabularies.lookup import find_concept
from vocabularies.models import Concept
from vocabularies.search import search

CURLY, STRAIGHT = KEYWORDS + "king%E2%80%99s+court", KEYWORDS + "king%27s+court"
SOURCE = """
    fetch: {file: courses.csv}
    nodes: {course: {type: Course, id: id, properties: {activity: {column: value, table: activities}}}}
    """


def ingest(catalogue, *values):
    catalogue.write("sources/courses.yaml", SOURCE)
    catalogue.write("courses.csv", "id,value\n" + "".join(f"r{n},{each}\n" for n, each in enumerate(values)))
    catalogue.load()
    catalogue.ingest()


def links():
    return {term.text: [link.concept.uri for link in term.links.all()] for term in Term.objects.used()}


@pytest.fixture
def upgrade(monkeypatch):
    """Until it is called, values are keyed as version 0.1.0 keyed them."""
    monkeypatch.setattr(text, "plain", lambda key: key)
    monkeypatch.setattr(text, "without_tls", lambda key: key)

    def migrate():
        monkeypatch.undo()
        migration = import_module("mappings.migrations.0009_typographic_keys")
        migration.update_keys(apps, SimpleNamespace(connection=connection))
        resolve_pending()

    return migrate


def test_a_rule_answers_for_every_variant_and_first_for_its_own(catalogue):
    rules = "value,concept\nwriter’s block,publishing\nA–Z,ner\nd’or,ner\nd'or,analysing\n"
    catalogue.write("tables/activities.csv", rules)
    values = ["Writer's Block", "a-z", "d’Or", "d'Or", "d‘Or"]
    ingest(catalogue, *values)
    codes = {value: uri.removeprefix(ACT) for value, [uri] in links().items()}
    assert codes == dict(zip(values, ["publishing", "ner", "ner", "analysing", "analysing"], strict=True))
    table = Replacements(key={"writer’s block": ["a"], "d’or": ["b"], "d'or": ["c"]})
    assert [table.find(each) for each in ("Writer's Block", "d’Or", "d‘Or")] == [["a"], ["b"], ["c"]]


def test_variants_make_one_candidate(catalogue, curator):
    ingest(catalogue, "King’s court", "king's court", "\u200b")
    assert links()["King’s court"] == links()["king's court"] == [STRAIGHT]
    reject(curator, [STRAIGHT])
    assert links()["King’s court"] == []


def test_a_concept_is_found_by_either_scheme(ingested):
    assert find_concept(ACT.replace("https", "http") + "ner", []).uri == ACT + "ner"


def test_stored_values_find_their_labels_and_rules(catalogue, upgrade):
    turtle = (catalogue.folder / "activities.ttl").read_text()
    catalogue.write("activities.ttl", turtle.replace('"Publishing"', '"Print\u00ading"'))
    catalogue.write("tables/activities.csv", "value,concept\nA–Z,ner\n")
    values = ["printing", "a-z", ACT.replace("https", "http") + "analysing"]
    ingest(catalogue, *values)
    assert all(uri.startswith(KEYWORDS) for [uri] in links().values())
    upgrade()
    assert [links()[each] for each in values] == [[ACT + code] for code in ("publishing", "ner", "analysing")]
    assert not Concept.objects.awaiting().exists()
    assert search("printing")[0].concept.uri == ACT + "publishing"


def test_a_stored_candidate_keeps_its_uri_and_takes_new_variants(catalogue, upgrade, curator):
    ingest(catalogue, "King’s court")
    upgrade()
    ingest(catalogue, "King’s court", "King's court")
    assert list(links().values()) == [[CURLY], [CURLY]]
    map_to(curator, [CURLY], [ACT + "ner"])
    assert list(links().values()) == [[ACT + "ner"]] * 2


@pytest.mark.parametrize("approving", [False, True])
def test_rival_decisions_on_variants_stand_and_can_be_undone(catalogue, upgrade, curator, approving):
    ingest(catalogue, "King’s court", "King's court")
    rejection = reject(curator, [CURLY])
    kept = approve(curator, [STRAIGHT]) if approving else map_to(curator, [STRAIGHT], [ACT + "ner"])
    before = links()
    upgrade()
    assert links() == before
    undo(curator, kept)
    undo(curator, rejection)
    assert links() == {"King’s court": [CURLY], "King's court": [STRAIGHT]}
