import gzip
import io
import time
from datetime import timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.http import HttpResponseNotFound
from django.utils import timezone

from kgportal.errors import PortalError
from kgportal.jobs.tasks import run_job, sweep
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.portal import wait_for
from tests.fixtures.web import Answer, redirect
from tests.vocabularies.helpers import EX, concept, turtle
from vocabularies.actions import create_vocabulary
from vocabularies.models import Concept, Origin, Version, Vocabulary
from vocabularies.origins import following, tasks
from vocabularies.skos.reader import read_skos
from vocabularies.skosmos.download import download

A, B = ':prefLabel "Alpha"@en', ':prefLabel "Beta"@en'
API = "/api/v1/skosmos/"


def publish(server, count=None, deprecated=0, **concepts):
    """A server with the vocabulary `v`, whose dump is at another address."""
    counts = {"count": count or len(concepts), "deprecatedCount": deprecated}
    routes = {
        "vocabularies": Answer({"vocabularies": [{"id": "v", "title": "Letters"}]}),
        "v/": Answer({"title": "Letters", "languages": ["en"]}),
        "v/vocabularyStatistics": Answer({"concepts": counts}),
        "v/topConcepts": Answer({"topconcepts": [{"uri": EX + "a"}]}),
        "v/data": lambda request: one(request.query["uri"]) if "uri" in request.query else redirect("/v.ttl"),
    }

    def one(uri):
        name = uri.removeprefix(EX)
        return Answer(turtle(**{name: concepts[name]})) if name in concepts else Answer(status=404)

    server.routes = {f"/rest/v1/{route}": answer for route, answer in routes.items()}
    server.routes["/v.ttl"] = Answer(turtle(**concepts))


@pytest.fixture
def remote(db, web_server, settings):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    publish(web_server, a=A, b=B)
    return web_server


def checked(server=None, **options):
    origin = (
        following.follow(server.url(), "v", **options)
        if server
        else following.request_check(Origin.objects.get())
    )
    run_job("vocabularies.origin", origin.pk)
    return Origin.objects.get()


@pytest.mark.parametrize("way", ["dump", "walk"])
def test_one_portal_imports_tadirah_from_another(
    way, shared, live_server, transactional_db, settings, portal, tmp_path, monkeypatch
):
    settings.KGPORTAL_PUBLIC = True
    original = (shared / "data/vocabularies/tadirah2.ttl").read_bytes()
    create_vocabulary("tadirah", ("t.ttl", original))
    # Each way is tested with the other one shut.
    if way == "walk":
        monkeypatch.setattr(
            "vocabularies.skosmos.server.concepts.vocabulary_download", lambda *a, **k: HttpResponseNotFound()
        )
    else:
        monkeypatch.setattr("vocabularies.skos.writer.write_concept", None)
    (tmp_path / "project.yaml").write_text(
        f"vocabularies: {{t: {{skosmos: {{url: '{live_server.url}', id: tadirah}}}}}}"
    )
    portal.run("load", tmp_path)
    portal.run("dump", tmp_path / "out")
    copy, wanted = (
        read_skos("t.ttl", (tmp_path / "out/vocabularies/t.ttl").read_bytes()),
        read_skos("t.ttl", original),
    )
    assert len(copy.concepts) == 169
    assert (copy.uri, copy.title, copy.concepts) == (wanted.uri, wanted.title, wanted.concepts)


def test_a_walk_finds_cycles_indexed_and_known_concepts(remote):
    old = ':prefLabel "Old" ; owl:deprecated true'
    publish(remote, 5, 2, a=f"{A} ; :narrower ex:b", b=f"{B} ; :narrower ex:a, ex:gone", c=A, old=old)
    del remote.routes["/v.ttl"]
    remote.routes["/rest/v1/v/index/"] = Answer({"indexLetters": ["A"]})
    remote.routes["/rest/v1/v/index/A"] = Answer({"indexConcepts": [{"uri": EX + "c"}]})
    scheme = download(remote.url(), "v", known=[EX + "old"])
    parents = {uri.removeprefix(EX): each.broader for uri, each in scheme.concepts.items()}
    assert parents == {"a": [EX + "b"], "b": [EX + "a"], "c": [], "old": []}
    assert "counts 5 concepts and gave 4" in scheme.warnings[0]


