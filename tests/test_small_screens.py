"""What a phone, or a box of fixed size, must not hide."""

import io

from playwright.sync_api import expect

from exchange.named_graphs import graphs
from exchange.named_graphs.uploads import Upload
from ingest.models import Run

PHONE = {"width": 340, "height": 1400}


def test_a_phone_shows_a_notes_value_and_reason(catalogue, page_as, curator):
    catalogue.edit("courses.csv", "2021", "about two thousand and twenty-one")
    catalogue.load()
    page = page_as(curator, viewport=PHONE)
    page.goto(f"/runs/{catalogue.ingest().pk}/notes/")
    expect(page.locator("td .raw")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("is not a number")).to_be_in_viewport(ratio=1)


def test_a_phone_shows_the_button_that_withdraws_a_submission(page_as, curator):
    upload = Upload("people.ttl", io.BytesIO(b"<urn:x:a> <urn:x:b> <urn:x:c> ."))
    graph = graphs.register("https://example.org/people")
    graphs.submit(curator, graph, [upload])
    Run.objects.update(status="succeeded")
    page = page_as(curator, viewport=PHONE)
    page.goto(f"/graphs/{graph.pk}/")
    expect(page.get_by_role("button", name="Withdraw")).to_be_in_viewport(ratio=1)


def test_long_names_stay_in_their_boxes(catalogue, page):
    catalogue.edit(
        "courses.csv", "Reading at a distance", "WWW MAMMOTH WORKSHOP ON MEMORY AND MODERN WARFARE"
    )
    catalogue.edit("courses.csv", "Finding names", "Программа международной конференции по лингвистике")
    catalogue.load()
    catalogue.ingest()
    page.goto("/graph/node/?id=c1")
    spare = page.locator(".picture a").evaluate_all(
        """boxes => boxes.map(box => box.querySelector("rect").getBBox().width - 10
            - box.querySelector("text").getComputedTextLength())"""
    )
    assert len(spare) == 8
    assert min(spare) >= 0
