"""Writing a release's snapshot, its files and its public copy into the storage."""

from collections.abc import Callable, Container
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.storage import default_storage
from django.utils import timezone

from exchange.exports.context import ExportContext, Tick
from exchange.exports.manifest import Manifest, origins
from exchange.exports.safe_names import file_stem
from exchange.exports.writer import pack, write_files
from exchange.models.exports import FORMATS
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.files.names import UniqueNames
from kgportal.snapshots import snapshot
from publishing.models import Release
from publishing.models.files import CHECKSUMS, CITATION, DCAT, LICENCE, VOCABULARIES, ReleaseFile
from publishing.releases.descriptions import Description, checksums
from publishing.releases.released_graph import ReleasedContext, ReleasedGraph, Secrets
from publishing.releases.snapshots import Capture, Snapshot
from publishing.releases.stored_files import store
from vocabularies.alignments import add_matches
from vocabularies.exports import scheme_of
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.data import ConceptData, Scheme
from vocabularies.skos.writer import write_skos

DECISIONS = "sssom"
"""The one format that holds no graph. It has raw values, authors and notes, so no public copy has it."""
EDITORS_NOTES = ("editorialNote", "changeNote", "historyNote")
SNAPSHOT, PUBLIC = "snapshot/", "public/"


class Writer:
    def __init__(self, release: Release, draft: Path, tick: Tick) -> None:
        self.release, self.draft, self.tick = release, draft, tick

    def full(self, check: Callable[[], None] = lambda: None) -> dict[str, Any]:
        """Gives the release's new fields. `check` sees the state that is released, and may refuse it."""
        release = self.release
        # The database's snapshot holds back its upkeep, so the graph's formats are written after it.
        with snapshot():
            made_from, release.issued = origins(), timezone.now()
            check()
            capture = Capture(self.tick)
            capture.add_graph()
            others = [
                self._export(release.folder, DECISIONS, ExportContext(), made_from)[0],
                self._vocabularies(capture),
            ]
            licences = sorted(Vocabulary.objects.exclude(licence="").values_list("code", "licence"))
        release.snapshot = capture.store(release.folder + SNAPSHOT) | {"licences": licences}
        graph = ReleasedGraph(Snapshot(release, Session()), Secrets())
        written = self._files(release.folder, graph, made_from, others, public=False)
        return written | {"snapshot": release.snapshot, "issued": release.issued}

    def public(self, secrets: Secrets) -> dict[str, Any]:
        """Gives the fields of a public copy. It reads nothing but the release's snapshot."""
        release = self.release
        folder = f"{release.folder}{PUBLIC}{uuid4().hex}/"
        graph = ReleasedGraph(Snapshot(release, Session()), secrets)
        with default_storage.open(release.folder + SNAPSHOT + VOCABULARIES) as file:
            vocabularies = store(folder, VOCABULARIES, file)
        project = {name: release.snapshot["project"][name] for name in ("name", "base_iri")}
        return self._files(folder, graph, {"project": project}, [vocabularies], public=True) | {
            "folder": folder,
            "properties": sorted({*graph.properties_shown(), *release.snapshot.get("legible", ())}),
            "ids": files.write(graph.db, graph.ids_shown(), f"{folder}ids.parquet"),
        }

    def _files(
        self,
        folder: str,
        graph: ReleasedGraph,
        made_from: Manifest,
        others: list[ReleaseFile],
        *,
        public: bool,
    ) -> dict[str, Any]:
        written, manifests = [], {}
        for name, format in FORMATS.items():
            if name != DECISIONS:
                title = f"{format.title}{', public copy' if public else ''}"
                context = ReleasedContext(graph, candidates=not public, tick=self._ticking(title))
                file, manifests[name] = self._export(folder, name, context, made_from)
                written.append(file)
        written += others
        about = Description(self.release, public)
        texts = {DCAT: about.dcat(written), CITATION: about.citation(), LICENCE: about.licence()}
        written += [store(folder, name, BytesIO(text.encode())) for name, text in texts.items()]
        written.append(store(folder, CHECKSUMS, BytesIO(checksums(written).encode())))
        whole = manifests["csv"]
        counts = {name: whole["parts"][name] for name in ("records", "concepts")}
        return {"files": written, "counts": counts | {"edges": whole["counts"]["edges"]}}

    def _ticking(self, title: str) -> Tick:
        self.tick(title)
        return lambda doing: self.tick(f"{title}: {doing}")

    def _export(
        self, folder: str, format: str, context: ExportContext, made_from: Manifest
    ) -> tuple[ReleaseFile, Manifest]:
        with TemporaryDirectory(dir=self.draft) as name, TemporaryFile(dir=self.draft) as file:
            manifest = write_files(format, Path(name), context, made_from)
            pack(Path(name), file, context.tick)
            return store(folder, f"{format}.zip", file), manifest

    def _vocabularies(self, capture: Capture) -> ReleaseFile:
        """Also puts what visitors may have of them into the snapshot."""
        candidates = set(
            Concept.objects.filter(status=Concept.Status.CANDIDATE).values_list("uri", flat=True)
        )
        names = UniqueNames(fold=True)
        with TemporaryFile(dir=self.draft) as full, TemporaryFile(dir=self.draft) as public:
            with ZipFile(full, "w", ZIP_DEFLATED) as whole, ZipFile(public, "w", ZIP_DEFLATED) as abridged:
                for vocabulary in Vocabulary.objects.all():
                    self.tick(f"Vocabulary {vocabulary.code}")
                    scheme, name = scheme_of(vocabulary), f"{names.new(file_stem(vocabulary.code))}.ttl"
                    add_matches(scheme.concepts)
                    capture.add_vocabulary(vocabulary.code, scheme)
                    whole.writestr(name, write_skos(scheme, "text/turtle"))
                    abridged.writestr(name, write_skos(_for_visitors(scheme, candidates), "text/turtle"))
            store(self.release.folder + SNAPSHOT, VOCABULARIES, public)
            return store(self.release.folder, VOCABULARIES, full)


def _for_visitors(scheme: Scheme, candidates: Container[str]) -> Scheme:
    """Without editors' notes, candidates, and links to candidates, whose URIs spell their values."""

    def decided(uris: list[str]) -> list[str]:
        return [uri for uri in uris if uri not in candidates]

    def abridged(concept: ConceptData) -> ConceptData:
        details = {
            name: decided(said) if isinstance(said, list) else said
            for name, said in concept.details.items()
            if name not in EDITORS_NOTES
        }
        return replace(concept, details=details, broader=decided(concept.broader))

    concepts = {uri: abridged(each) for uri, each in scheme.concepts.items() if uri not in candidates}
    return replace(scheme, concepts=concepts)
