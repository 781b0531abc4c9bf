"""Importing a project folder, all or nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ingest.definitions.spec import SourceSpec
from ingest.definitions.storage import definition_in, definition_of, save_source
from ingest.fetchers import written_keys
from ingest.models import Source
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.files.names import check_name
from kgportal.formats.documents import Document, Problem, ProblemsError
from kgportal.formats.text import decode
from kgportal.models import Project
from kgportal.text import clean
from mappings.definitions.checks import check_mapping
from mappings.definitions.field_renames import adopt_tables
from mappings.definitions.versions import spec_of
from mappings.history.conflicts import revivals
from mappings.history.files import import_history
from mappings.history.log import conflict_error, restore_states
from mappings.models import KEYWORD, NAME, Table
from mappings.ontology.projects import with_ontology
from mappings.resolution.refresh import deferred_resolution
from mappings.schema.declarations import declarations, declarations_in, save_schema
from mappings.schema.names import check_new_name
from mappings.schema.spec import NOUNS
from mappings.tables.edits import difference, import_entries
from mappings.tables.files import read_table_file, vocabularies_of
from projects.folders import prune as pruning
from projects.folders.edits import EditGuard
from projects.folders.origins import download_all, load_origin, load_service
from projects.folders.spec import (
    SOURCE_SUFFIXES,
    TABLE_SUFFIXES,
    ProjectSpec,
    TableSpec,
    VocabularySpec,
    listed_in,
)
from vocabularies.actions import save_vocabulary
from vocabularies.imports import READER_REVISION, checksum_of, import_skos
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary
from vocabularies.origins.downloads import Download
from vocabularies.ready_made.actions import load_ready_made
from vocabularies.ready_made.catalogue import READY_MADE

READER = "reader of vocabularies"
"""The key in `Project.loaded` under which the SKOS reader's revision is kept."""
BUILT_IN = {
    f"property {NAME}": {},
    f"property {KEYWORD}": {"vocabularies": [KEYWORD_VOCABULARY]},
    f"vocabulary {KEYWORD_VOCABULARY}": [False, "", ""],
}
"""The parts as the first migration makes them. In that state they do not count as edited."""


@dataclass
class Loaded:
    name: str
    parts: EditGuard
    decisions: int = 0
    warnings: dict[str, list[str]] = field(default_factory=dict)
    """By the part that they concern."""
    removed: list[str] = field(default_factory=list)
    leftovers: dict[str, str] = field(default_factory=dict)
    """The parts that the portal keeps though the folder has lost them, each with the reason."""


def load_project(
    folder: Path,
    *,
    force: bool = False,
    prune: bool = False,
    tick: Callable[[str], None] = lambda doing: None,
) -> Loaded:
    folder = folder.resolve()
    if not (folder / "project.yaml").is_file():
        raise PortalError(f"{folder} is not a project folder: it has no project.yaml.")
    document = _document(folder, folder / "project.yaml")
    # Before the lock, so that nobody else waits for a slow server.
    downloads = download_all(document, tick)
    with Project.lock() as project, deferred_resolution():
        return _Loader(folder, document, project, force, tick).load(downloads, prune=prune)


def _document(folder: Path, path: Path) -> Document:
    name = path.relative_to(folder).as_posix()
    try:
        text = decode(path.read_bytes(), setting=None)
    except PortalError as error:
        raise PortalError(f"{name}: {error}") from None
    return Document.parse(text, name)


