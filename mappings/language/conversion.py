"""Converting texts to the canonical form of a property's type, a column at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from mappings.language.addresses import to_url
from mappings.language.dates import to_date
from mappings.language.errors import ConversionError
from mappings.language.numbers import to_integer, to_number

_TRUE = "true t yes y 1 1.0 on x ✓ ✔ ja oui si sí sì sim wahr vrai verdadero verdadeiro vero waar"
_FALSE = "false f no n 0 0.0 off nein nee non não falsch faux falso onwaar"
_BOOLEANS = dict.fromkeys(_TRUE.split(), "true") | dict.fromkeys(_FALSE.split(), "false")

# Values that are canonical as they stand, which Arrow finds without a call for each.
_CLEAN = {
    "integer": r"0|-?[1-9][0-9]{0,17}",
    "number": r"0|-?[1-9][0-9]{0,17}|-?(?:[1-9][0-9]{0,17}\.|0\.0{0,5}[1-9])[0-9]{0,30}[1-9]",
    "boolean": "true|false",
    "date": r"[12][0-9]{3}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|1[0-9]|2[0-8]))?)?",
    # Without the marks that may part two addresses or need escaping.
    "url": r"https?://[a-zA-Z0-9][a-zA-Z0-9.-]*(?:[/?#][!#-+\--9=?-{}~]*)?",
}


def convert(
    values: "pd.Series[str]", kind: str, *, date_order: str | None = None, decimal: str | None = None
) -> "tuple[pd.Series[str], pd.Series[str]]":
    """Each value's canonical text, missing where it is wrong; and the reason, missing where it is right.

    A value is judged alone. What its column shows of its notation is for the caller to pass as `decimal`.
    """
    texts = values.astype("str")
    no_reasons = pd.Series(index=values.index, dtype="str")
    if kind == "text":
        return texts, no_reasons
    codes, uniques = texts.factorize()
    distinct = pd.Series(uniques, dtype="str")
    clean = _CLEAN["integer" if kind == "number" and decimal not in (None, ".") else kind]
    unclean = np.flatnonzero(~np.asarray(distinct.str.fullmatch(f"(?:{clean})")))
    if not len(unclean):
        return texts, no_reasons
    function = converter(kind, date_order=date_order, decimal=decimal)
    results = distinct.to_numpy(dtype=object, copy=True)
    reasons = np.full(len(distinct), None)
    for index in unclean:
        try:
            results[index] = function(results[index])
        except ConversionError as error:
            results[index], reasons[index] = None, str(error)
    return (
        pd.Series(pd.array(results, dtype="str").take(codes), values.index),
        pd.Series(pd.array(reasons, dtype="str").take(codes), values.index),
    )


def converter(
    kind: str, *, date_order: str | None = None, decimal: str | None = None
) -> Callable[[str], str]:
    """The function that gives one text's canonical form, or raises ConversionError."""
    converters: dict[str, Callable[[str], str]] = {
        "integer": partial(to_integer, decimal=decimal),
        "number": partial(to_number, decimal=decimal),
        "boolean": _to_boolean,
        "date": partial(to_date, order=date_order),
        "url": to_url,
    }
    return converters[kind]


def _to_boolean(text: str) -> str:
    if text.lower() not in _BOOLEANS:
        raise ConversionError(f"'{text}' is neither true nor false.")
    return _BOOLEANS[text.lower()]
