import logging
import traceback

import pytest

from kgportal.errors import PortalError
from tests.fixtures.web import Answer, redirect
from tests.ingest.fetchers.helpers import check, contents, fetch, names

SECRET = "s3cret/+value"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("KEY", SECRET)


@pytest.mark.parametrize(
    ("written", "header", "value"),
    [
        ({"headers": {"X-Key_env": "KEY"}}, "X-Key", SECRET),
        ({"auth": {"token_env": "KEY"}}, "Authorization", f"Bearer {SECRET}"),
        (
            {"auth": {"username": "me", "password_env": "KEY"}},
            "Authorization",
            "Basic bWU6czNjcmV0Lyt2YWx1ZQ==",
        ),
    ],
)
def test_credentials_reach_their_own_origin_only(web_server, start_web_server, written, header, value):
    other = start_web_server()
    web_server.routes["/"] = lambda request: redirect(other.url(request.target))
    other.routes["/"] = Answer("ok")
    fetch({"url": web_server.url(), "query": {"key_env": "KEY", "q": "a"}, **written})
    [first], [second] = web_server.requests, other.requests
    assert (first.headers[header], first.query) == (value, {"key": SECRET, "q": "a"})
    assert (second.headers[header], second.query) == (None, {"q": "a"})


def test_next_links_get_the_key_at_home_and_lose_it_abroad(web_server, start_web_server):
    other = start_web_server()
    web_server.routes["/1"] = Answer({"items": [1], "next": "/2"})
    web_server.routes["/2"] = lambda request: Answer({"items": [2], "next": other.url(request.target)})
    other.routes["/2"] = Answer({"items": [3]})
    credentials = {"query": {"key_env": "KEY"}, "auth": {"token_env": "KEY"}}
    fetch({"url": web_server.url("/1"), "paging": {"style": "next_link", "next": "next"}, **credentials})
    assert web_server.requests[1].query == {"key": SECRET}
    assert (other.requests[0].query, other.requests[0].headers["Authorization"]) == ({}, None)


@pytest.mark.parametrize("path", ["/s3cret.csv", "/s3cret/a.csv", "/a.csv?key=s3cret-and-more"])
def test_an_address_from_a_variable_leaves_no_trace(web_server, monkeypatch, caplog, path):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("ADDRESS", web_server.url(path))
    echo = {"Content-Disposition": "attachment; filename=s3cret.csv", "Content-Type": "text/plain"}
    web_server.routes[path.partition("?")[0]] = [
        Answer(path, 503, {"Retry-After": "0.01"}),
        Answer("id", headers=echo),
        Answer(path, 403, echo),
    ]
    ticks = []
    fetched = fetch({"url_env": "ADDRESS"}, tick=ticks.append)
    with pytest.raises(PortalError, match="403") as raised:
        fetch({"url_env": "ADDRESS"})
    assert names(fetched) == ["download.csv"]
    assert "s3cret" not in repr([fetched, ticks, caplog.text, traceback.format_exception(raised.value)])


def test_a_password_in_such_an_address_serves_every_page(web_server, monkeypatch):
    monkeypatch.setenv("ADDRESS", web_server.url("/1").replace("//", "//me:p%40ss@"))
    web_server.routes = {
        "/1": Answer({"items": [1], "next": web_server.url("/2")}),
        "/2": Answer({"items": []}),
    }
    fetch({"url_env": "ADDRESS", "paging": {"style": "next_link", "next": "next"}})
    assert [request.headers["Authorization"] for request in web_server.requests] == ["Basic bWU6cEBzcw=="] * 2


def test_a_validator_that_repeats_a_secret_is_not_kept(web_server):
    web_server.routes["/"] = Answer("id", headers={"ETag": f'"{SECRET}"'})
    assert fetch({"url": web_server.url(), "query": {"key_env": "KEY"}}).state == {}


def test_a_new_value_makes_the_earlier_fetch_void(web_server, monkeypatch):
    web_server.routes["/"] = lambda request: (
        Answer(status=304)
        if request.headers["If-None-Match"]
        else Answer(request.query["key"], 200, {"ETag": "1"})
    )
    source = {"url": web_server.url(), "query": {"key_env": "KEY"}}
    first = fetch(source)
    assert fetch(source, previous=first) == first
    assert web_server.requests[1].headers["If-None-Match"] == "1"
    monkeypatch.setenv("KEY", "another")
    assert contents(fetch(source, previous=first)) == [b"another"]


def test_every_unset_variable_is_named_before_any_request(web_server, monkeypatch):
    monkeypatch.setenv("BLANK", " ")
    source = {"url": web_server.url(), "query": {"a_env": "UNSET_ONE"}, "auth": {"token_env": "BLANK"}}
    assert [problem.split()[2] for problem in check(source)] == ["UNSET_ONE", "BLANK"]
    with pytest.raises(PortalError, match="is not set"):
        fetch(source)
    assert web_server.requests == []


@pytest.mark.parametrize(
    "source", [{"url_env": "KEY"}, {"file_env": "KEY"}, {"file": ".", "checksum_env": "KEY"}]
)
def test_an_unfit_value_is_not_shown(source):
    [problem] = check(source)
    assert "KEY" in problem
    assert "s3cret" not in problem


def test_a_secret_cannot_be_read_back_through_another_key(web_server, monkeypatch):
    monkeypatch.setenv("KEY", "ab" * 16)
    web_server.routes["/"] = Answer({"ab" * 16: []})
    with pytest.raises(PortalError, match=r"pinned to \$KEY"):
        fetch({"url": web_server.url(), "checksum_env": "KEY"})
    assert "abab" not in repr(
        fetch({"url": web_server.url(), "paging": {"style": "page", "items_env": "KEY"}})
    )


def test_any_key_may_come_from_a_variable(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("id")
    monkeypatch.setenv("DATA", str(tmp_path / "a.csv"))
    assert contents(fetch({"file_env": "DATA"})) == [b"id"]


@pytest.mark.parametrize(
    ("listed", "trusted", "problem"),
    [
        ({}, True, None),
        ({}, False, "may not use the variable KEY"),
        ({"KEY": ["example.org"]}, False, None),
        ({"KEY": ["*"]}, False, None),
        ({"KEY": ["other.test"]}, False, "only for other.test"),
        ({"KEY": ["other.test"]}, True, "only for other.test"),
    ],
)
def test_the_operator_lists_variables_and_their_hosts(settings, listed, trusted, problem):
    settings.KGPORTAL_SOURCE_VARIABLES = listed
    for source in ({"url": "https://example.org/"}, {"oai_pmh": {"url": "https://example.org/"}}):
        problems = check({**source, "headers": {"X-Key_env": "KEY"}}, trusted=trusted)
        assert [problem in text for text in problems] == ([True] if problem else [])


def test_a_cancellation_keeps_its_class(web_server):
    class CancelledError(PortalError):
        pass

    def cancel(doing):
        raise CancelledError

    with pytest.raises(CancelledError):
        fetch({"oai_pmh": {"url": web_server.url()}, "auth": {"token_env": "KEY"}}, tick=cancel)
