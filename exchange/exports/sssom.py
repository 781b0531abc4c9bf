from pathlib import Path

from exchange.exports.context import Reading
from exchange.sssom.writer import FILE_NAME, mapping_set
from mappings.models import Change


def write(folder: Path, reading: Reading) -> None:
    written = mapping_set(candidates=reading.candidates)
    (folder / FILE_NAME).write_bytes(written.text.encode())
    reading.counts["mappings"] = written.rows
    if Change.objects.standing().filter(kind="record").exists():
        reading.notes.append("Decisions on single records are no mappings. `kgportal dump` holds them.")
