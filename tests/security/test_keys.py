"""A key in a source's address, query or headers: refused when new, and shown nowhere when stored."""

import io
import logging

import pytest
import yaml

from ingest import landing
from ingest.fetchers import written_keys
from ingest.models import Source
from kgportal.errors import PortalError
from kgportal.monitoring.logs import Text
from kgportal.outbound import keys, secrets
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from projects.models.drafts import Draft
from projects.notices.subscriptions import subscribe
from tests.fixtures.web import Answer

MAPPING = {"nodes": {"team": {"type": "Team", "id": "id", "name": "name"}}}
JSON = "application/json"
STORED = "/api/v1/sources/teams/"


@pytest.fixture
def keyed(catalogue, web_server):
    """A loaded source with three keys, whose server repeats them."""

    def teams(request):
        given = [
            request.query.get("api_key"),
            request.query.get("access_token"),
            request.headers["X-Api-Token"],
        ]
        if given != ["K3Y-one/1", "K3Y-two-2", "K3Y-three"]:
            return Answer(status=401)
        return Answer({"data": [{"id": "t", "name": "T"}], "self": request.target})

    web_server.routes["/teams"] = teams
    fetch = {
        "url": web_server.url("/teams?lang=en&api_key=K3Y-one%2F1"),
        "query": {"access_token": "K3Y-two-2"},
        "headers": {"X-Api-Token": "K3Y-three"},
    }
    catalogue.write(
        "sources/teams.yaml", yaml.safe_dump({"fetch": fetch, "read": {"records": "data"}} | MAPPING)
    )
    assert "'api_key' is written out" in " ".join(catalogue.load().warnings["Source teams"])
    return catalogue


@pytest.mark.parametrize(
    "parameter",
    ["apiKey=a", "wskey=a", "client_secret=a", "X-Amz-Signature=a", "auth%5Ftoken=a", "key=AIza5y", "pwd=a"],
)
def test_a_key_is_known_by_its_name(parameter):
    name = parameter.partition("=")[0]
    assert (
        keys.mask(f"at https://a.example/?q=1&{parameter}&z=2") == f"at https://a.example/?q=1&{name}=***&z=2"
    )


@pytest.mark.parametrize(
    "parameter",
    ["key=title", "sort_key=Year2020", "keyword=secret", "pageToken=a1", "auth=1", "token=", "author=X"],
)
def test_other_parameters_are_no_keys(parameter):
    assert not keys.in_address(f"https://a.example/?{parameter}")


@pytest.mark.parametrize(
    "fetch",
    [
        {"url": "https://a.example/?api_key=K3Y"},
        {"url": "https://a.example/", "query": {"token": ["K3Y"]}},
        {"url": "https://a.example/", "headers": {"Ocp-Apim-Subscription-Key": "K3Y"}},
        {"oai_pmh": {"url": "https://a.example/oai?wskey=K3Y"}},
    ],
)
def test_a_new_key_is_refused(ingested, curator_client, fetch):
    made = curator_client.post("/api/v1/sources/", {"name": "new", "fetch": fetch, "mapping": MAPPING}, JSON)
    changed = curator_client.patch("/api/v1/sources/courses/", {"fetch": fetch}, JSON)
    page = curator_client.post("/sources/courses/edit/", {"step": "yaml"}).url
    typed = {"yaml": yaml.safe_dump({"fetch": fetch} | MAPPING), "revision": Draft.objects.get().revision}
    for response, status in [(made, 400), (changed, 400), (curator_client.post(page, typed), 422)]:
        assert (response.status_code, "would be stored" in response.text) == (status, True)
    assert "K3Y" not in str([*Source.objects.values(), *Draft.objects.values()])
    assert "K3Y" not in str(written_keys.with_variables(fetch, "new"))


def test_a_key_is_found_in_an_address_within_an_address():
    assert keys.mask("https://a.example/?from=https://b.example/?token=K3Y").endswith("?token=***")


def test_a_new_webhook_with_a_key_is_refused(ingested):
    with pytest.raises(PortalError, match=r"\$NAME"):
        subscribe(Source.objects.get(), "https://chat.example/hook?token=K3Y", ["failed"])


