import pytest
from django.contrib.messages import get_messages
from django.test import Client

pytestmark = pytest.mark.urls("tests.kgportal.site")


@pytest.mark.parametrize(
    ("kind", "status", "text"), [("plain", 400, "No &lt;b&gt; column."), ("conflict", 409, "Taken.")]
)
def test_a_page_shows_a_users_error(viewer_client, kind, status, text):
    response = viewer_client.get(f"/fail/{kind}/")
    assert response.status_code == status
    assert text in response.text


def test_a_posted_form_returns_to_its_page_with_the_error(viewer_client):
    response = viewer_client.post("/fail/conflict/", headers={"Referer": "http://testserver/review/?page=2"})
    assert response.url == "http://testserver/review/?page=2"
    assert [str(message) for message in get_messages(response.wsgi_request)] == ["Taken."]


def test_an_error_never_redirects_to_another_site(viewer_client):
    assert viewer_client.post("/fail/plain/", headers={"Referer": "http://example.org/"}).status_code == 400


@pytest.mark.parametrize(
    ("kind", "status", "text"), [("plain", 400, "No <b> column."), ("conflict", 409, "Taken.")]
)
def test_the_api_gives_a_users_error_as_json(viewer_api, kind, status, text):
    response = viewer_api.get(f"/api/v1/fail/{kind}/")
    assert (response.status_code, response.json()) == (status, {"detail": text})


def test_a_fault_stays_a_fault(viewer_client):
    viewer_client.raise_request_exception = False
    response = viewer_client.get("/fail/bug/")
    assert response.status_code == 500
    assert "Something went wrong" in response.text


def test_an_unknown_address(viewer_client):
    assert "Nothing here" in viewer_client.get("/no-such-page").text
    assert "detail" in viewer_client.get("/api/v1/no-such-route/").json()


def test_an_unknown_host_and_a_stale_form_are_explained(db):
    assert "KGPORTAL_ALLOWED_HOSTS" in Client().get("/healthz", headers={"Host": "example.org"}).text
    assert "has expired" in Client(enforce_csrf_checks=True).post("/accounts/login/").text


@pytest.mark.parametrize("value", ["%00", "9" * 30, "9" * 5000, "abc", "1e999", ""], ids=lambda v: v[:6])
@pytest.mark.parametrize(
    "path", ["/look-up/?user={}", "/look-up/?offset={}", "/components/?page={}", "/accounts/users/{}/"]
)
def test_an_absurd_value_is_no_fault(admin_client, components, path, value):
    assert admin_client.get(path.format(value)).status_code in (200, 400, 404)


def test_writing_follows_the_role(viewer_client, curator_client, viewer_api, curator_api, admin_api):
    assert [client.post("/save/").status_code for client in (viewer_client, curator_client)] == [403, 200]
    apis = (viewer_api, curator_api, admin_api)
    assert [api.get("/api/v1/for-admins/").status_code for api in apis] == [200, 200, 200]
    assert [api.post("/api/v1/runs/1/").status_code for api in apis] == [403, 200, 200]
    assert [api.post("/api/v1/for-admins/").status_code for api in apis] == [403, 403, 200]


def test_a_post_without_the_final_slash_is_sent_again_as_a_post(curator_api):
    assert curator_api.post("/api/v1/decisions").status_code == 308
