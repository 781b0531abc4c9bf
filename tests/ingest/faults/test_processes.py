"""Whatever dies, the graph is the old one or the new one, decisions last, and every run ends."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.portal import Portal, open_portal
from tests.ingest.faults.scene import Scene, ServedScene
from tests.ingest.faults.servers import own_postgresql, own_redis

RUNS = "from ingest.models import Run\n"
CAUSE = "No space left|File too large|disk is full|disk I/O error"


@pytest.fixture(scope="module")
def scene(portal_template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with open_portal(folder / "home", portal_template) as portal:
        yield ServedScene(portal, folder)


@pytest.mark.parametrize(
    "stage", ["fetching", "staging", "withdrawing", "compacting", "resolving", "publishing"]
)
def test_a_run_whose_worker_is_killed_shows_nothing_and_resumes(scene, stage):
    old, new = scene.next_edition()
    with scene.gate(stage) as arrival:
        run, worker = scene.start(), arrival()
        with scene.gate("starting") as return_of_the_run:
            os.kill(worker, signal.SIGKILL)
            assert return_of_the_run() != worker
            scene.assert_shows(old)
            assert scene.awaiting() == {f"topic{old}": 1}
    scene.assert_succeeds(run, new)


def test_a_worker_that_is_killed_after_publishing_leaves_the_new_graph(scene):
    _, new = scene.next_edition()
    with scene.gate("published") as arrival:
        run = scene.start()
        os.kill(arrival(), signal.SIGKILL)
    scene.assert_succeeds(run, new)
    assert f"topic{new}" in scene.server.request("GET", scene.run(run)["log"], scene.token)[1]


def test_a_run_that_kills_each_worker_fails_with_a_reason(scene):
    old, new = scene.next_edition()
    with scene.gate("withdrawing") as arrival:
        run = scene.start()
        for _ in range(3):
            worker = arrival()
            (scene.portal.home / "at-withdrawing").unlink()
            os.kill(worker, signal.SIGKILL)
        ended = scene.end_of(run)
    assert ended["status"] == "failed"
    assert "each of 3 times" in ended["error"]
    scene.assert_shows(old)
    scene.assert_succeeds(scene.start(), new)


def test_a_task_delivered_twice_and_a_source_started_twice_double_nothing(scene):
    _, new = scene.next_edition()
    with scene.gate("staging") as arrival:
        first, _ = scene.start(), arrival()
        second = scene.start()
        assert scene.start() == second != first
        scene.portal.python(f"{RUNS}from kgportal.jobs.runner import send\n[*map(send, Run.objects.all())]")
        time.sleep(2)  # For the idle worker to take these tasks.
        assert [scene.run(each)["status"] for each in (first, second)] == ["running", "queued"]
    scene.assert_succeeds(second, new)
    assert [scene.run(each)["records_added"] for each in (first, second)] == [1, 0]
    attempts = f"{RUNS}print(*Run.objects.filter(pk__gte={first}).values_list('attempt', flat=True))"
    assert scene.portal.python(attempts) == "1 1"


def family_of(pid):
    return [pid, *(each.pid for each in psutil.Process(pid).children(recursive=True))]


def test_workers_that_are_replaced_while_the_broker_is_read_can_use_it(scene):
    _, new = scene.next_edition()
    with scene.gate("polling") as arrival:
        for worker in family_of(arrival())[1:]:
            os.kill(worker, signal.SIGKILL)
        time.sleep(2)  # For the pool to notice.
    with scene.gate("staging") as arrival:
        scene.start(), arrival()
        sent_by_the_worker = scene.start()
    scene.assert_succeeds(sent_by_the_worker, new)
    assert "database is locked" not in scene.server.output


def test_a_decision_and_a_run_outlast_the_death_of_the_whole_server(scene):
    old, new = scene.next_edition()
    with scene.gate("withdrawing") as arrival:
        run, _ = scene.start(), arrival()
        processes = family_of(scene.server.process.pid)
        approval = {"action": "approve", "candidates": [f"{KEYWORDS}topic{old}"]}
        scene.api("POST", "decisions/", approval)
        for each in processes:
            with suppress(ProcessLookupError):
                os.kill(each, signal.SIGKILL)
        scene.server.process.wait()
    try:
        scene.assert_shows(old)
        assert scene.graph().nodes[f"{KEYWORDS}topic{old}"]["candidate"] is False
    finally:
        scene.serve()
    scene.assert_succeeds(run, new)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("restarts")
    with own_postgresql() as database, own_redis() as broker:
        portal = Portal(folder / "home", database.url)
        try:
            yield ServedScene(portal, folder, broker.url), database, broker
        finally:
            for server in portal.servers:
                server.stop()
                print(server.output)


def test_the_broker_restarts_and_forgets_its_tasks(parts):
    scene, _, broker = parts
    _, new = scene.next_edition()
    with scene.gate("staging") as arrival:
        running, _ = scene.start(), arrival()
        broker.kill()
    try:
        scene.assert_succeeds(running, new)
        _, newer = scene.next_edition()
        waiting = scene.start()
    finally:
        broker.start()
    scene.assert_succeeds(waiting, newer)


@pytest.mark.parametrize("stage", ["staging", "publishing"])
def test_the_database_crashes_and_is_away_when_the_worker_goes_on(parts, stage):
    scene, database, _ = parts
    old, new = scene.next_edition()
    with scene.gate(stage) as arrival:
        run, _ = scene.start(), arrival()
        database.kill()
    time.sleep(3)
    database.start()
    ended = scene.end_of(run)
    assert ended["status"] == "failed"
    assert "could not read or store its data" in ended["error"]
    scene.assert_shows(old)
    scene.assert_succeeds(scene.start(), new)


@pytest.fixture(params=["on a small tmpfs", "under a limit on file size"])
def cramped(request, tmp_path):
    """A home folder, and a function that runs `ingest` with about so many bytes left to write."""
    disk = tmp_path / "disk"
    disk.mkdir()
    portal = Portal(disk / "home")
    if "limit" in request.param:

        def limited(room):
            limit = (resource.RLIMIT_FSIZE, (room, room))
            return portal.run("ingest", status=1, preexec_fn=lambda: resource.setrlimit(*limit))

        yield portal, limited
        return
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=False).returncode:
        pytest.skip("A tmpfs cannot be mounted here; the limit on file size stands in for it.")

    def filled(room):
        ballast = disk / "ballast"
        ballast.write_bytes(bytes(shutil.disk_usage(disk).free - room))
        result = portal.run("ingest", status=1)
        ballast.unlink()
        return result

    try:
        yield portal, filled
    finally:
        subprocess.run(["umount", disk], check=True)


def test_a_full_disk_fails_the_run_with_that_reason_and_the_next_one_succeeds(cramped, tmp_path):
    portal, ingest_with_room = cramped
    scene = Scene(portal, tmp_path)
    old, new = scene.next_edition(more=20_000)
    last = f"{RUNS}run = Run.objects.first(); print(run.status, bool(run.landing), run.error)"
    for room, landed in [(500_000, False), (2_000_000, True)]:
        assert re.search(CAUSE, ingest_with_room(room).stderr)
        assert re.match(f"failed {landed} .*({CAUSE})", portal.python(last))
        scene.assert_shows(old)
    portal.run("ingest")
    scene.assert_shows(new, more=20_000)
