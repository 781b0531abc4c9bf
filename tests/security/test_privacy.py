"""No route shows a visitor a private value or a hidden record, whichever doors are open."""

import gzip
import io
import zipfile
from urllib.parse import urlencode

import pyarrow.parquet as pq
import pytest
from django.test import Client

from curation.records import decisions
from exchange.models.exports import FORMATS
from exchange.triplestore import lag
from kgportal.models import User
from mappings.history.optimistic_lock import version_of
from mappings.schema.edits import save_element
from publishing.models import PublicSite
from tests.exchange.conftest import index, oxigraph_url  # noqa: F401
from tests.fixtures.accounts import client_of
from tests.fixtures.releases import make_release
from tests.fixtures.secrets import HIDDEN, PRIVATE, hide, plant, secrets_in
from tests.security.crawling import crawl

EVERY_QUAD = "/sparql?" + urlencode({"query": "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"})
IDS = ("p1", "p2", "c1", "zzid", "zztwin", "vocabularies/sshoc-keyword/zzkeyword")
PROBES = [
    EVERY_QUAD,
    *(f"/id/{id}?format={format}" for id in IDS for format in ("", "turtle", "jsonld")),
    *(f"{page}?id={id}" for id in IDS for page in ("/public/record/", "/api/v1/records/record/")),
    *(
        f"/public/search/?{query}"
        for query in ("q=wombat", "hidden=1", "has=email", "has=emai", "sort=email")
    ),
    "/public/vocabularies/?q=z",
    "/sitemap-records.xml",
    "/sitemap-concepts.xml",
    "/rest/v1/search?query=z*&candidates=true",
    "/rest/v1/sshoc-keyword/data?candidates=true",
    "/rest/v1/sshoc-keyword/topConcepts?candidates=true",
    "/api/concept-search?q=z",
    "/api/vocabularies/sshoc-keyword",
    "/api/vocabularies/sshoc-keyword/export",
    "/reconcile/sshoc-keyword/suggest/entity?prefix=z",
]


def unpacked(body):
    if body.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(body))
        return "\n".join(unpacked(archive.read(name)) for name in archive.namelist())
    if body.startswith(b"PAR1"):
        return str(pq.read_table(io.BytesIO(body)).to_pylist())
    return unpacked(gzip.decompress(body)) if body.startswith(b"\x1f\x8b") else body.decode(errors="replace")


def walk(client, site, files):
    """The secrets at each address that has any, and the addresses that answered."""
    found, answered = {}, set()
    for address, response, body, _ in crawl(client, site, 3, [*PROBES, *files]):
        assert response.status_code != 500, address
        answered |= {address} if response.status_code == 200 else set()
        # An answer may repeat what was asked.
        if secrets := secrets_in(unpacked(body) + response.get("Location", "")) - secrets_in(address):
            found[address] = secrets
    return found, answered


@pytest.mark.one_database
def test_no_route_shows_a_visitor_a_private_value_or_a_hidden_record(site, catalogue, index, settings):  # noqa: F811
    plant(catalogue)
    before = make_release("before", formats=["csv", "turtle"])
    index.work()
    hide()
    after = make_release("after", formats=FORMATS)
    index.work()
    files = [f"/public/releases/{each.name}/{file.name}" for each in (before, after) for file in each.listing]
    public_files = {f"/public/releases/after/{file.name}" for file in after.copy.listing}
    for pages, services in ((False, False), (True, False), (False, True), (True, True)):
        PublicSite(pk=1, open=pages).save()
        settings.KGPORTAL_PUBLIC = services
        found, answered = walk(Client(raise_request_exception=False), site, [*files, *public_files])
        assert found == {}, (pages, services)
        assert (
            {"/public/record/?id=p1", *public_files} <= answered
            if pages
            else public_files.isdisjoint(answered)
        )
        assert ({EVERY_QUAD, "/id/p1?format=turtle", "/api/concept-search?q=z"} <= answered) == services
        assert not {"/public/record/?id=zzid", "/id/zzid?format=", "/id/zztwin?format=turtle"} & answered
    owner = client_of(User.objects.get(pk=site["account"]))
    asked = ["/api/v1/records/record/?id=p1", "/api/v1/records/record/?id=zzid", "/id/p1?format=turtle"]
    assert secrets_in("".join(owner.get(address).text for address in asked)) >= PRIVATE | HIDDEN
    assert "zzkeyword" in owner.get("/api/concept-search?q=z").text


@pytest.fixture
def exposed(ingested, index, settings, monkeypatch, client):  # noqa: F811
    """Nothing is private or hidden yet, and SPARQL has it all."""
    settings.KGPORTAL_PUBLIC = True
    monkeypatch.setattr(lag, "PATIENCE", 0)
    plant(ingested, private=False)
    index.work()
    assert secrets_in(client.get(EVERY_QUAD).text) == PRIVATE | HIDDEN
    return index


def make_private():
    for name in ("email", "fee"):
        save_element(None, "properties", name, {"private": True}, version_of({}))


@pytest.mark.parametrize(("change", "left"), [(hide, PRIVATE), (make_private, HIDDEN)])
def test_a_visitor_is_not_answered_from_an_index_that_lags(exposed, client, viewer_api, change, left):
    change()
    assert client.get(EVERY_QUAD).status_code == 503
    assert secrets_in("".join(client.get(f"/id/{id}?format=turtle").text for id in IDS[:3])) <= left
    assert viewer_api.get(EVERY_QUAD).status_code == 200
    exposed.check()
    assert secrets_in(client.get(EVERY_QUAD).text) == left


def test_what_is_shown_again_returns_to_the_index(exposed, client, ingested):
    hide()
    exposed.work()
    decisions.show(None, "zzid")
    exposed.check()
    assert secrets_in(client.get(EVERY_QUAD).text) == PRIVATE | HIDDEN


def test_an_id_that_a_run_parts_from_a_hidden_record_returns_to_the_index(exposed, client, ingested):
    ingested.edit("people.csv", "zztwin,Wombat Zzname,,0003", "zztwin,Other,,0004")
    ingested.ingest("people")
    hide()
    ingested.edit("people.csv", "zzid,Wombat Zzname,,0003", "zzid,Wombat Zzname,,0004")
    ingested.ingest("people")
    exposed.check()
    assert secrets_in(client.get(EVERY_QUAD).text) == PRIVATE
    ingested.edit("people.csv", "zzid,Wombat Zzname,,0004", "zzid,Wombat Zzname,,0003")
    ingested.ingest("people")
    exposed.check()
    assert secrets_in(client.get(EVERY_QUAD).text) == {*PRIVATE, "zztwin"}
