import time
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db.models import F
from django.utils import timezone

from curation.edits.bulk import Edit, edit_records
from curation.models import CheckedLink, LinkCheck
from curation.quality import links, schedule
from curation.quality.checks import failures
from curation.quality.links import LinkChecks, Prober
from kgportal.jobs import runner
from kgportal.outbound.client import Client
from mappings.history.log import undo
from projects.schedules.tasks import tick
from tests.curation.quality.test_completeness import report
from tests.fixtures.library import stock
from tests.fixtures.web import Answer, redirect


@pytest.fixture
def site(web_server, settings, monkeypatch):
    settings.KGPORTAL_PRIVATE_HOSTS = [f"127.0.0.1:{web_server.server_port}"]
    monkeypatch.setattr(links, "PAUSE", 0)
    return web_server


@pytest.fixture
def check(site, catalogue, monkeypatch):
    """Checks the links `/a` and `/b`, some days later. Gives the requests that it made."""
    stock(catalogue, site.url(""))
    monkeypatch.setattr(runner, "send", lambda job: None)

    def run(days=0, user=None):
        CheckedLink.objects.update(due=F("due") - timedelta(days))
        site.requests.clear()
        schedule.start(user)
        while (job := runner.run(LinkChecks(), 1)).active:
            pass
        assert job.status == "succeeded", job.message
        return [f"{each.method} {each.target}" for each in site.requests]

    return run


def states():
    return {url[-1]: state for url, state in CheckedLink.objects.values_list("url", "state")}


def test_what_each_answer_means(site, start_web_server):
    unlisted = start_web_server()
    site.routes = {
        "/no-head": lambda request: Answer("x" * 100, 404 if request.method == "HEAD" else 200),
        "/moved": redirect("/no-head"),
        "/gone": Answer(status=410),
        "/broken": Answer(status=500),
        "/cut": Answer(raw=lambda socket: None),
        "/members": Answer(status=403),
        "/cookies": redirect("/cookies"),
        "/inside": redirect(unlisted.url()),
        "/busy": [Answer(status=429, headers={"Retry-After": "0"}), Answer()],
    }
    with Client() as client:
        judged = [Prober(client, {}).judge(site.url(path))[0] for path in site.routes]
    assert " ".join(judged) == "alive alive dead failing failing unknown unknown unknown alive"
    assert unlisted.requests == []


def test_requests_to_a_host_are_spaced_also_in_redirects(site, monkeypatch):
    monkeypatch.setattr(links, "PAUSE", 0.05)
    times = []
    site.routes["/a"] = lambda request: times.append(time.monotonic()) or redirect("/b")
    site.routes["/b"] = lambda request: times.append(time.monotonic()) or Answer(status=404)
    with Client() as client:
        Prober(client, {}).judge(site.url("/a"))
    assert [later - earlier >= 0.05 for earlier, later in pairwise(times)] == [True] * 3


def test_a_link_is_dead_after_three_days_and_its_records_are_found(site, check, viewer_client, monkeypatch):
    monkeypatch.setattr(links, "TURN", 0)
    site.routes = {"/a": Answer(), "/b": Answer(status=502)}
    assert check() == ["HEAD /a", "HEAD /b", "GET /b"]
    assert check() == []
    assert check(days=1) == ["HEAD /b", "GET /b"]
    assert states() == {"a": "alive", "b": "failing"}
    assert viewer_client.get("/records/?links=dead").context["rows"] == []

    check(days=1)
    page = viewer_client.get("/records/?links=dead&column=homepage")
    assert [row.id for row in page.context["page"]] == ["b2", "c1"]
    assert page.text.count('<span class="badge bad">dead</span>') == 2
    assert failures()[-1].message == "2 records have a dead link."
    assert "502 Bad Gateway" in viewer_client.get("/quality/links/").text
    assert [row[:5] for row in report(viewer_client, "books")[-2:]] == [
        ["books.csv", row, "homepage", site.url("/b"), "The link is dead"] for row in "35"
    ]
    assert not [row for row in report(viewer_client, "courses") if "dead" in row[4]]

    [(_, [holders])] = viewer_client.get("/quality/links/").context["page"]
    assert [row.id for row in viewer_client.get(holders.url).context["page"]] == ["b2", "c1"]
    mended = edit_records(None, ["b2", "c1"], Edit("clear", "homepage"))
    page = viewer_client.get("/quality/links/").context
    assert (list(page["page"]), page["counts"]["dead"]) == ([], 0)
    undo(None, mended)

    site.routes["/b"] = Answer()
    assert check(days=30) == ["HEAD /a", "HEAD /b"]
    assert viewer_client.get("/records/?links=dead").context["rows"] == []


def test_an_admin_can_have_a_mended_link_checked_at_once(site, check, admin, viewer_client):
    site.routes = {"/a": Answer(), "/b": Answer(status=404)}
    check()
    assert ">dead</a>" in viewer_client.get("/records/record/?id=b2").text
    site.routes["/b"] = Answer()
    assert (check(), check(user=admin)) == ([], ["HEAD /b"])
    assert ">dead</a>" not in viewer_client.get("/records/record/?id=b2").text


def test_a_host_that_asks_for_time_is_left_alone(site, check, admin):
    site.routes["/a"] = Answer(status=503, headers={"Retry-After": "7200"})
    assert check() == ["HEAD /a"]
    assert check() == check(user=admin) == []
    assert states() == {"a": "unknown"}
    assert "as asked by 127.0.0.1" in LinkCheck.objects.get().message


def test_it_is_off_until_an_admin_schedules_it(admin_client, monkeypatch):
    sent = []
    monkeypatch.setattr(runner, "send", sent.append)
    tick()
    assert "not a cron line" in admin_client.post("/quality/links/check/", {"schedule": "often"}).text
    admin_client.post("/quality/links/check/", {"schedule": "@weekly"})
    tick()
    assert sent == []
    LinkCheck.objects.update(next_check=timezone.now())
    tick()
    assert [job.status for job in sent] == ["queued"]
    assert LinkCheck.objects.get().next_check > timezone.now()
    admin_client.post("/quality/links/check/", {"schedule": ""})
    assert LinkCheck.objects.get().next_check is None
