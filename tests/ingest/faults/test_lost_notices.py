import json

from ingest.models import Source
from ingest.signals import run_ended
from projects.models.notices import Event
from projects.notices.subscriptions import subscribe
from projects.notices.tasks import send_overdue_notices
from tests.fixtures.web import Answer


def test_a_run_whose_worker_died_at_its_end_is_announced_later_and_once(
    catalogue, web_server, settings, monkeypatch
):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    web_server.routes["/hook"] = Answer()
    catalogue.load()
    subscribe(Source.objects.get(), web_server.url("/hook"), Event.values)
    monkeypatch.setattr(run_ended, "receivers", [])
    run = catalogue.ingest()
    assert not web_server.requests
    send_overdue_notices()
    send_overdue_notices()
    assert [json.loads(request.body)["run"] for request in web_server.requests] == [run.pk]
