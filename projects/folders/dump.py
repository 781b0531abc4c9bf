"""Writing the portal's configuration and decisions as a self-contained project folder."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from exchange.models.rdf import NamedGraph
from ingest import landing
from ingest.definitions.storage import definition_of, fetch_context
from ingest.fetchers import written_keys
from ingest.fetchers.base import FetchContext, Fetched
from ingest.fetchers.dispatch import check, fetch
from ingest.fetchers.files import Search
from ingest.fetchers.spec import FetchSpec
from ingest.models import Source
from kgportal.errors import PortalError
from kgportal.files.draft_folders import draft_folder
from kgportal.formats.documents import to_yaml
from kgportal.models import Project
from kgportal.snapshots import snapshot
from kgportal.web.downloads import csv_text
from mappings.history import files as history
from mappings.models import Table
from mappings.schema.declarations import declarations
from mappings.tables import files as tables
from projects.folders.origins import declaration_of
from projects.folders.spec import SOURCE_SUFFIXES, TABLE_SUFFIXES, listed_in
from vocabularies.exports import export_skos
from vocabularies.models import Authority, Vocabulary

LOCAL = {"file", "upload"}


def dump_project(folder: Path, *, force: bool = False) -> list[str]:
    """Gives warnings: of what was left out or removed, and of variables to set."""
    Project.get()  # A new portal has no such row yet, and a snapshot cannot write it.
    with draft_folder(folder, force=force, private=True) as draft, snapshot():
        project, dump = Project.get(), _Dump(folder, draft)
        settings = {"name": project.name, "base_iri": project.base_iri, "prefixes": project.prefixes}
        vocabularies = {each.code: _vocabulary(each, draft) for each in Vocabulary.objects.all()}
        sections = settings | {"vocabularies": vocabularies} | declarations()
        _write(draft / "project.yaml", [to_yaml({key: value for key, value in sections.items() if value})])
        for source in Source.objects.all():
            dump.write_source(source)
        for table in Table.objects.exclude(name__startswith="@"):
            _write(draft / "tables" / f"{table.name}.csv", csv_text(tables.COLUMNS, tables.table_rows(table)))
        _write(draft / "decisions.csv", csv_text(history.COLUMNS, history.history_rows()))
        for graph in NamedGraph.objects.all():
            dump.warnings.append(f"The named graph {graph} is left out. `kgportal backup` keeps it.")
        for each in Authority.objects.select_related("vocabulary"):
            if each.shown_url != each.url:
                dump.warnings.append(
                    f"The key in the address of the service of {each.vocabulary.code} is left out."
                )
        outdated = [path for path in dump.read_before() if not (draft / path).exists()]
        for path in outdated:
            (folder / path).unlink()
    return dump.warnings + [f"Removed {path}, which is no part of the project any more." for path in outdated]


@dataclass
class _Dump:
    folder: Path
    draft: Path
    warnings: list[str] = field(default_factory=list)
    copied: list[dict[str, Any]] = field(default_factory=list)
    """The `fetch` of each source that reads a whole folder of copies."""

    def write_source(self, source: Source) -> None:
        copies = self._copy_files(source)
        settings, variables = written_keys.with_variables(copies or self._original(source), source.name)
        definition = definition_of(source) | {"fetch": settings}
        # Copies are the dump's own files. Anything else reaches no further than it does in this portal.
        if not (source.trusted or copies):
            definition = {"trusted": False} | definition
        if variables:
            listed = "" if source.trusted else ", and listed in KGPORTAL_SOURCE_VARIABLES"
            self.warnings.append(
                f"The keys of the source {source.name} are left out. "
                f"Where it is loaded, {' and '.join(variables)} must be set{listed}."
            )
        _write(self.draft / "sources" / f"{source.name}.yaml", [to_yaml(definition)])

    def read_before(self) -> Iterator[Path]:
        """The files already in the folder that the dump would pick up as sources, tables or inputs."""
        for subfolder, suffixes in (("sources", SOURCE_SUFFIXES), ("tables", TABLE_SUFFIXES)):
            for path in listed_in(self.folder / subfolder):
                if path.suffix.lower() in suffixes and not path.is_dir():
                    yield path.relative_to(self.folder)
        context = FetchContext(folder=self.folder, trusted=True)
        for settings in self.copied:
            for name in Search(FetchSpec.model_validate(settings), context).run().files:
                path = Path(settings["file"], name)
                if not (self.folder / path).parent.resolve().is_relative_to(self.folder.resolve()):
                    raise PortalError(
                        f"{self.folder / path.parent} links out of the folder. Move it away first."
                    )
                yield path

    def _original(self, source: Source) -> dict[str, Any]:
        if "file" in source.fetch and not self._is_home_of(source):
            return source.fetch | {"file": str(Path(source.folder, source.fetch["file"]))}
        return source.fetch

    def _is_home_of(self, source: Source) -> bool:
        return Path(source.folder) == self.folder.resolve()

    def _copy_files(self, source: Source) -> dict[str, Any] | None:
        """Copy uploads, and files from elsewhere, to `files/`. Gives the `fetch` that reads the copies."""
        if not source.fetch.keys() & LOCAL:
            return None
        if "file" in source.fetch and self._is_home_of(source):
            # The folder that it was loaded from goes on reading the live files, while there are any.
            if not check(FetchSpec.model_validate(source.fetch), fetch_context(source)):
                return None
            self.warnings.append(f"The source {source.name} cannot read '{source.fetch['file']}' any more.")
        try:
            settings, fetched = self._input(source)
        except PortalError as error:
            self.warnings.append(f"The files of the source {source.name} are not copied: {error}")
            return None
        home = Path("files", source.name)
        paths = [
            home.joinpath(*(part for part in file.name.split("/") if part != "..")) for file in fetched.files
        ]
        for file, path in zip(fetched.files, paths, strict=True):
            (self.draft / path).parent.mkdir(parents=True, exist_ok=True)
            with landing.open_landed(file.checksum) as original, (self.draft / path).open("wb") as copy:
                shutil.copyfileobj(original, copy)
        rest = {key: value for key, value in settings.items() if key not in LOCAL}
        if len(paths) == 1 and not fetched.separate:
            return {"file": paths[0].as_posix()} | rest
        self.copied.append({"file": home.as_posix()} | rest)
        return self.copied[-1]

    def _input(self, source: Source) -> tuple[dict[str, Any], Fetched]:
        """What the published run read, and its `fetch`; for a source that has not run, what it would read."""
        run = source.published
        if not (run and run.fetched and run.fetch.keys() & LOCAL):
            return source.fetch, fetch(FetchSpec.model_validate(source.fetch), fetch_context(source))
        if run.fetch != source.fetch:
            self.warnings.append(
                f"The source {source.name} was given another input after run {run.pk}. The dump has the "
                "files of that run, as the graph has. Run the source first, to dump the new ones."
            )
        return run.fetch, run.fetched


def _vocabulary(vocabulary: Vocabulary, draft: Path) -> dict[str, Any]:
    declaration: dict[str, Any] = {"closed": vocabulary.closed}
    if vocabulary.concepts.exists():
        declaration["file"] = f"vocabularies/{vocabulary.code}.ttl"
        _write(draft / declaration["file"], [export_skos(vocabulary, "turtle", archive=True).decode()])
    elif vocabulary.title:
        declaration["title"] = vocabulary.title
    if vocabulary.builtin:
        declaration["builtin"] = vocabulary.builtin
    if vocabulary.namespace:
        declaration["namespace"] = vocabulary.namespace
    return declaration | declaration_of(vocabulary)


def _write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
