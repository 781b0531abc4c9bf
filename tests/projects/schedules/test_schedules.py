import json
from datetime import timedelta
from itertools import islice

import pytest
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from ingest.definitions.cron import Cron
from ingest.models import Run, Source
from ingest.runs.execution import execute
from projects.schedules.beat import TASK, start_due, synchronise
from tests.fixtures.portal import wait_for

PAGE = "/sources/courses/schedule/"


def entries():
    return PeriodicTask.objects.filter(task=TASK)


def test_beat_follows_the_source_however_it_is_saved(catalogue, curator_client):
    catalogue.edit("sources/courses.yaml", "title: Courses", "schedule: 30 2 * * 7")
    catalogue.load()
    source, entry = Source.objects.get(), entries().get()
    assert json.loads(entry.args) == [source.pk]
    assert (entry.schedule.hour, entry.schedule.day_of_week) == ({2}, {0})
    source.save()
    assert entries().get().date_changed == entry.date_changed

    assert "Next runs" in curator_client.post(PAGE, {"schedule": " 0  */12 * * * "}, follow=True).text
    assert (Source.objects.get().schedule, entries().get().schedule.hour) == ("0 */12 * * *", {0, 12})
    curator_client.post("/sources/courses/switch/", {"enabled": "0"})
    assert not entries()
    Source.objects.update(enabled=True)
    synchronise()
    assert entries()
    Source.objects.get().delete()
    assert not entries()


@pytest.mark.parametrize(
    ("line", "message"),
    [("daily", "is not a cron line"), ("0 24 * * *", "is no hour"), ("0 0 31 2 *", "never comes")],
)
def test_a_wrong_line_is_refused(catalogue, curator_client, line, message):
    catalogue.load()
    assert message in curator_client.post(PAGE, {"schedule": line}).text
    assert not Source.objects.get().schedule


def test_viewers_see_no_schedule_page(ingested, viewer_client):
    assert viewer_client.get(PAGE).status_code == viewer_client.post(PAGE).status_code == 403


@pytest.mark.parametrize(
    "line", ["*/7 * * * *", "30 2 * * mon-fri", "0 0 29 2 *", "5 4 13 * fri", "@monthly"]
)
def test_the_time_shown_is_the_time_that_beat_waits_for(catalogue, line):
    catalogue.load()
    Source.objects.update(schedule=line)
    synchronise()
    now = timezone.localtime()
    due = now + min(entry.schedule.remaining_estimate(now) for entry in entries())
    assert abs(due - next(Cron.parse(line).upcoming())) < timedelta(seconds=30)


def test_day_and_weekday_are_alternatives_as_in_cron():
    moments = list(islice(Cron.parse("0 0 13 * fri").upcoming(), 60))
    assert {(each.day == 13, each.isoweekday() == 5) for each in moments} >= {(True, False), (False, True)}


def test_runs_do_not_overlap(catalogue):
    catalogue.load()
    Source.objects.update(schedule="* * * * *")
    source = Source.objects.get()
    run = start_due(source.pk)
    assert start_due(source.pk) is None
    execute(run.pk, lambda run: run.status == "running" and start_due(source.pk))
    assert list(Run.objects.values_list("status", "scheduled")) == [("succeeded", True)]
    assert start_due(source.pk)


def test_real_workers_take_scheduled_and_requested_runs(broker, portal, catalogue):
    catalogue.edit("sources/courses.yaml", "title: Courses", "schedule: '* * * * *'")
    portal.run("load", catalogue.folder)
    token = portal.token()
    tasks = "from django_celery_beat.models import PeriodicTask; tasks = PeriodicTask.objects.all()\n"
    portal.python(f"{tasks}tasks.update(last_run_at='2020-01-01 00:00Z')")
    server = portal.serve(broker)

    def ended(address):
        return [run for run in server.request("GET", address, token)[1]["results"] if run["finished"]]

    run = wait_for(lambda: ended("/api/v1/runs/"), "the scheduled run")[-1]
    assert (run["status"], run["scheduled"], run["records"]) == ("succeeded", True, 4)
    assert "presenting" in server.request("GET", run["log"], token)[1]

    catalogue.edit("courses.csv", "id,", "key,")
    status, started = server.request("POST", "/api/v1/sources/courses/runs/", token)
    assert status == 202
    failed = wait_for(lambda: ended("/api/v1/runs/?status=failed"), "the requested run")
    assert started["id"] in [each["id"] for each in failed]
    assert "prune-landing" in portal.python(f"{tasks}print(*tasks)")
