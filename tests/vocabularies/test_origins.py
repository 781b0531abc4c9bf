import gzip
from datetime import timedelta

import pytest
from django.utils import timezone

from kgportal.errors import PortalError
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.web import Answer, redirect
from tests.vocabularies.helpers import turtle
from tests.vocabularies.test_ontologies import TERMS
from vocabularies.models import Concept, Origin, Version, Vocabulary
from vocabularies.origins.following import follow, request_check
from vocabularies.origins.tasks import check_due


@pytest.fixture
def publisher(web_server, settings, eager_worker):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    web_server.routes["/x.obo"] = Answer(TERMS)
    return web_server


@pytest.mark.parametrize(
    ("answer", "concepts"),
    [
        (redirect("/x.obo"), 3),
        (Answer(gzip.compress(TERMS.encode()), headers={"Content-Type": "application/gzip"}), 3),
        (Answer(turtle(a=':prefLabel "A"'), headers={"Content-Type": "text/plain"}), 1),
        (Answer({"graphs": [{"nodes": [{"id": "X:1", "lbl": "a"}]}]}), 1),
        (Answer("label\nA\nB\n", headers={"Content-Type": "text/csv"}), 2),
        (Answer("label\nA\nB\n", headers={"Content-Disposition": 'attachment; filename="v.csv"'}), 2),
    ],
)
def test_an_address_need_not_tell_the_format(publisher, answer, concepts):
    publisher.routes["/latest"] = answer
    follow(publisher.url("/latest"))
    assert Origin.objects.get().error == ""
    assert Vocabulary.objects.get(code="latest", closed=True).concepts.count() == concepts


def test_a_scheduled_check_holds_a_new_version_and_a_broken_one_changes_nothing(publisher):
    follow(publisher.url("/x.obo"), refresh="weekly")
    publisher.routes["/x.obo"] = Answer(TERMS + "[Term]\nid: X:4\nname: new\n")
    check_due()
    assert len(publisher.requests) == 1
    Origin.objects.update(finished=timezone.now() - timedelta(days=8))
    check_due()
    assert "1 added" in Version.objects.waiting().get().summary

    for body, error in [(TERMS + "oops", "x.obo, line 25"), ("<html></html>", "web page"), (TERMS, "")]:
        publisher.routes["/x.obo"] = Answer(body)
        request_check(Origin.objects.get())
        assert error in Origin.objects.get().error
        assert (Concept.objects.count(), Version.objects.waiting().exists()) == (3, bool(error))


def test_a_private_address_and_a_key_are_refused(publisher, settings):
    settings.KGPORTAL_PRIVATE_HOSTS = []
    follow(publisher.url("/x.obo"))
    assert "private address" in Origin.objects.get().error
    assert not publisher.requests
    with pytest.raises(PortalError, match="key"):
        follow(publisher.url("/y.obo?apikey=12345678"))


def test_a_project_names_an_address_and_its_dump_does_without(publisher, catalogue, tmp_path):
    entry = f"vocabularies:\n  x: {{url: '{publisher.url('/x.obo')}', refresh: daily}}\n"
    catalogue.edit("project.yaml", "vocabularies:\n", entry)
    catalogue.load()
    assert Vocabulary.objects.get(code="x", closed=True, origin__refresh="daily").concepts.count() == 3
    dump_project(tmp_path / "dump")
    Origin.objects.all().delete()
    load_project(tmp_path / "dump", force=True)
    assert (Origin.objects.get().url, len(publisher.requests)) == (publisher.url("/x.obo"), 1)
