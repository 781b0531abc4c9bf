"""The column `kgportal:version`, by which an import tells a sheet's edits from changes since its export.

A row's stamp has a short digest of each of its cells, so nothing needs to be stored at an export.
"""

import re
from base64 import b32encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from typing import Self

from vocabularies.skos.sheet_cells import IS_CANDIDATE, URI, Cells, Slot

_STAMP = re.compile(r"v(\d{1,18})-([0-9a-f]{1,10})-((?:[a-z2-7]{8})+)")
_OF_SLOT, _WHOLE = 3, 8


@dataclass(frozen=True, slots=True)
class Stamp:
    newest: int
    """The highest id of a concept at the export."""
    total: int
    """The `total_of` all rows, which tells whether some were deleted, and whether those have changed."""
    digests: str

    @classmethod
    def read(cls, text: str, uri: str) -> Self | None:
        """None also for a stamp that was copied from another row."""
        found = _STAMP.fullmatch(text)
        stamp = cls(int(found[1]), int(found[2], 16), found[3]) if found else None
        return stamp if stamp and stamp.had(URI, [uri]) else None

    def __str__(self) -> str:
        return f"v{self.newest}-{self.total:x}-{self.digests}"

    def had(self, slot: Slot, texts: list[str]) -> bool:
        """Whether that cell was exported with these texts."""
        own = [self.digests[start : start + _WHOLE] for start in range(0, len(self.digests), _WHOLE)]
        return (
            _digest(slot, texts) in own if texts else _of_slot(slot) not in (each[:_OF_SLOT] for each in own)
        )


def digests_of(uri: str, cells: Cells) -> str:
    """Those of a candidate's row end in its mark."""
    slots = sorted(cells, key=lambda slot: (slot == IS_CANDIDATE, slot))
    return _digest(URI, [uri]) + "".join(_digest(slot, cells[slot]) for slot in slots)


def total_of(digests: Iterable[str]) -> int:
    """Candidates do not count, since they come and go with runs."""
    total, candidate = 0, _digest(IS_CANDIDATE, ["yes"])
    for each in digests:
        if not each.endswith(candidate):
            total ^= int.from_bytes(_hashed(each))
    return total


def _digest(slot: Slot, texts: list[str]) -> str:
    return _of_slot(slot) + b32encode(_hashed("\0".join(texts))).decode().lower()[_OF_SLOT:]


@cache
def _of_slot(slot: Slot) -> str:
    return b32encode(_hashed(" ".join(slot))).decode().lower()[:_OF_SLOT]


def _hashed(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=5).digest()
