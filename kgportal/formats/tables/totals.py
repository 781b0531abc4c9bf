"""Telling a row of totals from a data row, since Total is also a name."""

import re
from collections.abc import Iterable, Sequence

from kgportal.formats.tables.cells import Number

_LABEL = re.compile(
    r"(grand |overall )?(totals?|sum|summe|gesamt|gesamtsumme|gesamtergebnis|insgesamt|totale|totaal|somme"
    r"|total général|total general)\s?:?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[^\w.,-]*(-?[0-9][0-9.,'\s]{0,40})[^\w.,]*")


def looks_like_total(cells: Sequence[str]) -> bool:
    """Whether the row has the word, and after it no other."""
    texts = (text for cell in cells if (text := cell.strip()))
    return bool(_LABEL.fullmatch(next(texts, ""))) and not any(map(str.isalpha, "".join(texts)))


def is_total_of(cells: Sequence[str], rows: Iterable[Sequence[str]]) -> bool:
    """Whether one of the row's figures is the sum of its column in `rows`, or their number."""
    claimed = {
        (column, mark): amount
        for column, cell in enumerate(cells)
        for mark in ".,"
        if (amount := _amount(cell, mark))
    }
    if not claimed:
        return False
    sums, count = dict.fromkeys(claimed, 0.0), 0
    for row in rows:
        count += 1
        for column, mark in claimed:
            sums[column, mark] += _amount(row[column], mark) if column < len(row) else 0
    return any(
        abs(amount - sums[key]) <= abs(amount) * 1e-3 or 1 < count == amount
        for key, amount in claimed.items()
    )


def _amount(cell: str, decimal: str) -> float:
    if isinstance(cell, Number):
        return float(cell.value)
    figure = _FIGURE.fullmatch(cell)
    if not figure or figure[1].count(decimal) > 1:
        return 0
    return float(re.sub(f"[^-0-9{decimal}]", "", figure[1]).replace(",", "."))
