import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgportal.errors import PortalError


@contextmanager
def filling(folder: Path, *, force: bool) -> Iterator[Path]:
    """A draft folder whose files move into `folder` once all are written, so a failure leaves no half."""
    if folder.exists() and not folder.is_dir():
        raise PortalError(f"{folder} is a file, not a folder.")
    if not force and folder.exists() and any(folder.iterdir()):
        raise PortalError(f"{folder} is not empty. To write into it all the same, use --force.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        draft = Path(name)
        yield draft
        for path in sorted(draft.rglob("*")):
            if path.is_file():
                target = folder / path.relative_to(draft)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
