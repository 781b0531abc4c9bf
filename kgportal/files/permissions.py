"""File permissions that keep the portal's state from the machine's other users."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from django.conf import settings

OTHERS = stat.S_IRWXG | stat.S_IRWXO
PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
OWN_ENTRIES = ("files", "sparql", "embeddings", "request-counts", ".env", "last-fault.log")


def protect_home() -> None:
    """Make the home folder private, and the portal's files in it, which earlier releases left readable.

    The files need that too, since the folder may be somebody else's, as a mounted volume often is.
    """
    home: Path = settings.KGPORTAL_HOME
    if not home.stat().st_mode & stat.S_ISVTX:  # A folder such as /tmp is shared on purpose.
        make_private(home)
    for name in OWN_ENTRIES:
        if make_private(home / name):
            for path in (home / name).rglob("*"):
                make_private(path)

    database = settings.DATABASES["default"]
    if database["ENGINE"].endswith("sqlite3"):
        _protect_database(Path(database["NAME"]))
    if settings.CELERY_BROKER_URL.endswith("/broker.sqlite3"):
        _protect_database(home / "broker.sqlite3")


def make_private(path: Path) -> bool:
    """Take every permission from group and others, and say whether they had any."""
    with suppress(OSError):  # It is missing, or is not ours to change.
        if (mode := stat.S_IMODE(path.stat().st_mode)) & OTHERS and not path.is_symlink():
            path.chmod(mode & ~OTHERS)
            return True
    return False


def _protect_database(path: Path) -> None:
    # SQLite takes an empty file for a new database, and gives its logs the mode of that file.
    with suppress(OSError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE_FILE))
    for suffix in ("", "-wal", "-shm"):
        make_private(Path(f"{path}{suffix}"))
