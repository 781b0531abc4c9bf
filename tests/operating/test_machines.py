"""A web server, a scheduler and two workers that share real servers, and no disk."""

import csv
import io
import json
import subprocess
import zipfile

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from kgportal.serving import oxigraph
from tests.fixtures.catalogue import ACT, KEYWORDS, Catalogue, Exported
from tests.fixtures.portal import DATABASE_URL, Portal, wait_for

pytestmark = pytest.mark.skipif(
    not DATABASE_URL.startswith("postgres"), reason="Machines share a PostgreSQL database."
)
ROWS = 60


@pytest.fixture
def oxigraph_url():
    address = oxigraph.free_address()
    with subprocess.Popen(oxigraph.command("serve", f"--bind={address}"), stderr=subprocess.DEVNULL) as store:
        yield f"http://{address}"
        store.terminate()


@pytest.fixture
def machine(bucket, redis_url, oxigraph_url, portal, tmp_path):
    machines = []

    def make(name):
        (tmp_path / name).mkdir()
        machines.append(Portal(tmp_path / name / "home", portal.env["DATABASE_URL"]))
        machines[-1].env |= bucket | {
            "CELERY_BROKER_URL": redis_url,
            "KGPORTAL_OXIGRAPH_URL": oxigraph_url,
            "KGPORTAL_SETTINGS": "tests.operating.machine_settings",
            "KGPORTAL_PART_ROWS": "1",
            "KGPORTAL_WORKERS": "1",
            "KGPORTAL_LOG_FORMAT": "json",
            "KGPORTAL_LOG_LEVEL": "info",
        }
        return machines[-1]

    yield make
    servers = [server for each in machines for server in each.servers]
    for server in servers:
        server.process.terminate()
    for server in servers:
        server.process.wait(30)
        print(server.output[-3000:])


def test_machines_that_share_no_disk_make_one_portal(machine, portal, tmp_path):
    web, scheduler, workers = machine("web"), machine("scheduler"), [machine("one"), machine("two")]
    project = Catalogue(tmp_path / "project")
    source = yaml.safe_load((project.folder / "sources/courses.yaml").read_text())
    (project.folder / "sources/courses.yaml").unlink()
    mapping = {key: source[key] for key in ("nodes", "edges")}
    web.run("load", project.folder)
    token = web.token()
    for worker in workers:
        worker.start("worker")
    scheduler.start("serve", "--only", "scheduler")
    server = web.serve(web.env["CELERY_BROKER_URL"], "--only", "web")

    def call(method, path, **options):
        headers = {"Authorization": f"Token {token}"}
        reply = httpx.request(
            method, server.url + path, headers=headers, timeout=90, trust_env=False, **options
        )
        assert reply.is_success, reply.text
        return reply

    def finished(path):
        wait_for(lambda: call("GET", path).json()["status"] not in ("queued", "running"), path, 240)
        work = call("GET", path).json()
        assert work["status"] == "succeeded", work
        return work

    def metric(name, **labels):
        families = text_string_to_metric_families(call("GET", "/metrics").text)
        samples = [each for family in families for each in family.samples if each.name == f"kgportal_{name}"]
        return sum(each.value for each in samples if labels.items() <= each.labels.items())

    # Both workers are busy with long tasks, and a third waits; quick tasks pass them all.
    holds = [tmp_path / f"hold-{number}" for number in range(3)]
    tasks = "from tests.kgportal.slow_tasks import hold, touch\n"
    web.python(f"{tasks}for path in {list(map(str, holds))}: hold.delay(path)")
    wait_for(lambda: sum(path.exists() for path in holds) == 2, "both workers to be busy")
    web.python(f"{tasks}touch.delay({str(tmp_path / 'quick')!r})")
    wait_for((tmp_path / "quick").exists, "the quick task")
    assert sum(path.exists() for path in holds) == 2
    while holds:
        begun = wait_for(lambda: next((path for path in holds if path.exists()), None), "a long task")
        holds.remove(begun)
        begun.unlink()

    rows = [f"c{n},Course {n},2020,analysing,Topic Model|t{n % 3},," for n in range(ROWS)]
    text = "\n".join(["id,title,year,activities,topics,teams,after", *rows])
    fetch = call("POST", "/api/v1/uploads/", files={"files": ("courses.csv", text)}).json()
    call("POST", "/api/v1/sources/", json={"name": "courses", "fetch": fetch, "mapping": mapping})
    run = finished(f"/api/v1/runs/{call('POST', '/api/v1/sources/courses/runs/').json()['id']}/")
    assert (run["records"], run["new_candidates"]) == (ROWS, 4)
    candidates = call("GET", "/api/v1/candidates/").json()["results"]
    uses = {each["uri"].removeprefix(KEYWORDS): each["occurrences"] for each in candidates}
    assert (len(candidates), uses) == (4, {"topic+model": ROWS} | {f"t{n}": ROWS // 3 for n in range(3)})
    log = call("GET", run["log"].removeprefix(server.url)).content.decode("utf-8-sig")
    assert len(list(csv.DictReader(io.StringIO(log)))) == 4

    decision = {"action": "map", "candidates": [f"{KEYWORDS}topic+model"], "concepts": [f"{ACT}ner"]}
    call("POST", "/api/v1/decisions/", json=decision)
    export = f"/api/v1/exports/{call('POST', '/api/v1/exports/', json={'format': 'csv'}).json()['id']}/"
    finished(export)
    with zipfile.ZipFile(io.BytesIO(call("GET", f"{export}download/").content)) as archive:
        archive.extractall(tmp_path / "export")
    graph = Exported.read(tmp_path / "export")
    assert (len(graph.records()), graph.candidates()) == (ROWS, {"t0", "t1", "t2"})
    assert ("activity", "Named entity recognition") in graph.links("c7")

    call("POST", "/api/v1/graphs/", json={"iri": "urn:graph"})
    turtle = {"files": ("a.ttl", "<urn:a> <urn:b> <urn:c> .")}
    [submitted] = call("POST", "/api/v1/submissions/?graph=urn:graph", files=turtle).json()["runs"]
    finished(f"/api/v1/runs/{submitted['id']}/")
    wait_for(lambda: call("GET", "/api/v1/sparql/status/").json()["state"] == "current", "the index")
    query = f"ASK {{ <urn:a> <urn:b> <urn:c> . <https://example.org/test/c7> ?p <{ACT}ner> }}"
    assert call("GET", "/sparql", params={"query": query}).json()["boolean"]

    assert [metric("processes", kind=kind) for kind in ("web", "scheduler", "long", "quick")] == [1, 1, 2, 2]
    assert metric("store_up") == 4
    # Whichever of the web server's processes answers, it counts the requests of all.
    before = metric("requests_total", view="projects:metrics")
    assert [metric("requests_total", view="projects:metrics") - before for _ in range(8)] == list(range(1, 9))
    workers[0].servers[0].stop()
    wait_for(lambda: metric("processes", kind="long") == 1, "the worker to sign off")

    assert not any((each.home / "files").exists() for each in (web, scheduler, *workers))
    entries = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    assert ("POST", "/api/v1/decisions/", 201) in [
        tuple(map(e.get, ("method", "path", "status"))) for e in entries
    ]
    assert token not in server.output
