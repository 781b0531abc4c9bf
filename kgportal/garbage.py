import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 5_000_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For work that makes many small objects and no cycle. Searching those would only cost time."""
    usual = gc.get_threshold()
    gc.set_threshold(_SELDOM)
    try:
        yield
    finally:
        if usual[0] != _SELDOM:  # Else a caller, or another thread, will.
            gc.set_threshold(*usual)


@contextmanager
def importing() -> Iterator[None]:
    """For large imports. A command, which has frozen its first ones, never searches these either.

    A worker must, since freezing would keep the garbage of its earlier jobs for good.
    """
    modules = len(sys.modules)
    with seldom_collecting():
        yield
        if gc.get_freeze_count() and len(sys.modules) > modules:
            gc.freeze()
