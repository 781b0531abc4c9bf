import json
import sqlite3
from contextlib import closing

import pytest

from tests.kgportal.test_stored_portals import STORED, unpacked

PENDING = """
DELETE FROM ingest_stale; DELETE FROM ingest_due;
INSERT INTO ingest_stale (node) VALUES ('b'), ('a'), ('b');
INSERT INTO ingest_due (kind, owner, keys, created)
    VALUES ('graph', 77, '["urn:gone"]', '2026-01-01 00:00:00');
"""
DUE = """
import json
from kgportal.db.upgrade import migrate_if_needed
from ingest.models import Consumer, GraphChange

migrate_if_needed()
due = map(GraphChange.objects.due, [Consumer.SEARCH, Consumer.SPARQL])
print(json.dumps([each.values_list("kind", "keys")[0] for each in due]))
"""


@pytest.mark.one_database
def test_an_older_portals_pending_changes_move_to_the_change_log(tmp_path):
    portal = unpacked(STORED[0], tmp_path / "home")
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", isolation_level=None)) as database:
        database.executescript(PENDING)
    assert json.loads(portal.python(DUE).splitlines()[-1]) == [["nodes", ["a", "b"]], ["graph", ["urn:gone"]]]
