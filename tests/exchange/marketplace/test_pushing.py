import time

import pytest

from exchange.marketplace.client import targets, transfers
from exchange.models.marketplace import Delivery, Transfer
from kgportal.errors import ConflictError, PortalError
from tests.exchange.marketplace.standin import PASSWORD
from tests.exchange.marketplace.support import change, dry_run, push
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import reject
from tests.fixtures.web import Answer

HANG_UP = Answer(raw=lambda socket: None)


def test_a_dry_run_writes_nothing_and_foretells_the_push(courses, market, target):
    dry = dry_run(target)
    assert (dry.status, dry.counts) == ("succeeded", {"created": 4, "keyword": 3})
    assert (market.writes, Delivery.objects.count()) == ([], 0)

    assert push(target, dry).counts == dry.counts
    assert market.labels("c1") == {"Analysing", "presenting", "Topic Model", "PYTHON"}
    assert [each["value"] for each in market.items["c1"]["properties"] if "value" in each] == ["2021"]
    keywords = market.concepts["sshoc-keyword"]
    assert {code for code in keywords if keywords[code]["candidate"]} == {"presenting", "topic+model", "maps"}


def test_a_repeat_writes_nothing_even_without_its_notes(courses, market, target):
    push(target)
    market.writes.clear()
    assert push(target).counts == {"unchanged": 4}
    market.edit("c1", label="Theirs", without=["presenting"])
    Delivery.objects.all().delete()
    assert push(target).counts == {"kept": 4}
    assert push(target).counts == {"unchanged": 4}
    assert market.writes == []


@pytest.mark.parametrize(
    ("cut_at", "id"), [*((n, "c1") for n in range(1, 9)), (8, "https://example.org/c/1")]
)
def test_a_push_cut_after_any_write_resumes(courses, market, target, cut_at, id):
    change(courses, "c1,Reading", f"{id},Reading")
    market.meddle = lambda request, answer: HANG_UP if len(market.writes) == cut_at else answer
    cut = push(target)
    assert (cut.status, "cut off" in cut.message) == ("failed", True)

    market.meddle = lambda request, answer: answer
    assert push(target, cut).status == "succeeded"
    assert set(market.items) == {id, "c2", "c3", "c4"}
    assert len(market.writes) == 8  # A source, three keywords and four items.
    assert push(target).counts == {"unchanged": 4}


def test_an_update_cut_short_is_known_as_our_own(courses, market, target):
    push(target)
    change(courses, "First scripts", "<b>Second</b> scripts")
    market.meddle = lambda request, answer: HANG_UP if request.method == "PUT" else answer
    assert push(target).status == "failed"
    market.meddle = lambda request, answer: answer
    change(courses, "Second", "Third")
    assert push(target).counts == {"unchanged": 3, "updated": 1}
    assert market.items["c4"]["description"] == "**Third** scripts"


def test_edits_made_there_stay_while_ours_arrive(courses, market, target):
    push(target)
    extra = {"type": {"code": "activity"}, "concept": market.concepts["tasks"]["ner"]}
    contributors = [{"actor": {"id": 7}, "role": {"code": "author"}}]
    properties = [*market.items["c1"]["properties"], extra]
    market.edit(
        "c1", ["Topic Model"], label="Distant reading", contributors=contributors, properties=properties
    )
    change(courses, "Reading at a distance,2021", "Reading afar,2020")
    reject(None, [KEYWORDS + "presenting"])

    done = push(target)
    item = market.items["c1"]
    assert (item["label"], item["description"], item["contributors"]) == (
        "Distant reading",
        "Reading afar",
        contributors,
    )
    assert market.labels("c1") == {"Analysing", "PYTHON", "Named entity recognition"}
    assert [each["value"] for each in item["properties"] if "value" in each] == ["2020"]
    assert "own label stays" in done.lines.get(outcome="kept").detail


def test_what_moderators_deleted_does_not_come_back(courses, market, target):
    push(target)
    market.edit("c3")
    market.delete("c3")
    del market.concepts["sshoc-keyword"]["maps"]
    change(courses, "Old maps online", "Older maps")
    change(courses, "c4,First scripts,2023,studying,python", "c5,Fifth,2023,publishing,maps")
    done = push(target)
    assert done.counts == {"unchanged": 2, "gone": 1, "created": 1, "omitted": 2, "withdrawn": 1}
    assert {line.label for line in done.lines.filter(outcome="omitted")} == {"maps", "Publishing"}
    assert (len(market.items), market.items["c3"]["label"], market.labels("c5")) == (
        5,
        "Old maps online",
        set(),
    )


