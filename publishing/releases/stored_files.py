"""A release's files in the storage: putting them there, serving them, and clearing away what is half made."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponseBase

from kgportal.columnar import files
from kgportal.errors import ConflictError
from kgportal.files import are_local, chunks_of, is_stored
from kgportal.models.jobs import JobStatus
from kgportal.web.downloads import download
from publishing.models import PublicCopy, Release
from publishing.models.files import ReleaseFile
from publishing.models.releases import FileSet

DRAFTS = "release-drafts"


def store(folder: str, name: str, file: IO[bytes]) -> ReleaseFile:
    file.seek(0)
    checksum = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    size = file.seek(0, 2)
    file.seek(0)
    default_storage.save(folder + name, File(file))
    return ReleaseFile(name, size, checksum)


def file_download(file_set: FileSet, name: str) -> HttpResponseBase:
    file = next((each for each in file_set.listing if each.name == name), None)
    if file is None:
        raise Http404("The release has no such file.")
    stored = file_set.folder + name
    if not is_stored(stored) or default_storage.size(stored) != file.size:
        raise ConflictError(f"The file {name} is damaged or missing. An admin can put it back from a backup.")
    charset = "; charset=utf-8" if file.media_type.startswith("text/") else ""
    response = download(chunks_of(stored), name, file.media_type + charset)
    response["Content-Length"] = file.size
    return response


def delete(names: Iterable[str]) -> None:
    for name in names:
        files.delete(name)
        if are_local():
            with suppress(OSError):  # Until a folder is not empty.
                for folder in list(Path(name).parents)[:-2]:
                    Path(default_storage.path(str(folder))).rmdir()


@contextmanager
def draft(job: FileSet) -> Iterator[Path]:
    """A folder to work in. It is in the home folder, since temporary files may be kept in memory."""
    clear_drafts()
    (drafts := settings.KGPORTAL_HOME / DRAFTS).mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=f"{_owner(job)}-", dir=drafts, ignore_cleanup_errors=True) as name:
        yield Path(name)


def clear_drafts() -> None:
    """Delete what killed workers left on this machine."""
    found = list((settings.KGPORTAL_HOME / DRAFTS).glob("*"))
    running = (model.objects.filter(status=JobStatus.RUNNING).only("pk") for model in (Release, PublicCopy))
    owners = {_owner(job) for jobs in running for job in jobs}
    for folder in found:
        if folder.name.partition("-")[0] not in owners:
            shutil.rmtree(folder, ignore_errors=True)


def _owner(job: FileSet) -> str:
    return f"{job._meta.model_name}{job.pk}"
