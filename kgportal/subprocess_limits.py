"""Running a function in a forked process, with limits on its time and memory."""

import gc
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import NoReturn, TypeVar

from kgportal.errors import PortalError
from kgportal.jobs.cancellation import stop_if_cancelled

T = TypeVar("T")

_POLL_SECONDS = 0.1


class LimitError(PortalError):
    """The work needs more than it may have. The message says of what, and the caller adds which work."""


def run_limited(work: Callable[[], T], *, seconds: int, megabytes: int) -> T:
    """What `work` returns. It must not use the database, whose connection the child process shares.

    Cancelling the job that waits for it ends the child.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        _work_and_exit(work, writing, seconds, megabytes)
    os.close(writing)
    outcome = None
    try:
        with os.fdopen(reading, "rb") as pipe, suppress(EOFError, pickle.UnpicklingError):
            while not wait([reading], _POLL_SECONDS):
                stop_if_cancelled()
            outcome = pickle.load(pipe)
    finally:
        os.kill(child, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
    if outcome is None:
        if os.waitstatus_to_exitcode(status) == -signal.SIGPROF:
            raise LimitError(f"It takes longer than {seconds:,} s.")
        raise LimitError("It used up the time or the memory that it may.")
    result, error = outcome
    if error:
        raise error
    return result


def _work_and_exit(work: Callable[[], object], writing: int, seconds: int, megabytes: int) -> NoReturn:
    too_large = LimitError(f"It needs more than {megabytes:,} MB of memory.")

    def end(result: object, error: PortalError | None = None) -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)
        with os.fdopen(writing, "wb") as pipe:
            pickle.dump((result, error), pipe)
        os._exit(0)

    def watch_memory(*_: object) -> None:
        if _peak_megabytes() > most:
            end(None, too_large)

    try:
        # A collection would touch, and so copy, all the memory that is shared with the parent.
        gc.freeze()
        most = _peak_megabytes() + megabytes
        # Python runs this handler only between its own steps. The kernel's limits also hold inside C code.
        signal.signal(signal.SIGALRM, watch_memory)
        signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
        _limit_address_space(2 * megabytes)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        end(work())
    except MemoryError:
        end(None, too_large)
    except PortalError as error:
        end(None, error)
    except Exception as error:
        end(None, PortalError(str(error) or type(error).__name__))
    finally:
        os._exit(1)


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def _limit_address_space(more_megabytes: int) -> None:
    """Only Linux has this limit. A lower one that the operator has set stays."""
    with suppress(OSError, ValueError):
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        limit = size + (more_megabytes << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))
