"""Work that a second thread starts on, and that whoever needs its results helps to finish."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Lock, Thread, main_thread
from typing import Any


class Step:
    """Work that is done once, by the first thread to call it."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._work: Callable[[], Any] | None = work
        self._lock = Lock()

    def __call__(self) -> Any:
        with self._lock:
            if self._work:
                self._result, self._work = self._work(), None
        return self._result


def start(steps: Sequence[Step]) -> None:
    """Take the steps in order, in a thread that does not keep the process from ending."""

    def work() -> None:
        for step in steps:
            if main_thread().is_alive():
                step()

    if steps:
        Thread(target=work, name="encoder", daemon=False).start()


def finish(steps: Sequence[Step]) -> list[Any]:
    """Their results. This thread works from the last step back, until it meets the other."""
    return [step() for step in reversed(steps)][::-1]


def one_ahead(works: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """The result of each. While it is used, another thread works on the next."""
    current = None
    for coming in map(Step, works):
        if current:
            start([coming])
            yield current()
        current = coming
    if current:
        yield current()
