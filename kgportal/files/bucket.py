"""An S3-compatible bucket. Needs the `s3` extra."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from kgportal.errors import PortalError

RANGE_BYTES = 4 << 20


class BucketError(PortalError):
    pass


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") in ("404", "NoSuchKey"):
            raise FileNotFoundError("The file is not in the bucket.") from error
        raise BucketError(f"The portal cannot use its bucket (KGPORTAL_S3_BUCKET): {error}") from error


class Bucket(S3Storage):
    """Like a folder, it never overwrites and reads only what is asked for. Its errors are `PortalError`s."""

    file_overwrite = False
    client_config = Config(connect_timeout=5, retries={"mode": "standard", "total_max_attempts": 3})

    def address(self, name: str) -> str:
        return f"s3://{self.bucket_name}/{self._normalize_name(name)}"

    @_explained()
    def _open(self, name: str, mode: str = "rb") -> File:
        # django-storages would fetch the whole object first, also for a reader that wants its first line.
        ranges = _Ranges(self.bucket.Object(self._normalize_name(name)))
        return File(io.BufferedReader(ranges, RANGE_BYTES), name)

    _save = _explained()(S3Storage._save)
    delete = _explained()(S3Storage.delete)
    exists = _explained()(S3Storage.exists)
    listdir = _explained()(S3Storage.listdir)
    size = _explained()(S3Storage.size)
    get_modified_time = _explained()(S3Storage.get_modified_time)


class _Ranges(io.RawIOBase):
    """An object as a seekable file. Each read is one request, so no connection idles while a run maps."""

    def __init__(self, stored: Any) -> None:
        self._stored, self._size, self._at = stored, stored.content_length, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("Cannot seek to before the start of a file.")
        self._at = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._fetch(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._fetch(self._size)

    @_explained()
    def _fetch(self, count: int) -> bytes:
        end = min(self._at + count, self._size)
        if end <= self._at:
            return b""
        data = self._stored.get(Range=f"bytes={self._at}-{end - 1}")["Body"].read()
        self._at += len(data)
        return data
