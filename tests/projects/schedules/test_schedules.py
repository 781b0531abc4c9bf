import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice

import pytest
from django.utils import timezone
from kombu import Connection

from ingest.models import Run, Source
from ingest.runs.execution import execute
from kgportal.celery import LONG, QUICK, app
from kgportal.jobs.cron import upcoming
from projects.models import Schedule
from projects.schedules.timetable import start_due
from tests.fixtures.portal import wait_for
from tests.kgportal.test_stored_portals import STORED, unpacked

PAGE = "/sources/courses/schedule/"


LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def next_run():
    return timezone.localtime(Schedule.objects.get().next_run)


def test_the_next_run_follows_the_source_however_it_is_saved(catalogue, curator_client, settings):
    catalogue.edit("sources/courses.yaml", "title: Courses", "schedule: 30 2 * * 7")
    catalogue.load()
    assert next_run().strftime("%a %H:%M") == "Sun 02:30"
    Schedule.objects.update(next_run=LONG_AGO)
    Source.objects.get().save()
    assert next_run() == LONG_AGO

    assert "Next runs" in curator_client.post(PAGE, {"schedule": " 0  */12 * * * "}, follow=True).text
    assert (Source.objects.get().schedule, next_run().strftime("%I:%M")) == ("0 */12 * * *", "12:00")
    curator_client.post("/sources/courses/switch/", {"enabled": "0"})
    assert not Schedule.objects.exists()
    Source.objects.update(enabled=True)
    for settings.TIME_ZONE in ("UTC", "Asia/Kolkata"):
        assert start_due() == []
        assert next_run().strftime("%I:%M") == "12:00"
    Source.objects.get().delete()
    assert not Schedule.objects.exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("daily", "is not a cron line"),
        ("0 24 * * *", "is no hour"),
        ("0 0 31 2 *", "never comes"),
        ("0 0 * * mon,", "is no weekday"),
        ("*/0 * * * *", "is no minute"),
        ("0 0 0 * * *", "is not a cron line"),
    ],
)
def test_a_wrong_line_is_refused(catalogue, curator_client, line, message):
    catalogue.load()
    assert message in curator_client.post(PAGE, {"schedule": line}).text
    assert not Source.objects.get().schedule


def test_viewers_see_no_schedule_page(ingested, viewer_client):
    assert viewer_client.get(PAGE).status_code == viewer_client.post(PAGE).status_code == 403


@pytest.mark.parametrize(
    ("line", "times"),
    [
        ("*/25 * * * *", ["1 Jan 00:25", "1 Jan 00:50", "1 Jan 01:00"]),
        ("30 2 * * mon-fri", ["1 Jan 02:30", "2 Jan 02:30", "3 Jan 02:30", "6 Jan 02:30"]),
        ("0 9 * * fri-mon", ["3 Jan 09:00", "4 Jan 09:00", "5 Jan 09:00", "6 Jan 09:00", "10 Jan 09:00"]),
        ("0 9 * * Monday,7", ["5 Jan 09:00", "6 Jan 09:00", "12 Jan 09:00"]),
        ("0 23-1 1 november-february *", ["1 Jan 01:00", "1 Jan 23:00", "1 Feb 00:00"]),
        ("0 0 29 2 *", ["29 Feb 00:00", "29 Feb 00:00"]),
        ("0 0 31 2 sunday", ["2 Feb 00:00", "9 Feb 00:00"]),
        ("@daily", ["2 Jan 00:00", "3 Jan 00:00"]),
        ("@monthly", ["1 Feb 00:00", "1 Mar 00:00"]),
    ],
)
def test_the_times_of_a_line(line, times):
    assert [f"{each.day} {each:%b %H:%M}" for each in islice(upcoming(line, LONG_AGO), len(times))] == times


@pytest.mark.parametrize("line", ["30 2 * * mon-fri", "0 0 29 2 *", "5 4 13 * fri", "@monthly"])
def test_the_time_shown_is_the_time_that_the_scheduler_waits_for(catalogue, curator_client, line):
    catalogue.load()
    page = curator_client.post(PAGE, {"schedule": line}, follow=True)
    assert page.context["next_runs"][0] == next_run()


def test_day_and_weekday_are_alternatives_as_in_cron():
    moments = list(islice(upcoming("0 0 13 * fri"), 60))
    assert {(each.day == 13, each.isoweekday() == 5) for each in moments} >= {(True, False), (False, True)}


def test_missed_times_give_one_run_and_runs_do_not_overlap(catalogue):
    def fall_due():
        Schedule.objects.update(next_run=LONG_AGO)
        return start_due()

    catalogue.edit("sources/courses.yaml", "title: Courses", "schedule: 0 0 29 2 *")
    catalogue.load()
    [run] = fall_due()
    assert fall_due() == []
    execute(run.pk, lambda run: run.status == "running" and fall_due())
    assert start_due() == []
    assert list(Run.objects.values_list("status", "scheduled")) == [("succeeded", True)]
    assert fall_due()


def test_real_workers_take_scheduled_and_requested_runs(broker, portal, catalogue):
    catalogue.edit("sources/courses.yaml", "title: Courses", "schedule: '* * * * *'")
    portal.run("load", catalogue.folder)
    token = portal.token()
    portal.python(
        "from projects.models import Schedule\nSchedule.objects.update(next_run='2020-01-01 00:00Z')"
    )
    portal.env["KGPORTAL_SETTINGS"] = "tests.projects.schedules.hasty_settings"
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


@pytest.mark.one_database
def test_an_upgraded_portal_does_the_work_that_waited_and_drops_the_old_messages(tmp_path):
    portal = unpacked(STORED[0], tmp_path / "home")
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", isolation_level=None)) as database:
        [(source,)] = database.execute("SELECT min(id) FROM ingest_source WHERE NOT submitted")
        [(last_run,)] = database.execute("SELECT max(id) FROM ingest_run")
        database.execute("UPDATE ingest_source SET schedule = '0 0 29 february *' WHERE id = ?", [source])
        database.execute(
            "UPDATE ingest_run SET scheduled = 1, created = '2020-01-01' WHERE source_id = ?", [source]
        )
        database.execute(
            "INSERT INTO ingest_export"
            " (status, message, worker, format, candidates, created, file, size, state)"
            " VALUES ('queued', '', '', 'csv', 1, '2020-01-01', '', 0, '')"
        )
    with Connection(f"sqla+sqlite:///{portal.home / 'broker.sqlite3'}") as broker:
        app.send_task("ingest.tasks.build_export", [1], connection=broker, queue=LONG)
        app.send_task("ingest.tasks.run_on_schedule", [source], connection=broker, queue=QUICK)
    portal.env["KGPORTAL_SETTINGS"] = "tests.projects.schedules.hasty_settings"
    token, server = portal.token(), portal.serve()

    def newest(address):
        return server.request("GET", address, token)[1]["results"][0]

    try:
        wait_for(lambda: newest("/api/v1/exports/")["status"] == "succeeded", "the export")
        runs = "/api/v1/runs/"
        wait_for(lambda: newest(runs)["scheduled"] and newest(runs)["id"] > last_run, "the run that was due")
    finally:
        server.stop()
    assert "Traceback" not in server.output
    with closing(sqlite3.connect(portal.home / "portal.sqlite3")) as database:
        assert not database.execute("SELECT name FROM sqlite_master WHERE name LIKE '%celery%'").fetchall()
    with closing(sqlite3.connect(portal.home / "broker.sqlite3")) as database:
        old = "SELECT visible FROM kombu_message WHERE payload LIKE '%ingest.tasks.%'"
        assert database.execute(old).fetchall() == [(0,), (0,)]
