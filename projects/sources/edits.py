"""What a signed-in user does to a source. None of it can make a source trusted."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from ingest import landing
from ingest.definitions.spec import MAPPING_KEYS
from ingest.definitions.storage import DEFAULTS, definition_of, revision_of, save_source, settings_in
from ingest.fetchers import written_keys
from ingest.models import Source
from kgportal.errors import ConflictError, PortalError
from kgportal.files.names import check_name
from kgportal.formats.documents import Document
from kgportal.models import Project, User
from mappings.models import MappingVersion
from projects.sources.checks import require_valid

Definition = dict[str, Any]
PLAIN_SETTINGS = DEFAULTS.keys() - {"fetch", "read"}
"""They have no bearing on what a run reads, so they can change while the input or the mapping is broken."""


def create(user: User | None, name: str, definition: Definition, *, checked: bool = False) -> Source:
    """`checked` says that the caller has tried the definition on its input."""
    check_new_name(name)
    definition = with_accepted_keys(definition, {})
    if not checked:
        require_valid(name, Document(definition), None)
    with Project.lock():
        check_new_name(name)
        return save_source(user, name, Document(definition))


def check_new_name(name: str) -> None:
    check_name("source", name, Source.objects.values_list("name", flat=True))


def change(
    user: User | None, source: Source, changes: Definition, revision: str = "", *, checked: bool = False
) -> Source:
    """Replace some keys of the definition; None removes one. `revision` is what the editor saw."""
    changes = with_accepted_keys(changes, source.fetch)
    if not (checked or changes.keys() <= PLAIN_SETTINGS):
        require_valid(source.name, _changed(source, changes), source)
    with Project.lock():
        source = current(source)
        if revision and revision != revision_of(source):
            raise ConflictError(f"Someone changed {source} since you opened it. Look at it again first.")
        document = _changed(source, changes)
        if not changes.keys() <= PLAIN_SETTINGS:
            return save_source(user, source.name, document)
        settings = settings_in(document)
        for key in changes:
            setattr(source, key, settings[key])
        source.save()
        return source


def with_accepted_keys(definition: Definition, stored: dict[str, Any]) -> Definition:
    """Refuse a new key in `fetch`, and put back those of `stored` that the editor was shown as masks."""
    if not definition.get("fetch"):
        return definition
    return definition | {"fetch": written_keys.accept(definition["fetch"], stored)}


def current(source: Source) -> Source:
    if found := Source.objects.filter(pk=source.pk).first():
        return found
    raise ConflictError(f"Someone has deleted {source}.")


def restore(user: User | None, source: Source, version: MappingVersion, revision: str = "") -> Source:
    """Make an earlier mapping the current one, as a new version."""
    return change(user, source, dict.fromkeys(MAPPING_KEYS) | version.definition, revision)


def upload(user: User | None, source: Source, files: Iterable[UploadedFile]) -> Source:
    """Have later runs read these files, in place of whatever the source fetched."""
    kept = {key: value for key, value in source.fetch.items() if key == "exclude"}
    return change(user, source, {"fetch": {"upload": land(files)} | kept})


def land(files: Iterable[UploadedFile]) -> list[dict[str, str]]:
    """Keep uploaded files, and give what `fetch.upload` takes."""
    uploads = []
    for file in files:
        name = PurePosixPath(file.name or "upload").name
        if not file.size:
            raise PortalError(f"{name} is empty.")
        uploads.append({"name": name, "checksum": landing.keep(name, file).checksum})
    if not uploads:
        raise PortalError("Choose a file to upload.")
    return uploads


def _changed(source: Source, changes: Definition) -> Document:
    definition = definition_of(source) | changes
    return Document({key: value for key, value in definition.items() if value is not None})
