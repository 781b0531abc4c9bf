import json
import socket
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from ingest.models import Source
from projects.models.notices import Event, Notice, Subscription
from projects.notices.outbox import announce, send_overdue
from projects.notices.subscriptions import subscribe
from projects.notices.tasks import send_overdue_notices
from tests.fixtures.web import Answer


@pytest.fixture
def source(catalogue, settings):
    settings.KGPORTAL_URL = "https://portal.example.org"
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    catalogue.load()
    return Source.objects.get()


@pytest.fixture
def smtp(settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST = "127.0.0.1"


@pytest.fixture
def inbox(smtp, settings):
    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        settings.EMAIL_PORT = probe.getsockname()[1]
    server = Controller(Handler(), "127.0.0.1", settings.EMAIL_PORT)
    server.start()
    yield received
    server.stop()


def test_mail_tells_of_new_candidates_once(source, catalogue, inbox, curator_client):
    Source.objects.update(title="Courses\nBcc: other@example.org")
    form = {"address": "team@example.org", "events": ["candidates"]}
    curator_client.post("/sources/courses/subscribe/", form)
    run = catalogue.ingest()
    announce(run)
    catalogue.ingest()
    catalogue.edit("courses.csv", "id,", "key,")
    catalogue.ingest(status="failed")
    [mail] = inbox
    assert (mail["To"], mail["Bcc"]) == ("team@example.org", None)
    assert mail["Subject"].endswith(": 4 new candidates")
    assert f"https://portal.example.org/runs/{run.pk}/" in mail.get_content()


def test_a_webhook_hears_of_holds_and_failures(source, catalogue, web_server):
    web_server.routes["/hook"] = Answer()
    subscribe(source, web_server.url("/hook"), Event.values)
    header = "id,title,year,activities,topics,teams,after\n"
    catalogue.write("courses.csv", header + "".join(f"c{n},,,,,,\n" for n in range(100)))
    catalogue.ingest()
    catalogue.write("courses.csv", header)
    held = catalogue.ingest(status="held")
    catalogue.write("courses.csv", "key\n1\n")
    failed = catalogue.ingest(status="failed")
    bodies = [json.loads(request.body) for request in web_server.requests]
    told = [(body["event"], body["run"], body["error"]) for body in bodies]
    assert told == [("held", held.pk, held.error), ("failed", failed.pk, failed.error)]


def test_a_notice_that_fails_is_shown_and_tried_again(source, catalogue, web_server, viewer_client):
    web_server.routes["/hook/s3cret"] = [Answer(status=500), Answer()]
    subscribe(source, web_server.url("/hook/s3cret"), Event.values)
    run = catalogue.ingest()
    for page in ("/", run.get_absolute_url()):
        text = viewer_client.get(page).text
        assert "answered 500" in text
        assert "s3cret" not in text
    send_overdue()
    assert len(web_server.requests) == 1
    Notice.objects.update(tried=timezone.now() - timedelta(minutes=6))
    send_overdue()
    assert Notice.objects.get().sent
    assert "did not reach" not in viewer_client.get("/").text


def test_mail_that_cannot_go_says_why(source, catalogue, settings, smtp, closed_port, curator_client):
    settings.EMAIL_HOST = ""
    subscribe(source, "team@example.org", Event.values)
    notice = catalogue.ingest().notices.get()
    assert "KGPORTAL_EMAIL_URL" in notice.error
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", closed_port
    assert "did not take the message" in curator_client.post(f"/notices/{notice.pk}/send/").text


def test_a_webhook_is_guarded_like_a_source(source, web_server, settings, monkeypatch, curator_client):
    def tested(address):
        subscription = subscribe(source, address, Event.values)
        return curator_client.post(f"/subscriptions/{subscription.pk}/test/", follow=True).text

    web_server.routes["/hook"] = Answer()
    monkeypatch.setenv("HOOK", web_server.url("/hook"))
    assert "may not use the variable HOOK" in tested("$HOOK")
    settings.KGPORTAL_SOURCE_VARIABLES = {"HOOK": ["127.0.0.1"]}
    assert "has gone to $HOOK" in tested("$HOOK")
    settings.KGPORTAL_PRIVATE_HOSTS = []
    assert "KGPORTAL_PRIVATE_HOSTS" in tested(web_server.url("/hook"))
    assert len(web_server.requests) == 1


@pytest.mark.parametrize(
    "address", ["team", "a@example.org, b@example.org", "https://u:p@example.org", "http://["]
)
def test_an_unfit_address_is_refused(source, curator_client, address):
    response = curator_client.post("/sources/courses/subscribe/", {"address": address, "events": ["failed"]})
    assert response.status_code == 422
    assert not Subscription.objects.exists()


def test_a_new_recipient_is_not_told_of_a_run_that_had_ended(source, catalogue, inbox):
    catalogue.ingest()
    subscribe(source, "late@example.org", Event.values)
    send_overdue_notices()
    assert inbox == []
    catalogue.edit("courses.csv", "python", "ruby")
    catalogue.ingest()
    assert [mail["To"] for mail in inbox] == ["late@example.org"]
