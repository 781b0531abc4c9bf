from importlib.metadata import EntryPoint, EntryPoints

import pytest

from ingest import landing
from ingest.fetchers import registry
from ingest.fetchers.base import Fetched, Fetcher
from ingest.models import Source
from projects.models.drafts import Draft
from tests.fixtures.web import Answer
from tests.projects.wizard.support import BOOKS, Wizard, file

NEW = "/sources/-/new/"


@pytest.fixture
def allowed_server(web_server, settings):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    return web_server


def test_an_address(wizard, allowed_server):
    allowed_server.routes["/books.csv"] = Answer(BOOKS)
    wizard.open(NEW).submit(kind="url", url=allowed_server.url("/books.csv"), query="lang: en")
    assert wizard.context["profile"].records == 3
    wizard.submit(go="mapping").submit(go="try").submit()
    assert [request.query for request in allowed_server.requests] == [{"lang": "en"}]
    assert not Source.objects.get(name="books").trusted


def test_an_endless_api_is_previewed_on_its_first_pages(wizard, allowed_server):
    allowed_server.routes["/api"] = lambda request: Answer({"tools": [{"id": request.query["page"]}]})
    wizard.open(NEW).submit(kind="api", url=allowed_server.url("/api"), style="page")
    profile = wizard.context["profile"]
    assert (profile.records, profile.whole, len(allowed_server.requests)) == (3, False, 3)
    assert wizard.draft.definition["nodes"]["tool"]["type"] == "Tool"


def test_a_repository(wizard, allowed_server, shared):
    pages = sorted((shared / "data/zenodo-oai-pmh").glob("chain-page*.xml"))
    allowed_server.routes["/oai"] = [Answer(page.read_bytes()) for page in pages]
    wizard.open(NEW).submit(kind="oai_pmh", url=allowed_server.url("/oai"), set="software")
    node = wizard.draft.definition["nodes"]["software"]
    assert node["id"] == "oai:header/oai:identifier"
    assert node["name"].endswith("dc:title")
    result = wizard.step("try").context["result"]
    assert (len(result["entries"][0].ids), result["rejected"]) == (8, 0)


class ShelfFetcher(Fetcher):
    def fetch(self, spec, context):
        return Fetched([landing.keep(f"{spec.options['shelf']}.csv", file("a.csv", BOOKS))])


def test_a_plug_in(wizard, monkeypatch):
    points = EntryPoints([EntryPoint("library", f"{__name__}:ShelfFetcher", registry.GROUP)])
    monkeypatch.setattr(registry, "entry_points", lambda group: points)
    wizard.open(NEW).submit(kind="library", options="shelf: north")
    assert wizard.draft.definition["fetch"] == {"library": {"shelf": "north"}}
    assert wizard.context["profile"].records == 3


def test_a_curator_reaches_only_what_the_operator_allows(wizard, web_server, catalogue, settings):
    path = str(catalogue.folder / "courses.csv")
    assert "not in a folder that sources may read" in wizard.open(NEW).submit(kind="file", file=path).text
    assert "KGPORTAL_PRIVATE_HOSTS" in wizard.submit(kind="url", url=web_server.url("/a.csv")).text
    assert (web_server.requests, Draft.objects.count()) == ([], 0)
    settings.KGPORTAL_ALLOWED_FOLDERS = [str(catalogue.folder)]
    assert wizard.submit(kind="file").context["profile"].records == 4


def test_a_loaded_source_stays_trusted_only_with_its_own_input(wizard, catalogue):
    wizard.edit("courses", "input").submit(go="mapping").submit({"n0-entry": "class"}, go="try").submit()
    assert Source.objects.get().trusted
    catalogue.write("other.csv", "hidden\nvalue\n")
    wizard.edit("courses", "yaml")
    wizard.submit(yaml=wizard.values()["yaml"].replace("courses.csv", "other.csv"))
    for step in ("yaml", "preview", "mapping", "try"):
        assert "not in a folder that sources may read" in wizard.step(step).text
        assert "hidden" not in wizard.text
    wizard.submit()
    assert Source.objects.get().fetch == {"file": "courses.csv"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "Choose a file."),
        ({"files": ("a.csv", "")}, "empty"),
        ({"kind": "url", "url": "example.org"}, "starts with http"),
        ({"kind": "url", "url": "http://127.0.0.1/", "headers": "Authorization: s3cret"}, "would be stored"),
        ({"kind": "api", "url": "http://127.0.0.1/", "style": "cursor"}, "needs 'next'"),
    ],
)
def test_wrong_input_is_named_and_not_kept(wizard, data, message):
    data = data | ({"files": file(*data["files"])} if "files" in data else {})
    assert message in wizard.open(NEW).submit(data).text
    assert (wizard.status, Draft.objects.count()) == (422, 0)


def test_reading_options_mend_a_file_that_cannot_be_read(wizard):
    wizard.start("books.json", BOOKS)
    assert wizard.context["failure"]
    assert wizard.step("mapping").status == wizard.step("try").status == 200
    wizard.step("preview").submit(format="csv")
    assert list(wizard.draft.definition["nodes"]) == ["book", "author"]


def test_drafts_are_for_curators_and_private(wizard, viewer_client, admin_client):
    address = wizard.start().address
    assert Wizard(viewer_client).open(NEW).status == 403
    assert Wizard(admin_client).open(address).status == 404
    assert "Your drafts" in wizard.open("/sources/").text
