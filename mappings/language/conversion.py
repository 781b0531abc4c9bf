"""Text as a property's type wants it."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from mappings.language.dates import to_date
from mappings.language.numbers import to_integer, to_number

_TRUE = "true t yes y 1 1.0 on x ✓ ✔ ja oui si sí sì sim wahr vrai verdadero verdadeiro vero waar"
_FALSE = "false f no n 0 0.0 off nein nee non não falsch faux falso onwaar"
_BOOLEANS = dict.fromkeys(_TRUE.split(), "true") | dict.fromkeys(_FALSE.split(), "false")

_BARE_HOST = re.compile(r"(?:[^\W_][\w-]*\.)+([^\W\d_]{2,})(?::\d+)?([/?#]\S*)?")
_FILE_ENDINGS = {
    "csv",
    "doc",
    "docx",
    "htm",
    "html",
    "jpg",
    "json",
    "pdf",
    "php",
    "png",
    "txt",
    "xlsx",
    "xml",
    "zip",
}
_DOI = re.compile(r"(?:doi: ?)?(10\.\d{4,9}/\S+)", re.IGNORECASE)

# Values that are canonical as they stand, which Arrow finds without a call for each.
_CLEAN = {
    "integer": r"0|-?[1-9][0-9]{0,17}",
    "number": r"0|-?[1-9][0-9]{0,17}|-?(?:[1-9][0-9]{0,17}\.|0\.0{0,5}[1-9])[0-9]{0,30}[1-9]",
    "boolean": "true|false",
    "date": r"[12][0-9]{3}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|1[0-9]|2[0-8]))?)?",
    "url": r"https?://[a-zA-Z0-9][a-zA-Z0-9.-]*(?:[/?#][!-~]*)?",
}


def convert(
    values: "pd.Series[str]", kind: str, *, date_order: str | None = None, decimal: str | None = None
) -> "tuple[pd.Series[str], pd.Series[str]]":
    """Each value's canonical text, missing where it is wrong; and the reason, missing where it is right.

    A value is judged alone, never by its neighbours, so that the order of rows cannot matter.
    """
    texts = values.astype("str")
    no_reasons = pd.Series(index=values.index, dtype="str")
    if kind == "text":
        return texts, no_reasons
    codes, uniques = texts.factorize()
    distinct = pd.Series(uniques, dtype="str")
    clean = _CLEAN["integer" if kind == "number" and decimal == "," else kind]
    unclean = np.flatnonzero(~np.asarray(distinct.str.fullmatch(f"(?:{clean})")))
    if not len(unclean):
        return texts, no_reasons
    converters: dict[str, Callable[[str], str]] = {
        "integer": partial(to_integer, decimal=decimal),
        "number": partial(to_number, decimal=decimal),
        "boolean": _to_boolean,
        "date": partial(to_date, order=date_order),
        "url": _to_url,
    }
    results = distinct.to_numpy(dtype=object, copy=True)
    reasons = np.full(len(distinct), None)
    for index in unclean:
        try:
            results[index] = converters[kind](results[index])
        except ValueError as error:
            results[index], reasons[index] = None, str(error)
    return (
        pd.Series(pd.array(results, dtype="str").take(codes), values.index),
        pd.Series(pd.array(reasons, dtype="str").take(codes), values.index),
    )


def _to_boolean(text: str) -> str:
    if text.lower() not in _BOOLEANS:
        raise ValueError(f"'{text}' is neither true nor false.")
    return _BOOLEANS[text.lower()]


def _to_url(text: str) -> str:
    address = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    bare = _BARE_HOST.fullmatch(address.removeprefix("//"))
    if doi := _DOI.fullmatch(address):
        address = f"https://doi.org/{doi[1]}"
    elif bare and (bare[2] or bare[1].lower() not in _FILE_ENDINGS):
        address = f"https://{bare[0]}"
    if re.search(r"[\s|](https?://|www\.)", address):
        raise ValueError(f"'{text}' is more than one web address. Use split to part them.")
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https", "ftp", "ftps") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not address.isprintable() or re.search(r'[ <>"\\]', parts.netloc):
        raise ValueError(f"'{text}' is not a web address.")
    return parts.scheme + address[len(parts.scheme) :].replace(" ", "%20")
