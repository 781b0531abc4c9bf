"""The vocabularies of a project folder that come from Skosmos servers."""

from collections.abc import Callable
from typing import Any

from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem
from projects.folders.edits import EditGuard
from projects.folders.spec import ProjectSpec, SkosmosSpec
from vocabularies.imports import import_scheme
from vocabularies.models import Origin, Version
from vocabularies.skos.data import Scheme


def download_all(document: Document, tick: Callable[[str], None]) -> dict[str, Scheme]:
    """By code. A vocabulary that also has a file, as in a dump, is read from that."""
    schemes = {}
    for code, spec in document.read_as(ProjectSpec).vocabularies.items():
        if spec.skosmos and not spec.file:
            from vocabularies.skosmos.origins import fetch

            try:
                schemes[code] = fetch(
                    code, spec.skosmos.url, spec.skosmos.id, trusted=spec.skosmos.trusted, tick=tick
                )
            except PortalError as error:
                document.refuse([Problem(("vocabularies", code, "skosmos"), str(error))])
    return schemes


def load_origin(code: str, spec: SkosmosSpec, scheme: Scheme | None, guard: EditGuard) -> list[str]:
    """Remember the server, and import what it gave. Gives the import's warnings."""
    from vocabularies.skosmos.origins import save_origin

    wanted, now = spec.model_dump(exclude={"trusted"}), _settings(Origin.objects.filter(code=code).first())
    if guard.admits(f"Skosmos server of {code}", wanted, now) or wanted == now:
        save_origin(code, spec.url, spec.id, spec.refresh, trusted=spec.trusted)
    origin = Origin.objects.get(code=code)
    if not (scheme and origin.vocabulary) or (origin.url, origin.remote_id) != (spec.url, spec.id):
        return []
    Version.objects.waiting().filter(vocabulary=origin.vocabulary, name=str(origin)).delete()
    return import_scheme(origin.vocabulary, str(origin), scheme).warnings


def declaration_of(code: str) -> dict[str, Any] | None:
    origin = Origin.objects.filter(code=code).first()
    settings = _settings(origin)
    return settings | {"trusted": False} if origin and settings and not origin.trusted else settings


def _settings(origin: Origin | None) -> dict[str, Any] | None:
    return {"url": origin.url, "id": origin.remote_id, "refresh": origin.refresh} if origin else None