def test_an_item_with_a_similar_id_is_another_item(courses, market, target):
    change(courses, "c1,Reading", "c11,Reading")
    push(target)
    change(courses, "c4,First", "c1,First")
    push(target)
    assert (market.items["c1"]["label"], market.items["c11"]["label"]) == (
        "First scripts",
        "Reading at a distance",
    )


def test_a_refused_item_is_named_and_the_rest_go(courses, market, target):
    def meddle(request, answer):
        # Between the portal's reading of the vocabulary and its write.
        if "/vocabularies/tasks" in request.target:
            market.concepts["tasks"].pop("ner", None)
        return answer

    dry = dry_run(target)
    market.meddle = meddle
    done = push(target, dry)
    assert (done.status, set(market.items)) == ("failed", {"c1", "c3", "c4"})
    assert done.lines.get(outcome="refused").detail.endswith("concept.uri: It is not valid.")


def test_a_fault_on_one_item_holds_up_no_other(courses, market, target):
    market.meddle = lambda request, answer: Answer(status=500) if b'"c2"' in request.body else answer
    assert push(target).counts == {"created": 3, "keyword": 3, "refused": 1}
    assert push(target).counts == {"unchanged": 4}
    assert len(market.items) == 4


def test_a_cancelled_push_stops_before_its_next_write(courses, market, target):
    started = transfers.start_push(None, dry_run(target), here=True)
    with pytest.raises(ConflictError, match="is queued"):
        dry_run(target)
    done = transfers.carry_out(
        started.pk, lambda doing: doing.startswith("Item 3") and transfers.cancel(started)
    )
    assert (done.status, set(market.items)) == ("cancelled", {"c1", "c2"})
    assert push(target, done).counts == {"unchanged": 2, "created": 2, "keyword": 1}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer("<!doctype html><p>Welcome"), "it is a web page"),
        (Answer({"hits": 1, "pages": 1, "propertyTypes": [{"code": 5}]}), "code: Input should be"),
        (Answer({"hits": 9, "pages": 1, "propertyTypes": []}), "do not add up"),
        (Answer([]), "has no list"),
        (Answer(status=500), "answered 500"),
        (Answer(raw=lambda socket: time.sleep(0.4)), "did not finish|was silent"),
    ],
)
def test_a_bad_remote_gives_a_clear_error_and_changes_nothing(
    courses, market, target, settings, answer, message
):
    dry = dry_run(target)
    settings.KGPORTAL_HTTP_TIMEOUT = 0.2 if answer.raw else 10
    market.meddle = lambda request, usual: answer if "property-types" in request.target else usual
    done = push(target, dry)
    assert done.status == "failed"
    assert any(part in done.message for part in message.split("|")), done.message
    assert (market.writes, Delivery.objects.count()) == ([], 0)


def test_an_unreachable_remote_is_named(courses, target, closed_port):
    targets.change_target(None, target, f"http://127.0.0.1:{closed_port}/api/", "importer", "MARKET_PASSWORD")
    failed = dry_run(target)
    assert f"127.0.0.1:{closed_port} could not be reached" in failed.message
    with pytest.raises(ConflictError, match="follows a dry run"):
        push(target, failed)


def test_credentials_stay_in_their_variable(courses, market, target, admin, settings, monkeypatch):
    with pytest.raises(PortalError, match="not the password"):
        targets.change_target(admin, target, market.url, "importer", PASSWORD)
    targets.change_target(admin, target, market.url, "other", "MARKET_PASSWORD")
    with pytest.raises(PortalError, match="may not use the variable MARKET_PASSWORD"):
        dry_run(target)
    settings.KGPORTAL_SOURCE_VARIABLES = {"MARKET_PASSWORD": ["market.example"]}
    with pytest.raises(PortalError, match="only for market"):
        dry_run(target)
    settings.KGPORTAL_SOURCE_VARIABLES = {"MARKET_PASSWORD": ["127.0.0.1"]}
    assert "private address" in dry_run(target).message
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    assert "does not accept 'other' with the password in MARKET_PASSWORD" in dry_run(target).message
    assert PASSWORD not in str(list(Transfer.objects.values()))
