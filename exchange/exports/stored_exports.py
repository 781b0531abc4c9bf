"""Exports that the portal builds and keeps in its storage, each as a zip file."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import HttpResponseBase

from exchange.exports.state import state_digest
from exchange.models.exports import Export, format_named
from kgportal.errors import ConflictError
from kgportal.files import chunks_of, is_stored
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.models import Project, User
from kgportal.models.jobs import ACTIVE, JobStatus
from kgportal.snapshots import snapshot
from kgportal.web.downloads import download

ROOT = "exports"
KEPT = 5
"""For each format, this many of the latest exports, and as many that failed."""


class Exports(JobKind[Export]):
    model = Export

    def __init__(self, tick: Callable[[str], None] = lambda doing: None) -> None:
        self.tick = tick

    def perform(self, claim: Claim[Export]) -> None:
        from exchange.exports.context import ExportContext
        from exchange.exports.manifest import in_words
        from exchange.exports.writer import pack, write_files

        export = claim.job

        def report(doing: str) -> None:
            claim.tick(doing)
            self.tick(doing)

        with _draft(export) as name, tempfile.TemporaryFile(dir=name) as file:
            folder = Path(name)
            with snapshot():
                state = state_digest()
                manifest = write_files(
                    export.format, folder, ExportContext(candidates=export.candidates, tick=report)
                )
            pack(folder, file, report)
            size = file.tell()
            file.seek(0)
            stored = default_storage.save(f"{ROOT}/{export.format}-{export.pk}.zip", File(file))
        outcome = {"file": stored, "size": size, "manifest": manifest, "state": state}
        if not claim.end(JobStatus.SUCCEEDED, in_words(manifest), **outcome):
            default_storage.delete(stored)

    def ended(self, job: Export) -> None:
        ended = Export.objects.filter(format=job.format).exclude(status__in=ACTIVE)
        for old in [*ended.exclude(file="")[KEPT:], *ended.filter(file="")[KEPT:]]:
            delete(old)


def start(user: User | None, format: str, *, candidates: bool = True) -> Export:
    """Have a worker build an export. One that has not begun yet serves a second request too."""
    format_named(format)
    with Project.lock():
        same = Export.objects.filter(format=format, candidates=candidates, status=JobStatus.QUEUED, worker="")
        export = same.first() or Export.objects.create(user=user, format=format, candidates=candidates)
        runner.send(export)
    return export


def build(pk: int, tick: Callable[[str], None] = lambda doing: None) -> Export | None:
    """Build a queued export in this process."""
    return runner.run(Exports(tick), pk)


def delete(export: Export) -> None:
    """Also stops one that is being built."""
    with transaction.atomic():
        file = Export.objects.select_for_update().filter(pk=export.pk).values_list("file", flat=True).first()
        Export.objects.filter(pk=export.pk).delete()
    if file:
        default_storage.delete(file)


def zip_download(export: Export) -> HttpResponseBase:
    if export.status != JobStatus.SUCCEEDED:
        raise ConflictError(f"{export} has no file: its status is {export.status}.")
    if not is_stored(export.file):
        raise ConflictError(f"The file of {str(export).lower()} is no longer in the storage. Export again.")
    name = f"{Project.get()}-{export.format}-{export.pk}.zip".lower()
    response = download(chunks_of(export.file), name, "application/zip")
    response["Content-Length"] = export.size
    return response


def _draft(export: Export) -> "tempfile.TemporaryDirectory[str]":
    """In the home folder, since the system's temporary files may be kept in memory."""
    drafts = settings.KGPORTAL_HOME / "export-drafts"
    drafts.mkdir(exist_ok=True)
    found = list(drafts.iterdir())
    building = {
        str(pk) for pk in Export.objects.filter(status=JobStatus.RUNNING).values_list("pk", flat=True)
    }
    for left in found:
        if left.name.partition("-")[0] not in building:  # By a worker that was killed.
            shutil.rmtree(left, ignore_errors=True)
    return tempfile.TemporaryDirectory(prefix=f"{export.pk}-", dir=drafts, ignore_cleanup_errors=True)
