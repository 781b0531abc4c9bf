"""Signing in through a small OpenID Connect provider on loopback."""

import time
from base64 import b64encode
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from django.contrib.auth import get_user
from django.test import Client
from joserfc import jwt
from joserfc.jwk import ECKey

from kgportal.accounts.actions import save_account
from kgportal.accounts.tokens import issue_token
from kgportal.models import User
from tests.fixtures.web import Answer, redirect

KEY = ECKey.generate_key("P-256", {"kid": "one"})
NO_LISTS = {"viewer": [], "curator": [], "admin": []}


class Provider:
    def __init__(self, server):
        self.server, self.issuer = server, server.url("")
        self.person = {"sub": "1001", "preferred_username": "ann", "email": "ann@example.org"}
        self.forged, self.key = {}, KEY
        endpoints = {
            f"{name}_endpoint": server.url(f"/{name}") for name in ("authorization", "token", "userinfo")
        }
        about = {"issuer": self.issuer, "jwks_uri": server.url("/keys"), **endpoints}
        server.routes |= {
            "/.well-known/openid-configuration": Answer(
                about | {"id_token_signing_alg_values_supported": ["ES256"]}
            ),
            "/keys": Answer({"keys": [KEY.as_dict(private=False)]}),
            "/authorization": lambda request: redirect(self.authorize(request.target)),
            "/token": self.token,
            "/userinfo": lambda request: Answer(self.person),
        }

    def authorize(self, address):
        self.asked = dict(parse_qsl(urlsplit(address).query))
        return f"{self.asked['redirect_uri']}?{urlencode({'code': 'granted', 'state': self.asked['state']})}"

    def token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if (
            request.headers["Authorization"] != f"Basic {b64encode(b'portal:secret').decode()}"
            or create_s256_code_challenge(form["code_verifier"]) != self.asked["code_challenge"]
        ):
            return Answer({"error": "invalid_grant"}, status=400)
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": "portal", "sub": self.person["sub"], "iat": now, "exp": now + 60}
        claims |= {"nonce": self.asked["nonce"]} | self.forged
        id_token = jwt.encode({"alg": "ES256", "kid": "one"}, claims, self.key)
        return Answer({"access_token": "a", "token_type": "Bearer", "id_token": id_token})

    def sign_in(self, client=None, page="/accounts/me/"):
        """The account that is then signed in, if any, and the page that shows."""
        client = client or Client()
        response = client.get(self.authorize(client.get("/accounts/oidc/", {"next": page}).url), follow=True)
        user = get_user(client)
        return user if user.is_authenticated else None, response


@pytest.fixture
def provider(web_server, settings, db):
    settings.KGPORTAL_OIDC_ISSUER = web_server.url("")
    settings.KGPORTAL_OIDC_CLIENT_ID, settings.KGPORTAL_OIDC_CLIENT_SECRET = "portal", "secret"
    settings.KGPORTAL_OIDC_NAME = "Example University"
    settings.KGPORTAL_OIDC_ROLES = NO_LISTS | {"viewer": ["everyone"]}
    return Provider(web_server)


def test_it_is_off_unless_it_is_set_up(client, db):
    assert "oidc" not in client.get("/accounts/login/").text
    assert client.get("/accounts/oidc/").status_code == 404


def test_a_first_visit_makes_a_viewer_and_later_ones_find_it_by_subject(provider):
    provider.person["groups"] = ["admin"]
    user, response = provider.sign_in()
    assert (user.username, user.role, user.has_usable_password()) == ("ann", "viewer", False)
    assert response.request["PATH_INFO"] == "/accounts/me/"
    save_account(None, "ann", role="curator")
    provider.person["preferred_username"] = "ann.married"
    again, _ = provider.sign_in()
    assert (again, again.role) == (user, "curator")


def test_a_name_or_an_address_takes_over_no_account(provider):
    local = User.objects.create_user("Ann", "ann@example.org", role="admin")
    provider.person["email_verified"] = True
    user, _ = provider.sign_in()
    assert user != local
    assert (user.username, user.role) == ("ann-2", "viewer")


@pytest.mark.parametrize(
    ("claim", "holding"),
    [
        ("groups", lambda values: {"groups": values}),
        ("realm_access.roles", lambda values: {"realm_access": {"roles": values}}),
        ("https://example.org/role", lambda values: {"https://example.org/role": values[-1]}),
    ],
)
def test_the_role_follows_the_claim_up_and_down(provider, settings, claim, holding):
    settings.KGPORTAL_OIDC_ROLE_CLAIM = claim
    settings.KGPORTAL_OIDC_ROLES = {"viewer": ["everyone"], "curator": ["editors"], "admin": ["kg admins"]}
    for values, role in [
        (["editors"], "curator"),
        (["editors", "kg admins"], "admin"),
        (["sub-editors"], "viewer"),
    ]:
        provider.person |= holding(values)
        assert provider.sign_in()[0].role == role


