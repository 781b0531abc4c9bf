"""`manifest.json`: what an export was made from, and what it holds."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from exchange.exports.context import ExportContext
from ingest.models import Dataset
from kgportal import __version__
from kgportal.models import Project
from kgportal.wording import counted
from mappings.models import Decision
from vocabularies.models import Vocabulary

MANIFEST = "manifest.json"

Manifest = dict[str, Any]


def origins() -> Manifest:
    """The runs, vocabularies and decision that an export is made from. Call it in the export's snapshot."""
    project, decision = Project.get(), Decision.objects.filter(status=Decision.Status.TAKEN).first()
    datasets = Dataset.objects.select_related("published")
    return {
        "project": {"name": project.name, "base_iri": project.base_iri},
        "sources": [
            {
                "name": dataset.name,
                "run": run.pk,
                "finished": run.finished and run.finished.isoformat(),
                "records": run.records,
                "files": (run.landing or {}).get("files", []),
            }
            for dataset in sorted(datasets, key=lambda each: each.name)
            if (run := dataset.published)
        ],
        "vocabularies": sorted(
            Vocabulary.objects.values("code", "revision", "checksum"), key=lambda each: each["code"]
        ),
        "latest_decision": decision and str(decision.uuid),
    }


def write_manifest(folder: Path, format: str, context: ExportContext, origins: Manifest) -> Manifest:
    """Write the manifest. It has no timestamp, so that two exports of one state are byte-identical."""
    names, known = files_in(folder), {path: each.hexdigest() for path, each in context.digests.items()}
    with ThreadPoolExecutor() as pool:
        checksums = list(pool.map(lambda name: known.get(folder / name) or checksum(folder / name), names))
    manifest = {
        "format": format,
        "kgportal": __version__,
        "candidates": context.candidates,
        "counts": dict(sorted(context.counts.items())),
        "parts": dict(context.breakdown),
        "types": dict(sorted(context.by_type.items())),
        "relations": dict(sorted(context.by_relation.items())),
        "notes": sorted(context.notes),
        "files": [
            {"name": name, "checksum": digest, "size": (folder / name).stat().st_size}
            for name, digest in zip(names, checksums, strict=True)
        ],
        **origins,
    }
    text = json.dumps(manifest, indent=2, ensure_ascii=False)
    (folder / MANIFEST).write_text(f"{text}\n", encoding="utf-8")
    return manifest


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def new_digest() -> hashlib.blake2b:
    """BLAKE2b-128, as `b2sum -l 128` gives it."""
    return hashlib.blake2b(digest_size=16)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, new_digest).hexdigest()


def in_words(manifest: Manifest) -> str:
    """Such as `6 nodes and 17 edges`."""
    counts = manifest["counts"]
    nouns = ["nodes", "edges"] if "nodes" in counts else counts
    return " and ".join(counted(counts[noun], noun.removesuffix("s")) for noun in nouns)
