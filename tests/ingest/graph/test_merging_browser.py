import pytest
from playwright.sync_api import expect

from tests.ingest.graph.library import read


@pytest.mark.one_database
def test_a_curator_goes_from_a_run_to_its_merge_and_on_to_the_edges_conflict(page_as, library, curator):
    library.catalogue.edit("sources/press.yaml", "to: author}", "to: author, properties: {year: year}}")
    library.catalogue.load()
    run = library.run("press", *(f"p{n:02},Annals,see website,,{2000 + n % 2},,,ada" for n in range(12)))
    page = page_as(curator)
    page.goto(run.get_absolute_url())
    page.get_by_role("link", name="Review the merges").click()
    page.get_by_role("button", name="Merge all 12").click()
    expect(page.get_by_text("No merge waits")).to_be_visible()
    page.get_by_role("link", name="Conflicts").click()
    edge = page.locator("section", has_text="by →")
    edge.get_by_role("button", name="Pick 2001").click()
    expect(edge).to_have_count(0)
    assert len(read()[0]) == 2
    assert library.catalogue.graph().edges["p00", "by", "ada"]["year"] == 2001
