import io
import json
import os
import signal
import socket

import pyarrow.parquet as pq
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from exchange.models.exports import Export
from ingest.models import Run, Source
from projects.bronze.tables import ask_for
from projects.models.pipeline import Step
from projects.pipeline import runs
from projects.pipeline.plan import Selection
from tests.fixtures.catalogue import KEYWORDS, Catalogue
from tests.fixtures.portal import wait_for

TEAMS = """
    fetch: {file: teams.csv}
    nodes:
      team: {type: Team, id: id, name: name}
    """
UP_TO_CSV = {"to_nodes": ["gold.csv"]}


def add_teams(catalogue):
    catalogue.write("sources/teams.yaml", TEAMS)
    catalogue.write("teams.csv", "id,name\nt1,Archive\n")
    return catalogue


@pytest.fixture
def project(catalogue):
    add_teams(catalogue).load()
    return catalogue


def work():
    while step := Step.objects.filter(status="queued").first():
        runs.execute(step.pk)


def run(force=False, **selection):
    """The steps that did not skip, with their status."""
    started = runs.start(None, Selection(**selection or UP_TO_CSV), force=force)
    work()
    return dict(started.steps.exclude(status="skipped").values_list("name", "status"))


def succeeded(*names):
    return dict.fromkeys(names, "succeeded")


def states(api):
    return {step["name"]: step["status"] for step in api.get("/api/v1/pipeline/").data["steps"]}


def test_only_what_a_change_touches_runs_again(project, curator_api):
    assert list(run().values()) == ["succeeded"] * 7
    assert "t1" in project.graph().records()
    assert run() == {}
    assert (Run.objects.count(), Export.objects.count()) == (2, 1)

    project.edit("teams.csv", "Archive", "Library")
    assert run() == succeeded("landing.teams", "bronze.teams", "silver.teams", "gold.csv")
    project.edit("sources/teams.yaml", "name: name", "name: id")
    project.load()
    assert states(curator_api)["silver.teams"] == "outdated"
    assert run() == succeeded("bronze.teams", "silver.teams", "gold.csv")
    curator_api.post("/api/v1/decisions/", {"action": "approve", "candidates": [f"{KEYWORDS}python"]})
    assert states(curator_api)["gold.csv"] == "outdated"
    assert run() == succeeded("gold.csv")
    project.edit("project.yaml", "code: TEAM", "code: T")
    project.load()
    assert run() == succeeded("gold.csv")
    assert run(force=True, namespace=["teams"]) == succeeded("bronze.teams", "silver.teams")
    assert run() == {}


def test_a_failed_step_stops_only_what_depends_on_it(project):
    (project.folder / "teams.csv").unlink()
    assert run() == succeeded("landing.courses", "bronze.courses", "silver.courses") | {
        "landing.teams": "failed",
        **dict.fromkeys(["bronze.teams", "silver.teams", "gold.csv"], "blocked"),
    }
    assert "teams.csv" in Step.objects.get(status="failed").message
    assert "landing.teams" in Step.objects.get(name="gold.csv").message


def test_later_steps_read_what_landed_and_the_run_takes_over_the_table(project, viewer_client, viewer_api):
    assert run(nodes=["silver.teams"]) == {"silver.teams": "failed"}
    assert run(to_nodes=["bronze.teams"]) == succeeded("landing.teams", "bronze.teams")
    assert not Run.objects.exists()
    step = Step.objects.get(name="bronze.teams")
    table = b"".join(viewer_client.get(f"/pipeline/steps/{step.pk}/table/").streaming_content)
    assert pq.read_table(io.BytesIO(table))["name"].to_pylist() == ["Archive"]

    project.edit("teams.csv", "Archive", "Library")
    assert run(nodes=["silver.teams"]) == succeeded("silver.teams")
    assert project.graph().nodes["t1"]["name"] == "Archive"
    assert ask_for(Run.objects.get()).file == step.result["file"]
    assert [run(nodes=["landing.teams"]) for _ in range(2)] == [succeeded("landing.teams"), {}]
    assert [states(viewer_api)[f"{layer}.teams"] for layer in ("bronze", "silver")] == ["outdated"] * 2


