import pytest
from playwright.sync_api import expect

from tests.fixtures.accounts import PASSWORD

PHONE = {"width": 360, "height": 740}


@pytest.mark.parametrize(
    "options", [{}, {"color_scheme": "dark", "viewport": PHONE}], ids=["light", "dark phone"]
)
def test_pages_are_accessible(components, page_as, admin, axe, options):
    page = page_as(admin, **options)
    for path in [
        "/components/",
        "/accounts/me/",
        "/accounts/users/",
        f"/accounts/users/{admin.pk}/",
        "/fail/plain/",
    ]:
        page.goto(path)
        axe(page)


def test_signing_in_and_getting_a_token(page_as, viewer, axe):
    page = page_as(None)
    page.goto("/accounts/me/")
    axe(page)
    page.get_by_label("Username").fill("viewer")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("What it is for").fill("Notebook")
    page.get_by_role("button", name="Create token").click()
    expect(page.locator("#new-token")).to_contain_text("kgp_")
    axe(page)

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Revoke").click()
    assert viewer.tokens.exists()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke").click()
    expect(page.locator("#toasts")).to_contain_text("Revoked the token 'Notebook'")


def test_htmx_shows_messages_and_errors_as_toasts(components, page):
    page.goto("/components/")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#rows > tr").last).to_have_text("New row")
    expect(page.locator("#toasts .success")).to_have_text("Saved it.")

    page.get_by_role("button", name="Fail").click()
    expect(page.locator("#toasts .error")).to_have_text("No <b> column.")
    expect(page.locator("#rows > tr")).to_have_count(4)

    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Clash").click()
    expect(page.locator("dialog .error")).to_have_text("Taken.")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()


def test_the_menu_opens_on_a_phone(page_as, viewer):
    page = page_as(viewer, viewport=PHONE)
    page.goto("/accounts/me/")
    expect(page.get_by_role("navigation", name="Main")).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def test_the_policy_stops_inline_scripts_and_the_tests_notice(page, console_errors):
    page.goto("/accounts/me/")
    with page.expect_console_message():
        page.evaluate("document.body.setAttribute('onclick', 'window.ran = true'); document.body.click()")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in console_errors.pop()


def test_the_api_docs_load_from_the_portal_alone(components, page, live_server, axe):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/api/v1/docs/")
    page.get_by_role("button", name="Authorize").first.wait_for()
    assert [url for url in requests if not url.startswith((live_server.url, "data:"))] == []
    axe(page)
