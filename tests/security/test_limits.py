"""The limits on how many requests one may send, and how large."""

import multiprocessing
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import get_resolver

from kgportal.accounts import rates
from tests.fixtures.accounts import PASSWORD, api_of


@pytest.fixture
def clock(monkeypatch, settings, tmp_path):
    settings.KGPORTAL_HOME = tmp_path
    clock = SimpleNamespace(now=6_000_015, time=lambda: clock.now)
    monkeypatch.setattr(rates, "time", clock)
    return clock


def test_an_accounts_pages_and_tokens_share_one_allowance(
    clock, settings, viewer, viewer_client, curator_api
):
    settings.KGPORTAL_RATE_ACCOUNT = 3
    assert viewer_client.get("/accounts/me/").status_code == 200
    responses = [api_of(viewer).get("/api/v1/runs/") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert responses[-1]["Retry-After"] == "45"
    assert responses[-1].json()["detail"] == "That is more than 3 requests in a minute. Try again in 45 s."
    assert "Too many requests" in viewer_client.get("/accounts/me/").text
    assert curator_api.get("/api/v1/runs/").status_code == 200
    clock.now += 45
    assert viewer_client.get("/accounts/me/").status_code == 200
    assert len(list((settings.KGPORTAL_HOME / "request-counts").iterdir())) == 1


def test_made_up_tokens_and_addresses_earn_no_more_requests(clock, settings, client, db):
    settings.KGPORTAL_RATE_ANONYMOUS = 2
    headers = [{"Authorization": f"Token {n}", "X-Forwarded-For": f"192.0.2.{n}"} for n in range(3)]
    assert [client.get("/api/v1/runs/", headers=each).status_code for each in headers] == [401, 401, 429]
    assert client.get("/healthz").status_code == 200


def test_sign_ins_are_limited_across_names_by_the_address_that_the_proxy_saw(clock, settings, client, viewer):
    settings.KGPORTAL_RATE_SIGN_IN, settings.KGPORTAL_PROXIES = 2, 1

    def sign_in(name, forwarded):
        data = {"username": name, "password": PASSWORD}
        return client.post("/accounts/login/", data, headers={"X-Forwarded-For": forwarded}).status_code

    assert [sign_in(f"name{n}", f"192.0.2.{n}, 198.51.100.1") for n in range(3)] == [200, 200, 429]
    assert sign_in("viewer", "198.51.100.2") == 302


def test_processes_share_the_count_exactly(clock):
    context = multiprocessing.get_context("fork")
    admitted = context.SimpleQueue()

    def ask():
        admitted.put(sum(not rates.seconds_to_wait("ann", 1000) for _ in range(500)))

    processes = [context.Process(target=ask) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert sum(admitted.get() for _ in processes) == 1000


def announce(client, address, megabytes):
    """Sends no body, so only an answer that reads none can be a clear one."""
    return client.generic(
        "POST", address, CONTENT_LENGTH=megabytes << 20, CONTENT_TYPE="multipart/form-data; boundary=a"
    )


@pytest.mark.parametrize(
    ("address", "megabytes", "message"),
    [
        ("/api/v1/vocabularies/", 257, "256 MB, which KGPORTAL_IMPORT_MAX_MB sets"),
        ("/schema/import/", 257, "256 MB, which KGPORTAL_IMPORT_MAX_MB sets"),
        ("/api/v1/uploads/", 2049, "2,048 MB, which KGPORTAL_UPLOAD_MAX_MB sets"),
        ("/sources/-/new/", 2049, "2,048 MB, which KGPORTAL_UPLOAD_MAX_MB sets"),
    ],
)
def test_too_large_a_body_is_refused_unread(admin_client, address, megabytes, message):
    response = announce(admin_client, address, megabytes)
    assert response.status_code == 413
    assert message in response.text


def test_only_curators_may_send_large_bodies(client, viewer_api, curator_api, settings):
    assert announce(client, "/accounts/login/", 17).status_code == 401
    assert announce(viewer_api, "/sparql", 17).status_code == 403
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = settings.KGPORTAL_IMPORT_MAX_MB = 0
    file = SimpleUploadedFile("a.csv", b"id\n1\n")
    assert curator_api.post("/api/v1/uploads/", {"files": [file]}, format="multipart").status_code == 201


def test_the_routes_with_the_larger_limit_exist(settings):
    for route in settings.KGPORTAL_STREAMED_UPLOADS:
        namespace, name = route.split(":")
        assert name in get_resolver().namespace_dict[namespace][1].reverse_dict


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("[" * 100_000, 400, "nested more than 100 levels"),
        ("[" * 102 + "]" * 102, 400, "nested more than 100 levels"),
        ('{"a\\u0000": 1}', 400, "Null characters"),
        ('{"note": ["\\ud800"]}', 400, "Surrogate characters"),
        ("9" * 5000, 400, "JSON parse error"),
        (" " * (17 << 20), 413, "16 MB"),
    ],
    ids=["endless", "deep", "nul", "surrogate", "number", "long"],
)
def test_json_past_a_limit(curator_api, body, status, message):
    response = curator_api.generic("POST", "/api/v1/decisions/", body, "application/json")
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_too_many_files_or_fields(curator_client):
    files = [SimpleUploadedFile(f"{n}.csv", b"id") for n in range(501)]
    assert "500 files. Zip them" in curator_client.post("/sources/-/new/", {"files": files}).text
    assert "20,000 fields" in curator_client.post("/history/undo/", {"a": [1] * 20_001}).text
