"""Writing the portal's configuration and decisions as a project folder that stands on its own."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ingest import landing
from ingest.fetchers.fetching import fetch
from ingest.fetchers.spec import FetchSpec
from ingest.models import Source
from ingest.projects.origins import declaration_of
from ingest.sources.saving import definition_of, fetch_context
from kgportal.documents import to_yaml
from kgportal.downloads import csv_text
from kgportal.errors import PortalError
from kgportal.folders import filling
from kgportal.models import Project
from kgportal.snapshots import snapshot
from mappings.history import files as history
from mappings.models import Table
from mappings.schema.saving import declarations
from mappings.tables import files as tables
from vocabularies.exporting import export_skos
from vocabularies.models import Vocabulary


def dump_project(folder: Path, *, force: bool = False) -> list[str]:
    """Gives warnings about the sources whose files could not be copied."""
    warnings: list[str] = []
    with filling(folder, force=force) as draft, snapshot():
        project = Project.get()
        settings = {"name": project.name, "base_iri": project.base_iri, "prefixes": project.prefixes}
        vocabularies = {each.code: _vocabulary(each, draft) for each in Vocabulary.objects.all()}
        sections = settings | {"vocabularies": vocabularies} | declarations()
        _write(draft / "project.yaml", [to_yaml({key: value for key, value in sections.items() if value})])
        for source in Source.objects.all():
            definition = definition_of(source)
            definition["fetch"] = _local_fetch(source, folder, draft, warnings)
            _write(draft / "sources" / f"{source.name}.yaml", [to_yaml(definition)])
        for table in Table.objects.exclude(name__startswith="@"):
            _write(draft / "tables" / f"{table.name}.csv", csv_text(tables.COLUMNS, tables.table_rows(table)))
        _write(draft / "decisions.csv", csv_text(history.COLUMNS, history.history_rows()))
    return warnings


def _vocabulary(vocabulary: Vocabulary, draft: Path) -> dict[str, Any]:
    declaration: dict[str, Any] = {"closed": vocabulary.closed}
    if vocabulary.concepts.exists():
        declaration["file"] = f"vocabularies/{vocabulary.code}.ttl"
        _write(draft / declaration["file"], [export_skos(vocabulary, "turtle", archive=True).decode()])
    elif vocabulary.title:
        declaration["title"] = vocabulary.title
    if vocabulary.namespace:
        declaration["namespace"] = vocabulary.namespace
    if origin := declaration_of(vocabulary.code):
        declaration["skosmos"] = origin
    return declaration


def _local_fetch(source: Source, folder: Path, draft: Path, warnings: list[str]) -> dict[str, Any]:
    """A source's `fetch`, pointing at copies in `files/` if it reads uploads or files from elsewhere."""
    spec = FetchSpec.model_validate(source.fetch)
    if not spec.upload and (not spec.file or Path(source.folder) == folder.resolve()):
        return source.fetch
    rest = {key: value for key, value in source.fetch.items() if key not in ("file", "upload")}
    try:
        fetched = fetch(spec, fetch_context(source))
    except PortalError as error:
        warnings.append(f"The files of the source {source.name} are not copied: {error}")
        return rest | {"file": str(Path(source.folder, spec.file))} if spec.file else source.fetch
    home = Path("files", source.name)
    paths = [
        home.joinpath(*(part for part in file.name.split("/") if part != "..")) for file in fetched.files
    ]
    for file, path in zip(fetched.files, paths, strict=True):
        (draft / path).parent.mkdir(parents=True, exist_ok=True)
        with landing.open_landed(file.checksum) as original, (draft / path).open("wb") as copy:
            shutil.copyfileobj(original, copy)
    return {"file": (home if fetched.separate or len(paths) != 1 else paths[0]).as_posix()} | rest


def _write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
