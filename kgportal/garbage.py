import gc
from collections.abc import Iterator
from contextlib import contextmanager

_USUAL = gc.get_threshold()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For work that makes many small objects and no cycle. Searching those would only cost time."""
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL)
