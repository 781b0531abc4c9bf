"""Keeping a spreadsheet program from running a text as a formula."""

import re

# Leading apostrophes count as part of a formula, so that a value which has its own comes back whole.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def is_formula(value: str) -> bool:
    return bool(_FORMULA.match(value))


def neutralise(value: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if is_formula(value) else value


def restore(cell: str) -> str:
    """The inverse of `neutralise`, for reading a download back in."""
    return cell[1:] if cell.startswith("'") and is_formula(cell) else cell
