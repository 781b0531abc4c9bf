import os
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from django.db import connection

from ingest.graph.index import upkeep
from kgportal import garbage
from kgportal.jobs import heartbeats

SHARED = Path(os.environ.get("KGPORTAL_TEST_DATA", Path(__file__).resolve().parents[2] / "shared"))

pytest_plugins = [
    "tests.fixtures.accounts",
    "tests.fixtures.browser",
    "tests.fixtures.catalogue",
    "tests.fixtures.cleaning",
    "tests.fixtures.genes",
    "tests.fixtures.jobs",
    "tests.fixtures.library",
    "tests.fixtures.portal",
    "tests.fixtures.suggestions",
    "tests.fixtures.templates",
    "tests.fixtures.web",
]


SLOW_FIXTURES = {"portal_template", "unused_portal", "oxigraph_url", "shared", "transactional_db"}
SLOW_FIXTURES |= {"parts", "cramped"}  # Of the fault tests, which start servers of their own.
# Loading and ingesting a project takes a quarter of a second, so `make quick` does it only for these.
CORE = ("tests/ingest/runs/test_execution", "tests/mappings/decisions", "tests/mappings/resolution")


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.one_database)
    ingests = "catalogue" in item.fixturenames and not item.nodeid.startswith(CORE)
    if ingests or SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("one_database"):
        item.add_marker(pytest.mark.slow)


def missing(reason):
    """Skip a test that lacks something, except in CI, which must run them all."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        missing(f"The public test data is not in {SHARED}; KGPORTAL_TEST_DATA names another folder.")
    return SHARED


@pytest.fixture(autouse=True, scope="session")
def _time_to_index():
    """A page gives the index a second or two, which a busy machine can overrun. No time stays no time."""
    work = upkeep._work_until
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(upkeep, "_work_until", lambda end: work(end + 60 * (end > time.monotonic() + 0.5)))
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_heartbeat_in_a_transaction():
    """Its thread could not see a job that the test has not committed, and would take it for cancelled."""
    real = heartbeats.repeating

    def repeating(*arguments, **options):
        return nullcontext() if connection.in_atomic_block else real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(heartbeats, "repeating", repeating)
        yield


def pytest_collection_finish():
    """Spares the garbage collector the million objects of modules and tests."""
    garbage.freeze()


@pytest.fixture(autouse=True)
def _own_files(settings, tmp_path_factory):
    """Each test's runs start again at id 1, so their files must not meet."""
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
