"""No value in a path, a query or a form is a fault. SQLite and PostgreSQL refuse different ones."""

import re
from itertools import product
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.http import QueryDict

from kgportal.models import User
from tests.fixtures.accounts import client_of
from tests.security.crawling import crawl, forms_in, kind_of
from tests.security.routes import body_of, table, undone

# Past 64 bits, below nothing, and a digit that int() refuses.
NUMBERS = ["9" * 25, "-1", "²"]


@pytest.fixture
def send(site):
    """Sends a request as an admin and undoes it. The test fails at its end if any was a fault."""
    client, faults = client_of(User.objects.get(pk=site["account"])), []

    def request(method, address, data=None):
        try:
            with undone():
                response = getattr(client, method)(address, data)
                body_of(response)
        except Exception as error:
            faults.append(f"{method} {address} {data or ''!s:.200}: {error!r:.200}")

    request.client = client
    yield request
    assert not faults, "\n".join(faults)


def test_in_a_path(site, send):
    for route in table(site):
        if re.search(r"\d+(?=/|$)", path := route.address.replace("/v1/", "/v1./")):
            for method in ("get", "post"):
                send(method, re.sub(r"\d+(?=/|$)", NUMBERS[0], path).replace("/v1./", "/v1/"))
    assert send.client.get("/sources/a%00/").status_code == 400


def test_in_a_query(site, send, monkeypatch):
    asked, tried = set(), set()

    def noting(real):
        def look_up(self, key, *rest, **more):
            asked.add(str(key))
            return real(self, key, *rest, **more)

        return look_up

    for name in ("__getitem__", "getlist", "__contains__"):
        monkeypatch.setattr(QueryDict, name, noting(getattr(QueryDict, name)))
    for route in table(site):
        asked.clear()
        send("get", route.address)
        parts = urlsplit(route.address)
        tried |= asked
        for name, value in product(sorted(asked), NUMBERS):
            send("get", f"{parts.path}?{urlencode(dict(parse_qsl(parts.query)) | {name: value})}")
        if asked:
            assert send.client.get(parts.path, dict.fromkeys(asked, "a\0")).status_code == 400
    assert tried >= {"page", "q", "source"}


def test_in_a_form(site, send):
    forms = {}
    for address, _, _, tree in crawl(send.client, site, 0):
        forms |= {(kind_of(action), *fields): (action, fields) for action, fields in forms_in(address, tree)}
    assert len(forms) > 30
    for action, fields in forms.values():
        send("post", action, {name: value or "a\0" for name, value in fields.items()})
        send("post", action, {name: value or NUMBERS[0] for name, value in fields.items()})
        # The wizard repeats the same fields for each entry.
        numeric = {name.split("-")[-1]: name for name in fields if re.fullmatch(r"[cv]?\d+", fields[name])}
        for name, value in product(numeric.values(), NUMBERS):
            send("post", action, fields | {name: value})