def test_naming_the_viewers_shuts_out_everyone_else(provider, settings):
    settings.KGPORTAL_OIDC_ROLES = {"viewer": ["staff"], "curator": [], "admin": []}
    user, response = provider.sign_in()
    assert (user, User.objects.count()) == (None, 0)
    assert "none of the groups" in response.text
    provider.person["groups"] = ["staff"]
    assert provider.sign_in()[0].role == "viewer"


@pytest.mark.parametrize("lists", [{}, {"curator": ["editors"], "admin": ["kg admins"]}])
def test_a_person_without_a_role_waits_for_an_admin(provider, settings, admin_client, lists):
    settings.KGPORTAL_OIDC_ROLES = NO_LISTS | lists
    provider.person["groups"] = ["students", "everyone"]
    for _ in range(2):
        user, response = provider.sign_in()
        assert user is None
        assert "is waiting for an admin" in response.text
    assert "waiting to be let in" in admin_client.get("/accounts/users/").text

    ann = User.objects.get(username="ann")
    admin_client.post(f"/accounts/users/{ann.pk}/", {"role": "viewer", "active": "on"})
    assert [provider.sign_in()[0] for _ in range(2)] == [ann, ann]
    admin_client.post(f"/accounts/users/{ann.pk}/", {"role": "viewer"})
    assert "is deactivated" in provider.sign_in()[1].text


def test_access_lasts_only_while_the_claim_gives_a_role(provider, settings, client):
    settings.KGPORTAL_OIDC_ROLES = NO_LISTS | {"curator": ["editors"]}
    assert provider.sign_in()[0] is None
    provider.person["groups"] = ["editors"]
    ann, _ = provider.sign_in(client)
    assert ann.role == "curator"
    issue_token(ann, "script")

    provider.person["groups"] = []
    assert provider.sign_in()[0] is None
    assert (client.get("/accounts/me/").status_code, ann.tokens.count()) == (302, 0)


@pytest.mark.parametrize(("role", "gets_in"), [("viewer", False), ("curator", True)])
def test_when_everyone_is_no_longer_welcome_those_promoted_stay(provider, settings, role, gets_in):
    provider.sign_in()
    save_account(None, "ann", role=role)
    settings.KGPORTAL_OIDC_ROLES = NO_LISTS
    assert bool(provider.sign_in()[0]) == gets_in


def test_a_deactivated_account_stays_out(provider):
    provider.sign_in()
    save_account(None, "ann", active=False)
    user, response = provider.sign_in()
    assert user is None
    assert "deactivated" in response.text


@pytest.mark.parametrize(
    "forged",
    [
        {"iss": "https://example.org"},
        {"aud": "other"},
        {"nonce": "old"},
        {"exp": 1},
        {"sub": "other"},
        "signature",
    ],
    ids=str,
)
def test_a_token_that_is_not_for_this_sign_in_is_refused(provider, forged):
    if forged == "signature":
        provider.key = ECKey.generate_key("P-256")
    else:
        provider.forged = forged
    user, response = provider.sign_in()
    assert (user, User.objects.count()) == (None, 0)
    assert "cancelled or refused" in response.text


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider, client):
    answer, other = provider.authorize(client.get("/accounts/oidc/").url), Client()
    assert "cancelled or refused" in other.get(answer, follow=True).text
    assert not get_user(other).is_authenticated
    assert client.get(answer).url == "/"
    assert client.get(answer).url == "/accounts/login/"


def test_it_leads_to_no_other_site(provider):
    assert provider.sign_in(page="https://example.org/")[1].redirect_chain == [("/", 302)]


def test_a_provider_that_is_down_leaves_passwords_working(provider, client):
    provider.server.routes.clear()
    response = client.get("/accounts/oidc/", follow=True)
    assert "no answer from Example University" in response.text
    assert 'name="password"' in response.text


def test_an_identity_belongs_to_one_account(provider, curator_client):
    provider.sign_in()
    leaving = curator_client.post("/accounts/oidc/connect/")["HX-Redirect"]
    assert "already belongs" in curator_client.get(provider.authorize(leaving), follow=True).text


def test_connecting_an_account_and_signing_in_with_it_in_a_browser(provider, settings, page_as, admin, axe):
    settings.KGPORTAL_OIDC_ROLES = {"viewer": [], "curator": ["editors"], "admin": []}
    page = page_as(admin)
    page.goto("/accounts/me/")
    page.get_by_role("button", name="Connect Example University").click()
    page.get_by_text("You can now sign in with Example University.").wait_for()

    page = page_as(None)
    page.goto("/accounts/me/")
    axe(page)
    page.get_by_role("link", name="Sign in with Example University").click()
    page.get_by_text("Signed in as admin, with the admin role.").wait_for()


@pytest.mark.parametrize(
    ("issuer", "message"),
    [
        ("http://id.example.org", "must start with https://"),
        ("https://id.example.org", "CLIENT_ID must be too"),
    ],
)
def test_an_unsafe_or_partial_set_up_stops_the_start(unused_portal, issuer, message):
    assert message in unused_portal.run("token", "a", env={"KGPORTAL_OIDC_ISSUER": issuer}, status=1).stderr
