from pathlib import Path

from exchange.exports.context import ExportContext
from exchange.sssom.writer import FILE_NAME, mapping_set
from mappings.models import Change


def write(folder: Path, context: ExportContext) -> None:
    written = mapping_set(candidates=context.candidates)
    (folder / FILE_NAME).write_bytes(written.text.encode())
    context.counts["mappings"] = written.rows
    if Change.objects.standing().filter(kind="record").exists():
        context.notes.append("Decisions on single records are no mappings. `kgportal dump` holds them.")
