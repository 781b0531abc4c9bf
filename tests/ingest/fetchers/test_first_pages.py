"""Without `paging`, a reply that announces more is not taken for the whole."""

from dataclasses import replace

import pytest

from kgportal.errors import PortalError
from tests.fixtures.web import Answer
from tests.ingest.fetchers.helpers import contents, fetch

TWO = [{"id": "a"}, {"id": "b"}]
OAI_PAGE = (
    '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
    "<ListRecords><resumptionToken>t</resumptionToken></ListRecords></OAI-PMH>"
)


@pytest.mark.parametrize(
    ("answer", "sign"),
    [
        (Answer({"hits": {"hits": TWO, "total": 400}, "links": {"next": "/2"}}), "400 at 'hits.total'"),
        (Answer({"hits": {"hits": TWO, "total": {"value": 9}}}), "9 at 'hits.total.value'"),
        (Answer({"results": TWO, "meta": {"count": "30"}}), "30 at 'meta.count'"),
        (Answer({"response": {"numFound": 3, "docs": TWO}}), "3 at 'response.numFound'"),
        (Answer({"tools": TWO, "facets": [], "count": 2, "hits": 70}), "70 at 'hits'"),
        (Answer({"results": TWO, "count": 2, "next": "/2"}), "at 'next'"),
        (Answer({"value": TWO, "@odata.nextLink": "/2"}), "nextLink"),
        (Answer({"_embedded": {"items": TWO}, "_links": {"next": {"href": "/2"}}}), "_links.next"),
        (Answer({"features": TWO, "links": [{"rel": "next", "href": "/2"}]}), "at 'links'"),
        (Answer({"files": TWO, "nextPageToken": "x"}), "nextPageToken"),
        (Answer({"data": TWO, "total": 2, "has_more": True}), "has_more"),
        (Answer({"data": TWO, "pagination": {"total_pages": 4}}), "total_pages"),
        (Answer({"items": TWO, "total_count": 2, "incomplete_results": True}), "incomplete"),
        (Answer(TWO, headers={"X-Total-Count": "12"}), "a header gives 12"),
        (Answer({"features": TWO, "exceededTransferLimit": True}), "exceededTransferLimit"),
        (Answer({"results": TWO, "endOfRecords": False}), "endOfRecords"),
        (Answer({"query": {"pages": TWO}, "continue": {"apcontinue": "C"}}), "continue"),
        (Answer({"records": TWO, "offset": "itr1/rec2"}), "offset"),
        (Answer({"items": TWO, "page": 1, "pages": 3}), "pages"),
        (Answer([{"page": 1, "total": 9}, TWO]), "9 at 'total'"),
        (Answer(OAI_PAGE), "oai_pmh"),
        (
            Answer('<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="/2"/></feed>'),
            "next page",
        ),
    ],
)
def test_a_part_of_a_list_is_refused_unless_it_is_what_is_wanted(web_server, answer, sign):
    web_server.routes["/"] = answer
    source = {"url": web_server.url("/?verb=ListRecords")}
    with pytest.raises(PortalError, match=f"only a part of a list: .*{sign}.* Set 'paging'"):
        fetch(source)
    assert len(fetch(source | {"paging": {"style": "single"}}).files) == 1


@pytest.mark.parametrize(
    "body",
    [
        '{"results": [{"id": "a", "next": "b", "total": 90}], "count": 1, "next": null, "has_more": false}',
        '{"result": {"records": [{"id": "a"}], "total": 1, "_links": {"next": "/?offset=100"}}}',
        '{"title": "A book", "count": 300, "next": "Its sequel", "tags": ["x"]}',
        '{"tools": [{"id": "a"}], "courses": [{"id": "b"}], "total": 2}',
        '{"items": [{"id": "a"}], "downloads": {"total": 5000}}',
        '{"id": "a", "next": "b"}\n{"id": "b"}\n',
        "<a><link rel='next'/></a>",
        OAI_PAGE,
    ],
)
def test_a_whole_file_lands_as_it_is(web_server, body):
    web_server.routes["/saved"] = Answer(body)
    assert contents(fetch({"url": web_server.url("/saved")})) == [body.encode()]


def test_a_first_page_that_an_older_release_took_is_not_kept_as_unchanged(web_server):
    page = Answer({"items": TWO, "total": 9}, headers={"ETag": '"1"'})
    web_server.routes["/"] = lambda request: Answer(status=304) if request.headers["If-None-Match"] else page
    source = {"url": web_server.url("/")}
    older = replace(fetch(source | {"paging": {"style": "single"}}), state={"etag": '"1"'})
    with pytest.raises(PortalError, match="only a part of a list"):
        fetch(source, previous=older)
