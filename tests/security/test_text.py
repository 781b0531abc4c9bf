"""Users' text stays text, wherever the portal shows it or sends it."""

import csv
import io
import json
import logging
import re
import zipfile
from urllib.parse import urlencode

import openpyxl
import pytest
from lxml import etree, html
from pyoxigraph import RdfFormat, parse

from ingest.graph.links import record_url
from kgportal.models import User
from kgportal.web.middleware import POLICY
from tests.fixtures.accounts import client_of
from tests.security.crawling import crawl, forms_in, kind_of
from tests.security.routes import undone
from tests.security.texts import EVIL, SCRIPT

FOR_MACHINES = re.compile(r"/runs/\d+/files/|/exports/|/sssom")
"""These hold values unaltered: a file as it was fetched, and exports."""


def faults_in_page(tree):
    for element in tree.iter("*"):
        inline_script = (
            element.tag == "script" and not element.get("src") and "json" not in element.get("type", "")
        )
        if element.tag in ("x-evil", "style") or inline_script:
            yield f"element {element.tag}"
        for name, value in element.items():
            if name in ("x-evil", "style") or name.startswith(("on", "hx-on")):
                yield f"attribute {name} of {element.tag}"
            is_address = name.endswith(("href", "src", "action", "hx-get", "hx-post"))
            if is_address and value.strip().lower().startswith("javascript:"):
                yield f"{name}={value}"


def faults_in_file(address, media_type, body):
    if "csv" in media_type and not FOR_MACHINES.search(address):
        cells = (
            cell for row in csv.reader(io.StringIO(body.decode("utf-8-sig"), newline="")) for cell in row
        )
        yield from (f"cell {cell!r}" for cell in cells if cell.startswith(("=", "X-Evil")))
    elif "spreadsheetml" in media_type:
        cells = (cell for row in openpyxl.load_workbook(io.BytesIO(body)).active for cell in row)
        yield from (f"formula {cell.value!r}" for cell in cells if cell.data_type == "f")
    elif "zip" in media_type:
        yield from (name for name in zipfile.ZipFile(io.BytesIO(body)).namelist() if "evil" in name)
    elif media_type == "application/json":
        json.loads(body)
    elif media_type == "application/xml":
        etree.fromstring(body)
    elif media_type != "text/plain" and (syntax := RdfFormat.from_media_type(media_type)):
        list(parse(body, syntax))


def faults_in(address, response, body, tree):
    if response.status_code == 500:
        yield "status 500"
    for name, value in response.items():
        if re.search("[\r\n]|<x-evil", value) or (name == "Location" and value.startswith("javascript:")):
            yield f"header {name}: {value}"
    name = response.get("Content-Disposition")
    if name and not re.fullmatch(r'\w+; filename="[\w .+()-]+"', name):
        yield name
    if response["X-Content-Type-Options"] != "nosniff":
        yield "its type may be guessed"
    if tree is None:
        yield from faults_in_file(address, response.get("Content-Type", "").partition(";")[0], body)
    else:
        yield from faults_in_page(tree)
        # OpenRefine shows a concept's card in a frame.
        framed = POLICY.replace("frame-ancestors 'none'", "frame-ancestors *")
        if response["Content-Security-Policy"] not in (POLICY, address.startswith("/reconcile/") and framed):
            yield "another policy"


@pytest.fixture
def owner_client(site):
    client = client_of(User.objects.get(pk=site["account"]))
    client.raise_request_exception = False
    return client


def test_in_every_page_chart_header_and_download(site, owner_client):
    searches = [
        f"{path}?{urlencode({'q': EVIL})}" for path in ("/records/", "/concepts/", "/review/", "/history/")
    ]
    ids = [EVIL, SCRIPT]
    more = [*searches, *map(record_url, ids), *(f"/graph/node/?{urlencode({'id': id})}" for id in ids)]
    faults, showing, forms = [], set(), {}
    for address, response, body, tree in crawl(owner_client, site, 2, more):
        faults += [f"{address}: {fault}" for fault in faults_in(address, response, body, tree)]
        if b"x-evil" in body:
            showing.add(kind_of(address)[0])
        forms |= {kind_of(action): (action, fields) for action, fields in forms_in(address, tree)}
    # What a form sends comes back in its errors, or in a message.
    for action, fields in forms.values():
        if "logout" not in action:
            with undone():
                hostile = {name: value or EVIL for name, value in fields.items()}
                response = owner_client.post(action, hostile, follow="oidc" not in action)
            if (
                not response.streaming
                and response.get("Content-Type", "").startswith("text/html")
                and response.content.strip()
            ):
                tree = html.document_fromstring(response.content.decode())
                faults += [f"POST {action}: {each}" for each in faults_in(action, response, b"", tree)]
    assert not faults, "\n".join(faults)
    assert showing >= {
        "records/record/",
        "concepts/<int:pk>/",
        "history/<int:pk>/",
        "runs/<int:pk>/report.csv",
    }


def test_the_checks_notice_text_that_is_not_escaped():
    page = html.document_fromstring(f'<a href="{SCRIPT}">{EVIL}</a><i title="{EVIL}">')
    assert {"element x-evil", "attribute x-evil of i", f"href={SCRIPT}"} <= set(faults_in_page(page))
    assert list(faults_in_file("/a.csv", "text/csv", EVIL.encode()))


def test_in_logs(db, client, caplog):
    [handler] = [each for each in logging.getLogger().handlers if each.name == "stderr"]
    client.post("/accounts/login/", {"username": EVIL, "password": "wrong"})
    client.get("/", headers={"Host": "x\nX-Evil: 1"})
    logging.getLogger("ingest").warning("Cannot read %s", EVIL, exc_info=ValueError(EVIL))
    lines = "\n".join(map(handler.format, caplog.records)).splitlines()
    assert sum("X-Evil" in line for line in lines) >= 2
    assert [line for line in lines if line.startswith("X-Evil")] == []


def test_the_policy_allows_nothing_inline_and_nothing_from_elsewhere():
    rules = dict(rule.split(" ", 1) for rule in POLICY.split("; "))
    assert rules.pop("img-src") == "'self' data:"
    assert set(rules.values()) == {"'self'", "'none'"}
    assert rules.keys() >= {"default-src", "base-uri", "form-action", "frame-ancestors", "object-src"}
