"""Mapping a DataFrame, in a temporary project and portal."""

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ingest.notebook.portal import Frames, Portal
from kgportal.errors import PortalError
from kgportal.files.names import check_name
from kgportal.formats.documents import Document, to_yaml
from mappings.language.spec import MappingSpec

if TYPE_CHECKING:
    import pandas as pd

Definition = Mapping[str, Any] | str | os.PathLike[str]
"""A dict, YAML text, or a `Path` to a YAML file."""

NOTES_SHOWN = 5
KINDS = {"i": "integer", "u": "integer", "f": "number", "b": "boolean", "M": "date"}
"""By numpy's letter for a column's type."""


class LossWarning(UserWarning):
    """Something was dropped or is doubtful. `notes` is a frame of every case."""

    notes: "pd.DataFrame"


def map_frame(
    frame: "pd.DataFrame",
    mapping: Definition,
    project: Definition | None = None,
    *,
    tables: "Mapping[str, pd.DataFrame] | None" = None,
    candidates: bool = True,
) -> Frames:
    """The nodes and edges that a mapping makes of a frame's rows.

    `mapping` holds `nodes` and `edges`, as a source does. `project` is what `project.yaml` would hold;
    `types`, `properties` or `relations` that it lacks are taken from the mapping.
    """
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    source: dict[str, Any] = _read(mapping, "mapping") | {
        "fetch": {"file": "frame.parquet"},
        "enabled": "true",
    }
    source["read"] = {
        key: value for key, value in (source.get("read") or {}).items() if key in ("date_order", "decimal")
    }
    declared = _implied(source, frame) | _with_full_paths(_read(project or {}, "project"), project)
    with tempfile.TemporaryDirectory() as name:
        folder, home = Path(name, "project"), Path(name, "home")
        for part in ("sources", "tables"):
            (folder / part).mkdir(parents=True)
        (folder / "project.yaml").write_text(to_yaml(declared), encoding="utf-8")
        (folder / "sources" / "frame.yaml").write_text(to_yaml(source), encoding="utf-8")
        _write_parquet(frame, folder / "frame.parquet")
        for table, rows in (tables or {}).items():
            check_name("table", table, ())
            rows.to_csv(folder / "tables" / f"{table}.csv", index=False)
        shutil.copytree(_empty_home().name, home)
        nodes, edges, notes, remarks = _scratch(home).call("map_project", folder, candidates)
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    if len(notes):
        warnings.warn(_loss(notes.drop(columns=["source", "file"])), stacklevel=2)
    return Frames(nodes, edges)


def _scratch(home: Path) -> Portal:
    """It must not reach the database, the storage or the queue of a real portal."""
    foreign = ("KGPORTAL_", "DJANGO_", "CELERY_", "DATABASE_URL")
    return Portal(
        home, environment={key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    )


@cache
def _empty_home() -> "tempfile.TemporaryDirectory[str]":
    """Migrating takes seconds, so it is done once and copied."""
    home = tempfile.TemporaryDirectory(prefix="kgportal-")
    _scratch(Path(home.name)).call("prepare")
    return home


def _read(definition: Definition, noun: str) -> dict[str, Any]:
    if isinstance(definition, os.PathLike):
        definition = Path(definition).read_text(encoding="utf-8-sig")
    if isinstance(definition, str):
        data = Document.parse(definition, f"The {noun}").data
    else:
        data = json.loads(json.dumps(definition, default=str))
    if not isinstance(data, dict):
        raise PortalError(
            f"The {noun} must be a dict, YAML text with keys, or a pathlib.Path to a YAML file."
        )
    return data


def _with_full_paths(project: dict[str, Any], given: Definition | None) -> dict[str, Any]:
    base = Path(given).parent if isinstance(given, os.PathLike) else Path()
    vocabularies = project.get("vocabularies")
    for vocabulary in vocabularies.values() if isinstance(vocabularies, dict) else ():
        if isinstance(vocabulary, dict) and isinstance(vocabulary.get("file"), str):
            vocabulary["file"] = str((base / Path(vocabulary["file"]).expanduser()).resolve())
    return project


def _implied(source: dict[str, Any], frame: "pd.DataFrame") -> dict[str, Any]:
    """The schema that a mapping uses. An unchanged column gives its dtype; a split one is many-valued."""
    written = {key: source[key] for key in MappingSpec.model_fields if key in source}
    spec = Document(Document.parse(to_yaml(written)).data, "The mapping").read_as(MappingSpec)
    columns = {str(name).strip().casefold(): column for name, column in frame.items()}
    uses: dict[str, list[Any]] = {}
    for field in spec.field_specs():
        uses.setdefault(field.property, []).append(field)
    properties = {}
    for name, fields in uses.items():
        kinds, many = set(), len({field.entry for field in fields}) < len(fields)
        for value in (field.value for field in fields):
            column = columns.get((value.column or "").strip().casefold())
            kinds.add(KINDS.get(column.dtype.kind) if column is not None and value.untouched else None)
            many |= bool(value.split) or (column is not None and _holds_lists(column))
        properties[name] = {"type": (len(kinds) == 1 and kinds.pop()) or "text", "many": many}
        if any(field.is_end for field in fields):
            properties[name] = {"vocabularies": []}
    edges = spec.named_edges().values()
    ends = [end for edge in edges for end in edge.ends().values()]
    types = [*(type for node in spec.nodes.values() for type in node.types()), *(end.type for end in ends)]
    return {
        "types": {type: {} for type in types if type},
        "properties": {name: each for name, each in properties.items() if name not in ("name", "keyword")},
        "relations": {edge.relation: {"to": "Concept"} if edge.end.value else {} for edge in edges},
    }


def _holds_lists(column: "pd.Series[Any]") -> bool:
    from pandas.api.types import is_list_like

    return column.dtype == object and any(
        is_list_like(cell) and not isinstance(cell, dict) for cell in column
    )


def _write_parquet(frame: "pd.DataFrame", path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from pandas.api.types import is_list_like

    def texts(cell: Any) -> list[str]:
        return [str(each) for each in (cell if is_list_like(cell) else [cell]) if each is not None]

    arrays = []
    for _, column in frame.items():
        try:
            arrays.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # Its cells are of several types.
            convert = texts if _holds_lists(column) else str
            arrays.append(pa.array(column.map(convert, na_action="ignore"), from_pandas=True))
    pq.write_table(pa.table(arrays, [str(name) for name in frame.columns]), path)


def _loss(notes: "pd.DataFrame") -> LossWarning:
    lines = [
        ": ".join(filter(None, [row and f"Row {row}", field, reason]))
        for row, field, reason in notes[["row", "field", "reason"]]
        .head(NOTES_SHOWN)
        .fillna({"row": 0})
        .to_numpy()
    ]
    if len(notes) > NOTES_SHOWN:
        lines.append(f"… and {len(notes) - NOTES_SHOWN:,} more, in this warning's `notes`.")
    warning = LossWarning("\n".join(lines))
    warning.notes = notes
    return warning