def test_a_stored_key_works_and_shows_nowhere(keyed, admin_client, web_server):
    run = keyed.ingest("teams")
    with landing.open_landed(run.fetched.files[0].checksum) as landed:
        assert b"K3Y" not in landed.read()
    web_server.routes["/teams"] = lambda request: Answer({"error": request.target}, 400)
    failed = keyed.ingest("teams", "failed")

    pages = ["/", "/sources/", "/api/v1/sources/", STORED, "/api/v1/runs/", "/admin/ingest/source/"]
    pages += [f"/sources/teams/{tab}" for tab in ("", "settings/", "versions/", "schedule/")]
    pages += [each.get_absolute_url() for each in (run, failed)]
    steps = ("input", "preview", "mapping", "yaml", "try")
    pages += [admin_client.post("/sources/teams/edit/", {"step": step}).url for step in steps]
    for page in pages:
        response = admin_client.get(page)
        assert (response.status_code, "K3Y" in response.text) == (200, False), page
    assert "api_key=***" in admin_client.get("/sources/teams/").text


def test_a_mask_that_is_sent_back_keeps_the_key_for_its_own_address_only(keyed, curator_client):
    stored, shown = Source.objects.get(name="teams").fetch, curator_client.get(STORED).json()
    assert curator_client.put(STORED, shown | {"title": "Teams"}, JSON).status_code == 200
    source = Source.objects.get(name="teams")
    assert (source.title, source.fetch, source.trusted) == ("Teams", stored, True)

    for url in (shown["fetch"]["url"].replace("/teams", "/echo"), "https://other.example/?api_key=***"):
        moved = curator_client.patch(STORED, {"fetch": shown["fetch"] | {"url": url}}, JSON)
        assert (moved.status_code, "only for the address that it had" in moved.text) == (400, True)
    german = shown["fetch"] | {"url": shown["fetch"]["url"].replace("=en", "=de")}
    curator_client.patch(STORED, {"fetch": german}, JSON)
    assert Source.objects.get(name="teams").fetch["url"] == stored["url"].replace("=en", "=de")


def test_the_wizard_refuses_a_new_key_and_keeps_a_stored_one(keyed, curator, curator_client, page_as):
    stored = Source.objects.get(name="teams").fetch
    address = curator_client.post("/sources/teams/edit/", {"step": "input"}).url
    page = page_as(curator)
    page.goto(address)
    field = page.locator("[name=url]")
    shown = field.input_value()
    field.fill(shown.replace("***", "another"))
    field.press("Enter")
    page.get_by_text("in the address would be stored").wait_for()
    field.fill(shown)
    field.press("Enter")
    page.wait_for_url(lambda url: not url.endswith(address))
    assert Draft.objects.get().definition["fetch"] == stored


def test_a_dump_names_variables_in_place_of_keys(keyed, tmp_path, monkeypatch):
    [warning] = dump_project(tmp_path / "dump")
    assert not any(b"K3Y" in path.read_bytes() for path in (tmp_path / "dump").rglob("*.*"))
    values = {
        "TEAMS_API_KEY": "K3Y-one/1",
        "TEAMS_ACCESS_TOKEN": "K3Y-two-2",
        "TEAMS_X_API_TOKEN": "K3Y-three",
    }
    for name, value in values.items():
        assert name in warning
        monkeypatch.setenv(name, value)
    load_project(tmp_path / "dump")
    assert Source.objects.get(name="teams").fetch["url"].endswith("/teams?lang=en")
    assert keyed.ingest("teams").records == 1


def test_a_log_line_has_no_key():
    record = logging.makeLogRecord({"msg": "GET https://ann:K3Y@a.example/?token=K3Y failed"})
    assert Text().format(record).endswith("https://ann:***@a.example/?token=*** failed")


def test_blanking_out_spares_data_that_only_looks_like_a_key(monkeypatch):
    monkeypatch.setattr(secrets, "CHUNK", 7)
    body = io.BytesIO(b"a summer day ?pwd=summer&k=summers, K3Y-three")
    secrets.blank_out(body, {"summer": "pwd", "K3Y-three": "token"})
    assert body.read() == b"a summer day ?pwd=******&k=summers, *********"
