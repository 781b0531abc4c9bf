import json
import re
import shutil
from dataclasses import asdict, replace

import pytest

from kgportal.errors import PortalError
from tests.fixtures.oai_pmh import LATER, NOON, SECONDS, error, identify, page, record
from tests.fixtures.web import Answer, redirect
from tests.ingest.fetchers.helpers import check, column, contents, fetch, names


def held(fetched):
    return sorted(column(fetched, "*[local-name()='header']/*[local-name()='identifier']"))


@pytest.fixture
def harvest(web_server):
    """Harvests a repository that gives these answers in turn. `harvest.asked` has the list requests."""

    def run(*answers, previous=None, about=None, **options):
        left, run.asked = list(answers), []

        def repository(request):
            if request.query["verb"] == "Identify":
                return about or identify()
            run.asked.append(request.query)
            return left.pop(0) if len(left) > 1 else left[0]

        web_server.routes["/oai"] = repository
        fetched = fetch({"oai_pmh": {"url": web_server.url("/oai"), **options}}, previous=previous)
        return replace(fetched, state=json.loads(json.dumps(asdict(fetched)))["state"])

    return run


@pytest.mark.parametrize("identifies", [True, False])
def test_the_zenodo_chain(web_server, shared, identifies):
    folder = shared / "data/zenodo-oai-pmh"
    pages = [(folder / f"chain-page{number}.xml").read_bytes() for number in (1, 2, 3)]
    tokens = [re.search(rb">([^<]+)</resumptionToken>", body)[1].decode() for body in pages[:2]]
    queries = [{"metadataPrefix": "oai_dc"}, *({"resumptionToken": token} for token in tokens)]

    def zenodo(request):
        for query, body in zip(queries, pages, strict=True):
            if request.query == {"verb": "ListRecords", **query}:
                return Answer(body, headers={"Retry-After": "60"})
        return Answer((folder / "identify.xml").read_bytes()) if identifies else Answer(status=404)

    web_server.routes["/oai2d"] = zenodo
    source = {"oai_pmh": {"url": web_server.url("/oai2d")}}
    fetched = fetch(source)
    assert (contents(fetched), fetched.read) == (pages, {"format": "oai-pmh"})
    assert len(held(fetched)) == 8
    assert fetch(source, previous=fetched).files == fetched.files


def test_zenodo_sends_errors_with_status_422(harvest, shared):
    def recorded(code):
        return Answer((shared / f"data/zenodo-oai-pmh/error-{code}.xml").read_bytes(), 422)

    assert held(harvest(recorded("noRecordsMatch"))) == []
    with pytest.raises(PortalError, match=r"page 1: .* badArgument .* Check 'metadata_prefix'"):
        harvest(recorded("badArgument"))
    assert held(harvest(page(token="t"), recorded("badResumptionToken"), page(record("r1")))) == ["r1"]


def test_a_follow_up_carries_only_the_token(harvest):
    answers = page(record("r1"), token="a+b/=&amp;%20 c"), page(token="2"), page(record("r2"))
    assert held(harvest(*answers, set="a:b", metadata_prefix="marc")) == ["r1", "r2"]
    assert harvest.asked == [
        {"verb": "ListRecords", "metadataPrefix": "marc", "set": "a:b"},
        {"verb": "ListRecords", "resumptionToken": "a+b/=&%20 c"},
        {"verb": "ListRecords", "resumptionToken": "2"},
    ]


@pytest.mark.parametrize("token", [None, "", "\n  "])
def test_an_empty_final_token_ends_the_list(harvest, web_server, token):
    assert held(harvest(page(record("r1"), record("r2"), token=token))) == ["r1", "r2"]
    assert len(web_server.requests) == 1


def test_an_expired_token_restarts_the_list_without_duplicates(harvest):
    first = page(record("r1"), token="t")
    fetched = harvest(first, error("badResumptionToken"), first, page(record("r2")))
    assert b"".join(contents(fetched)).count(b">r1<") == 1
    assert held(fetched) == ["r1", "r2"]


