import json

import pytest
from lxml import etree, html

from curation.records import decisions
from publishing.models import PublicSite
from publishing.public.addresses import concept_address
from publishing.public.views import sitemaps
from tests.fixtures.catalogue import ACT
from tests.fixtures.releases import make_release
from tests.fixtures.secrets import hide, plant
from vocabularies.models import Concept


@pytest.fixture
def read(ingested, client):
    """Opens the pages, and gives a function from an address to its tree, as a visitor gets it."""
    PublicSite(pk=1, open=True, title="Courses for all", publisher="The school").save()

    def read(address):
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        return html.fromstring(response.content)

    return read


def data_of(tree):
    [script] = tree.xpath("//script[@type='application/ld+json']")
    return json.loads(script.text)


def names_in(tree):
    return tree.xpath("//ul[@class='list']//strong/text()")


def test_they_are_closed_until_an_admin_opens_them(ingested, client, viewer_client, admin_client, settings):
    settings.KGPORTAL_PUBLIC = True
    for address in ("/", "/public/", "/public/record/?id=c1", "/sitemap.xml"):
        assert client.get(address).url.startswith("/accounts/login/")
    assert "This is a preview" in viewer_client.get("/public/").text
    admin_client.post("/public-pages/", {"open": "on"})
    assert client.get("/").url == "/public/"
    assert "Search 6 records" in client.get("/public/").text
    assert client.get("/records/").url.startswith("/accounts/login/")


def test_a_visitor_searches_and_narrows(read):
    assert data_of(read("/"))["publisher"]["name"] == "The school"
    assert names_in(read("/public/search/?q=names")) == ["Finding names"]
    found = read("/public/search/")
    options = {each.text_content(): each.get("href") for each in found.xpath("//nav[@class='facets']//a")}
    assert not [text for text in options if "python" in text or "presenting" in text]
    assert names_in(read(options["Analysing 3"])) == [
        "Finding names",
        "First scripts",
        "Reading at a distance",
    ]


def test_a_private_value_is_neither_searched_nor_filtered(read, ingested, client):
    plant(ingested)
    hide()
    assert names_in(read("/public/search/?q=quill")) == ["Ada Quill"]
    assert names_in(read("/public/search/?q=quokka")) == names_in(read("/public/search/?q=wombat")) == []
    assert names_in(read("/public/search/?q=zzid")) == []
    for query in ("has={}", "is.{}=x", "min.{}=q", "missing={}"):
        private, absent = (client.get(f"/public/search/?{query.format(name)}") for name in ("email", "qqqqq"))
        assert (private.status_code, private.text.replace("email", "qqqqq")) == (400, absent.text)


def test_a_record_shows_its_values_concepts_and_edges_but_no_candidate(read):
    tree = read("/public/record/?id=c2")
    text = " ".join(tree.xpath("//main")[0].text_content().split())
    assert (
        "Year 2022 Activity Named entity recognition Follows Reading at a distance Taught by Map room" in text
    )
    assert "presenting" not in text
    assert "topic" not in text.lower()
    data = data_of(tree)
    assert (data["@type"], data["@id"], data["name"]) == (
        "Course",
        "https://example.org/test/c2",
        "Finding names",
    )
    assert data["https://example.org/test/schema/activity"]["@id"] == f"{ACT}ner"
    assert "Records that link here" in read("/public/record/?id=c1").text_content()


def test_declared_iris_choose_the_terms(read, ingested):
    ingested.edit(
        "project.yaml", "Course: {is_a: Item}", "Course: {is_a: Item, iri: 'http://schema.org/Book'}"
    )
    ingested.edit(
        "project.yaml", "{type: integer}", "{type: integer, iri: 'https://schema.org/copyrightYear'}"
    )
    ingested.load()
    data = data_of(read("/public/record/?id=c2"))
    assert (data["@type"], data["copyrightYear"]) == ("Book", "2022")


def test_a_concept_lists_the_records_below_it_and_a_candidate_has_no_page(read, client):
    tree = read(concept_address(f"{ACT}analysing"))
    assert names_in(tree) == ["Finding names", "First scripts", "Reading at a distance"]
    assert data_of(tree)["description"] == "Finding structure in data."
    assert read("/public/vocabularies/?q=tagging").xpath("//ul[@class='list']//a/text()") == [
        "Named entity recognition"
    ]
    assert not read("/public/vocabularies/?q=python").xpath("//ul[@class='list']")
    assert client.get(concept_address(Concept.objects.get(key="python").uri)).status_code == 404


def test_iris_and_merged_ids_lead_to_the_record(read, ingested, client):
    plant(ingested)
    decisions.merge(None, ["c1", "c4"])
    assert client.get("/public/record/?id=c4").url == client.get("/id/c4").url == "/public/record/?id=c1"
    hide()
    assert client.get("/id/zzid").status_code == client.get("/id/nobody").status_code == 404


def test_the_sitemap_lists_each_page_once(read, client, monkeypatch):
    monkeypatch.setattr(sitemaps.Records, "limit", 4)
    decisions.hide(None, "c3")

    def listed(address):
        return etree.fromstring(client.get(address).content).xpath("//*[local-name()='loc']/text()")

    assert "Sitemap: http://testserver/sitemap.xml" in client.get("/robots.txt").text
    pages = [page for section in listed("/sitemap.xml") for page in listed(section)]
    ids = [page.partition("?id=")[2] for page in pages if "?id=" in page]
    assert ids == ["c1", "c2", "c4", "team%3AMap+room", "team%3AText+lab"]
    assert {client.get(page).status_code for page in pages} == {200}


def test_a_release_is_a_dataset_whose_files_download(read, client):
    make_release("2026.1")
    [address] = read("/public/releases/").xpath("//tbody//a/@href")
    data = data_of(read(address))
    assert (data["@type"], data["version"]) == ("Dataset", "2026.1")
    assert {client.get(each["contentUrl"]).status_code for each in data["distribution"]} == {200}


def test_the_admin_is_told_of_addresses_that_are_not_private(ingested, admin_client):
    plant(ingested, private=False)
    assert "email</a>, in 2 records" in admin_client.get("/public-pages/").text
