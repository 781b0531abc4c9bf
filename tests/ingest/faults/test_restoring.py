"""Backups of a portal that is at work, and what a restore leaves of the portal that it replaces."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.portal import wait_for
from tests.ingest.faults.scene import ServedScene

BACK_UP = """
import time
from pathlib import Path
from django.conf import settings
from kgportal.backups.backup import back_up

def pause(doing):
    gate = settings.KGPORTAL_HOME / "gate-backup"
    if doing == "Table mappings.term":
        gate.with_name("at-backup").write_text("1")
        while gate.exists():
            time.sleep(0.05)

back_up(Path(%r), tick=pause)
"""


@pytest.fixture
def scene(portal, tmp_path):
    return ServedScene(portal, tmp_path)


def searched(scene):
    return {each["id"] for each in scene.api("GET", "records/?q=New")["results"]}


def queried(scene):
    """The candidates that SPARQL knows of; none while it does not answer."""
    query = "SELECT ?x { ?x <urn:kgportal:skos:candidate> true }"
    status, body = scene.server.request("GET", f"/sparql?query={quote(query)}", scene.token)
    rows = json.loads(body)["results"]["bindings"] if status == 200 else []
    return {row["x"]["value"].removeprefix(KEYWORDS) for row in rows}


def test_a_backup_taken_during_a_run_and_a_decision_restores_one_moment(scene, tmp_path):
    portal, backup = scene.portal, tmp_path / "portal.zip"
    old, new = scene.next_edition()
    with ThreadPoolExecutor() as pool, scene.gate("backup") as halfway:
        with scene.gate("withdrawing") as arrival:
            run, _ = scene.start(), arrival()
            written = pool.submit(portal.python, BACK_UP % str(backup))
            halfway()
            scene.api("POST", "decisions/", {"action": "reject", "candidates": [f"{KEYWORDS}topic{old}"]})
        scene.assert_succeeds(run, new)
        _, newer = scene.next_edition()
        later = scene.start()
        scene.assert_succeeds(later, newer)
    written.result()
    assert searched(scene) == {f"c{newer}"}
    wait_for(lambda: queried(scene) == {f"topic{newer}"}, "the SPARQL index")
    scene.server.stop()

    portal.run("restore", backup, "--force")
    scene.assert_shows(old)
    assert portal.python("from ingest.models import Run; print(Run.objects.first().status)") == "queued"
    with scene.gate("starting"):
        scene.serve()
        assert searched(scene) == {f"c{old}"}
        assert scene.awaiting() == {f"topic{old}": 1}

        def shows_the_restored_graph():
            found = queried(scene)
            assert found <= {f"topic{old}"}
            return found

        wait_for(shows_the_restored_graph, "the SPARQL index")
    scene.assert_succeeds(run, new)

    # The backup has the log file of the later run, but not its row.
    _, newest = scene.next_edition()
    [again] = json.loads(portal.run("ingest", "--json").stdout)
    assert again["id"] == later
    assert f"topic{newest}" in Path(again["log"]).read_text()

    portal.run("restore", backup, "--force")
    scene.assert_succeeds(run, new)
    assert searched(scene) == {f"c{new}"}
    wait_for(lambda: queried(scene) == {f"topic{new}"}, "the SPARQL index of a portal that was left running")
