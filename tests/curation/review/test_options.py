"""What an item's form holds beside the button that was pressed, and what its dialogs offer."""

from importlib import import_module

import pytest
from django.apps import apps

from mappings.decisions.candidates import approve
from mappings.decisions.choice import Choice
from mappings.decisions.splits import split
from mappings.history.log import undo
from mappings.models import Decision, Field, Term
from mappings.resolution.usage import coverage
from tests.fixtures.catalogue import ACT, KEYWORDS
from vocabularies.models import Concept, Vocabulary

HTMX = {"HX-Request": "true"}


def item(key):
    return f"c{Concept.objects.get(key=key).pk}"


@pytest.mark.parametrize(
    ("action", "option"),
    [
        ("split", "field"),
        ("approve", "field"),
        ("nominate", "field"),
        ("approve", "concepts"),
        ("reject", "concepts"),
    ],
)
def test_an_option_that_the_action_cannot_use_is_refused(backlog, curator_client, action, option):
    before = Decision.objects.count()
    value = Field.objects.first().pk if option == "field" else ACT + "ner"
    form = {"action": action, "item": item("ocr, htr"), option: value, "parts": "OCR\nHTR"}
    for answer in (
        curator_client.get("/review/preview/", form, headers=HTMX),
        curator_client.post("/review/decide/", form, headers=HTMX),
    ):
        assert (answer.status_code, f"takes no {option}" in answer.text) == (400, True)
    assert Decision.objects.count() == before


def test_parts_that_are_all_candidates_count_as_matched_only_once_one_is_approved(backlog, curator):
    def counts():
        fields = coverage(Field.objects.all()).values()
        return [sum(each[name] for each in fields) for name in ("matched", "candidates")]

    matched, candidates = counts()
    split(curator, Choice([Concept.objects.get(key="ocr, htr").uri]), ["OCR", "HTR"])
    assert counts() == [matched, candidates]
    approval = approve(curator, [KEYWORDS + "ocr"])
    assert counts() == [matched + 1, candidates - 1]
    undo(curator, approval)
    assert counts() == [matched, candidates]

    Term.objects.filter(text="OCR, HTR").update(state="mapped")  # As release 0.1.0 stored it.
    import_module("mappings.migrations.0008_values_ruled_to_candidates").mark_candidates(apps, None)
    assert counts() == [matched, candidates]


def test_a_note_for_an_owner_starts_with_the_likely_vocabulary(backlog, curator_client):
    backlog.write("abilities.csv", "code,label\nswim,Swimming\n")
    backlog.write("tongues.csv", "code,label\npy,Python 3\n")
    listed = "abilities: {file: abilities.csv}\n  tongues: {file: tongues.csv}\n  activities: {"
    backlog.edit("project.yaml", "activities: {", listed)
    backlog.load()
    Vocabulary.objects.exclude(code="sshoc-keyword").update(closed=True)

    def preselected(**selection):
        answer = curator_client.get("/review/preview/", {"action": "nominate", **selection})
        return answer.context["form"].initial.get("vocabulary")

    assert preselected(item=item("presenting")) == "activities"
    assert preselected(item=item("python")) == "tongues"
    assert preselected(filter="property=activity") == "activities"
    assert preselected(item=item("ocr, htr")) is None