def zipped(**members):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return file.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda data: zipped(README_txt="Hello", letters_ttl=data)], ids=["gzip", "zip"]
)
def test_a_compressed_dump_is_read(remote, pack):
    remote.routes["/v.ttl"] = Answer(pack(turtle(a=A, b=B)))
    scheme = download(remote.url(), "v")
    assert (len(scheme.concepts), scheme.warnings) == (2, [])


def test_a_dump_may_be_larger_than_a_reply_that_is_held_in_memory(remote, monkeypatch):
    monkeypatch.setattr("kgportal.outbound.client.MEMORY_LIMIT", 1000)
    remote.routes["/v.ttl"] = Answer(turtle(a=A, b=B) + b" " * 2000)
    assert download(remote.url(), "v").warnings == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=403), "answered 403"),
        (Answer("<!doctype html><p>Accept the licence"), "a web page"),
        (Answer(turtle(a=A)[:-9]), "cannot be read"),
        (redirect("ftp://127.0.0.1/v.ttl"), "not a valid http"),
        (Answer(gzip.compress(turtle(a=A))[:-12]), "cannot be unpacked"),
        (Answer(gzip.compress(b" " * (2 << 20))), "KGPORTAL_HTTP_MAX_MB"),
        (Answer(zipped(a_ttl=turtle(a=A), b_ttl=turtle(b=B))), "2 RDF or OBO files"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_dump_gives_way_to_a_walk(remote, settings, answer, cause):
    settings.KGPORTAL_HTTP_MAX_MB = 1
    publish(remote, a=f"{A} ; :narrower ex:b", b=B)
    remote.routes["/v.ttl"] = answer
    scheme = download(remote.url(), "v")
    assert (len(scheme.concepts), cause in scheme.warnings[0]) == (2, True), scheme.warnings


def test_a_walk_follows_links_that_lead_to_a_concept(remote):
    publish(remote, a=f"{A} . ex:b :broader ex:a", b=':prefLabel "Beeta"@fi ; :broader ex:a')
    del remote.routes["/v.ttl"]
    assert download(remote.url(), "v").concepts[EX + "b"].broader == [EX + "a"]


@pytest.mark.parametrize("name", ["größe", "r&d"])
def test_a_walk_names_a_uri_that_skosmos_cannot_be_asked_for(remote, name):
    publish(remote, 2, a=f"{A} ; :narrower <{EX}{name}>")
    del remote.routes["/v.ttl"]
    with pytest.raises(PortalError, match=f"gave only 1. Skosmos cannot be asked .*{name}.*from a file"):
        download(remote.url(), "v")


def test_a_short_dump_gives_way_to_a_walk(remote):
    publish(remote, a=f"{A} ; :narrower ex:b", b=B)
    remote.routes["/v.ttl"] = Answer(turtle(a=A))
    scheme = download(remote.url("/rest/v1/v/"), "v")
    assert (len(scheme.concepts), "only 1 of its 2" in scheme.warnings[0]) == (2, True)


@pytest.mark.parametrize(
    ("route", "answer", "message"),
    [
        ("/rest/v1/v/", Answer(raw=lambda socket: time.sleep(0.5)), "was silent for 0.2 seconds"),
        ("/rest/v1/v/", Answer(status=404), "answered 404"),
        ("/rest/v1/v/", Answer("<html>Hello"), "it is a web page"),
        ("/rest/v1/v/", Answer([1]), "as a Skosmos server does"),
        ("/rest/v1/v/vocabularyStatistics", Answer({"concepts": {"count": "many"}}), "its count of 'v'"),
        ("/rest/v1/v/vocabularyStatistics", Answer({"concepts": {"count": 9}}), "but gave only 2"),
        ("/rest/v1/v/data", Answer(turtle(a=A)[:-9]), "RDF that cannot be read: v.ttl, line"),
        ("/rest/v1/v/data", Answer("<!doctype html>"), "a web page in place of RDF"),
        ("/rest/v1/v/data", Answer(status=500), "answered 500"),
    ],
)
def test_a_faulty_server_is_explained_and_changes_nothing(remote, settings, route, answer, message):
    checked(remote)
    before = list(Concept.objects.values())
    if answer.raw:
        settings.KGPORTAL_HTTP_TIMEOUT = 0.2
    remote.routes[route] = answer
    origin = checked()
    assert message in origin.error
    assert (origin.active, list(Concept.objects.values()), Version.objects.waiting().count()) == (
        False,
        before,
        0,
    )


def test_a_private_server_is_not_asked_unless_allowed(remote, settings, admin_api):
    settings.KGPORTAL_PRIVATE_HOSTS = []
    assert "private address" in admin_api.post(API + "list/", {"url": remote.url()}).data["detail"]
    assert "private address" in checked(remote).error
    assert (remote.requests, Vocabulary.objects.filter(code="v").exists()) == ([], False)


def test_a_scheduled_check_holds_the_new_version(eager_worker, remote, settings):
    assert settings.CELERY_BEAT_SCHEDULE["check-origins"]["task"] == tasks.check_due.name
    assert checked(remote, refresh="weekly").vocabulary.closed
    publish(remote, a=A)
    for days, waiting in ((6, 0), (8, 1)):
        Origin.objects.update(finished=timezone.now() - timedelta(days=days))
        tasks.check_due()
        assert Version.objects.waiting().count() == waiting
    assert concept("b").status == "active"

    publish(remote, a=A, b=B)
    Origin.objects.update(status="running", heartbeat=timezone.now() - timedelta(hours=1))
    sweep()
    assert (Origin.objects.get().active, Version.objects.waiting().count()) == (False, 0)


def test_the_pages(remote, admin_client, curator_client):
    page = "/vocabularies/-/skosmos/"
    assert "not a valid http" in admin_client.post(page, {"url": "skosmos"}).text
    assert "Letters (v)" in admin_client.post(page, {"url": remote.url()}).text
    choice = {"url": remote.url(), "remote_id": "v", "refresh": "daily"}
    assert "cannot be a vocabulary" in admin_client.post(page, choice | {"code": "a b"}).text
    assert "Waiting for a worker" in admin_client.post(page, choice, follow=True).text
    run_job("vocabularies.origin", Origin.objects.get().pk)
    assert "2 added" in curator_client.get("/vocabularies/-/origins/v/", follow=True).text
    assert [
        curator_client.post(url, {"forget": 1}).status_code for url in (page, "/vocabularies/-/origins/v/")
    ] == [403, 403]
    admin_client.post("/vocabularies/-/origins/v/", {"forget": 1})
    assert (Origin.objects.count(), concept("a").label) == (0, "Alpha")


def test_the_api(remote, admin_api, curator_api):
    server = {"url": remote.url()}
    assert admin_api.post(API + "list/", server).data == [{"id": "v", "title": "Letters"}]
    assert curator_api.post(API + "list/", server).status_code == 403
    assert [admin_api.post(API + "origins/", server | {"id": "v"}).status_code for _ in "12"] == [202, 409]
    run_job("vocabularies.origin", Origin.objects.get().pk)
    assert admin_api.patch(API + "origins/v/", {"refresh": "daily"}).data["next_check"]
    assert admin_api.post(API + "origins/v/check/").data["state"] == "queued"
    assert admin_api.delete("/api/v1/vocabularies/v/").status_code == 204
    assert admin_api.get(API + "origins/").data["count"] == 0


def test_a_project_names_a_server_and_its_dump_stands_alone(remote, settings, tmp_path):
    settings.KGPORTAL_PRIVATE_HOSTS = []
    (tmp_path / "project.yaml").write_text(
        f"vocabularies:\n  w:\n    skosmos: {{url: '{remote.url()}', id: v, refresh: daily}}"
    )
    load_project(tmp_path)
    assert (concept("a").vocabulary.closed, checked().error) == (True, "")
    publish(remote, a=B)
    load_project(tmp_path)
    assert (concept("a").label, concept("b").status) == ("Beta", "removed")

    dump_project(tmp_path / "out")
    remote.routes.clear()
    with pytest.raises(PortalError, match=r"line 3, vocabularies.w.skosmos: .*404"):
        load_project(tmp_path)
    Origin.objects.all().delete()
    load_project(tmp_path / "out", force=True)
    origin = Origin.objects.get()
    assert (str(origin), origin.refresh, origin.vocabulary.code) == (remote.url("/rest/v1/v"), "daily", "w")
    assert not following.follow(remote.url("/other"), "v", "w").trusted


def test_a_real_worker_fetches_what_the_api_asks_for(portal, web_server):
    publish(web_server, a=A, b=B)
    portal.env["KGPORTAL_PRIVATE_HOSTS"] = "127.0.0.1"
    token, server = portal.token(), portal.serve()
    assert server.request("POST", API + "origins/", token, {"url": web_server.url(), "id": "v"})[0] == 202
    wait_for(lambda: server.request("GET", API + "origins/v/", token)[1]["checked_at"], "the import")
    assert server.request("GET", "/rest/v1/v/vocabularyStatistics", token)[1]["concepts"]["count"] == 2
