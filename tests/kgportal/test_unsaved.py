"""A decision that is sent after the session has ended is said not to be saved, and is kept."""

import pytest
from playwright.sync_api import expect

from mappings.models import Decision
from tests.fixtures.accounts import PASSWORD

NOT_SAVED = "not saved"


def sign_in_again(page, link):
    with page.context.expect_page() as opened:
        link.click()
    tab = opened.value
    tab.get_by_label("Username").fill("curator")
    tab.get_by_label("Password").fill(PASSWORD)
    with tab.expect_navigation():
        tab.get_by_role("button", name="Sign in").click()
    tab.close()


def test_the_queue_keeps_the_item_as_it_was_left(page, ingested):
    page.goto("/review/")
    page.get_by_label("Why").fill("too broad")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Reject r").click()
    expect(page.locator("#toasts")).to_contain_text(NOT_SAVED)
    expect(page.get_by_label("Why")).to_have_value("too broad")
    sign_in_again(page, page.get_by_role("link", name="sign in"))
    page.get_by_role("button", name="Reject r").click()
    expect(page.locator("#toasts")).to_contain_text("Reject “presenting”")
    expect(page.locator("#toasts")).not_to_contain_text(NOT_SAVED)
    assert Decision.objects.first().note == "too broad"


def test_a_dialog_stays_open_even_when_every_cookie_has_gone(page, ingested):
    page.goto("/tables/activities/")
    page.get_by_role("button", name="More : presenting").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Applies to 1 value")
    dialog.get_by_label("Ignore it").check()
    dialog.get_by_label("Why").fill("too broad")
    page.context.clear_cookies()
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_contain_text(NOT_SAVED)
    sign_in_again(page, dialog.get_by_role("link", name="sign in"))
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator("#toasts")).to_contain_text("Ignore “presenting”")
    assert Decision.objects.first().note == "too broad"


@pytest.mark.parametrize("where", ["record", "admin"])
def test_a_plain_form_is_offered_again_and_returns_to_its_page(page, ingested, axe, where):
    if where == "record":
        page.goto("/records/record/?id=c1")
        page.get_by_role("button", name="Hide").click()
        page.get_by_role("dialog").get_by_label("Why").fill('a "test" <row>')
        send = page.get_by_role("dialog").get_by_role("button", name="Hide")
    else:
        page.goto("/admin/mappings/candidate/?q=maps")
        page.locator("[name=_selected_action]").check()
        page.locator("[name=action]").select_option("reject")
        page.locator("[name=note]").fill('a "test" <row>')
        send = page.locator("[name=index]")
    origin, before = page.url, Decision.objects.count()
    page.context.clear_cookies(name="sessionid")
    send.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(NOT_SAVED)
    axe(page)
    assert Decision.objects.count() == before
    sign_in_again(page, page.get_by_role("link", name="Sign in"))
    page.get_by_role("button", name="Send it again").click()
    expect(page.locator(".success")).to_contain_text("Hide" if where == "record" else "Reject")
    assert (page.url, Decision.objects.first().note) == (origin, 'a "test" <row>')


@pytest.mark.parametrize(
    ("referer", "form"),
    [("https://elsewhere.example/", {"note": "kept?"}), ("http://testserver/", {"new_password1": "kept?"})],
)
def test_neither_another_sites_form_nor_a_password_is_offered_again(client, db, referer, form):
    answer = client.post("/accounts/me/password/", form, headers={"Referer": referer})
    assert answer.url.startswith("/accounts/login/")


def test_the_queue_stays_when_a_refused_request_has_lost_its_element(page, ingested):
    page.goto("/review/")
    page.get_by_label("Why").fill("too broad")
    page.wait_for_load_state("networkidle")
    page.context.clear_cookies(name="sessionid")
    page.evaluate("""() => {
        const source = document.body.appendChild(document.createElement("div"));
        const answered = htmx.ajax("GET", "/history/", { source });
        source.remove();
        return answered;
    }""")
    expect(page.locator("#toasts")).to_contain_text("Your session has ended")
    expect(page.get_by_label("Why")).to_have_value("too broad")
