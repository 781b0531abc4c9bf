"""Following a vocabulary on a Skosmos server: its first import, and the checks for a new version."""

from typing import Any

from kgportal.errors import ConflictError, PortalError
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.models import Project
from kgportal.models.jobs import ACTIVE, JobStatus
from kgportal.text import clean
from vocabularies.actions import check_settings
from vocabularies.models import Concept, Origin, Vocabulary
from vocabularies.skos.data import Scheme
from vocabularies.skosmos.client import api_base
from vocabularies.skosmos.download import download
from vocabularies.updates.waiting_versions import import_first, stage_scheme


class Checks(JobKind[Origin]):
    """A failure is kept on the origin, and changes no vocabulary."""

    model = Origin
    attempts = 3

    def perform(self, claim: Claim[Origin]) -> None:
        origin = claim.job
        claim.report("Asking the server")
        scheme = fetch(origin.code, origin.url, origin.remote_id, trusted=origin.trusted, tick=claim.tick)
        _receive(claim, scheme)


def save_origin(code: str, url: str, remote_id: str, refresh: str, *, trusted: bool = False) -> Origin:
    """Only a project that the command loads is trusted, and so may name a private host."""
    check_settings(Vocabulary(code=code))
    if Vocabulary.objects.filter(code__iexact=code).exclude(code=code).exists():
        raise ConflictError(f"A vocabulary's code differs from '{code}' only in case. Choose another.")
    fields = {"url": api_base(url), "remote_id": clean(remote_id), "refresh": refresh, "trusted": trusted}
    own = Vocabulary.objects.filter(code=code).first()
    Origin.objects.filter(code=code, status=JobStatus.FAILED).update(status=JobStatus.SKIPPED, message="")
    return Origin.objects.update_or_create(code=code, defaults=fields | {"vocabulary": own})[0]


def follow(url: str, remote_id: str, code: str = "", refresh: str = Origin.Refresh.NEVER) -> Origin:
    """Start importing a vocabulary. If one has that code, what arrives waits as its new version."""
    code = clean(code) or clean(remote_id)
    with Project.lock():
        if Origin.objects.filter(code=code, status__in=ACTIVE).exists():
            raise ConflictError(f"'{code}' is being fetched already.")
        return request_check(save_origin(code, url, remote_id, refresh))


def set_refresh(origin: Origin, refresh: str) -> None:
    if refresh not in Origin.Refresh.values:
        raise PortalError(f"'{refresh}' is no schedule. Choose {', '.join(Origin.Refresh.values)}.")
    origin.refresh = refresh
    origin.save(update_fields=["refresh"])


def request_check(origin: Origin) -> Origin:
    runner.restart(origin)
    return origin


def fetch(code: str, url: str, remote_id: str, **options: Any) -> Scheme:
    """The server's present version of the vocabulary that has, or will have, this code here."""
    own = Concept.objects.filter(vocabulary__code=code, imported=True).active()
    return download(url, remote_id, known=list(own.values_list("uri", flat=True)), **options)


def _receive(claim: Claim[Origin], scheme: Scheme) -> None:
    origin = claim.job
    row = Origin.objects.filter(pk=origin.pk, url=origin.url, remote_id=origin.remote_id)
    with claim.writing(lock=True):
        if not row.exists():
            return
        own = Vocabulary.objects.filter(code=origin.code).first()
        vocabulary = own or Vocabulary(code=origin.code, closed=True)
        if own is None:
            import_first(vocabulary, str(origin), scheme)
        row.update(vocabulary=vocabulary)
    if own:
        stage_scheme(own, str(origin), scheme)
