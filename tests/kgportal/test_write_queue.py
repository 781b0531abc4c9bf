import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Event

import pytest
from django.db import connection
from django.test import Client

from kgportal.accounts.tokens import issue_token
from kgportal.db import write_queue
from kgportal.models import Project
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.portal import wait_for


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps a line of its own.")
def test_a_waiting_writer_goes_before_one_that_never_pauses(transactional_db):
    started, done, begun = Event(), Event(), []

    def write_on():
        while not done.is_set() and len(begun) < 40:
            with Project.lock():
                begun.append(True)
                started.set()
                time.sleep(0.2)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(write_on)
        started.wait()
        with Project.lock():
            passed = len(begun)
            done.set()
        busy.result()
    assert passed <= 3


@contextmanager
def held_lock():
    """Another connection holds the project's lock until the block ends."""
    taken, done = Event(), Event()

    def hold():
        with Project.lock():
            taken.set()
            done.wait()
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(hold)
        taken.wait()
        try:
            yield
        finally:
            done.set()
            holder.result()


@pytest.fixture
def short_attempts(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("On PostgreSQL a request waits for the lock.")
    connection.cursor().execute("PRAGMA busy_timeout = 20")
    yield
    connection.close()


def test_a_decision_behind_a_long_transaction_is_told_to_try_again(
    short_attempts, ingested, curator, curator_api, curator_client, settings
):
    settings.KGPORTAL_LOCK_WAIT = 0.1
    body = {"action": "reject", "candidates": [f"{KEYWORDS}python"]}
    by_token = Client(raise_request_exception=False, HTTP_AUTHORIZATION=f"Token {issue_token(curator, '')}")
    with held_lock():
        refusals = [
            curator_api.post("/api/v1/decisions/", body),
            curator_client.post("/exports/start/", {"format": "csv"}),
            by_token.post("/api/v1/decisions/", body, content_type="application/json"),
        ]
        assert curator_client.get("/sources/").status_code == 200
    for response in refusals:
        assert (response.status_code, response["Retry-After"]) == (503, "30")
        assert "was not saved" in response.text
    assert curator_api.post("/api/v1/decisions/", body).status_code == 201


@pytest.mark.parametrize("in_transaction", [True, False])
def test_a_worker_outwaits_a_long_transaction(short_attempts, monkeypatch, caplog, in_transaction):
    monkeypatch.setattr(write_queue, "WARN_AFTER", 0.1)
    Project.get()

    def rename():
        connection.cursor().execute("PRAGMA busy_timeout = 20")
        with Project.lock() if in_transaction else nullcontext():
            Project.objects.update(name="Later")
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        with held_lock():
            renamed = pool.submit(rename)
            wait_for(lambda: "Waiting for another process" in caplog.text or renamed.done(), "the warning")
        renamed.result()
    assert Project.get().name == "Later"
