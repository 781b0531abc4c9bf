import json

import jmespath
import pytest

from kgportal.errors import PortalError
from tests.fixtures.web import Answer
from tests.ingest.fetchers.helpers import column, contents, fetch

RECORDS = [1, 2, 3, 4, 5]
NEXT = {"style": "next_link", "next": "next"}
CURSOR = {"style": "cursor", "next": "next"}


def harvest(server, route, paging, path="/api"):
    server.routes["/api"] = route
    fetched = fetch({"url": server.url(path), "paging": paging})
    assert fetched.read["format"] == "json"
    assert not fetched.separate
    place = fetched.read.get("records", "@")
    return [record for page in contents(fetched) for record in jmespath.search(place, json.loads(page))]


def api(request):
    """Two records a page, in every style at once."""
    query = request.query
    start = (
        2 * (int(query["page"]) - 1) if "page" in query else int(query.get("offset", query.get("cursor", 0)))
    )
    link = f"?offset={start + 2}" if start + 2 < len(RECORDS) else None
    page = {"hits": {"hits": RECORDS[start : start + 2], "total": 5}, "facets": [], "links": {"next": link}}
    page["cursor"] = link and start + 2
    return Answer(page, headers={"Link": f'</api>; rel="first", <{link}>; rel="next last"'} if link else {})


@pytest.mark.parametrize(
    ("paging", "requests"),
    [
        ({"style": "next_link", "next": "links.next"}, 3),
        ({"style": "link_header"}, 3),
        ({"style": "cursor", "next": "cursor"}, 3),
        ({"style": "page"}, 4),
        ({"style": "offset"}, 4),
        ({"style": "page", "total": "hits.total", "max_pages": "3"}, 3),
        ({"style": "offset", "parameter": "cursor", "items": "hits.hits"}, 4),
    ],
)
def test_each_style(web_server, paging, requests):
    assert harvest(web_server, api, paging) == RECORDS
    assert len(web_server.requests) == requests


def test_pages_from_zero_keep_the_other_parameters_and_go_past_a_short_one(web_server):
    pages = [Answer([1, 2]), Answer([3]), Answer([4, 5]), Answer([])]
    assert harvest(web_server, pages, {"style": "page", "start": "0"}, "/api?q=a") == RECORDS
    assert [request.target for request in web_server.requests] == [f"/api?q=a&page={n}" for n in range(4)]


def test_the_reader_finds_the_records_without_being_told(web_server):
    web_server.routes["/"] = [
        Answer({"data": [{"id": "a"}], "next": "?p=2"}),
        Answer({"data": [{"id": "b"}]}),
    ]
    assert column(fetch({"url": web_server.url(), "paging": NEXT}), "id") == ["a", "b"]


def test_an_empty_list_is_a_success(web_server):
    assert harvest(web_server, Answer({"results": []}), {"style": "page"}) == []


def test_an_empty_page_with_a_link_is_not_the_end(web_server):
    pages = [Answer({"data": [], "next": "?p=2"}), Answer({"data": [1], "next": ""})]
    assert harvest(web_server, pages, NEXT) == [1]


def test_a_cursor_that_stays_the_same_ends_on_an_empty_page(web_server):
    pages = [Answer({"data": data, "next": "a+b"}) for data in ([1], [2], [])]
    assert harvest(web_server, pages, CURSOR) == [1, 2]
    assert web_server.requests[1].query == {"cursor": "a+b"}


FIRST = Answer({"data": [1], "next": "?p=2", "count": 3})


@pytest.mark.parametrize(
    ("pages", "paging", "message"),
    [
        ([FIRST, Answer(status=500)], NEXT, "page 2: .* 500"),
        ([FIRST, Answer('{"data": [2')], NEXT, "page 2: .* not JSON: it is cut off"),
        ([FIRST, Answer("<html>Maintenance")], NEXT, "page 2: .* a web page"),
        ([FIRST, Answer({"error": "quota"})], NEXT, "page 2: .* no list of rows at 'data'"),
        ([FIRST, Answer({"data": [2]})], {**NEXT, "total": "count"}, "page 2: .* after 2 of its 3"),
        ([FIRST, Answer({"data": []})], {"style": "page", "total": "count"}, "page 2: .* after 1 of its 3"),
        ([FIRST, Answer(status=404)], {"style": "page"}, "page 2: .* set 'total'"),
        ([FIRST, Answer({"data": [2], "next": "/api"})], NEXT, "page 2: .* back to page 1"),
        ([FIRST, Answer({"data": [2], "next": "file:///a"})], NEXT, "page 2: .* not a valid"),
        ([FIRST], {"style": "page"}, "page 2: It repeats the rows of page 1"),
        ([FIRST], CURSOR, "page 2: It repeats the rows of page 1"),
        ([Answer({"next": "a"})], CURSOR, "page 2: It gives the same cursor as page 1"),
        ([api], {"style": "page", "max_pages": 2}, "page 3: .*'max_pages'"),
        ([api], NEXT, "page 1: .* Did you mean 'links.next'"),
        ([api], {**NEXT, "next": "links"}, "page 1: .* not a single link"),
        ([api], {"style": "page", "total": "total"}, "page 1: .* no number at 'total'"),
        ([Answer({"a": [1], "b": [2]})], {"style": "page"}, "page 1: .* Set 'items'"),
    ],
)
def test_an_incomplete_harvest_fails_and_names_the_page(web_server, pages, paging, message):
    with pytest.raises(PortalError, match=message):
        harvest(web_server, list(pages), paging)


def test_the_size_limit_covers_all_pages_together(web_server, settings):
    settings.KGPORTAL_HTTP_MAX_MB = 1
    with pytest.raises(PortalError, match=r"page 3: Together the pages"):
        harvest(web_server, lambda request: Answer([request.query["page"] * 400_000]), {"style": "page"})