def test_restarts_are_bounded(harvest):
    with pytest.raises(PortalError, match=r"page 2: .*badResumptionToken"):
        harvest(*[page(record("r1"), token="t"), error("badResumptionToken")] * 5)
    assert len(harvest.asked) == 6


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (Answer(page(record("r2"), record("r3")).body.rpartition("ps</title>")[0]), "cut off"),
        (Answer(page(record("r2")).body.removesuffix("</OAI-PMH>")), "cut off"),
        (Answer(""), "cut off"),
        (Answer("<html><p>Maintenance</p></html>"), "a web page"),
        (Answer("<!DOCTYPE html><p>Maintenance<br>"), "a web page"),
        (Answer("<ok/>"), "not OAI-PMH"),
        (identify(), "neither ListRecords nor an error"),
        (error("noRecordsMatch"), "records may be missing"),
        (error("badVerb"), "badVerb"),
        (Answer("Go away", 403), "403"),
        (Answer("Busy", 503), "503"),
        (page(record("r1"), token="t"), "in a loop"),
    ],
)
def test_a_bad_page_fails_the_harvest_and_is_named(harvest, second, message):
    with pytest.raises(PortalError, match=f"stopped at page 2: .*{message}"):
        harvest(page(record("r1"), token="t"), second)


def test_odd_but_complete_lists(harvest):
    same_token = page(record("r1"), token="t"), page(record("r2"), token="t"), page(record("r3"))
    assert held(harvest(*same_token)) == ["r1", "r2", "r3"]
    assert held(harvest(page(record("r1"), token="t", size=1), error("noRecordsMatch"))) == ["r1"]


def test_a_busy_or_moved_repository_is_asked_again(harvest):
    busy = Answer("Busy", 503, {"Retry-After": "0"})
    moved = redirect("/oai?verb=ListRecords&resumptionToken=t")
    assert held(harvest(page(record("r1"), token="t"), busy, moved, page(record("r2")))) == ["r1", "r2"]
    assert [query.get("resumptionToken") for query in harvest.asked] == [None, "t", "t", "t"]


@pytest.mark.parametrize(
    ("granularity", "since"), [(SECONDS, "2020-03-01T11:59:59Z"), ("YYYY-MM-DD", "2020-02-29")]
)
def test_an_increment_follows_the_earlier_pages(harvest, granularity, since):
    first = harvest(page(record("r1"), token="t"), page(record("r2"), date=LATER))
    changes = page(record("r1", status="deleted"), record("r3"), date=LATER)
    second = harvest(changes, previous=first, about=identify(granularity=granularity))
    assert harvest.asked == [{"verb": "ListRecords", "metadataPrefix": "oai_dc", "from": since}]
    assert second.files[:2] == first.files
    assert names(second) == sorted(set(names(second)))
    assert held(second) == ["r2", "r3"]


@pytest.mark.parametrize(
    "nothing", [error("noRecordsMatch", LATER), page(date=LATER), page(record("r1", NOON), date=LATER)]
)
def test_an_increment_with_nothing_new_adds_no_page(harvest, nothing):
    first = harvest(page(record("r1", NOON)))
    second = harvest(nothing, previous=first)
    assert second.files == first.files
    harvest(nothing, previous=second)
    assert harvest.asked[0]["from"] == "2020-03-05T11:59:59Z"


def test_a_change_within_the_overlap_is_not_lost(harvest):
    first = harvest(page(record("r1", NOON)))
    assert len(harvest(page(record("r1", NOON, "Charts")), previous=first).files) == 2


def test_a_failed_increment_does_not_move_the_date(harvest):
    first = harvest(page(record("r1")))
    with pytest.raises(PortalError):
        harvest(page(record("r2"), token="t", date=LATER), Answer("<OAI"), previous=first)
    harvest(page(), previous=first)
    assert harvest.asked[0]["from"] == "2020-03-01T11:59:59Z"


@pytest.mark.parametrize(
    ("state", "options"),
    [
        ({}, {"about": identify("no")}),
        ({}, {"about": identify("transient")}),
        ({}, {"about": error("badVerb")}),
        ({}, {"full_every_days": "0"}),
        ({"increments": 100}, {}),
        ({"full_at": "2020-01-01T00:00:00+00:00"}, {}),
    ],
)
def test_when_everything_is_harvested_again(harvest, state, options):
    first = harvest(page(record("r1")))
    first.state.update(state)
    assert held(harvest(page(record("r2")), previous=first, **options)) == ["r2"]
    assert "from" not in harvest.asked[0]


def test_pruned_pages_mean_a_full_harvest(harvest, settings):
    first = harvest(page(record("r1")))
    shutil.rmtree(settings.MEDIA_ROOT)
    assert held(harvest(page(record("r2")), previous=first)) == ["r2"]


def test_a_pasted_request_is_not_a_base_address():
    assert check({"oai_pmh": {"url": "https://example.org/oai?verb=Identify"}}) == []
    [problem] = check({"oai_pmh": {"url": "https://example.org/oai?verb=ListRecords&set=a"}})
    assert "the argument 'set'" in problem
