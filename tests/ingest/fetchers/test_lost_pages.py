"""A harvest gives every record, or fails: whatever happens to the list or to a reply on the way."""

import pytest
import yaml

from ingest.models import Note
from kgportal.errors import PortalError
from tests.fixtures.web import Answer
from tests.ingest.fetchers.helpers import column, fetch, names
from tests.ingest.fetchers.scrolls import Crossref, Invenio

TIMED_OUT = Answer(status=504)
CUT_OFF = Answer("<OAI", headers={"Content-Length": 99})
CURSOR = {"style": "cursor", "next": 'message."next-cursor"'}
SCROLLS = [
    (Invenio, None),
    (Crossref, CURSOR),
    (Crossref, {"style": "next_link", "next": "message.link"}),
]


def harvest(server, route, paging, **context):
    server.routes["/list"] = route
    url = server.url("/list")
    return fetch({"url": url, "paging": paging} if paging else {"oai_pmh": {"url": url}}, **context)


def ids(fetched):
    is_oai = fetched.read["format"] == "oai-pmh"
    return column(fetched, "*[local-name()='header']/*[local-name()='identifier']" if is_oai else "id")


@pytest.mark.parametrize(("kind", "paging"), SCROLLS)
@pytest.mark.parametrize("announces", [True, False])
@pytest.mark.parametrize(("request_number", "fault"), [(2, TIMED_OUT), (3, CUT_OFF), (4, Answer(status=503))])
def test_a_scroll_that_lost_a_page_starts_again(web_server, kind, paging, announces, request_number, fault):
    scroll = kind(7, faults={(1, request_number): fault})
    scroll.announces = announces
    fetched = harvest(web_server, scroll, paging)
    assert (ids(fetched), fetched.notes, scroll.lists) == (scroll.records, [], 2)


@pytest.mark.parametrize(
    ("kind", "paging"), [*SCROLLS, (Crossref, CURSOR | {"total": 'message."total-results"'})]
)
@pytest.mark.parametrize("fault", [TIMED_OUT, Answer(status=429)])
def test_a_scroll_that_keeps_losing_a_page_fails(web_server, kind, paging, fault):
    scroll = kind(7, faults={(number, 2): fault for number in (1, 2, 3)})
    with pytest.raises(PortalError, match=r"5 of its 7 rows, and page 2 .* started 3 times"):
        harvest(web_server, scroll, paging)


def test_a_retry_that_lost_nothing_does_not_start_again(web_server):
    scroll, failures = Invenio(5), [TIMED_OUT]

    def gateway(request):
        return failures.pop() if failures and "resumptionToken" in request.query else scroll(request)

    assert (ids(harvest(web_server, gateway, None)), scroll.lists) == (scroll.records, 1)


def test_an_estimate_that_is_too_high_is_noted(web_server):
    scroll = Invenio(5)
    fetched = harvest(web_server, lambda request: Answer(scroll(request).body.replace('"5"', '"900"')), None)
    assert ids(fetched) == scroll.records
    assert "announced 900 records, and its list ended after 5" in fetched.notes[0]


def test_a_run_withdraws_nothing_for_a_lost_page_and_shows_a_shortfall(catalogue, web_server):
    source = {
        "fetch": {"oai_pmh": {"url": web_server.url("/oai")}},
        "nodes": {"team": {"type": "Team", "id": "oai:header/oai:identifier"}},
    }
    catalogue.write("sources/teams.yaml", yaml.safe_dump(source))
    catalogue.load()
    exact = Invenio(7)
    web_server.routes["/oai"] = lambda request: Answer(exact(request).body.replace('"7"', '"9"'))
    for _ in ("read", "unchanged"):
        [note] = Note.objects.of(catalogue.ingest("teams")).filter(kind=Note.Kind.FETCH)
        assert "announced 9 records" in note.reason

    web_server.routes["/oai"] = Invenio(7, faults={(number, 2): TIMED_OUT for number in (1, 2, 3)})
    catalogue.ingest("teams", "failed")
    assert catalogue.graph().records() == set(exact.records)


