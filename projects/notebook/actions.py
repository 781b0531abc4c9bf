"""What a `Portal` can ask of the process that has Django set up."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import call_command

from ingest.models import Note, Source
from kgportal.errors import PortalError, did_you_mean
from kgportal.models import Project

if TYPE_CHECKING:
    import pandas as pd

NOTE_COLUMNS = ("kind", "file", "row", "field", "value", "reason")


def prepare() -> None:
    Project.get()


def load(folder: Path, force: bool) -> list[str]:
    from projects.folders.load import load_project

    loaded = load_project(folder, force=force)
    kept = [f"Kept the portal's edit of {part}." for part in loaded.parts.kept]
    return kept + [f"{part}: {each}" for part, warnings in loaded.warnings.items() for each in warnings]


def ingest(sources: Sequence[str]) -> list[dict[str, Any]]:
    printed = io.StringIO()
    call_command("ingest", "--json", "--", *sources, stdout=printed)
    return json.loads(printed.getvalue())


def notes(names: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    sources = {source.name: source for source in Source.objects.select_related("published")}
    if unknown := next((name for name in names if name not in sources), None):
        raise PortalError(f"There is no source '{unknown}'.{did_you_mean(unknown, sources)}")
    rows = [
        (name, *row)
        for name in names or sources
        if (run := sources[name].published)
        for row in Note.objects.of(run).values_list(*NOTE_COLUMNS)
    ]
    return pd.DataFrame(rows, columns=["source", *NOTE_COLUMNS]).astype({"row": "Int64"})


def frames(candidates: bool) -> "tuple[pd.DataFrame, pd.DataFrame]":
    from exchange.exports import frames

    return frames.frames(candidates=candidates)


def export(format: str, folder: Path, candidates: bool, force: bool) -> dict[str, Any]:
    from exchange.exports import writer

    return writer.export(format, folder, candidates=candidates, force=force)


def map_project(
    folder: Path, candidates: bool
) -> "tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[str]]":
    from ingest.runs.execution import run_here

    warnings = load(folder, force=False)
    if error := run_here(Source.objects.get()).error:
        raise PortalError(error)
    return *frames(candidates), notes(()), warnings
