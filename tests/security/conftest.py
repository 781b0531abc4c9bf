"""`site`: a portal with one of everything, in which every text that a user can give is hostile."""

import csv
import io
import json
import socket

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from exchange.exports import stored_exports
from exchange.models.marketplace import LineOutcome, Target, Transfer
from exchange.named_graphs import graphs
from exchange.named_graphs.uploads import Upload
from ingest.graph.index.upkeep import catch_up
from ingest.models import Source
from kgportal.accounts.tokens import issue_token
from kgportal.jobs.tasks import run_line
from kgportal.models import Role, User
from kgportal.outbound.network import Network, PrivateAddressError
from mappings.history import comments
from mappings.models import Field, Term
from mappings.models.review import Nomination
from projects.notices.subscriptions import subscribe
from projects.pipeline import runs
from projects.pipeline.plan import Selection
from projects.sources import edits
from projects.wizard.drafts import open_for
from tests.fixtures.catalogue import ACT
from tests.fixtures.decisions import map_to
from tests.fixtures.releases import make_release
from tests.security.texts import EVIL, SCRIPT
from vocabularies.models import Concept, Vocabulary
from vocabularies.models.authorities import Authority
from vocabularies.models.updates import Origin


@pytest.fixture
def no_network(monkeypatch):
    """The outbound guard refuses every host, before any look-up. Whatever gets past it fails the test."""
    escapes = []

    def refuse(*arguments, **options):
        raise PrivateAddressError

    def only_loopback(real, host_in):
        def guarded(*arguments, **options):
            if (host := host_in(*arguments)) not in ("localhost", "127.0.0.1", "::1"):
                escapes.append(host)
                raise OSError("This test has no network.")
            return real(*arguments, **options)

        return guarded

    monkeypatch.setattr(Network, "connect_tcp", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback(socket.getaddrinfo, lambda host, *_: host))
    monkeypatch.setattr(socket.socket, "connect", only_loopback(socket.socket.connect, lambda _, to: to[0]))
    yield
    assert escapes == []


def write_hostile_project(catalogue):
    text = json.dumps(EVIL)
    catalogue.edit("project.yaml", "Test catalogue", text)
    catalogue.edit("sources/courses.yaml", "title: Courses", f"title: {text}")
    catalogue.edit("project.yaml", "summary: {}", "summary: {}\n  page: {type: url}")
    catalogue.edit(
        "sources/courses.yaml", "year: year", "year: year\n      summary: about\n      page: about"
    )
    catalogue.edit("courses.csv", "teams,after", "teams,after,about,=EVIL()<x-evil>")
    catalogue.edit("activities.ttl", '"Finding structure in data."', text)

    def append(name, *rows):
        with (catalogue.folder / name).open("a", newline="") as file:
            csv.writer(file).writerows(rows)

    rows = (catalogue.folder / "courses.csv").read_text().splitlines()
    catalogue.write("courses.csv", "\n".join([rows[0], *(f"{row},," for row in rows[1:]), ""]))
    append(
        "courses.csv",
        [
            EVIL,
            EVIL,
            EVIL,
            f"{EVIL}|{EVIL} label|{EVIL} rule",
            f"{EVIL} topic|{SCRIPT}",
            EVIL,
            SCRIPT,
            EVIL,
            EVIL,
        ],
        [SCRIPT, SCRIPT, "", SCRIPT, f"{EVIL} other", SCRIPT, f"{EVIL} absent", SCRIPT, ""],
        [EVIL, f"{EVIL} again", "", "", "", "", "", SCRIPT, ""],
        ["twin", SCRIPT, "", "", "", "", "", "", ""],
    )
    append("tables/activities.csv", [f"{EVIL} rule", "analysing", "map", EVIL])
    with (catalogue.folder / "activities.ttl").open("a") as file:
        file.write(f"""<{SCRIPT}> a skos:Concept ; skos:prefLabel {json.dumps(f"{EVIL} label")}@en ;
            skos:altLabel {json.dumps(f"{EVIL} alias")}@en ; skos:notation {json.dumps(f"{EVIL} code")} ;
            skos:exactMatch <{SCRIPT}2> ; skos:broader :analysing .""")


@pytest.fixture
def site(catalogue, no_network):
    """What the placeholders in routes.txt stand for."""
    write_hostile_project(catalogue)
    catalogue.load()
    catalogue.ingest()
    owner = User.objects.create_user("owner", role=Role.ADMIN)
    issue_token(owner, EVIL)
    upload = SimpleUploadedFile(
        "=EVIL()<x-evil>\"' x-evil=.csv", (catalogue.folder / "courses.csv").read_bytes()
    )
    source = edits.upload(owner, Source.objects.get(name="courses"), [upload])
    subscription = subscribe(source, "https://hooks.example.org/<x-evil>", ["failed", "candidates"])
    run = catalogue.ingest()

    waiting = Concept.objects.awaiting()
    decision = map_to(owner, [waiting.get(key__endswith=" other").uri], [SCRIPT], note=EVIL)
    candidate = waiting.get(key__endswith=" topic")
    for subject in (comments.about_decision(decision), comments.about_concept(candidate.uri)):
        comments.add_comment(owner, subject, EVIL)
    activities = Vocabulary.objects.get(code="activities")
    nomination = Nomination.objects.create(vocabulary=activities, key="evil", value=EVIL, note=EVIL)

    shape = b"[] <http://www.w3.org/ns/shacl#targetClass> <urn:x:none> ."
    shapes = Upload("shapes.ttl", io.BytesIO(shape))
    graph = graphs.register(f"{SCRIPT}graph", EVIL, shapes=shapes)
    triple = io.BytesIO(f"<{SCRIPT}> <{SCRIPT}> {json.dumps(EVIL)} .".encode())
    [submission] = graphs.submit(owner, graph, [Upload(f"{EVIL}.ttl", triple)])
    run_line("ingest.run", submission.run_id)

    Origin.objects.create(code="activities", url="https://skosmos.example.org/", vocabulary=activities)
    Authority.objects.create(vocabulary=activities, url="https://authority.example.org/", type=EVIL)
    target = Target.objects.create(name="market", url="https://market.example.org", username=EVIL)
    transfer = target.transfers.create(action=Transfer.Action.values[0], status="succeeded", source="courses")
    transfer.lines.create(outcome=LineOutcome.values[0], node=SCRIPT, label=EVIL, detail=EVIL)
    catch_up(60)
    export = stored_exports.start(owner, "turtle")
    stored_exports.build(export.pk)
    make_release("v1.0", description=EVIL, publisher=EVIL)
    pipeline = runs.start(owner, Selection(), here=True)
    return {
        "account": owner.pk,
        "token": owner.tokens.get().pk,
        "run": run.pk,
        "checksum": source.fetch["upload"][0]["checksum"],
        "subscription": subscription.pk,
        "decision": decision.pk,
        "candidate": candidate.pk,
        "concept": Concept.objects.get(uri=SCRIPT).pk,
        "parent": Concept.objects.get(uri=f"{ACT}analysing").pk,
        "field": Field.objects.filter(property__name="activity").first().pk,
        "term": Term.objects.filter(text__endswith=" label").first().pk,
        "nomination": nomination.pk,
        "graph": graph.pk,
        "submission": submission.pk,
        "transfer": transfer.pk,
        "export": export.pk,
        "pipeline": pipeline.pk,
        "step": pipeline.steps.filter(name__startswith="bronze").first().pk,
        "draft": open_for(owner, source).pk,
    }
