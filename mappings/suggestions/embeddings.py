"""The optional embedding model. No request waits for its download, or for a vocabulary's vectors."""

import logging
import socket
import threading
from time import monotonic

from django.conf import settings
from django.db import connection

from kgportal import files
from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for
from kgportal.models.jobs import JobStatus
from mappings.models import Embedding
from vocabularies.similarity.encoder import Encoder, ModelError, NotDownloadedError
from vocabularies.similarity.index import Index
from vocabularies.similarity.vectors import VectorStore

logger = logging.getLogger(__name__)

# What a few decisions add is embedded on the spot.
MOST_AT_ONCE = 50
LOOK_AGAIN_SECONDS = 5


class Embeddings:
    """One process's hold on the model. Its owner lets in one thread at a time."""

    def __init__(self) -> None:
        self.notice = ""
        self.coming = False
        self._meanings: VectorStore | None = None
        self._next_look = 0.0

    def ready_for(self, index: Index) -> VectorStore | None:
        """The vectors of the whole index, or else a `notice` of why there are none."""
        if not settings.KGPORTAL_EMBEDDING_MODEL or monotonic() < self._next_look:
            return None
        try:
            trouble = self._prepare(index)
        except NotDownloadedError as error:
            trouble = _have_computed(str(error))
        except ModelError as error:
            trouble = str(error)
        if not trouble:
            self.notice = ""
            return self._meanings
        if (notice := f"Suggestions go by spelling alone. {trouble}") != self.notice:
            logger.warning(notice)
        self.notice, self._next_look = notice, monotonic() + LOOK_AGAIN_SECONDS
        return None

    def _prepare(self, index: Index) -> str:
        self._meanings = self._meanings or open_vectors(download=False)
        missing = self._meanings.missing(index.segments)
        if len(missing) > MOST_AT_ONCE:
            return _have_computed("The embedding model has yet to read some of the labels.")
        self._meanings.compute(missing)
        return ""


def open_vectors(*, download: bool) -> VectorStore:
    encoder = Encoder(settings.KGPORTAL_EMBEDDING_MODEL, download=download)
    encoder.load()
    return VectorStore(encoder, settings.KGPORTAL_HOME / "embeddings")


def _have_computed(trouble: str) -> str:
    """Start the job that ends the trouble, and say how that stands."""
    # The model and the vectors are needed on this machine's disk, which a worker may not share.
    machine = "" if files.are_local() else f"{socket.gethostname()}:{settings.KGPORTAL_HOME}"
    job = runner.request(Embedding, model=settings.KGPORTAL_EMBEDDING_MODEL, machine=machine)
    if machine and job.pk and job.status == JobStatus.QUEUED:
        threading.Thread(target=_run_here, args=[job], name="embedding", daemon=True).start()
    if job.message == runner.NO_BROKER:
        return f"{trouble} The broker cannot be reached, so run `kgportal embed`."
    return job.error or f"{trouble} A worker will see to that, as does `kgportal embed`."


def _run_here(job: Embedding) -> None:
    try:
        runner.run(kind_for(job._meta.label_lower), job.pk)
    finally:
        connection.close()
