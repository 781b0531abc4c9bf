from playwright.sync_api import expect

from mappings.models import Decision


def test_a_curator_maps_a_value_undoes_it_and_previews_a_pattern(page, ingested, axe):
    page.goto("/tables/activities/")
    coverage = page.locator(".stat strong").first
    expect(coverage).to_have_text("38%")
    axe(page)
    page.get_by_label("Concept for presenting").fill("publi")
    page.get_by_role("option", name="Publishing").wait_for()
    page.keyboard.press("Enter")
    expect(coverage).to_have_text("75%")
    expect(page.get_by_label("Concept for Mapping")).to_be_focused()
    page.get_by_role("button", name="Undo").click()
    expect(coverage).to_have_text("38%")

    page.get_by_role("button", name="Add a rule").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Applies to").select_option("pattern")
    dialog.get_by_label("Value", exact=True).fill("pre.*")
    expect(dialog).to_contain_text("Applies to 1 value with 3 uses")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Choose a concept")
    dialog.get_by_label("Ignore it").check()
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_have_count(0)
    assert "presenting" not in ingested.awaiting()

    page.get_by_role("button", name="Change : studying").click()
    dialog.get_by_role("button", name="Remove the rule").click()
    expect(coverage).to_have_text("25%")

    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    for address in ("/history/", Decision.objects.first().get_absolute_url(), "/review/matches/"):
        page.goto(address)
        axe(page)
