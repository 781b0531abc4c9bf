import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from kgportal.accounts.actions import save_account
from kgportal.accounts.tokens import issue_token
from kgportal.errors import PortalError
from kgportal.models import Role, Token, User
from tests.fixtures.accounts import PASSWORD

SCHEMA = "/api/v1/schema/"


def sign_in(client, name, password=PASSWORD):
    return client.post("/accounts/login/", {"username": name, "password": password})


def with_key(key, scheme="Token"):
    return Client(headers={"Authorization": f"{scheme} {key}"})


def test_a_page_needs_an_account_but_the_health_check_does_not(client, db):
    assert client.get("/accounts/me/").url == "/accounts/login/?next=/accounts/me/"
    assert client.get(SCHEMA).status_code == 401
    assert client.get("/healthz").json() == {"status": "ok"}


def test_htmx_is_sent_to_sign_in_as_a_whole_page(client, db):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/review/?q=a"}
    response = client.get("/accounts/me/", headers=headers)
    assert response["HX-Redirect"] == "/accounts/login/?next=/review/%3Fq%3Da"


def test_signing_in_ignores_the_case_of_the_name_and_signing_out_ends_it(client, viewer):
    assert sign_in(client, "Viewer").status_code == 302
    assert client.get("/accounts/me/").status_code == 200
    client.post("/accounts/logout/")
    assert client.get("/accounts/me/").status_code == 302


def test_wrong_passwords_pause_one_name_until_its_password_is_set(client, viewer, curator):
    for name in ["viewer", "VIEWER", "Viewer", " viewer", "viewer"]:
        sign_in(client, name, "wrong")
    assert sign_in(client, "viewer").status_code == 429
    assert sign_in(Client(), "curator").status_code == 302
    save_account(None, "viewer", password="another long one")
    assert sign_in(client, "viewer", "another long one").status_code == 302


@pytest.mark.parametrize("name", ["a\0b", "x" * 1000, ""], ids=["nul", "long", "empty"])
def test_an_impossible_name_is_just_refused(client, db, name):
    assert sign_in(client, name).status_code == (400 if "\0" in name else 200)


def test_changing_ones_password(viewer_client, viewer):
    new = {"new_password1": "another long one", "new_password2": "another long one"}
    viewer_client.post("/accounts/me/password/", {"old_password": PASSWORD, **new})
    viewer.refresh_from_db()
    assert viewer.check_password("another long one")


def test_an_admin_creates_promotes_and_deactivates_an_account(admin_client, client):
    admin_client.post("/accounts/users/new/", {"name": "ann", "role": "viewer", "password": PASSWORD})
    ann = User.objects.get(username="ann")
    sign_in(client, "ann")
    script = with_key(issue_token(ann, "script"))
    assert client.get("/admin/").status_code == 302

    admin_client.post(f"/accounts/users/{ann.pk}/", {"role": "curator", "active": "on"})
    assert client.get("/admin/").status_code == 200
    assert script.get(SCHEMA).status_code == 200

    admin_client.post(f"/accounts/users/{ann.pk}/", {"role": "curator"})
    assert client.get("/accounts/me/").status_code == 302
    assert script.get(SCHEMA).status_code == 401


def test_a_new_account_cannot_take_over_a_name(admin_client, viewer):
    response = admin_client.post("/accounts/users/new/", {"name": "Viewer", "role": "admin"})
    assert "already exists" in response.text
    assert User.objects.get(pk=viewer.pk).role == Role.VIEWER


def test_only_admins_manage_accounts(curator_client, curator):
    for path in ["/accounts/users/", "/accounts/users/new/", f"/accounts/users/{curator.pk}/"]:
        assert curator_client.get(path).status_code == 403
        assert curator_client.post(path, {"name": "x", "role": "admin", "active": "on"}).status_code == 403


@pytest.mark.parametrize("change", [{"role": "curator"}, {"active": False}])
def test_admins_cannot_lock_themselves_out(admin, change):
    with pytest.raises(PortalError, match="yourself"):
        save_account(admin, "admin", **change)


def test_django_admin_refuses_a_viewer_without_a_redirect_loop(viewer_client):
    assert viewer_client.get("/admin/", follow=True).status_code == 403


@pytest.mark.parametrize("scheme", ["Token", "Bearer", "bearer"])
def test_a_token_is_shown_once_stored_hashed_and_revocable(viewer_client, scheme):
    page = viewer_client.post("/accounts/me/", {"issue": "", "name": "script"}).text
    key = re.search(r'id="new-token">(.*?)<', page)[1]
    assert key not in viewer_client.get("/accounts/me/").text
    assert key not in str(Token.objects.values().get())
    assert with_key(key, scheme).get(SCHEMA).status_code == 200

    viewer_client.post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/")
    assert with_key(key, scheme).get(SCHEMA).status_code == 401


def test_only_its_owner_or_an_admin_revokes_a_token(viewer, curator_client, admin_client):
    issue_token(viewer, "script")
    path = f"/accounts/tokens/{viewer.tokens.get().pk}/revoke/"
    assert curator_client.post(path).status_code == 404
    admin_client.post(path)
    assert not viewer.tokens.exists()


def test_a_token_expires(viewer):
    script = with_key(issue_token(viewer, "script", days=1))
    assert script.get(SCHEMA).status_code == 200
    viewer.tokens.update(expires=timezone.now() - timedelta(seconds=1))
    assert "This token has expired." in script.get(SCHEMA).text


def test_a_token_reads_pages_but_posts_no_forms(viewer):
    script = with_key(issue_token(viewer, "script"))
    assert script.get("/accounts/me/").status_code == 200
    script.post("/accounts/me/", {"issue": "", "name": "another"})
    assert viewer.tokens.count() == 1


@pytest.mark.urls("tests.kgportal.site")
def test_a_token_for_runs_does_nothing_else(curator):
    script = with_key(issue_token(curator, "nightly", runs_only=True))
    assert script.post("/api/v1/sources/books/runs/").status_code == 200
    assert script.get("/api/v1/runs/1/").status_code == 200
    assert script.post("/api/v1/runs/1/").status_code == 403
    assert script.get(SCHEMA).status_code == 403
    assert script.get("/accounts/me/").status_code == 403
