"""A run's notes on waiting edges follow the other sources."""

import pytest
from django.core.management import call_command

from ingest.models import Note, Source
from ingest.runs.execution import run_here
from ingest.runs.publication import roll_back
from ingest.runs.report import report_rows
from projects.models.pipeline import Step
from projects.pipeline import runs
from projects.pipeline.plan import Selection
from tests.ingest.graph.library import Library


@pytest.fixture
def library(catalogue):
    library = Library(catalogue)
    library.write("links", "p1,p2,Second", "p1,p9,")
    library.write("press", "p1,First", "p2,Second")
    return library


def waiting():
    run = Source.objects.get(name="links").published
    ends = sorted(note.value for note in Note.objects.of(run).filter(kind="waiting"))
    assert run.waiting_edges == len(ends) == len(list(report_rows(run)))
    return ends


def test_notes_go_when_the_ends_arrive_and_return_when_they_leave(library):
    library.catalogue.ingest("links")
    assert waiting() == ["p1"] * 3
    run = library.catalogue.ingest("press")
    assert waiting() == ["p9"]
    library.run("press", "p1,First", "p9,Ninth")
    assert waiting() == ["p2", '{"name": "Second"}']
    roll_back(None, run)
    assert waiting() == ["p1"] * 3


def test_a_run_that_another_overtakes_sees_its_nodes(library):
    def overtake(run):
        if run.doing == "Publishing" and not Source.objects.get(name="press").published:
            library.catalogue.ingest("press")

    assert run_here(Source.objects.get(name="links"), overtake).waiting_edges == 1
    assert waiting() == ["p9"]


def test_the_command_tells_only_of_edges_that_wait_at_its_end(library, capsys):
    call_command("ingest")
    printed = capsys.readouterr().out
    assert printed.count("has this id yet") == 1
    assert "1 edge waiting" in printed.splitlines()[0]


def test_the_pipeline_tells_only_of_edges_that_still_wait(library, viewer_api):
    started = runs.start(None, Selection(namespace=["landing", "silver"]))
    while step := Step.objects.filter(status="queued").first():
        runs.execute(step.pk)
    for address in ("pipeline/", f"pipeline/runs/{started.pk}/"):
        steps = {step["name"]: step for step in viewer_api.get(f"/api/v1/{address}").data["steps"]}
        assert steps["silver.links"]["message"] == "2 rows, 1 edge waiting"
