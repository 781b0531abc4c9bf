"""Why two records are thought to be the same, in words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.matching.arrays import Array, offsets
from linkage.matching.comparison import Level
from linkage.matching.records import NAME, Column, Table

SHOWN = 60
"""A longer value is not quoted."""
_TEXT = [
    "",
    "Different {}",
    "Little alike in {}",
    "Partly the same {}",
    "One {} contains the other",
    "Similar {}",
]
_NUMBER = ["", "Different {}", "Different {}", "Close {}", "Close {}", "Similar {}"]
_SET = ["", "Different {}", *["Partly the same {}"] * 4]
_NEIGHBOURS = ["", "", *["Partly the same {}"] * 4]
_CODES = [
    "",
    *["Different numbers or codes in the names"] * 2,
    "",
    "",
    "",
    "Same numbers or codes in the names",
]


def reasons(table: Table, rows: Array, levels: Array, numeric: Array) -> pa.ListArray:
    """Sentences for each row of levels: the name first, then from agreement to difference.

    Equal values are quoted as the records `rows` spell them.
    """
    owners, orders, texts = [], [], []
    codes = np.where(
        (levels[:, :-1][:, [c.name == NAME for c in table.columns]] == Level.SAME).any(axis=1), 0, 1
    )
    for number, column in enumerate([*table.columns, None]):
        level = levels[:, number] if column else levels[:, number] * codes
        wording = _wording(column, numeric[number]) if column else _CODES
        at = np.flatnonzero(np.array([bool(each) for each in wording])[level])
        said = pa.array(wording, pa.large_string()).take(level[at])
        is_name = column is not None and column.name == NAME
        if column and not is_name and column.kind not in ("concept", "neighbour"):
            quoted = _quoted(column, table.size, rows[at], level[at] == Level.SAME)
            colon = pa.scalar(": ", pa.large_string())
            said = pc.coalesce(pc.binary_join_element_wise(said, quoted, colon), said)
        owners.append(at)
        orders.append(at * 8 + (0 if is_name else len(Level) - level[at]))
        texts.append(said)
    order = np.argsort(np.concatenate(orders), kind="stable")
    starts = offsets(np.concatenate(owners), len(rows)).astype(np.int32)
    return pa.ListArray.from_arrays(starts, pa.concat_arrays(texts).take(order).cast(pa.string()))


def _wording(column: Column, numeric: bool) -> list[str]:
    wording = {"concept": _SET, "url": _SET, "neighbour": _NEIGHBOURS}.get(
        column.kind, _NUMBER if numeric else _TEXT
    )
    return [each.format(column.name) for each in (*wording, "Same {}")]


def _quoted(column: Column, size: int, rows: Array, wanted: Array) -> pa.Array:
    """Null where a record has several values or a long one."""
    code = np.zeros(size, np.int32)
    code[column.rows] = column.codes
    short = pc.utf8_length(column.texts).to_numpy() <= SHOWN
    single = np.bincount(column.rows, minlength=size)[rows] == 1
    return column.texts.take(pa.array(code[rows], mask=~(wanted & single & short[code[rows]])))