class Numbered:
    """Two records a page, by page number, offset or link."""

    def __init__(self, size=6, first=1, announces=True):
        self.records = [f"r{number}" for number in range(size)]
        self.first, self.announces = first, announces

    def __call__(self, request):
        query = request.query
        start = (
            2 * max(0, int(query["page"]) - self.first) if "page" in query else int(query.get("offset", 0))
        )
        page = {"data": [{"id": id} for id in self.records[start : start + 2]]}
        page["next"] = f"?offset={start + 2}" if start + 2 < len(self.records) else None
        return Answer(page | ({"meta": {"total": len(self.records)}} if self.announces else {}))


@pytest.mark.parametrize("total", [{}, {"total": "meta.total"}])
@pytest.mark.parametrize(
    "paging", [{"style": "page"}, {"style": "offset"}, {"style": "next_link", "next": "next"}]
)
def test_a_list_that_shrinks_starts_again(web_server, paging, total):
    api = Numbered()

    def shrinking(request):
        if len(web_server.requests) == 2:
            api.records.pop(0)
        return api(request)

    assert ids(harvest(web_server, shrinking, paging | total)) == ["r1", "r2", "r3", "r4", "r5"]


def test_a_total_that_counts_only_its_page_is_no_shrinking_list(web_server):
    pages = [Answer({"data": [{"id": id} for id in page], "total": len(page)}) for page in ("ab", "c", "")]
    assert ids(harvest(web_server, pages, {"style": "offset"})) == list("abc")


def test_a_list_that_keeps_shrinking_fails(web_server):
    api = Numbered(20)
    with pytest.raises(PortalError, match="page 2: The list shrank from 15 to 14"):
        harvest(web_server, lambda request: api.records.pop(0) and api(request), {"style": "offset"})


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("announces", "total"), [(False, {}), (True, {}), (True, {"total": "meta.total"})])
def test_pages_are_read_from_the_first_whatever_its_number(web_server, size, first, announces, total):
    api = Numbered(size, first, announces)
    fetched = harvest(web_server, api, {"style": "page"} | total)
    assert (ids(fetched), fetched.notes) == (api.records, [])
    assert names(fetched) == sorted(names(fetched))


def test_a_preview_begins_with_page_zero_too(web_server):
    api = Numbered(20, first=0)
    assert ids(harvest(web_server, api, {"style": "page"}, first_pages=3)) == api.records[:6]


@pytest.mark.parametrize(
    ("zero", "noted"),
    [
        (Answer(status=400), False),
        (Answer({"error": "No such page"}), False),
        (Answer({"data": [{"id": f"r{number}"} for number in range(3)]}), False),
        (Answer(status=500), True),
    ],
)
def test_what_stands_for_a_missing_page_zero_is_not_read(web_server, zero, noted):
    api = Numbered(3, announces=False)
    fetched = harvest(web_server, lambda r: zero if r.query["page"] == "0" else api(r), {"style": "page"})
    assert (ids(fetched), bool(fetched.notes)) == (api.records, noted)


def datastore(total):
    """As CKAN's DataStore, which links to a next page from every page."""

    def route(request):
        offset = int(request.query.get("offset", 0))
        result = {"fields": [{"id": "id"}], "records": [{"id": id} for id in "abcde"[offset : offset + 2]]}
        return Answer({"result": result | total | {"_links": {"next": f"/list?offset={offset + 2}"}}})

    return route


@pytest.mark.parametrize("total", [{}, {"total": "result.total"}])
def test_endless_links_end_at_the_total(web_server, total):
    paging = {"style": "next_link", "next": "result._links.next"} | total
    assert ids(harvest(web_server, datastore({"total": 5}), paging)) == list("abcde")
    assert len(web_server.requests) == 4


def test_endless_links_without_a_total_are_given_up(web_server):
    with pytest.raises(PortalError, match=r"page 9: The last 6 pages are empty.* set 'total'"):
        harvest(web_server, datastore({}), {"style": "next_link", "next": "result._links.next"})


def test_results_that_the_server_calls_incomplete_are_asked_for_again(web_server):
    pages = [
        Answer({"items": [{"id": id} for id in found], "incomplete_results": found == "a"})
        for found in ("a", "ab")
    ]
    assert ids(harvest(web_server, pages, {"style": "link_header"})) == ["a", "b"]
