import threading
import time
from contextlib import closing
from itertools import count

import pytest

from kgportal.jobs import cancellation
from kgportal.jobs.ahead import MOST_READY, ahead
from kgportal.jobs.cancellation import StoppedError, cancellable, stop_if_cancelled


def test_items_come_in_order_from_another_thread_and_then_its_error():
    def items():
        yield from ((n, threading.current_thread()) for n in range(20))
        raise KeyError("the last")

    taken = []
    with pytest.raises(KeyError, match="the last"):
        taken.extend(ahead(items()))
    assert [n for n, _ in taken] == list(range(20))
    assert threading.current_thread() not in {thread for _, thread in taken}


def test_only_a_few_are_made_ahead_and_the_rest_is_closed():
    made, closed = [], threading.Event()

    def items():
        try:
            for n in count():
                made.append(n)
                yield n
        finally:
            closed.set()

    with closing(ahead(items())) as some:
        assert next(some) == 0
        time.sleep(0.2)
    assert closed.wait(10)
    assert len(made) <= MOST_READY + 2


def test_other_work_is_done_while_no_item_is_ready():
    chores, done = [1, 2, 3], threading.Event()

    def items():
        yield done.wait(10)

    def meanwhile():
        if not chores:
            done.set()
        return bool(chores and chores.pop())

    assert (list(ahead(items(), meanwhile)), chores) == ([True], [])


def test_cancelling_the_job_stops_the_item_in_the_making(monkeypatch):
    monkeypatch.setattr(cancellation, "SECONDS_BETWEEN_CHECKS", 0)
    ended = threading.Event()

    def items():
        try:
            while True:
                stop_if_cancelled()
                time.sleep(0.01)
        finally:
            ended.set()
        yield

    def cancelled():
        raise StoppedError

    with pytest.raises(StoppedError), cancellable(cancelled):
        next(ahead(items()))
    assert ended.wait(10)
