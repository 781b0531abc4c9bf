import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import connection

from kgportal.models import Project


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps a line of its own.")
def test_a_waiting_writer_goes_before_one_that_never_pauses(transactional_db):
    started, done, begun = Event(), Event(), []

    def write_on():
        while not done.is_set() and len(begun) < 40:
            with Project.lock():
                begun.append(True)
                started.set()
                time.sleep(0.2)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(write_on)
        started.wait()
        with Project.lock():
            passed = len(begun)
            done.set()
        busy.result()
    assert passed <= 3
