"""A source as one document, whether that comes from a project folder, a form or the API."""

import json
from collections.abc import Callable
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ingest.definitions.spec import MAPPING_KEYS, SourceSpec
from ingest.fetchers.base import FetchContext
from ingest.models import Run, Source
from kgportal.files.names import check_name
from kgportal.formats.documents import Document
from kgportal.models import Project, User
from mappings.definitions.versions import save_mapping
from mappings.models import Mapping, MappingVersion

DEFAULTS = {"title": "", "priority": 0, "enabled": True, "schedule": "", "fetch": None, "read": {}}


def save_source(user: User | None, name: str, document: Document, *, folder: Path | None = None) -> Source:
    """Create or replace a source. `folder` is the project folder from which the operator loads it."""
    settings = settings_in(document)
    with Project.lock():
        source = Source.objects.filter(name=name).first()
        if source is None:
            check_name("source", name, Source.objects.values_list("name", flat=True))
            source = Source(name=name, mapping=Mapping.objects.create(name=name))
        if folder is not None:
            source.folder, source.trusted = str(folder), True
        elif settings["fetch"] != source.fetch:
            source.trusted = False
        for key, value in settings.items():
            setattr(source, key, value)
        source.save()
        save_mapping(user, source.mapping, replace(document, data=_mapping_in(document)))
        return source


def settings_in(document: Document) -> dict[str, Any]:
    spec = document.read_as(SourceSpec)
    settings = {key: getattr(spec, key) for key in DEFAULTS}
    return settings | {key: settings[key].model_dump(exclude_defaults=True) for key in ("fetch", "read")}


def definition_in(document: Document) -> dict[str, Any]:
    """What `definition_of` would give once the document was saved."""
    return _without_defaults(settings_in(document)) | _mapping_in(document)


def definition_of(source: Source) -> dict[str, Any]:
    """The source as its YAML file has it."""
    settings = {key: getattr(source, key) for key in DEFAULTS}
    return _without_defaults(settings) | source.mapping.current().definition


def revision_of(source: Source, version: MappingVersion | None = None) -> str:
    """Changes whenever the source's definition does. An editor hands it back, to show what they saw."""
    settings = json.dumps({key: getattr(source, key) for key in DEFAULTS}, sort_keys=True)
    mapping = (version or source.mapping.current()).text
    return blake2b(f"{settings}{mapping}".encode(), digest_size=8).hexdigest()


def fetch_context(
    source: Source, earlier: Run | None = None, tick: Callable[[str], None] = lambda doing: None
) -> FetchContext:
    """A fetcher may build on what the `earlier` run fetched, if that had the same settings."""
    previous = earlier.fetched if earlier and earlier.fetch == source.fetch else None
    return FetchContext(Path(source.folder) if source.folder else None, source.trusted, previous, tick=tick)


def _mapping_in(document: Document) -> dict[str, Any]:
    return {key: document.data[key] for key in MAPPING_KEYS if document.data.get(key)}


def _without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value != DEFAULTS[key]}
