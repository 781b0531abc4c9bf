"""From finding what records lack to reading the differences between two releases."""

import pytest

from curation.records import decisions
from exchange.models.exports import FORMATS
from publishing.models import Release
from publishing.releases import writing
from tests.fixtures.releases import files_of
from tests.forms.support import submits


@pytest.fixture(autouse=True)
def _one_format(monkeypatch):
    monkeypatch.setattr(writing, "FORMATS", {"csv": FORMATS["csv"]})


@submits("publishing/releases/*")
def test_releasing_twice_and_reading_the_differences(visit, work, ingested, admin, axe):
    tab = visit(admin)
    tab.page.set_viewport_size({"width": 375, "height": 800})
    tab.page.emulate_media(color_scheme="dark")

    def release(name, **more):
        return tab.open("/releases/").fill(name=name, **more).press("Release")

    release("a slip").press("Cancel").sees("No release yet")
    release("2026.1", licence="CC-BY").sees("neither a licence").fill(licence="CC-BY-4.0").press("Release")
    work()
    tab.sees("Creative Commons Attribution 4.0")
    before = files_of(Release.objects.get())

    ingested.edit("courses.csv", "Finding names,2022", "Finding names,2024")
    ingested.edit("courses.csv", "c4,First scripts", "c5,Next scripts")
    ingested.ingest()
    release("2026.2")
    work()
    tab.page.get_by_role("link", name="Changes since 2026.1").click()
    tab.sees("Added1Changed1Removed1", ".facets ul").sees("Removed: 2022 Added: 2024", ".record-changes")
    axe(tab.page)
    tab.fill(q="next").press("Show").sees("Next scripts").misses("Finding names")

    decisions.hide(admin, "c1")
    tab.open("/releases/2026.1/").sees("1 record hidden since")
    axe(tab.page)
    tab.press("Make it again").press("Withdraw")
    work()
    tab.sees("5 records", "#public-copy").press("Restore").sees("ready", "#public-copy")
    axe(tab.open("/releases/").sees("public copy withheld").page)
    assert files_of(Release.objects.get(name="2026.1")) == before
