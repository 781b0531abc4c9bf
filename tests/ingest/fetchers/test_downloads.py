import gzip
import shutil

import pytest

from kgportal.errors import PortalError
from tests.fixtures.web import Answer, redirect
from tests.ingest.fetchers.helpers import contents, fetch, names

DATE = "Mon, 01 Jan 2001 00:00:00 GMT"


@pytest.mark.parametrize(
    ("validator", "condition", "value"),
    [("ETag", "If-None-Match", 'W/"1"'), ("Last-Modified", "If-Modified-Since", DATE)],
)
def test_conditional_requests(web_server, settings, validator, condition, value):
    web_server.routes["/a.csv"] = lambda request: (
        Answer(status=304)
        if request.headers[condition] == value
        else Answer("id", headers={validator: value})
    )
    source = {"url": web_server.url("/a.csv")}
    first = fetch(source)
    assert fetch(source, previous=first) == first
    shutil.rmtree(settings.MEDIA_ROOT)
    assert contents(fetch(source, previous=first)) == [b"id"]
    assert [request.headers[condition] for request in web_server.requests] == [None, value, None]


def test_a_date_from_the_second_of_the_reply_is_not_relied_on(web_server):
    web_server.routes["/a.csv"] = Answer("id", headers={"Last-Modified": DATE, "Date": DATE})
    assert fetch({"url": web_server.url("/a.csv")}).state == {}


@pytest.mark.parametrize(
    ("path", "headers", "name"),
    [
        ("/my%20data.CSV?v=1", {"Content-Type": "application/json"}, "my data.CSV"),
        ("/get.php", {"Content-Disposition": 'attachment; filename="../2020.tsv"'}, "get.php.tsv"),
        ("/get", {"Content-Disposition": "attachment; filename*=UTF-8''%C3%A9.xlsx"}, "get.xlsx"),
        ("/", {"Content-Type": "Text/CSV; charset=utf-8"}, "download.csv"),
        ("/items", {"Content-Type": "application/vnd.api+json"}, "items.json"),
        ("/export?format=tsv", {"Content-Type": "text/plain"}, "export.tsv"),
        ("/map.geojson", {"Content-Type": "application/json"}, "map.geojson"),
        ("/data", {"Content-Type": "application/octet-stream"}, "data"),
    ],
)
def test_the_name_tells_the_format(web_server, path, headers, name):
    web_server.routes[path.partition("?")[0]] = Answer("x", headers=headers)
    assert names(fetch({"url": web_server.url(path)})) == [name]


def test_gzip_files(web_server):
    packed = gzip.compress(b"id")
    web_server.routes = {
        "/latest": redirect("/a.csv.gz"),
        "/a.csv.gz": Answer(packed),
        "/b.csv.gz": Answer(packed, headers={"Content-Encoding": "gzip"}),
    }
    kept, unpacked = (fetch({"url": web_server.url(path)}) for path in ("/latest", "/b.csv.gz"))
    assert (names(kept), contents(kept)) == (["latest.csv.gz"], [packed])
    assert (names(unpacked), contents(unpacked)) == (["b.csv"], [b"id"])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(status=404), r"/a\.csv answered 404 Not Found"),
        (Answer(status=304), "304"),
        (Answer(status=204), "instead of sending the file"),
        (Answer("id\n1", headers={"Content-Length": 99}), "cut off"),
        (Answer("<!DOCTYPE html><p>Sign in", headers={"Content-Type": "text/html"}), "a web page"),
        (Answer([1], headers={"Link": '</p2>; rel="next"'}), "only a part of a list: .*'link_header'"),
    ],
)
def test_what_is_not_the_file_fails(web_server, answer, message):
    web_server.routes["/a.csv"] = answer
    with pytest.raises(PortalError, match=message):
        fetch({"url": web_server.url("/a.csv")})


def test_an_untrusted_source_does_not_reach_loopback(web_server):
    for source in ({"url": web_server.url()}, {"oai_pmh": {"url": web_server.url()}}):
        with pytest.raises(PortalError, match="private address"):
            fetch(source, trusted=False)
    assert web_server.requests == []
