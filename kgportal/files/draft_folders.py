import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgportal.errors import PortalError
from kgportal.files.permissions import PRIVATE_FILE, PRIVATE_FOLDER


@contextmanager
def draft_folder(folder: Path, *, force: bool, private: bool = False) -> Iterator[Path]:
    """Yields a temporary folder, and moves its files into `folder` only if the block succeeds.

    With `private`, only their owner can read the files, and the folders that are made for them.
    """
    if folder.exists() and not folder.is_dir():
        raise PortalError(f"{folder} is a file, not a folder.")
    if not force and folder.exists() and any(folder.iterdir()):
        raise PortalError(f"{folder} is not empty. To write into it all the same, use --force.")
    mode = PRIVATE_FOLDER if private else 0o777
    folder.mkdir(mode, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        draft = Path(name)
        yield draft
        for path in sorted(draft.rglob("*")):
            target = folder / path.relative_to(draft)
            if path.is_dir():
                if any(each.is_file() for each in path.rglob("*")):
                    target.mkdir(mode, exist_ok=True)
                continue
            if private:
                path.chmod(PRIVATE_FILE)
            path.replace(target)
