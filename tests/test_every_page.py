"""Following every link of the demo project, as each role."""

import re
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from django.core.management import call_command
from django.urls import resolve
from lxml import html
from playwright.sync_api import expect

from tests.fixtures.accounts import client_of
from tests.fixtures.decisions import reject
from vocabularies.models import Concept

pytestmark = pytest.mark.one_database


@pytest.fixture
def demo(transactional_db, curator):
    call_command("demo")
    reject(curator, [Concept.objects.awaiting().first().uri])


def crawl(client, *starts):
    """Opens a link for each view and each parameter. Gives an address for each view of a whole page."""
    waiting, seen, pages = [(start, "") for start in starts], set(), {}
    for address, origin in waiting:
        parts = urlsplit(address)
        match = resolve(parts.path)
        kinds = {(match.view_name, name) for name in ["", *parse_qs(parts.query)]}
        if kinds <= seen or match.namespace == "admin":
            continue
        seen |= kinds
        response = client.get(address, follow=True)
        assert response.status_code == 200, f"{origin} links to {address}"
        if response.streaming:
            b"".join(response.streaming_content)
        elif response["Content-Type"].startswith("text/html") and response.content.strip():
            if "<html" in response.text:
                pages.setdefault(match.view_name, address)
            links = html.fromstring(response.text).xpath("//a/@href | //*[not(@name)]/@hx-get")
            waiting += [(urljoin(address, link), address) for link in links if re.match("[/?]", link)]
    return pages


def test_no_link_leads_a_role_to_a_refusal(demo, viewer, curator):
    read, curated = crawl(client_of(viewer), "/"), crawl(client_of(curator), "/")
    assert {"curation:record", "ingest:run-log", "mappings:decision"} < read.keys() < curated.keys()


def test_each_page_is_accessible_and_fits_a_phone(demo, admin, page_as, axe):
    client = client_of(admin)
    draft = client.post("/sources/courses/edit/", {"step": "mapping"}).url
    steps = [urljoin(draft, f"../{step}/") for step in ("preview", "mapping", "yaml", "try")]
    pages = crawl(client, "/", *steps)
    assert {"curation:record", "vocabularies:concept", "api-docs"} < pages.keys()
    page = page_as(admin, viewport={"width": 375, "height": 800}, color_scheme="dark")
    for address in pages.values():
        page.goto(address)
        page.wait_for_selector(".htmx-request", state="detached")
        axe(page)
    page.goto("/review/merges/")
    expect(page.locator(".tabs > [aria-current]")).to_be_in_viewport(ratio=0.9)


def test_a_candidate_leads_to_its_place_in_review(ingested, viewer_client):
    candidate = Concept.objects.get(key="topic model")
    page = html.fromstring(viewer_client.get(candidate.get_absolute_url()).text)
    [address] = page.xpath("//a[.='Open it in Review']/@href")
    assert [item.key for item in viewer_client.get(address).context["items"]] == [f"c{candidate.pk}"]
