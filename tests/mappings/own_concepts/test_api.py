import pytest

from mappings.history import proposals
from mappings.history.log import undo_all
from mappings.models import Decision
from tests.fixtures.catalogue import ACT
from tests.fixtures.catalogue import KEYWORDS as K
from tests.mappings.own_concepts.keywords import everything, state
from vocabularies.models import Concept

CONCEPTS = "/api/v1/concepts/"


def address(uri):
    return f"{CONCEPTS}{Concept.objects.get(uri=uri).pk}/"


def test_a_concept_is_added_changed_and_removed_by_decisions(keywords, curator_api):
    before = everything(keywords)
    new = {"vocabulary": "sshoc-keyword", "code": "talks", "label": "Talks", "related": [K + "charts"]}
    made = curator_api.post(CONCEPTS, new | {"synonyms": ["presenting"], "note": "Asked for."}, format="json")
    assert (made.status_code, made.json()["concept"]["uri"]) == (201, K + "talks")
    assert made.json()["decision"]["note"] == "Asked for."
    assert ("keyword", "Talks") in keywords.graph().links("c1")
    assert state("charts")["details"]["related"] == [K + "talks"]

    change = {"language": "de", "label": "Vorträge", "broader": [K + "things"]}
    changed = curator_api.patch(address(K + "talks"), change, format="json").json()["concept"]
    assert (changed["details"]["prefLabel"], changed["broader"]) == (
        {"en": ["Talks"], "de": ["Vorträge"]},
        [K + "things"],
    )
    assert curator_api.patch(address(K + "talks"), change, format="json").json()["decision"] is None

    assert "is in use" in curator_api.delete(address(K + "talks")).text
    assert curator_api.delete(address(K + "atlases")).status_code == 200
    assert state("road-atlases")["broader"] == [K + "maps"]
    undo_all(None, Decision.objects.all())
    assert everything(keywords) == before


def test_removing_a_concept_spares_the_values_of_another_with_its_label(keywords, curator_api):
    twin = {"vocabulary": "sshoc-keyword", "code": "twin", "label": "PYTHON"}
    curator_api.post(CONCEPTS, twin, format="json")
    assert curator_api.delete(address(K + "twin")).status_code == 200
    assert ("keyword", "Python") in keywords.graph().links("c4")


def test_an_addition_can_await_an_admin(keywords, curator_api, admin):
    proposals.require_approval(admin, True)
    body = curator_api.post(CONCEPTS, {"vocabulary": "sshoc-keyword", "label": "Talks"}, format="json").json()
    assert (body["concept"], body["decision"]["status"]) == (None, "proposed")


def test_many_are_moved_or_deprecated_at_once(keywords, curator_api):
    both = {"concepts": [K + "atlases", K + "snakes"]}
    assert (
        curator_api.post(
            f"{CONCEPTS}move/", both | {"broader": [K + "charts"], "keep": True}, format="json"
        ).status_code
        == 201
    )
    assert (state("atlases")["broader"], state("snakes")["broader"]) == (
        [K + "charts", K + "maps"],
        [K + "charts"],
    )
    curator_api.post(f"{CONCEPTS}move/", both | {"broader": []}, format="json")
    curator_api.post(f"{CONCEPTS}deprecate/", both, format="json")
    assert [(state(code)["broader"], state(code)["deprecated"]) for code in ("atlases", "snakes")] == [
        ([], True)
    ] * 2


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("", {"vocabulary": "activities", "label": "New"}, "is closed"),
        ("", {"vocabulary": "nothing", "label": "New"}, "There is no vocabulary"),
        ("", {"vocabulary": "sshoc-keyword", "label": "maps"}, "already has 'Maps'"),
        ("", {"vocabulary": "sshoc-keyword", "label": "New", "synonym": []}, "no such key"),
        ("", {"vocabulary": "sshoc-keyword", "label": "New", "broader": [K + "no"]}, "There is no concept"),
        ("", {"vocabulary": "sshoc-keyword", "label": "New", "language": "e n"}, "not a language tag"),
        (
            "move/",
            {"concepts": [K + "charts", K + "maps"], "broader": [K + "road-atlases"]},
            "cannot go under",
        ),
        ("move/", {"concepts": [K + "charts"], "broader": [K + "presenting"]}, "still a candidate"),
        ("deprecate/", {"concepts": [K + "charts", ACT + "ner"]}, "is closed"),
    ],
)
def test_a_bad_request_changes_nothing(keywords, curator_api, route, body, message):
    answer = curator_api.post(CONCEPTS + route, body, format="json")
    assert answer.status_code in (400, 409)
    assert message in answer.text
    assert not Decision.objects.exists()
