"""A large run as a group of independent jobs, one for each part.

The run's worker reads on, and leaves each part's new rows in the storage. Any worker maps them, resolves
their terms and writes the part. The run's worker does itself whatever nobody has begun, or has failed at, so
a run needs no second worker, and an error reads the same whoever met it.
"""

import json
import time
from collections import defaultdict
from contextlib import closing, suppress
from datetime import datetime
from functools import lru_cache
from io import BytesIO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import Error
from django.db.models import Q, QuerySet

from ingest.mapped_input import MappedInput
from ingest.mapper.notation import Notation
from ingest.models import NoteData, PartJob, Run
from ingest.recipe import Recipe
from ingest.runs.attempts import Attempt
from ingest.runs.part_maker import DueRows, PartMaker, Report
from ingest.runs.term_ids import KnownTerms, TermIds
from ingest.runs.terms import RunTerms
from ingest.store.counts import Counts
from ingest.store.parts import StoredPart, new_stem
from ingest.store.writing import PartWriter
from kgportal.db.bulk import asynchronous_commits
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.jobs.ahead import ahead
from kgportal.jobs.claims import Claim
from kgportal.models.jobs import JobStatus

PART_BYTES = 64 << 20
"""Of packed rows."""
MOST_WAITING = 12
"""With so many jobs not begun, the run's worker does one before it reads on. That bounds the storage used."""


def make_part(claim: Claim[PartJob]) -> None:
    job, run = claim.job, claim.job.run
    if run.status != Run.Status.RUNNING or not run.fetched:
        raise PortalError("Its run has ended.")
    recipe = Recipe.of_run(run)
    if recipe.digest != run.recipe:
        raise PortalError("This worker would map otherwise than the run does: a table or a plug-in differs.")
    input = MappedInput(recipe, run.fetched)
    input.notation = None if job.notation is None else Notation.from_json(job.notation)
    terms = RunTerms(claim, run, _terms_met(run.pk, run.started), shared=True)
    try:
        with asynchronous_commits(), PartWriter(run) as parts:
            reports = _mapped(PartMaker(claim, run, input, parts, terms), job)
    finally:
        if not PartJob.objects.filter(run=run, status=JobStatus.QUEUED).exists():
            _terms_met.cache_clear()
    claim.save(result=json.dumps([parts.parts, parts.counts().to_json(), reports]))


@lru_cache(1)
def _terms_met(run: int, started: datetime) -> KnownTerms:
    """By this process, while more parts wait. It makes one at a time, and their values recur."""
    return defaultdict(TermIds)


class Sharing:
    """Takes a run's due rows in order, and gives their reports in order, whoever maps them."""

    def __init__(self, attempt: Attempt, maker: PartMaker) -> None:
        self._attempt, self._maker, self.is_shared = attempt, maker, maker.terms.shared
        self._line: list[PartJob | list[Report]] = []
        self._unsent: list[PartJob] = []
        self._packed, self._rows = BytesIO(), 0

    def add(self, rows: DueRows) -> None:
        if self.is_shared and (packed := rows.packed()):
            self._packed.write(packed)
            self._rows += len(rows.ids)
            if self._rows >= settings.KGPORTAL_PART_ROWS or self._packed.tell() >= PART_BYTES:
                self._offer()
            return
        self._stop_sharing()
        self._line.append([self._maker.add(rows)])

    def note(self, notes: list[NoteData]) -> None:
        """What the reader noted after the last due row."""
        self._stop_sharing()
        self._line.append([Report(notes, {}, {})])

    def reports(self) -> list[Report]:
        """Those that have become ready, up to the first part that is not."""
        ready: list[Report] = []
        while self._line:
            if isinstance(job := self._line[0], PartJob):
                result = self._jobs().filter(pk=job.pk).exclude(result="").values_list("result", flat=True)
                if not (found := result.first()):
                    break
                parts, counts, reports = json.loads(found)
                self._maker.parts.take(map(StoredPart.from_json, parts), Counts.from_json(counts))
                ready += (Report(list(map(NoteData._make, notes)), *rest) for notes, *rest in reports)
                _discard(job)
            else:
                ready += job
            del self._line[0]
        return ready

    def work_or_wait(self) -> bool:
        """After the last row: help with the parts that are left. False once all are reported."""
        self._maker.end_part()
        if self._line and not self._take_back():
            time.sleep(0.1)
            runner.recover(PartJob)
        return bool(self._line)

    def close(self) -> None:
        """Stop the workers of a run that ends early. Otherwise the dataset's next run clears up."""
        with suppress(Error, OSError):
            for job in self._line:
                if isinstance(job, PartJob):
                    _discard(job)

    def _jobs(self) -> QuerySet[PartJob]:
        return PartJob.objects.filter(run=self._attempt.run)

    def _take_packed(self) -> tuple[BytesIO, int]:
        """At its start, and with its size."""
        packed, size = self._packed, self._packed.tell()
        self._packed, self._rows = BytesIO(), 0
        packed.seek(0)
        return packed, size

    def _offer(self) -> None:
        run, (packed, size), notation = self._attempt.run, self._take_packed(), self._maker.input.notation
        name = default_storage.save(f"{new_stem(run)}.due", File(packed))
        with self._attempt.writing():
            job = PartJob.objects.create(
                run=run, file=name, size=size, notation=notation and notation.to_json()
            )
        self._line.append(job)
        self._unsent.append(job)
        if len(self._unsent) >= settings.KGPORTAL_WORKERS:
            self._send()
        if self._jobs().filter(status=JobStatus.QUEUED).count() > MOST_WAITING:
            self._take_back()

    def _send(self) -> None:
        runner.send_group(self._unsent)
        self._unsent = []

    def _stop_sharing(self) -> None:
        if self.is_shared:
            self.is_shared = False
            self._send()
            self._line.append(list(map(self._maker.add, DueRows.unpacked(*self._take_packed()))))

    def _take_back(self) -> bool:
        """Make the first part that no other worker is making or has made, if there is one."""
        others = self._jobs().filter(Q(status=JobStatus.RUNNING) | ~Q(result=""))
        taken = set(others.values_list("pk", flat=True))
        for place, job in enumerate(self._line):
            if isinstance(job, PartJob) and job.pk not in taken:
                # Should a worker have just begun, it loses its claim.
                self._jobs().filter(pk=job.pk).delete()
                self._line[place] = _mapped(self._maker, job)
                default_storage.delete(job.file)
                return True
        return False


def _mapped(maker: PartMaker, job: PartJob) -> list[Report]:
    with (
        default_storage.open(job.file) as file,
        closing(ahead(each.mapped_by(maker.input) for each in DueRows.unpacked(file, job.size))) as mapped,
    ):
        reports = list(map(maker.add, mapped))
    maker.end_part()
    return reports


def _discard(job: PartJob) -> None:
    PartJob.objects.filter(pk=job.pk).delete()
    default_storage.delete(job.file)
