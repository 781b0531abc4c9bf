"""The machine's other users can read nothing of a portal."""

import os

import pytest

from tests.fixtures.catalogue import Catalogue

pytestmark = pytest.mark.one_database


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(*paths):
    return [path for path in paths if path.stat().st_mode & 0o077]


def test_a_home_folder_that_exists_becomes_private_and_so_does_a_dump(unused_portal, tmp_path):
    home, dump = unused_portal.home, tmp_path / "dump"
    (home / "files" / "logs").mkdir(parents=True)
    (home / "files" / "logs" / "old.csv").write_text("left open by an earlier release")
    (home / ".env").write_text("KGPORTAL_TIME_ZONE=Europe/Vienna\n")
    unused_portal.run("load", Catalogue(tmp_path / "project").folder)
    unused_portal.run("ingest")
    unused_portal.run("dump", dump)

    assert list(home.glob("files/landing/*/*"))
    assert open_to_others(home, home / ".env", *home.glob("*.sqlite3"), *home.glob("files/**/*")) == []
    assert open_to_others(dump, *dump.rglob("*")) == []
