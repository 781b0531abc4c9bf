"""A source that fails in the pipeline is reported like any failed run."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.models import Run, Source
from projects.models.notices import Subscription
from projects.models.pipeline import Step
from projects.pipeline import runs
from projects.pipeline.plan import Selection


def run_all():
    runs.start(None, Selection(namespace=["courses"]))
    while step := Step.objects.filter(status="queued").first():
        runs.execute(step.pk)


@pytest.mark.parametrize("fault", ["missing", "empty"])
def test_a_failure_gives_a_run_a_notice_and_a_banner_which_a_success_clears(ingested, viewer_client, fault):
    Subscription.objects.create(
        source=Source.objects.get(), channel="email", address="team@example.org", events=["failed"]
    )
    file = ingested.folder / "courses.csv"
    good = file.read_bytes()
    file.unlink() if fault == "missing" else file.write_bytes(b"")
    run_all()
    run = Run.objects.get(status="failed")
    assert "courses.csv" in run.error
    assert run.notices.get().content["error"] == run.error == Step.objects.get(run=run).message
    assert f"{run} of Courses failed." in viewer_client.get("/").text
    assert viewer_client.get(run.get_absolute_url()).status_code == 200

    file.write_bytes(good)
    run_all()
    assert "of Courses failed." not in viewer_client.get("/").text
    run_all()
    assert list(Run.objects.values_list("status", flat=True)) == ["succeeded", "failed", "succeeded"]


def test_a_held_run_gives_way_once_the_file_is_as_published(ingested):
    good = (ingested.folder / "courses.csv").read_text()
    ingested.write("courses.csv", good.splitlines()[0])
    run_all()
    assert Run.objects.first().status == "held"
    ingested.write("courses.csv", good)
    run_all()
    assert list(Run.objects.values_list("status", flat=True)) == ["succeeded", "cancelled", "succeeded"]


def test_a_fetch_whose_worker_is_lost_gives_one_failed_run(transactional_db, ingested):
    runs.start(None, Selection(namespace=["courses"]))
    long_ago = timezone.now() - timedelta(hours=1)
    Step.objects.filter(status="queued").update(status="running", worker="elsewhere:1", heartbeat=long_ago)
    for _ in range(2):
        runs.recover()
    assert "worker stopped" in Run.objects.get(status="failed").error
