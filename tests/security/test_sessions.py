"""When sessions and tokens begin and end."""

import pytest

from kgportal.accounts.actions import save_account
from kgportal.accounts.tokens import issue_token
from kgportal.models import User


@pytest.mark.parametrize("by_an_earlier_release", [False, True])
def test_reactivation_revives_no_session_or_token(
    curator, curator_client, viewer_client, client, by_an_earlier_release
):
    header = {"Authorization": f"Token {issue_token(curator, 'script')}"}
    if by_an_earlier_release:
        User.objects.filter(pk=curator.pk).update(is_active=False)
    else:
        save_account(None, curator.username, active=False)
    save_account(None, curator.username, active=True)
    assert curator_client.get("/accounts/me/").status_code == 302
    assert client.get("/api/v1/runs/", headers=header).status_code == 401
    assert viewer_client.get("/accounts/me/").status_code == 200


def test_a_reload_makes_no_second_token(page_as, curator):
    page = page_as(curator)
    page.goto("/accounts/me/")

    def create():
        page.get_by_label("What it is for").fill("nightly")
        page.get_by_role("button", name="Create token").click()
        page.locator("#new-token").wait_for()

    create()
    page.reload()
    page.get_by_text("has made its token already").wait_for()
    assert curator.tokens.count() == 1
    create()
    assert curator.tokens.count() == 2
