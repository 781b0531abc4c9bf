"""Giving a vocabulary a Reconciliation service, changing that, and taking it away."""

from urllib.parse import urlsplit

from django.utils import timezone

from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.models import Project
from kgportal.outbound.client import resolve
from kgportal.text import clean
from vocabularies import storage
from vocabularies.actions import create_vocabulary
from vocabularies.models import KEYWORD_VOCABULARY, Authority, Concept, Vocabulary


def service_address(url: str) -> str:
    url = resolve(url, "")
    if "@" in urlsplit(url).netloc:
        raise PortalError("The address holds a user name or password, which cannot be used.")
    return url


def add_authority(code: str, url: str, type: str = "", title: str = "") -> Vocabulary:
    """A new vocabulary. It is closed, since only the service can tell what belongs in it."""
    with Project.lock():
        vocabulary, _ = create_vocabulary(code, closed=True, title=title)
        set_service(vocabulary, url, type)
    return vocabulary


def set_service(vocabulary: Vocabulary, url: str, type: str = "", *, trusted: bool = False) -> None:
    """Another address or type empties the cache. Only a project that the command loads is trusted."""
    if vocabulary.code == KEYWORD_VOCABULARY:
        raise PortalError(f"'{KEYWORD_VOCABULARY}' cannot have a service. Add a vocabulary for that.")
    url, type = service_address(url), clean(type)
    with Project.lock():
        old = Authority.objects.filter(vocabulary=vocabulary).first()
        # Pages and dumps show an address without its key.
        if old and url in (old.url, old.shown_url):
            url, trusted = old.url, trusted or old.trusted
            if (type, trusted) == (old.type, old.trusted):
                return
        drop_service(vocabulary)
        runner.restart(Authority.objects.create(vocabulary=vocabulary, url=url, type=type, trusted=trusted))


def drop_service(vocabulary: Vocabulary) -> None:
    """The concepts that were chosen stay."""
    with Project.lock():
        Authority.objects.filter(vocabulary=vocabulary).delete()
        vocabulary.concepts.filter(status=Concept.Status.OFFERED).delete()
        storage.notify_changed(vocabulary, [], [])


def ask_again(authority: Authority) -> None:
    """Now, and also for what has failed before."""
    authority.answers.exclude(due=None).update(due=timezone.now(), failures=0)
    runner.restart(authority, manifest=None)
