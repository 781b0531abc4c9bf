import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows what is being done, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda doing: None
        return
    from tqdm import tqdm

    with tqdm(bar_format="[{elapsed}] {desc}", leave=False) as line:
        yield line.set_description_str
