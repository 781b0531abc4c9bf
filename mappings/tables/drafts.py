"""An uploaded table, kept between its summary and the click that applies it."""

import re
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from kgportal.errors import PortalError

_FOLDER = "table-imports"
_KEPT = timedelta(days=1)


def keep(data: bytes) -> str:
    token = uuid4().hex
    default_storage.save(f"{_FOLDER}/{token}", ContentFile(data))
    for name in default_storage.listdir(_FOLDER)[1]:
        with suppress(FileNotFoundError):
            if default_storage.get_modified_time(f"{_FOLDER}/{name}") < timezone.now() - _KEPT:
                discard(name)
    return token


def read(token: str) -> bytes:
    if not re.fullmatch("[0-9a-f]{32}", token) or not default_storage.exists(f"{_FOLDER}/{token}"):
        raise PortalError("This import was already applied, or is over a day old. Give the file again.")
    with default_storage.open(f"{_FOLDER}/{token}") as file:
        return file.read()


def discard(token: str) -> None:
    default_storage.delete(f"{_FOLDER}/{token}")
