import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 5_000_000
_freezes = False
"""`gc.get_freeze_count` would tell, but goes through all that is frozen."""


def freeze() -> None:
    """Spare later collections all that exists now. Call it once a process has loaded what lasts."""
    global _freezes
    _freezes = True
    gc.freeze()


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
    """For large imports. A process that freezes what lasts, as each command does, freezes these too.

    Others do not, since that would keep the garbage of their earlier jobs for good.
    """
    modules = len(sys.modules)
    with seldom_collecting():
        yield
        if _freezes and len(sys.modules) > modules:
            gc.freeze()
