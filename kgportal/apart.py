"""Work that a user's text can make endless, done in a copy of the process that can be ended."""

import os
import pickle
import resource
import signal
import sys
import time
from collections.abc import Callable
from typing import NoReturn, TypeVar

from kgportal.errors import PortalError

T = TypeVar("T")


def apart(work: Callable[[], T], *, seconds: int, megabytes: int) -> T:
    """What `work` returns. It must not use the database, whose connection the copy shares."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        _work_and_exit(work, writing, seconds, megabytes)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            result, problem = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        problem = "It used up the time or the memory that it may."
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if problem:
        raise PortalError(problem)
    return result


def _work_and_exit(work: Callable[[], object], writing: int, seconds: int, megabytes: int) -> NoReturn:
    def end(result: object, problem: str = "") -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, 0)
        with os.fdopen(writing, "wb") as pipe:
            pickle.dump((result, problem), pipe)
        os._exit(0)

    def watch(*_: object) -> None:
        if time.process_time() > seconds:
            end(None, f"It takes longer than {seconds} s.")
        if _peak_megabytes() > most:
            end(None, f"It needs more than {megabytes:,} MB of memory.")

    try:
        most = _peak_megabytes() + megabytes
        # Python runs the handler between its own steps, and inside those of a regular expression.
        signal.signal(signal.SIGALRM, watch)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        end(work())
    except Exception as error:
        end(None, str(error) or type(error).__name__)
    finally:
        os._exit(1)


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
