"""Every route, for each role, for tokens, and for no account. The table is in routes.txt."""

import re
from collections import defaultdict
from copy import deepcopy
from itertools import product

import pytest
from django.db import connection
from django.test import Client

from kgportal.accounts.tokens import issue_token
from kgportal.models import Role, User
from tests.fixtures.accounts import client_of
from tests.security.routes import Route, body_of, patterns, table, undone

RANKS = ["anyone", "public", "viewer", "curator", "admin", "-"]
REFUSED, OTHER_METHOD = "refused", "405"


def uncovered(routes):
    covered = {route.match.route for route in routes}
    return [pattern for pattern in patterns() if pattern not in covered and not pattern.startswith("admin/")]


def test_the_table_names_every_route():
    routes = table(defaultdict(lambda: 1))
    assert not (missing := uncovered(routes)), "\n".join(
        [
            "Add a line to tests/security/routes.txt for each of these routes: who may read, who may write,",
            "and an address, as in `viewer  curator  /runs/{run}/`.",
            *missing,
        ]
    )
    assert uncovered(routes[1:]) == ["healthz"]


class Visitor:
    def __init__(self, who, site):
        role, _, self.token = who.partition(" ")
        self.rank, self.client = RANKS.index(role), Client(raise_request_exception=False)
        if role in Role.values:
            user = User.objects.get(pk=site["account"])
            user.role = role
            user.save()
            if self.token:
                key = issue_token(user, "walk", runs_only=self.token == "token for runs")
                self.client.defaults["HTTP_AUTHORIZATION"] = f"Token {key}"
            else:
                self.client = client_of(user)
                self.client.raise_request_exception = False
        self.cookies = self.client.cookies

    def may(self, method, route):
        needed = route.reads if method == "GET" else route.writes
        if self.token == "token for runs" and (needed != "anyone" or route.address.startswith("/api/")):
            return method == route.tokens
        if needed == "anyone":
            return True
        if self.token and method != "GET" and getattr(route.match.func, "login_required", True):
            return False  # A token posts no forms.
        if not self.token and method != "GET" and route.tokens == "token":
            return False
        return self.rank >= RANKS.index(needed)

    def ask(self, method, route):
        """The outcome, and the tables that were written to."""
        written = set()

        def watch(execute, sql, *rest):
            written.update(re.findall(r'^\s*(?:INSERT.*? INTO|UPDATE|DELETE FROM) "?(\w+)', sql))
            return execute(sql, *rest)

        self.client.cookies = deepcopy(self.cookies)
        with undone(), connection.execute_wrapper(watch):
            response = self.client.generic(method, route.address)
            body_of(response)
        to_sign_in = re.match(r"/(accounts|admin)/login/\?next=", response.get("Location", ""))
        outcome = REFUSED if to_sign_in or response.status_code in (401, 403) else str(response.status_code)
        return outcome, written - {"kgportal_token"} if self.token else written

    def faults(self, method, route):
        outcome, written = self.ask(method, route)
        if not self.may(method, route):
            if outcome not in (REFUSED, OTHER_METHOD) or written:
                yield f"{method} {route.address} was not refused: {outcome} {written or ''}"
        elif outcome in (REFUSED, "500") or (outcome == OTHER_METHOD and method == "GET"):
            yield f"{method} {route.address} should be allowed: {outcome}"


VISITORS = [*RANKS[:-1], *(f"{role} token" for role in Role.values), "admin token for runs"]


@pytest.mark.parametrize(
    "who", [who if who == "admin" else pytest.param(who, marks=pytest.mark.one_database) for who in VISITORS]
)
def test_each_route_admits_just_those_whom_the_table_names(site, settings, who):
    settings.KGPORTAL_PUBLIC = who == "public"
    visitor = Visitor(who, site)
    faults = [fault for route in table(site) for m in route.methods for fault in visitor.faults(m, route)]
    assert not faults, "\n".join(faults)


def test_django_admin_is_closed_below_curators(site):
    paths = [p.replace("(?P<url>.*)$", "other") for p in patterns() if p.startswith("admin/")]
    paths = {re.sub(r"\(\?P<\w+>(\w+)\|.*?\)", r"\1", path) for path in paths}
    addresses = {"/" + re.sub(r"\(\?P<.*?\)|<.*?>", "1", path).rstrip("$") for path in paths}
    assert "/admin/ingest/source/1/change/" in addresses
    for who in ("anyone", "admin token for runs", "viewer"):
        visitor = Visitor(who, site)
        for address, method in product(addresses - {"/admin/logout/"}, ["GET", "POST"]):
            assert visitor.ask(method, Route("-", "-", address)) == (REFUSED, set()), (who, method, address)
