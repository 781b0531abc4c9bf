"""The vocabularies of a project folder that come from an address, a Skosmos server or a service."""

from collections.abc import Callable
from typing import Any

from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem
from projects.folders.edits import EditGuard
from projects.folders.spec import ProjectSpec, VocabularySpec
from vocabularies.authorities.services import drop_service, set_service
from vocabularies.imports import import_scheme
from vocabularies.models import Authority, Origin, Version, Vocabulary
from vocabularies.origins.downloads import Download, fetch
from vocabularies.origins.following import save_origin


def download_all(document: Document, tick: Callable[[str], None]) -> dict[str, Download]:
    """By code. A vocabulary that also has a file, as in a dump, is read from that."""
    downloads = {}
    for code, spec in document.read_as(ProjectSpec).vocabularies.items():
        if (origin := _origin_in(code, spec)) and not spec.file:
            vocabulary = Vocabulary.objects.filter(code=code).first() or Vocabulary(code=code)
            vocabulary.namespace = spec.namespace or ""
            try:
                downloads[code] = fetch(origin, vocabulary, tick)
            except PortalError as error:
                document.refuse(
                    [Problem(("vocabularies", code, "skosmos" if spec.skosmos else "url"), str(error))]
                )
    return downloads


def load_origin(code: str, spec: VocabularySpec, download: Download | None, guard: EditGuard) -> list[str]:
    """Remember where versions come from, and import what was fetched there. Gives the import's warnings."""
    if (new := _origin_in(code, spec)) is None:
        return []
    wanted, now = _settings(new), _settings(Origin.objects.filter(code=code).first())
    if (
        guard.admits(f"{'Skosmos server' if spec.skosmos else 'address'} of {code}", wanted, now)
        or wanted == now
    ):
        save_origin(code, new.url, new.remote_id, new.refresh, encoding=new.encoding, trusted=new.trusted)
    origin = Origin.objects.get(code=code)
    if not (download and download.scheme and origin.vocabulary) or str(origin) != str(new):
        return []
    Version.objects.waiting().filter(vocabulary=origin.vocabulary, name=str(origin)).delete()
    return import_scheme(origin.vocabulary, str(origin), download.scheme, download.checksum).warnings


def load_service(code: str, spec: VocabularySpec, guard: EditGuard) -> None:
    """The service is not asked here, so a project loads while it is down."""
    part, vocabulary = f"service of {code}", Vocabulary.objects.get(code=code)
    now = _service(Authority.objects.filter(vocabulary=vocabulary).first())
    if service := spec.reconcile:
        wanted = _service(Authority(url=service.url, type=service.type))
        if guard.admits(part, wanted, now) or wanted == now:
            set_service(vocabulary, service.url, service.type, trusted=service.trusted)
    elif part in guard.loaded:
        # Values must not go on being sent to a service that the folder no longer names.
        if now and guard.admits(part, None, now):
            drop_service(vocabulary)
        del guard.loaded[part]


def declaration_of(vocabulary: Vocabulary) -> dict[str, Any]:
    """What `project.yaml` says of the vocabulary's origin and service. A key is left out."""
    declaration: dict[str, Any] = {}
    origin = Origin.objects.filter(code=vocabulary.code).first()
    if origin and (settings := _settings(origin)):
        settings |= {} if origin.trusted else {"trusted": False}
        declaration |= {"skosmos": settings} if origin.remote_id else settings
    authority = Authority.objects.filter(vocabulary=vocabulary).first()
    if authority and (settings := _service(authority)):
        declaration["reconcile"] = settings | ({} if authority.trusted else {"trusted": False})
    return declaration


def _origin_in(code: str, spec: VocabularySpec) -> Origin | None:
    if server := spec.skosmos:
        return Origin(
            code=code, url=server.url, remote_id=server.id, refresh=server.refresh, trusted=server.trusted
        )
    if spec.url:
        encoding = spec.encoding or ""
        return Origin(code=code, url=spec.url, refresh=spec.refresh, encoding=encoding, trusted=spec.trusted)
    return None


def _settings(origin: Origin | None) -> dict[str, Any] | None:
    if origin is None:
        return None
    settings = {
        "url": origin.url,
        "id": origin.remote_id,
        "refresh": origin.refresh,
        "encoding": origin.encoding,
    }
    return {name: value for name, value in settings.items() if value}


def _service(authority: Authority | None) -> dict[str, Any] | None:
    if authority is None:
        return None
    return {"url": authority.shown_url} | ({"type": authority.type} if authority.type else {})
