"""What rows come to when they are applied together."""

from dataclasses import replace

import pytest

from curation.review.sheet import QueueSheet
from curation.sheet.applying import GONE, apply_rows
from curation.sheet.kinds import Answer
from kgportal.errors import ConflictError
from mappings.history.log import undo
from mappings.models import Decision
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from vocabularies.models import Concept

REJECT, APPROVE = Answer("reject"), Answer("approve")


def to(*keys):
    return Answer("map", tuple(KEYWORDS + key for key in keys))


def split(*parts):
    return Answer("split", parts=parts)


def applied(shelf, answers, **options):
    rows = shelf.rows()
    chosen = [replace(rows[value], answer=answer) for value, answer in answers.items()]
    return apply_rows(shelf.user, QueueSheet(), chosen, **options)


def test_every_action_is_in_one_decision_with_one_undo(shelf):
    before = shelf.catalogue.graph()
    outcome = apply_rows(shelf.user, QueueSheet(), list(shelf.rows().values()), "All read.")
    assert (outcome.refused, shelf.rows()) == ({}, {})
    assert str(outcome.decision) == "Waiting values: approve 5, reject 5, map 2, split 1"
    assert shelf.keywords("c3") == {"Publishing", "Mapping", "maps", "Map room"}
    assert shelf.keywords("c5") == {"glaze"}
    assert shelf.keywords("c6") == {"glazes", "maps", "python"}
    assert not shelf.catalogue.graph().candidates()
    undo(shelf.user, outcome.decision)
    assert shelf.catalogue.graph() == before


def test_a_value_follows_the_candidate_that_it_goes_to(shelf):
    map_to(shelf.user, [KEYWORDS + "007"], [KEYWORDS + "glazes"])
    answers = {
        "glazes": to("glaze"),
        "glaze": to("maps"),
        "maps": Answer("map", (ACT + "cartography",)),
        "maps, python": split("maps", "python", "slip"),
        "python": REJECT,
    }
    assert applied(shelf, answers).refused == {}
    assert shelf.keywords("c6") == {"Mapping", "slip"}
    assert shelf.catalogue.awaiting().keys() & {"glaze", "glazes", "maps", "python", "slip"} == {"slip"}


def test_candidates_approved_under_one_label_become_one_concept(shelf):
    glazing = Answer("approve", label="Glazing")
    applied(shelf, {"glaze": glazing, "glazes": glazing, "maps, python": split("glazing", "analysing")})
    concept = Concept.objects.get(label="Glazing")
    assert concept.details["altLabel"] == {"en": ["glazes"]}
    assert not concept.candidate
    assert "Glazing" in shelf.keywords("c5") & shelf.keywords("c6")
    assert "glazing" not in shelf.catalogue.awaiting()


@pytest.mark.parametrize(
    ("answers", "reasons"),
    [
        ({"glaze": to("glazes"), "glazes": to("glaze")}, dict.fromkeys(["glaze", "glazes"], "each other")),
        ({"glaze": REJECT, "glazes": to("glaze")}, {"glazes": "Its concept is rejected here"}),
        ({"glaze": to("glaze", "maps")}, {"glaze": "mapped to itself"}),
        ({"glaze": to("nothing")}, {"glaze": "There is no concept"}),
        ({"glaze": split("Glaze", "kiln")}, {"glaze": "the whole value"}),
        ({"presenting": split("Mapping", "kiln")}, {"presenting": "would wait in review (ambiguous)"}),
        ({"Mapping": APPROVE}, {"Mapping": "only map or reject or split"}),
        ({"glaze": Answer("approve", label="x" * 3000)}, {"glaze": "at most"}),
    ],
)
def test_a_row_that_cannot_be_applied_does_not_hold_up_the_others(shelf, answers, reasons):
    outcome = applied(shelf, answers | {"007": REJECT})
    assert dict(outcome.left_out).keys() == reasons.keys()
    assert all(reasons[value] in why for value, why in outcome.left_out)
    assert shelf.rows().keys() & {*answers, "007"} == reasons.keys()
    assert not Concept.objects.filter(key="kiln").exists()


def test_a_label_that_is_taken_is_refused(shelf):
    applied(shelf, {"glaze": APPROVE})
    with pytest.raises(ConflictError, match="already has 'Glaze'"):
        applied(shelf, {"glazes": Answer("approve", label="Glaze")})


def test_a_dry_run_leaves_nothing_behind(shelf):
    decisions = Decision.objects.count()
    assert applied(shelf, {"maps, python": split("kiln", "slip")}, dry_run=True).decision is None
    assert Decision.objects.count() == decisions
    assert not Concept.objects.filter(key="kiln").exists()


def test_the_api_lists_rows_and_applies_them(shelf, curator_api, viewer_api):
    address = "/api/v1/sheets/queue/"
    first, second = viewer_api.get(address).json()["results"][:2]
    assert (first["value"], first["concepts"]) == ("presenting", [ACT + "publishing"])
    rows = [
        first,
        {"id": second["id"], "action": "approve", "label": "Two rooms"},
        {"value": "python", "property": "keyword", "action": "map", "concepts": ["Entity tagging"]},
        {"value": "unheard of", "action": "reject"},
    ]
    assert viewer_api.post(address, {"rows": rows}, format="json").status_code == 403
    wrong = curator_api.post(address, {"rows": [first, {"value": "maps", "action": "map"}]}, format="json")
    assert (wrong.status_code, wrong.json()["detail"]) == (400, "rows[1]: The action 'map' needs a concept.")
    tried = curator_api.post(address, {"rows": rows, "dry_run": True}, format="json")
    left_out = [{"value": "unheard of", "reason": GONE}]
    assert tried.json() == {"decision": None, "applied": 3, "left_out": left_out}
    done = curator_api.post(address, {"rows": rows, "note": "Read."}, format="json")
    assert (done.status_code, done.json()["decision"]["note"]) == (201, "Read.")
    assert shelf.keywords("c4") == {"Analysing", "Named entity recognition", "Reading at a distance"}
    assert curator_api.post(address, {"rows": rows}, format="json").status_code == 409