class _Loader:
    def __init__(
        self, folder: Path, document: Document, project: Project, force: bool, tick: Callable[[str], None]
    ) -> None:
        self.folder, self.document, self.project, self.tick = folder, document, project, tick
        self.spec = self.document.read_as(ProjectSpec)
        self.guard = EditGuard(project.loaded, force)
        self.result = Loaded(self.spec.name, self.guard)
        self.problems: list[Problem] = []
        self.is_first = not project.name
        """A new portal takes a folder whole, since an earlier release may have allowed what is refused."""
        if self.spec.ontology:
            self.document, warnings = with_ontology(self.document, self.spec.ontology, folder)
            self.spec = self.document.read_as(ProjectSpec)
            self._warn("Ontology", warnings)

    def load(self, downloads: dict[str, Download], *, prune: bool) -> Loaded:
        self._project()
        sources = self._files("sources", SOURCE_SUFFIXES)
        # First, since a source that goes need not fit the new schema.
        self._prune(pruning.sources(self.guard, sources), prune)
        for code, vocabulary in self.spec.vocabularies.items():
            with self._collecting():
                self._vocabulary(code, vocabulary)
                self._warn(
                    f"Vocabulary {code}", load_origin(code, vocabulary, downloads.get(code), self.guard)
                )
                load_service(code, vocabulary, self.guard)
        self._stop_on_problems()
        self.guard.loaded[READER] = READER_REVISION
        self._schema()

        files = self._files("tables", TABLE_SUFFIXES)
        self.document.refuse(
            Problem(("tables", name), f"The folder tables has no file for it.{did_you_mean(name, files)}")
            for name in self.spec.tables
            if name not in files
        )
        existing = {table.name: pruning.rule_states(table) for table in Table.objects.filter(name__in=files)}
        for name in files.keys() - existing.keys():
            check_name("table", name, Table.objects.values_list("name", flat=True))
            Table.objects.create(name=name)
        self._sources(sources)
        self._stop_on_problems()
        if (history := self.folder / "decisions.csv").is_file():
            self.result.decisions = import_history(
                history.name,
                history.read_bytes(),
                force=self.guard.force,
                remark=partial(self._warn, "Decisions"),
            )
            self._adopt_tables()
        for name, path in files.items():
            with self._collecting():
                self._table(Table.objects.get(name=name), path, existing.get(name))
        self._stop_on_problems()
        self._prune(pruning.tables(self.guard, files), prune)
        self._prune(pruning.vocabularies(self.guard, self.spec.vocabularies), prune)
        self.project.save(update_fields=["loaded"])
        return self.result

    def _prune(self, leftovers: Iterable[pruning.Leftover], prune: bool) -> None:
        for leftover in leftovers:
            if reason := leftover.remove(self.guard) if prune else "--prune would remove it.":
                self.result.leftovers[leftover.part] = reason
            else:
                self.result.removed.append(leftover.part)

    def _project(self) -> None:
        project, keys = self.project, ("name", "base_iri", "prefixes")
        if project.name and project.name != self.spec.name and not self.guard.force:
            raise ConflictError(
                f"This portal holds the project '{project.name}', and the folder '{self.spec.name}'. "
                "Use another KGPORTAL_HOME, or --force to merge it in."
            )
        now = [getattr(project, key) for key in keys] if project.name else None
        if self.guard.admits("project settings", [getattr(self.spec, key) for key in keys], now):
            for key in keys:
                setattr(project, key, getattr(self.spec, key))
            project.save()

    def _vocabulary(self, code: str, spec: VocabularySpec) -> None:
        self.tick(f"Vocabulary {code}")
        try:
            data = (self.folder / spec.file).read_bytes() if spec.file else None
            closed = (
                spec.closed
                if spec.closed is not None
                else bool(spec.file or spec.builtin or spec.url or spec.skosmos or spec.reconcile)
                and code != KEYWORD_VOCABULARY
            )
            old = Vocabulary.objects.filter(code=code).first()
            encoding = None if spec.url else spec.encoding
            checksum = checksum_of(data, encoding) if data is not None else ""
            made = READY_MADE[spec.builtin] if spec.builtin and not spec.file else None
            checksum = made.checksum if made else checksum
            now = old and [old.closed, old.namespace, old.checksum if checksum else ""]
            wanted = [closed, spec.namespace or "", checksum]
            is_read_anew = (
                bool(spec.file) and wanted == now and self.guard.loaded.get(READER) != READER_REVISION
            )
            if not (self._admits(f"vocabulary {code}", wanted, now) or is_read_anew):
                return
            vocabulary = save_vocabulary(
                code, closed=closed, namespace=spec.namespace or "", title=spec.title
            )
        except OSError as error:
            problem = Problem(("vocabularies", code, "file"), f"Cannot read {spec.file}: {error.strerror}.")
            raise ProblemsError([self.document.located(problem)]) from None
        except PortalError as error:
            raise ProblemsError(
                [self.document.located(Problem(("vocabularies", code), str(error)))]
            ) from None
        vocabulary.builtin = spec.builtin or ""
        vocabulary.save(update_fields=["builtin"])
        if made:
            load_ready_made(vocabulary, made)
        if spec.file:
            report = import_skos(vocabulary, spec.file, data or b"", encoding, again=is_read_anew)
            self._warn(f"Vocabulary {code}", report.warnings)

    def _warn(self, part: str, warnings: list[str]) -> None:
        if warnings:
            self.result.warnings.setdefault(part, []).extend(warnings)

    def _refuse_unless_first(self, part: str, problem: Problem) -> None:
        if self.is_first:
            self._warn(part, [problem.message])
        else:
            self.problems.append(problem)

    def _schema(self) -> None:
        now = declarations()
        admitted = {
            section: {
                name: element
                for name, element in elements.items()
                if self._admits(f"{NOUNS[section]} {name}", element, now[section].get(name))
            }
            for section, elements in declarations_in(self.spec).items()
        }
        for section, elements in admitted.items():
            taken = list(now[section])
            for name in (each for each in elements if each not in now[section]):
                try:
                    check_new_name(NOUNS[section], name, taken)
                except PortalError as error:
                    self._refuse_unless_first(
                        "Schema", self.document.located(Problem((section, name), str(error)))
                    )
                taken.append(name)
        self._stop_on_problems()
        written = {
            section: {name.strip(): each for name, each in (self.document.data.get(section) or {}).items()}
            for section in admitted
        }
        data = {
            section: {name: written[section][name] for name in names} for section, names in admitted.items()
        }
        save_schema(replace(self.document, data=data))

    def _sources(self, files: dict[str, Path]) -> None:
        kept = set()
        for name, path in files.items():
            with self._collecting():
                document = _document(self.folder, path)
                wanted, old = definition_in(document), Source.objects.filter(name=name).first()
                now = old and definition_of(old)
                # An unchanged source is saved too, since its folder may have moved.
                if self.guard.admits(f"source {name}", wanted, now) or wanted == now:
                    self._source(name, document)
                else:
                    kept.add(name)
        for source in Source.objects.exclude(name__in=files.keys() - kept):
            version = source.mapping.current()
            with self._collecting():
                Document(version.definition, f"Source {source.name}, in the portal").refuse(
                    check_mapping(spec_of(version))
                )

    def _source(self, name: str, document: Document) -> None:
        source = save_source(None, name, document, folder=self.folder)
        if not document.read_as(SourceSpec).trusted:
            source.trusted = False
            source.save(update_fields=["trusted"])
        for key in sorted(set(written_keys.find(source.fetch).values())):
            advice = f"The key '{key}' is written out, and so is stored. Name a variable with '{key}_env'."
            self._warn(f"Source {name}", [advice])

    def _adopt_tables(self) -> None:
        """The decisions may name an entry that was since renamed in the folder."""
        for source in Source.objects.select_related("mapping"):
            self._warn(
                f"Source {source.name}", adopt_tables(source.mapping, spec_of(source.mapping.current()))
            )

    def _table(self, table: Table, path: Path, before: dict[str, object] | None) -> None:
        name = self._relative(path)
        self.tick(f"Table {table}")
        encoding = self.spec.tables.get(table.name, TableSpec()).encoding
        entries, _, remarks = read_table_file(
            name, path.read_bytes(), vocabularies_of(table), encoding=encoding
        )
        self._warn(f"Table {table}", remarks)
        wanted = {entry.subject(table): entry.state() for entry in entries}
        if not self.guard.admits(f"table {table}", wanted, before):
            return
        if before is None:
            found = difference(table, entries, whole=True)
            for conflict in revivals(list(found.changes())):
                self._refuse_unless_first(
                    f"Table {table}", Problem((), f"{name}: {conflict_error(conflict)}")
                )
            restore_states("rule", dict.fromkeys(found.removed) | wanted)
        else:
            import_entries(None, table, entries, whole=True, note=f"Loaded from {name}.")

    def _admits(self, part: str, in_folder: object, in_portal: object) -> bool:
        untouched = part not in self.guard.loaded and in_portal == BUILT_IN.get(part)
        return self.guard.admits(part, in_folder, None if untouched else in_portal)

    def _files(self, subfolder: str, suffixes: tuple[str, ...]) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for path in listed_in(self.folder / subfolder):
            if path.suffix.lower() not in suffixes:
                skipped = f"{self._relative(path)} is skipped: it is no {' or '.join(suffixes)} file."
                self._warn(f"Folder {subfolder}", [skipped])
            elif (other := files.setdefault(clean(path.stem), path)) != path:
                raise PortalError(f"{self._relative(other)} and {self._relative(path)} give the same name.")
        return files

    def _relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except ProblemsError as error:
            self.problems += error.problems
        except PortalError as error:
            self.problems.append(Problem((), str(error)))

    def _stop_on_problems(self) -> None:
        self.guard.require_no_clash()
        if self.problems:
            raise ProblemsError(self.problems)
