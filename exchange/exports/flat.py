"""What the files for graph databases share: a column for each property, and lists joined into one cell."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import Reading
from exchange.exports.safe_names import renamed
from exchange.exports.typed_buffer import Column, Spool
from kgportal.errors import PortalError

SPARE = range(0xE000, 0xF900)
"""Unicode's private use area."""
_SPECIAL = r"[;|\n\r\x1f␊␍\x{e000}-\x{f8ff}]"


class Characters:
    """Which of the characters that could serve as marks each column holds. Ids and keys are under None."""

    def __init__(self, spool: Spool) -> None:
        self.of: dict[Column | None, set[str]] = defaultdict(set)
        for part in spool.parts():
            for piece in spool.pieces(part):
                self._look(None, piece.rows["id" if part.kind == "nodes" else "key"])
                for column, lists in piece.values.items():
                    self._look(column, lists.flatten())

    def anywhere(self) -> set[str]:
        return set().union(*self.of.values())

    def in_lists(self) -> set[str]:
        return set().union(*(found for column, found in self.of.items() if column and column.many))

    def _look(self, column: Column | None, texts: pa.Array) -> None:
        self.of[column].update(*texts.filter(pc.match_substring_regex(texts, _SPECIAL)).to_pylist())


def unused(preferred: str, taken: set[str]) -> str:
    for character in chain(preferred, map(chr, SPARE)):
        if character not in taken:
            return character
    raise PortalError("The values hold every character that could part the items of a list.")


def writable(
    reading: Reading, noun: str, names: Iterable[str], forbidden: str, reserved: Iterable[str] = ()
) -> dict[str, str]:
    """The names as a database can take them, with a note for each that had to change."""
    written = renamed(names, forbidden, reserved)
    reading.notes += (
        f"The {noun} '{old}' is written as '{new}'." for old, new in written.items() if old != new
    )
    return written


def property_names(reading: Reading, spool: Spool, forbidden: str) -> dict[str, dict[str, str]]:
    """For `nodes` and for `edges`. A property gives way to a node's `id` and an edge's `key`."""
    reserved = {"nodes": ["id"], "edges": ["start_id", "end_id", *(["key"] if spool.keyed else [])]}
    return {
        kind: writable(
            reading,
            f"{kind[:-1]} property",
            (column.name for part in spool.parts(kind) for column in spool.columns(part)),
            forbidden,
            names,
        )
        for kind, names in reserved.items()
    }
