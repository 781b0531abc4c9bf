"""Batches as bytes, for another process to map. Tables and rows shaped like JSON can be packed; XML cannot.

The bytes are a pickle that can name only the two classes of numbers that keep their spelling, so unpacking
runs no code whoever wrote them.
"""

import pickle
from io import BytesIO
from typing import IO, Any

import numpy as np

from ingest.readers.base import Batch, Records, SheetPath
from ingest.readers.objects import Numeral, Objects
from ingest.readers.tables import Table
from kgportal.formats.json_text import DECODER

_KINDS: dict[str, type[Table | Objects]] = {"table": Table, "objects": Objects}
_NUMBERS = {(each.__module__, each.__qualname__): each for each in (Numeral, DECODER.parse_float)}


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if (value if isinstance(value, type) else type(value)) not in _NUMBERS.values():
            raise pickle.PicklingError
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _NUMBERS:
            raise pickle.UnpicklingError(f"A packed batch cannot hold {module}.{name}.")
        return _NUMBERS[module, name]


def pack(batch: Batch, beside: object) -> bytes | None:
    """With some plain data beside it. None if it cannot be packed."""
    records: Records = batch.records
    kind = next((name for name, each in _KINDS.items() if type(records) is each), None)
    if kind is None or not isinstance(records, Table | Objects) or SheetPath in set(map(type, batch.files)):
        return None
    file = BytesIO()
    try:
        _Pickler(file).dump((kind, records.plain(), list(batch.files), batch.rows.tobytes(), beside))
    except (pickle.PicklingError, RecursionError):
        return None
    return file.getvalue()


def unpack(stream: IO[bytes]) -> tuple[Batch, Any]:
    """The next batch, and what was beside it."""
    kind, plain, files, rows, beside = _Unpickler(stream).load()
    return Batch(_KINDS[kind].from_plain(plain), files, np.frombuffer(rows, np.int64)), beside
