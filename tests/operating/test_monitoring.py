import json
import logging
import sys
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from kombu import Connection

from kgportal import __version__, environment
from kgportal.celery import LONG, app
from kgportal.models import Process
from kgportal.monitoring import logs
from kgportal.monitoring.startup_checks import check_settings
from projects.status.report import StatusReport


def process(kind, *, silent=0, version=__version__, pid=1):
    seen = timezone.now() - timedelta(minutes=silent)
    Process.objects.create(kind=kind, host="node-1", pid=pid, version=version, started=seen, seen=seen)


@pytest.fixture
def queue_at(monkeypatch):
    return lambda url: monkeypatch.setattr(
        app, "connection_for_read", lambda **options: Connection(url, **options)
    )


def test_the_status_page_is_for_admins_and_says_what_is_wrong(ingested, admin_client, curator_client):
    process("long", silent=5)
    process("quick", version="0.0.0")
    process("scheduler")
    process("scheduler", pid=2)
    page = admin_client.get("/status/").text
    for words in (
        "No worker takes long",
        "More than one scheduler",
        "Not every process",
        "Oxigraph does not",
    ):
        assert words in page
    assert "No worker takes quick" not in page
    assert 'href="/status/"' in admin_client.get("/").text
    assert 'href="/status/"' not in curator_client.get("/").text
    assert curator_client.get("/status/").status_code == 403


def test_metrics_need_a_token(ingested, client, viewer_api):
    assert client.get("/metrics").status_code == 302
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    client.generic("ODD", "/an/odd/path")
    text = viewer_api.get("/metrics").text
    assert 'kgportal_runs{status="succeeded"} 1.0' in text
    assert "kgportal_candidates 4.0" in text
    assert 'kgportal_last_success_timestamp_seconds{source="courses"}' in text
    assert 'kgportal_store_up{store="sparql"} 0.0' in text
    assert 'kgportal_requests_total{method="other",status="404",view="none"}' in text


def test_waiting_tasks_are_counted(db, broker, queue_at, tmp_path):
    url = broker or f"sqla+sqlite:///{tmp_path / 'broker'}"
    queue_at(url)
    with Connection(url) as connection:
        app.amqp.queues[LONG](connection.default_channel).declare()
        for _ in range(3):
            app.send_task("anything", queue=LONG, connection=connection, ignore_result=True)
        connection.default_channel.basic_get(LONG, no_ack=True)
    assert StatusReport.now().queues == {"long": 2, "quick": 0}


@pytest.mark.parametrize("scheme", ["redis", "amqp"])
def test_a_broker_that_is_down_is_reported(admin_client, queue_at, closed_port, scheme):
    queue_at(f"{scheme}://ann:a-password@127.0.0.1:{closed_port}/0")
    page = admin_client.get("/status/").text
    assert "The broker does not answer" in page
    assert "a-password" not in page


def test_the_status_page_is_accessible(page_as, admin, axe):
    process("web")
    process("long", silent=5)
    page = page_as(admin, viewport={"width": 375, "height": 800})
    page.goto("/status/")
    axe(page)


@pytest.mark.parametrize("formatter", [logs.Text, logs.Json])
def test_logs_hold_no_secret_and_no_forged_entry(formatter, settings, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "bucket/secret+key")
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://:queue%20password@queue/0")
    monkeypatch.setenv("PROVIDER", "Bearer provider-key")
    settings.KGPORTAL_SOURCE_VARIABLES = {"PROVIDER": ["example.org"]}
    logs._secrets.cache_clear()
    secrets = ["bucket/secret+key", "queue password", "provider-key", settings.SECRET_KEY]
    try:
        raise ValueError(f"{secrets} at amqp://ann:pw1@queue")
    except ValueError:
        record = logging.makeLogRecord(
            {"msg": "a %s", "args": ("b\r\nforged\x1b",), "exc_info": sys.exc_info()}
        )
    line = formatter().format(record)
    logs._secrets.cache_clear()
    assert not any(secret in line for secret in [*secrets, "pw1", "\nforged", "\x1b", "\r"])
    assert "$AWS_SECRET_ACCESS_KEY" in line
    assert "amqp://ann:***@queue" in line
    if formatter is logs.Json:
        assert json.loads(line)["message"] == "a b\r\nforged\x1b"


def test_a_misspelt_setting_is_pointed_out(monkeypatch, caplog):
    monkeypatch.setenv("KGPORTAL_WORKER", "4")
    monkeypatch.setenv("KGPORTAL_WEB_WORKERS", "4")
    check_settings()
    assert "KGPORTAL_WORKER is not a setting of kgportal. Did you mean 'KGPORTAL_WORKERS'?" in caplog.text
    assert "KGPORTAL_WEB_WORKERS" not in caplog.text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KGPORTAL_S3_BUCKET", "https://s3.example.org/files"),
        ("KGPORTAL_S3_ENDPOINT", "s3.example.org"),
        ("KGPORTAL_S3_ENDPOINT", "https://s3.example.org"),
    ],
)
def test_a_malformed_bucket_is_refused_by_name(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name):
        environment.storage()
