"""The embedding model. No request waits for its download, for a vocabulary's vectors, or for its tuning."""

import logging
import socket
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic

from django.conf import settings
from django.db import connection

from kgportal import files
from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for
from kgportal.models.jobs import JobStatus
from mappings.models import Embedding
from mappings.suggestions.model_status import has_worker
from mappings.suggestions.noise import without_markup
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.index import Index, text_of
from vocabularies.similarity.model_files import ModelError, NotDownloadedError
from vocabularies.similarity.ranker import Ranker
from vocabularies.similarity.vectors import VectorStore

logger = logging.getLogger(__name__)

# What decisions add is embedded on the spot. This many take about half a second.
MOST_AT_ONCE = 300
LOOK_AGAIN_SECONDS = 2


class Embeddings:
    """One process's hold on the model. Its owner lets in one thread at a time."""

    def __init__(self) -> None:
        self.notice = ""
        self.coming = False
        """Whether what the notice says is only a matter of time."""
        self._meanings: VectorStore | None = None
        self._tuned: dict[str, Ranker] = {}
        self._next_look = 0.0

    def ready_for(self, index: Index, tunable: Mapping[int, str]) -> VectorStore | None:
        """The vectors of the whole index, which also gets its tuned weights; or a `notice` of why not."""
        if not settings.KGPORTAL_EMBEDDING_MODEL or monotonic() < self._next_look:
            return None
        try:
            trouble, self.coming = self._prepare(index, tunable)
        except NotDownloadedError as error:
            trouble, self.coming = _have_computed(str(error), download=True)
        except ModelError as error:
            trouble, self.coming = str(error), False
        if not trouble:
            self.notice = ""
            return self._meanings
        if (notice := f"Suggestions go by spelling alone. {trouble}") != self.notice:
            logger.log(logging.INFO if self.coming else logging.WARNING, notice)
        self.notice, self._next_look = notice, monotonic() + LOOK_AGAIN_SECONDS
        return None

    def open(self, *, download: bool = False) -> VectorStore:
        if not self._meanings:
            self._meanings = VectorStore(
                Encoder(settings.KGPORTAL_EMBEDDING_MODEL, folder(), download=download)
            )
        return self._meanings

    def read_ahead(self, values: Iterable[str]) -> None:
        """If the model is here, have it start on values that this process is about to rank."""
        if settings.KGPORTAL_EMBEDDING_MODEL and monotonic() >= self._next_look:
            with suppress(ModelError):
                self.open().read_ahead(text_of(without_markup(value)) for value in values)

    def look_again(self) -> None:
        self._next_look = 0

    def _prepare(self, index: Index, tunable: Mapping[int, str]) -> tuple[str, bool]:
        meanings = self.open()
        paths = {name: tuned_path(meanings, name) for name in tunable.values() if name not in self._tuned}
        tuned = all(path.exists() for path in paths.values())
        if not tuned or len(missing := meanings.missing(index.segments)) > MOST_AT_ONCE:
            return _have_computed("The embedding model has yet to read some of the labels.")
        meanings.compute(missing)
        self._tuned |= {name: Ranker.read(path) for name, path in paths.items()}
        index.tuned = {vocabulary: self._tuned[name] for vocabulary, name in tunable.items()}
        return "", False


def folder() -> Path:
    return settings.KGPORTAL_HOME / "embeddings"


def tuned_path(meanings: VectorStore, name: str) -> Path:
    return folder() / f"{meanings.encoder.fingerprint}-{name}.json"


def hurry() -> None:
    """Do the waiting job in this process, if there is no worker to do it."""
    job = Embedding.objects.filter(
        model=settings.KGPORTAL_EMBEDDING_MODEL, machine="", status=JobStatus.QUEUED
    ).first()
    if job and (job.message == runner.NO_BROKER or not has_worker()):
        _start_here(job)


def _have_computed(trouble: str, *, download: bool = False) -> tuple[str, bool]:
    """Start the job that ends the trouble. Says how that stands, and whether it is worth waiting for."""
    # The model and the vectors are needed on this machine's disk, which a worker may not share.
    machine = "" if files.are_local() else f"{socket.gethostname()}:{settings.KGPORTAL_HOME}"
    job = runner.request(Embedding, model=settings.KGPORTAL_EMBEDDING_MODEL, machine=machine)
    if machine and job.pk and job.status == JobStatus.QUEUED:
        _start_here(job)
    if job.error:
        return job.error, False
    # A portal that is offline tries again every ten minutes, and nobody should wait for that each time.
    return f"{trouble} That is being done in the background.", not (download and job.finished)


def _start_here(job: Embedding) -> None:
    threading.Thread(target=_run_here, args=[job], name="embedding", daemon=True).start()


def _run_here(job: Embedding) -> None:
    try:
        runner.run(kind_for(job._meta.label_lower), job.pk)
    finally:
        connection.close()
