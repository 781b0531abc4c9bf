import math
import random

import pytest

from curation.recommendations import evidence, upkeep
from curation.recommendations.fitting import Choice, fit
from curation.recommendations.learning import track_record
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.models import Calibration
from mappings.suggestions import suggest
from mappings.suggestions.confidence import Option
from tests.fixtures.catalogue import ACT
from tests.fixtures.decisions import map_to, reject

TREES = "alder birch cedar elm fir hazel juniper larch maple oak poplar rowan spruce willow yew".split()  # noqa: SIM905


def totals():
    return tuple(
        sum(counts) for counts in zip(*((each.decided, each.right) for each in track_record()), strict=True)
    )


def test_fitting_recovers_the_weight_that_made_the_choices():
    draw, choices = random.Random(1), []
    for _ in range(3000):
        signal = draw.uniform(-2, 2)
        first = draw.random() < 1 / (1 + math.exp(-(0.5 + 1.5 * signal)))
        choices.append(Choice([Option(0.5, {"x": signal}), Option(0, {})], 0 if first else 1))
    assert fit(choices, {"x": 10}).weights["x"] == pytest.approx(1.5, abs=0.15)
    assert fit(choices[:5], {"x": 0.01}).weights["x"] == pytest.approx(0, abs=0.01)


def test_what_curators_reject_is_learnt_and_unlearnt(topics, recommended, curator):
    topics(*TREES)
    before = recommended()
    assert before["yew"]["action"] == "approve"
    decision = reject(curator, [before[tree]["candidate"] for tree in TREES[:8]])
    after = recommended()["yew"]
    assert (after["action"], totals()) == ("reject", (8, 0))
    assert "rejected here" in after["reason"]
    undo(curator, decision)
    assert (recommended(), totals()) == (before, (0, 0))


def test_agreement_raises_confidence_without_ranking_again(topics, recommended, curator, monkeypatch):
    topics(*TREES)
    before = recommended()
    monkeypatch.setattr(evidence, "rank", None)
    approve(curator, [before[tree]["candidate"] for tree in TREES[:8]])
    assert recommended()["yew"]["confidence"] > before["yew"]["confidence"] + 0.05
    assert totals() == (8, 8)


def test_the_record_is_of_what_was_recommended_at_the_time(topics, recommended, curator):
    topics(*TREES)
    first = recommended()
    reject(curator, [first[tree]["candidate"] for tree in TREES[:8]])
    reject(curator, [recommended()["yew"]["candidate"]])
    recommended()
    assert totals() == (9, 1)


def test_a_table_file_teaches_too_but_not_to_reject_what_could_be_approved(catalogue, topics, recommended):
    ignored = "".join(f"{tree},,ignore,\n" for tree in TREES[:8])
    catalogue.edit("tables/activities.csv", "misc,", ignored + "misc,")
    topics(activities=TREES)
    assert recommended()["yew"]["action"] == "approve"
    assert Calibration.objects.get().weights["nothing in: activity"] > 0
    assert totals() == (0, 0), "Nothing was recommended for them."


def test_approvals_before_any_recommendation_teach_too(topics, recommended, curator, viewer_api):
    topics(*TREES)
    listed = viewer_api.get("/api/v1/candidates/").json()["results"]
    approve(curator, [each["uri"] for each in listed if each["label"] in TREES[:5]])
    recommended()
    assert Calibration.objects.get().weights["reject"] < 0


def test_rows_left_out_of_a_bulk_decision_count_against_the_portal(topics, recommended, curator):
    topics(*TREES)
    found = recommended(property="keyword")
    sure = [each for each in found.values() if each["action"] == "approve"]
    decision = approve(curator, [each["candidate"] for each in sure[2:]])
    recommended()
    decided, right = totals()
    assert (right, decided) == (len(sure) - 2, len(sure))
    undo(curator, decision)
    recommended()
    assert totals() == (0, 0)


def test_suggestions_follow_what_was_learnt(topics, recommended, curator):
    topics(activities=[f"Publishing {tree}" for tree in TREES])
    before = suggest("Publishing teak", "activity")[0].confidence
    found = recommended(q="publishing")
    map_to(curator, [each["candidate"] for each in found.values()], [ACT + "publishing"])
    recommended()
    assert Calibration.objects.get().weights["nothing"] < 0
    assert suggest("Publishing teak", "activity")[0].confidence > before


@pytest.mark.parametrize("worker", [True, False])
def test_a_long_queue_comes_to_an_answer_with_or_without_a_worker(
    sent, topics, viewer_api, monkeypatch, worker
):
    topics(*TREES)
    sent.clear()
    monkeypatch.setattr(upkeep, "AT_ONCE", 4)
    monkeypatch.setattr(upkeep, "WORKER_SECONDS", 0)
    monkeypatch.setattr(upkeep.keep_up, "__defaults__", (1e-9,))
    replies = []
    while (reply := viewer_api.get("/api/v1/recommendations/")).status_code == 503 and len(replies) < 10:
        replies.append(reply["Retry-After"])
        while worker and sent:
            sent.pop()()
    assert replies == ["2"] * (1 if worker else 4)
    assert reply.json()["count"] == len(TREES) + 5
