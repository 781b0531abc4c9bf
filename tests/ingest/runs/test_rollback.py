"""What the next run does after a rollback."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ingest.models import Source
from ingest.runs.execution import run_and_wait
from ingest.runs.publication import roll_back
from ingest.runs.replays import enqueue_replay
from projects.models.pipeline import Step
from projects.pipeline import runs
from projects.pipeline.plan import Selection
from projects.sources import edits

HEADER = "id,title,year,activities,topics,teams,after\n"


def upload(user, title):
    file = SimpleUploadedFile(f"{title}.csv", f"{HEADER}c1,{title},2021,presenting,maps,Text lab,\n".encode())
    edits.upload(user, Source.objects.get(), [file])


def run_steps(*names):
    started = runs.start(None, Selection(nodes=names), force=True)
    while step := Step.objects.filter(status="queued").first():
        runs.execute(step.pk)
    assert started.status == "succeeded"


def title(catalogue):
    return catalogue.graph().nodes["c1"]["name"]


@pytest.fixture
def catalogue(catalogue):
    catalogue.write("courses.csv", f"{HEADER}c1,Loaded,2021,presenting,maps,Text lab,\n")
    return catalogue


@pytest.mark.parametrize("earlier", ["Loaded", "Uploaded"])
@pytest.mark.parametrize("steps", [(), ("landing.courses", "silver.courses"), ("silver.courses",)])
def test_the_earlier_file_is_the_input_again(ingested, curator, earlier, steps):
    if earlier == "Uploaded":
        upload(curator, earlier)
        ingested.ingest()
    before = Source.objects.values("fetch", "read", "trusted").get()
    upload(curator, "Bad")
    run_steps("landing.courses", "silver.courses")
    roll_back(curator, Source.objects.get().published)
    assert Source.objects.values("fetch", "read", "trusted").get() == before
    run_steps(*steps) if steps else ingested.ingest()
    assert title(ingested) == earlier


def test_an_upload_that_has_not_run_yet_stays(ingested, curator):
    upload(curator, "Bad")
    bad = ingested.ingest()
    upload(curator, "Mended")
    roll_back(curator, bad)
    ingested.ingest()
    assert title(ingested) == "Mended"


def test_replaying_a_rolled_back_upload_makes_it_the_input_again(ingested, curator):
    upload(curator, "Good after all")
    run = ingested.ingest()
    roll_back(curator, run)
    run_and_wait(enqueue_replay(curator, run))
    ingested.ingest()
    assert title(ingested) == "Good after all"
    assert not Source.objects.get().trusted


def test_the_pipeline_forgets_what_landed_for_a_rolled_back_run(ingested, curator):
    ingested.edit("courses.csv", "Loaded", "Bad")
    run_steps("landing.courses", "silver.courses")
    roll_back(curator, Source.objects.get().published)
    run_steps("silver.courses")
    assert title(ingested) == "Loaded"


def test_candidates_that_return_are_logged_again(ingested, curator):
    ingested.edit("courses.csv", "maps", "maps|looms|dyes")
    first = ingested.ingest()
    roll_back(curator, first)
    second = ingested.ingest()
    for run in (first, second):
        assert (run.new_candidates, {each.value for each in run.log.all()}) == (2, {"looms", "dyes"})
    assert not ingested.ingest().log.exists()
