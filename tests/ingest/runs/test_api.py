import csv
import io

import pytest
from rest_framework.test import APIClient

from ingest.models import Run
from ingest.runs.candidate_log import COLUMNS
from ingest.runs.execution import execute
from kgportal.accounts.tokens import issue_token


def test_a_run_is_started_followed_and_its_log_read(catalogue, curator_api):
    catalogue.load()
    started = curator_api.post("/api/v1/sources/courses/runs/")
    assert (started.status_code, started.data["status"]) == (202, "queued")
    assert curator_api.post("/api/v1/sources/courses/runs/").data["id"] == started.data["id"]
    execute(started.data["id"])

    run = curator_api.get(started["Location"]).json()
    told = ("source", "status", "error", "records", "rejected", "new_candidates", "user")
    assert [run[key] for key in told] == ["courses", "succeeded", "", 4, 0, 4, "curator"]
    activity = {"field": "course.activity", "property": "activity", "values": 8, "matched": 3}
    assert activity.items() <= run["coverage"][0].items()

    log = csv.DictReader(io.StringIO(curator_api.get(run["log"], HTTP_ACCEPT="text/csv").getvalue().decode()))
    assert tuple(log.fieldnames) == COLUMNS
    assert ("presenting", "courses.csv:2", "3") in [(r["value"], r["record"], r["occurrences"]) for r in log]
    entries = curator_api.get(f"/api/v1/runs/{run['id']}/candidates/?q=PRES&field=course.activity").json()
    assert [entry["value"] for entry in entries["results"]] == ["presenting"]


def test_who_may_start_a_run(ingested, curator, viewer_api):
    limited = APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(curator, 'cron', runs_only=True)}")
    started = limited.post("/api/v1/sources/courses/runs/")
    assert started.status_code == 202
    assert limited.get(started["Location"]).status_code == 200
    assert limited.post(f"{started['Location']}cancel/").status_code == 403
    assert viewer_api.post("/api/v1/sources/courses/runs/").status_code == 403
    assert APIClient().get(started["Location"]).status_code == 401


def test_lists(ingested, viewer_api, django_assert_max_num_queries):
    ingested.edit("courses.csv", "2021", "soon")
    run = ingested.ingest()
    with django_assert_max_num_queries(3):
        runs = viewer_api.get("/api/v1/runs/?source=courses&status=succeeded").json()
    assert (runs["count"], runs["results"][0]["records_changed"]) == (2, 1)
    assert viewer_api.get("/api/v1/sources/courses/runs/").json() == runs
    [note] = viewer_api.get(f"/api/v1/runs/{run.pk}/notes/?kind=value&q=soon").json()["results"]
    assert (note["file"], note["row"], note["field"]) == ("courses.csv", 2, "course.year")
    assert viewer_api.get(f"/api/v1/runs/{run.pk}/files/").json()["results"] == run.landing["files"]


def test_cancel_roll_back_and_replay(ingested, curator_api):
    first = f"/api/v1/runs/{Run.objects.get().pk}/"
    waiting = curator_api.post("/api/v1/sources/courses/runs/")["Location"]
    assert curator_api.post(f"{first}replay/").status_code == 409
    assert curator_api.post(f"{waiting}cancel/").data["status"] == "cancelled"
    for refused in ("cancel", "confirm", "roll-back"):
        assert curator_api.post(f"{waiting}{refused}/").status_code == 409
    assert "no files to replay" in curator_api.post(f"{waiting}replay/").data["detail"]

    before = ingested.graph()
    assert curator_api.post(f"{first}roll-back/").data["rolled_back_by"] == "curator"
    assert not ingested.graph().nodes
    (ingested.folder / "courses.csv").unlink()
    execute(curator_api.post(f"{first}replay/").data["id"])
    assert ingested.graph() == before


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("runs/?status=odd", 400),
        ("runs/0/", 404),
        (f"runs/{10**30}/notes/", 404),
        ("sources/none/runs/", 404),
        ("runs/{run}/notes/?kind=odd", 400),
        ("runs/{run}/bronze/?format=odd", 400),
    ],
)
def test_bad_requests(ingested, viewer_api, path, status):
    assert viewer_api.get(f"/api/v1/{path.format(run=Run.objects.get().pk)}").status_code == status
