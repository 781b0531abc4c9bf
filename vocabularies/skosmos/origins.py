"""Following a vocabulary on a Skosmos server: its first import, and the checks for a new version."""

import time
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project
from kgportal.text import clean
from vocabularies.actions import check_settings
from vocabularies.models import Concept, Origin, Vocabulary
from vocabularies.skos.data import Scheme
from vocabularies.skosmos.client import api_base
from vocabularies.updates.waiting_versions import import_first, stage_scheme

State = Origin.State
_ABANDONED_AFTER = timedelta(minutes=30)
_TICK_SECONDS = 2


def save_origin(code: str, url: str, remote_id: str, refresh: str, *, trusted: bool = False) -> Origin:
    """Only a project that the command loads is trusted, and so may name a private host."""
    check_settings(Vocabulary(code=code))
    if Vocabulary.objects.filter(code__iexact=code).exclude(code=code).exists():
        raise ConflictError(f"A vocabulary's code differs from '{code}' only in case. Choose another.")
    fields = {"url": api_base(url), "remote_id": clean(remote_id), "refresh": refresh, "trusted": trusted}
    own = Vocabulary.objects.filter(code=code).first()
    return Origin.objects.update_or_create(code=code, defaults=fields | {"vocabulary": own, "error": ""})[0]


def follow(url: str, remote_id: str, code: str = "", refresh: str = Origin.Refresh.NEVER) -> Origin:
    """Start importing a vocabulary. If one has that code, what arrives waits as its new version."""
    code = clean(code) or clean(remote_id)
    with Project.lock():
        if Origin.objects.filter(code=code).exclude(state=State.IDLE).exists():
            raise ConflictError(f"'{code}' is being fetched already.")
        return request_check(save_origin(code, url, remote_id, refresh))


def set_refresh(origin: Origin, refresh: str) -> None:
    if refresh not in Origin.Refresh.values:
        raise PortalError(f"'{refresh}' is no schedule. Choose {', '.join(Origin.Refresh.values)}.")
    origin.refresh = refresh
    origin.save(update_fields=["refresh"])


def request_check(origin: Origin) -> Origin:
    from vocabularies.tasks import check_origin

    idle = Origin.objects.filter(pk=origin.pk, state=State.IDLE)
    if idle.update(state=State.QUEUED, progress="Waiting for a worker", error=""):
        # If the broker is away, the next sweep sends it.
        transaction.on_commit(lambda: check_origin.delay(origin.pk), robust=True)
    origin.refresh_from_db()
    return origin


def queue_due() -> list[int]:
    """Queue the checks that are due or that a worker abandoned. Gives all that wait for a worker."""
    now = timezone.now()
    for origin in Origin.objects.exclude(state=State.QUEUED):
        due = origin.heartbeat + _ABANDONED_AFTER if origin.state == State.RUNNING else origin.next_check
        if due and due <= now:
            unchanged = Origin.objects.filter(pk=origin.pk, state=origin.state)
            unchanged.update(state=State.QUEUED, progress="Waiting for a worker")
    return list(Origin.objects.filter(state=State.QUEUED).values_list("pk", flat=True))


def check(pk: int) -> None:
    """Fetch a queued origin. A failure is kept on it, and changes no vocabulary."""
    row = Origin.objects.filter(pk=pk)
    claim = {"state": State.RUNNING, "progress": "Asking the server", "heartbeat": timezone.now()}
    if not row.filter(state=State.QUEUED).update(**claim):
        return
    origin, ticked = row.get(), time.monotonic()

    def tick(doing: str) -> None:
        nonlocal ticked
        if time.monotonic() - ticked > _TICK_SECONDS:
            ticked = time.monotonic()
            if not row.update(progress=doing, heartbeat=timezone.now()):
                raise ConflictError("The vocabulary is no longer followed.")

    problem = "The check failed unexpectedly. The worker's log has the cause."
    try:
        _receive(origin, fetch(origin.code, origin.url, origin.remote_id, trusted=origin.trusted, tick=tick))
        problem = ""
    except PortalError as error:
        problem = str(error)
    finally:
        row.update(state=State.IDLE, progress="", error=problem, checked_at=timezone.now())


def fetch(code: str, url: str, remote_id: str, **options: Any) -> Scheme:
    """The server's present version of the vocabulary that has, or will have, this code here."""
    from vocabularies.skosmos.download import download

    own = Concept.objects.filter(vocabulary__code=code, imported=True).active()
    return download(url, remote_id, known=list(own.values_list("uri", flat=True)), **options)


def _receive(origin: Origin, scheme: Scheme) -> None:
    row = Origin.objects.filter(pk=origin.pk, url=origin.url, remote_id=origin.remote_id)
    with Project.lock():
        if not row.exists():
            return
        own = Vocabulary.objects.filter(code=origin.code).first()
        vocabulary = own or Vocabulary(code=origin.code, closed=True)
        if own is None:
            import_first(vocabulary, str(origin), scheme)
        row.update(vocabulary=vocabulary)
    if own:
        stage_scheme(own, str(origin), scheme)
