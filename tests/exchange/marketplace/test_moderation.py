"""What a Marketplace's moderators decided outlasts a push, whatever the role of the portal's account."""

import pytest

from exchange.models.marketplace import Delivery
from tests.exchange.marketplace.standin import FLAG
from tests.exchange.marketplace.support import change, dry_run, push
from tests.fixtures.web import Answer

ROLES = ["contributor", "system-contributor", "moderator"]


def values(item):
    return {each["type"]["code"]: each["value"] for each in item["properties"] if "value" in each}


@pytest.mark.parametrize(
    ("role", "verdict", "word"),
    [
        ("contributor", "delete", "rejected"),
        ("system-contributor", "delete", "rejected"),
        ("moderator", "merge_away", "It was merged"),
        ("contributor", "merge_away", "deleted or merged"),
    ],
)
def test_a_rejected_or_merged_item_gets_nothing_more(courses, market, target, role, verdict, word):
    market.role = role
    push(target)
    getattr(market, verdict)("c4")
    market.writes.clear()
    change(courses, "First scripts,2023,studying,python", "Later scripts,2024,studying,python|new keyword")

    assert dry_run(target).counts == {"unchanged": 3, "gone": 1}
    assert word in push(target).lines.get(outcome="gone").detail
    assert market.writes == []


@pytest.mark.parametrize("notes", ["lost", "cut off"])
def test_a_rejection_holds_without_a_note_of_the_item(courses, market, target, notes):
    if notes == "cut off":
        market.meddle = lambda request, answer: Answer(status=500) if b'"c4"' in request.body else answer
    push(target)
    if notes == "lost":
        Delivery.objects.all().delete()
    market.delete("c4")
    market.writes.clear()
    change(courses, "First scripts", "Later scripts")
    assert [push(target).counts["gone"] for _ in range(2)] == [1, 1]
    assert market.writes == []


def test_a_rejected_change_stays_out_and_later_ones_arrive(courses, market, target):
    push(target)
    market.edit("c4")
    change(courses, "First scripts,2023,studying,python", "Spam,2023,studying,python|maps")
    push(target)
    market.delete("c4")

    change(courses, "Spam,2023", "Spam,2024")
    assert "rejected an earlier change" in push(target).lines.get(outcome="updated").detail
    item = market.items["c4"]
    assert (item["label"], values(item)["year"]) == ("First scripts", "2024")
    assert market.labels("c4") == {"Analysing", "PYTHON"}

    change(courses, "Spam", "Better scripts")
    assert push(target).counts == {"unchanged": 3, "updated": 1}
    assert market.items["c4"]["label"] == "Better scripts"


@pytest.mark.parametrize("role", ROLES)
def test_related_items_outlast_updates_of_both_ends(courses, market, target, role):
    market.role = role
    push(target)
    for id in ("c1", "c2", "c3"):
        market.edit(id)
    market.relate("c1", "mentions", "c2")
    market.relate("c3", "mentions", "c1")
    for old, new in ((",202", ",201"), (",201", ",200")):
        courses.write("courses.csv", (courses.folder / "courses.csv").read_text().replace(old, new))
        courses.ingest()
        assert push(target).counts == {"updated": 4}
        assert market.related("c1") == {("mentions", "c2"), ("is-mentioned-in", "c3")}
        assert market.related("c2") == {("is-mentioned-in", "c1")}


def test_a_relation_that_moderators_removed_stays_removed(courses, market, target):
    push(target)
    market.edit("c1")
    market.edit("c2")
    market.relate("c1", "mentions", "c2")
    change(courses, "distance,2021", "distance,2020")
    push(target)
    market.edit("c1")
    market.relations.clear()
    change(courses, "distance,2020", "distance,2019")
    push(target)
    assert (values(market.items["c1"])["year"], market.related("c1")) == ("2019", set())


@pytest.mark.parametrize(
    ("role", "said", "status"),
    [
        ("contributor", "await moderation, with the status suggested", "suggested"),
        ("system-contributor", "await moderation, with the status ingested", "ingested"),
        ("moderator", "published at once", "approved"),
    ],
)
def test_the_dry_run_says_what_status_items_get(courses, market, target, viewer_client, role, said, status):
    market.role = role
    dry = dry_run(target)
    assert said in dry.message
    assert said in viewer_client.get(dry.get_absolute_url()).text
    push(target, dry)
    assert {each["status"] for each in market.items.values()} == {status}


def test_an_update_that_keeps_a_moderators_edit_leaves_no_conflict_flag(courses, market, target):
    push(target)
    market.edit("c1", without=["presenting"])
    change(courses, "distance,2021", "distance,2020")
    assert push(target).lines.get().detail == "Changed: year."
    assert values(market.versions[-2])[FLAG] == "TRUE"
    assert values(market.items["c1"]) == {"year": "2020"}
    assert push(target).counts == {"unchanged": 4}


def test_a_conflict_flag_that_cannot_be_cleared_is_reported(courses, market, target):
    push(target)
    market.edit("c1", without=["presenting"])
    market.role = "contributor"
    change(courses, "distance,2021", "distance,2020")
    assert f"flagged it {FLAG}" in push(target).lines.get().detail


def test_a_flag_that_moderators_set_stays(courses, market, target):
    push(target)
    market.compares_with_source = False
    market.edit(
        "c1", properties=[*market.items["c1"]["properties"], {"type": {"code": FLAG}, "value": "TRUE"}]
    )
    change(courses, "distance,2021", "distance,2020")
    push(target)
    assert values(market.items["c1"]) == {"year": "2020", FLAG: "TRUE"}
