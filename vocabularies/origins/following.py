"""A followed vocabulary's first import, and the checks for a new version."""

from django.utils.text import slugify

from kgportal.errors import ConflictError, PortalError
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.models import Project
from kgportal.models.jobs import ACTIVE, JobStatus
from kgportal.text import clean
from vocabularies.actions import check_settings
from vocabularies.models import Origin, Version, Vocabulary
from vocabularies.origins.downloads import fetch, file_address, name_in
from vocabularies.skos.data import Scheme
from vocabularies.skosmos.client import api_base
from vocabularies.updates.waiting_versions import import_first, stage_scheme


class Checks(JobKind[Origin]):
    """A failure is kept on the origin, and changes no vocabulary."""

    model = Origin
    attempts = 3

    def perform(self, claim: Claim[Origin]) -> None:
        origin = claim.job
        claim.report("Asking the server")
        own = Vocabulary.objects.filter(code=origin.code).first()
        _receive(claim, *fetch(origin, own or Vocabulary(code=origin.code), claim.tick))


def save_origin(
    code: str, url: str, remote_id: str, refresh: str, *, encoding: str = "", trusted: bool = False
) -> Origin:
    """Only a project that the command loads is trusted, and so may name a private host."""
    check_settings(Vocabulary(code=code))
    if Vocabulary.objects.filter(code__iexact=code).exclude(code=code).exists():
        raise ConflictError(f"A vocabulary's code differs from '{code}' only in case. Choose another.")
    remote_id = clean(remote_id)
    fields = {
        "url": api_base(url) if remote_id else file_address(url),
        "remote_id": remote_id,
        "refresh": refresh,
        "encoding": encoding,
        "trusted": trusted,
    }
    own = Vocabulary.objects.filter(code=code).first()
    Origin.objects.filter(code=code, status=JobStatus.FAILED).update(status=JobStatus.SKIPPED, message="")
    return Origin.objects.update_or_create(code=code, defaults=fields | {"vocabulary": own})[0]


def follow(
    url: str,
    remote_id: str = "",
    code: str = "",
    refresh: str = Origin.Refresh.NEVER,
    encoding: str | None = None,
) -> Origin:
    """Start importing the file at `url` or, given its id there, a vocabulary of that Skosmos server.

    If a vocabulary has the code, what arrives waits as its new version.
    """
    code = clean(code) or clean(remote_id) or slugify(name_in(file_address(url)).partition(".")[0])
    if not code:
        raise PortalError("The address does not end in a name, so give the vocabulary a code.")
    with Project.lock():
        if Origin.objects.filter(code=code, status__in=ACTIVE).exists():
            raise ConflictError(f"'{code}' is being fetched already.")
        return request_check(save_origin(code, url, remote_id, refresh, encoding=encoding or ""))


def set_refresh(origin: Origin, refresh: str) -> None:
    if refresh not in Origin.Refresh.values:
        raise PortalError(f"'{refresh}' is no schedule. Choose {', '.join(Origin.Refresh.values)}.")
    origin.refresh = refresh
    origin.save(update_fields=["refresh"])


def request_check(origin: Origin) -> Origin:
    runner.restart(origin)
    return origin


def _receive(claim: Claim[Origin], scheme: Scheme | None, checksum: str) -> None:
    origin = claim.job
    row = Origin.objects.filter(pk=origin.pk, url=origin.url, remote_id=origin.remote_id)
    with claim.writing(lock=True):
        if not row.exists():
            return
        own = Vocabulary.objects.filter(code=origin.code).first()
        vocabulary = own or Vocabulary(code=origin.code, closed=True)
        if scheme is None:
            # The publisher may have gone back to the present version.
            Version.objects.waiting().filter(vocabulary=own, name=str(origin)).delete()
            return
        if own is None:
            import_first(vocabulary, str(origin), scheme, checksum)
        row.update(vocabulary=vocabulary)
    if own:
        stage_scheme(own, str(origin), scheme, checksum)
