"""The optional embedding model. No request waits for its download, or for a vocabulary's vectors."""

import fcntl
import logging
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic
from urllib.parse import quote

from django.conf import settings
from django.db import connection
from kombu.exceptions import OperationalError
from tqdm import tqdm

from kgportal import files
from kgportal.errors import PortalError
from mappings.suggestions.tasks import embed_concepts
from vocabularies.similarity.encoder import Encoder, ModelError, NotDownloadedError
from vocabularies.similarity.index import Index
from vocabularies.similarity.vectors import VectorStore

logger = logging.getLogger(__name__)

# What a few decisions add is embedded on the spot.
MOST_AT_ONCE = 50
LOOK_AGAIN_SECONDS = 5
QUEUE_AGAIN_SECONDS = 600


class Embeddings:
    """One process's hold on the model. Its owner lets in one thread at a time."""

    def __init__(self) -> None:
        self.notice = ""
        self._meanings: VectorStore | None = None
        self._next_look = self._next_task = 0.0

    def ready_for(self, index: Index) -> VectorStore | None:
        """The vectors of the whole index, or else a `notice` of why there are none."""
        if not settings.KGPORTAL_EMBEDDING_MODEL or monotonic() < self._next_look:
            return None
        try:
            trouble = self._prepare(index)
        except NotDownloadedError as error:
            trouble = self._queue(str(error))
        except ModelError as error:
            trouble = str(error)
        if not trouble:
            self.notice, self._next_task = "", 0
            return self._meanings
        if (notice := f"Suggestions go by spelling alone. {trouble}") != self.notice:
            logger.warning(notice)
        self.notice, self._next_look = notice, monotonic() + LOOK_AGAIN_SECONDS
        return None

    def _prepare(self, index: Index) -> str:
        self._meanings = self._meanings or _open(download=False)
        missing = self._meanings.missing(index.segments)
        if len(missing) > MOST_AT_ONCE:
            return self._queue("The embedding model has yet to read some of the labels.")
        self._meanings.compute(missing)
        return ""

    def _queue(self, trouble: str) -> str:
        if monotonic() >= self._next_task:
            self._next_task = monotonic() + QUEUE_AGAIN_SECONDS
            try:
                _have_computed()
            except OperationalError as error:
                return f"{trouble} The task queue cannot be reached ({error}), so run `kgportal embed`."
        try:
            return _failure().read_text(encoding="utf-8")
        except FileNotFoundError:
            return f"{trouble} A worker will see to that, as does `kgportal embed`."


def compute(*, progress: bool = False) -> int:
    """Download the model if need be, and embed the labels that have no vector. Gives their number."""
    from mappings.suggestions.catalogue import Catalogue

    if not settings.KGPORTAL_EMBEDDING_MODEL:
        raise PortalError("Set KGPORTAL_EMBEDDING_MODEL to a model's folder, or to its name on the hub.")
    _folder().mkdir(parents=True, exist_ok=True)
    try:
        meanings = _open(download=True)
    except ModelError as error:
        # For the pages to show, since nobody watches a worker.
        _failure().write_text(str(error), encoding="utf-8")
        raise
    _failure().unlink(missing_ok=True)
    missing = meanings.missing(Catalogue().index().segments)
    with tqdm(total=len(missing), unit=" labels", disable=None if progress else True) as bar:
        meanings.compute(missing, bar.update)
    return len(missing)


def _have_computed() -> None:
    if files.are_local():
        embed_concepts.apply_async(retry=False)
    else:
        # The model and the vectors are needed on this machine's disk, which a worker may not share.
        threading.Thread(target=_compute_here, name="embedding", daemon=True).start()


def _compute_here() -> None:
    _folder().mkdir(parents=True, exist_ok=True)
    try:
        # The pages show a ModelError, and a held lock means that another process is at it.
        with (_folder() / "lock").open("w") as lock, suppress(BlockingIOError, ModelError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            compute()
    finally:
        connection.close()


def _open(*, download: bool) -> VectorStore:
    encoder = Encoder(settings.KGPORTAL_EMBEDDING_MODEL, download=download)
    encoder.load()
    return VectorStore(encoder, _folder())


def _folder() -> Path:
    return settings.KGPORTAL_HOME / "embeddings"


def _failure() -> Path:
    return _folder() / f"{quote(settings.KGPORTAL_EMBEDDING_MODEL, safe='')[-200:]}.failure"
