"""What the files for graph databases share: a column for each property, and lists joined into one cell."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import ExportContext
from exchange.exports.safe_names import renamed
from exchange.exports.typed_buffer import PropertyColumn, TypedBuffer
from kgportal.errors import PortalError

SPARE = range(0xE000, 0xF900)
"""Unicode's private use area."""
_SPECIAL = r"[;|\n\r\x1f␊␍\x{e000}-\x{f8ff}]"


class Characters:
    """The special characters that each column holds, to choose delimiters by. Ids and keys are under None."""

    def __init__(self, buffer: TypedBuffer) -> None:
        self.of: dict[PropertyColumn | None, set[str]] = defaultdict(set)
        for partition in buffer.partitions():
            for piece in buffer.pieces(partition):
                self._scan(None, piece.rows["id" if partition.kind == "nodes" else "key"])
                for column, lists in piece.values.items():
                    self._scan(column, lists.flatten())

    def anywhere(self) -> set[str]:
        return set().union(*self.of.values())

    def in_lists(self) -> set[str]:
        return set().union(*(found for column, found in self.of.items() if column and column.many))

    def _scan(self, column: PropertyColumn | None, texts: pa.Array) -> None:
        self.of[column].update(*texts.filter(pc.match_substring_regex(texts, _SPECIAL)).to_pylist())


def unused(preferred: str, taken: set[str]) -> str:
    """The first of the `preferred` characters that is not `taken`, or else one from the private use area."""
    for character in chain(preferred, map(chr, SPARE)):
        if character not in taken:
            return character
    raise PortalError("The values hold every character that could part the items of a list.")


def writable(
    context: ExportContext, noun: str, names: Iterable[str], forbidden: str, reserved: Iterable[str] = ()
) -> dict[str, str]:
    """The names as a database can take them, with a note for each that had to change."""
    written = renamed(names, forbidden, reserved)
    context.notes += (
        f"The {noun} '{old}' is written as '{new}'." for old, new in written.items() if old != new
    )
    return written


def property_names(context: ExportContext, buffer: TypedBuffer, forbidden: str) -> dict[str, dict[str, str]]:
    """The name to write for each property of `nodes` and of `edges`. One called `id` or `key` is renamed."""
    reserved = {"nodes": ["id"], "edges": ["start_id", "end_id", *(["key"] if buffer.keyed else [])]}
    return {
        kind: writable(
            context,
            f"{kind[:-1]} property",
            (column.name for partition in buffer.partitions(kind) for column in buffer.columns(partition)),
            forbidden,
            names,
        )
        for kind, names in reserved.items()
    }