def test_runs_made_outside_the_pipeline_count(project, viewer_api):
    run(namespace=["teams"])
    project.edit("teams.csv", "Archive", "Library")
    project.ingest("teams")
    project.ingest("courses")
    found = states(viewer_api)
    assert [found[f"{layer}.courses"] for layer in ("landing", "bronze", "silver")] == [
        "succeeded",
        "not run",
        "succeeded",
    ]
    assert found["bronze.teams"] == "outdated"
    assert run(namespace=["silver"]) == {}


def test_the_api_selects_cancels_and_refuses(project, curator_api, viewer_api):
    url = "/api/v1/pipeline/runs/"
    assert viewer_api.post(url, {}).status_code == 403
    for body in ([], {"nodes": ["nope"]}, {"from-nodes": ["gold.csv"]}, {"nodes": 3}, {"nodes": ""}):
        assert curator_api.post(url, body).status_code == 400, body
    response = curator_api.post(url, {"namespace": "landing,bronze"})
    assert (response.status_code, response.data["status"]) == (202, "queued")
    assert [step["status"] for step in response.data["steps"]] == ["queued", "waiting"] * 2
    assert curator_api.post(url, {"namespace": ["landing", "bronze"]}).data["id"] == response.data["id"]
    runs.execute(Step.objects.first().pk)
    cancelled = curator_api.post(f"{url}{response.data['id']}/cancel/").data
    assert [step["status"] for step in cancelled["steps"]] == ["succeeded", *["cancelled"] * 3]
    assert curator_api.post(f"{url}{response.data['id']}/cancel/").status_code == 409


def test_the_page_takes_a_fixed_number_of_queries(project, viewer_client):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert viewer_client.get("/pipeline/?step=silver.teams").status_code == 200
        return len(captured)

    run(namespace=["teams"])
    few = queries()
    run()
    assert queries() == few


def test_a_curator_runs_a_step_from_the_picture(project, page, axe):
    page.goto("/pipeline/")
    page.get_by_role("link", name="silver.teams: not run").click()
    axe(page)
    page.get_by_role("button", name="Run up to here").click()
    page.get_by_role("link", name="landing.teams: queued").wait_for()
    work()
    page.get_by_role("link", name="silver.teams: succeeded").wait_for()
    assert Source.objects.get(name="teams").published.user.username == "curator"
    page.set_viewport_size({"width": 375, "height": 700})
    axe(page)
    run(nodes=["gold.csv"])
    page.goto("/exports/")
    axe(page)


def test_workers_run_the_pipeline_and_build_exports(portal, tmp_path):
    portal.run("load", add_teams(Catalogue(tmp_path / "project")).folder)
    token, server = portal.token(), portal.serve()
    steps = json.loads(portal.run("run", "--queue", "--json", "--to-nodes", "gold.csv").stdout)
    assert [step["status"] for step in steps] == ["succeeded"] * 7
    _, export = server.request("POST", "/api/v1/exports/", token, {"format": "neo4j"})
    wait_for(
        lambda: server.request("GET", f"/api/v1/exports/{export['id']}/", token)[1]["download"], "the export"
    )


def test_the_command_runs_steps_side_by_side_and_outlives_a_crash(portal, tmp_path):
    catalogue = add_teams(Catalogue(tmp_path / "project"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/courses.csv"
        catalogue.edit("sources/courses.yaml", "file: courses.csv", f"url: '{address}'")
        portal.run("load", catalogue.folder)
        with portal.popen("run", "--to-nodes", "gold.csv") as command, silent.accept()[0]:
            assert any(line.split()[:2] == ["silver.teams", "succeeded"] for line in command.stdout)
            worker = portal.python(
                "from projects.models import Step; print(Step.objects.get(status='running').worker)"
            )
            os.kill(int(worker.rpartition(":")[2]), signal.SIGKILL)
            stdout, stderr = command.communicate(timeout=60)
    assert command.returncode == 1
    assert "landing.courses failed. Its worker stopped" in stderr
    assert stdout.count("blocked") == 3


def test_the_steps_of_a_command_that_has_gone_are_cancelled(project, monkeypatch):
    started = runs.start(None, Selection(), here=True)
    runs.recover()
    assert started.status == "queued"
    monkeypatch.setattr("projects.pipeline.runs.is_gone", lambda worker: worker == started.command)
    runs.recover()
    assert started.status == "cancelled"
