"""Two real catalogues. Each has few duplicates or none, among many parts, editions and translations.

The weights are fitted to half 0 of each, and not to half 1.
"""

import csv
import json
import re
from pathlib import Path
from typing import Any
from zlib import crc32

from benchmarks.linkage.sets import SHARED, Labelled, Row, Values

SAME = [
    *[(47, 178), (115, 333), (633, 1490), (637, 1143), (640, 994), (841, 1191), (1012, 1416)],
    *[(1020, 1303), (1203, 1585), (1278, 1548), (1279, 1500), (1412, 1557)],
]
"""Rows of CLARIN's file that are one resource under two names. These are model-labelled, from the pairs that
share an address or that the matcher found alike. Rows whose names differ only in case and signs are one too.
"""
KINDS = {"url": "url", "language": "concept", "keyword": "concept", "author": "neighbour"}


def clarin(half: int | None = None, shared: Path = SHARED) -> Labelled:
    """Resources whose names begin alike are in the same half."""
    families = json.loads((shared / "data/clarin-families/all_crf_items.json").read_text())
    items = [item for family in families for item in family]
    names = [" ".join(re.findall(r"\w+", item["Name"].casefold())).removeprefix("the ") for item in items]
    renamed = {names[other - 1]: names[one - 1] for one, other in SAME}
    columns = {"url": "URL", "language": "Language", "keyword": "Annotation", "size": "Size"}
    rows = []
    for number, (item, name) in enumerate(zip(items, names, strict=True), 1):
        values: Values = {"name": item["Name"], "description": item.get("Description") or ""}
        values |= {own: _texts(item.get(column)) for own, column in columns.items()}
        entity = renamed.get(name, name)
        if half in (None, crc32(entity[:4].encode()) % 2):
            rows.append(Row(f"{number:04}", "clarin", entity, values))
    return Labelled(rows, KINDS)


def lessons(half: int | None = None, shared: Path = SHARED) -> Labelled:
    """No two are the same. An author's lessons, with their translations, are in the same half."""
    with (shared / "data/programming-historian/lessons.csv").open(encoding="utf-8") as file:
        rows = [
            Row(
                each["slug"],
                "lessons",
                each["slug"],
                {"name": each["title"], "description": each["abstract"], "author": each["authors"].split("|")}
                | {
                    "url": f"https://doi.org/{each['doi']}",
                    "language": each["language"],
                    "date": each["date"],
                },
            )
            for each in csv.DictReader(file)
            if half in (None, crc32(each["authors"][:4].encode()) % 2)
        ]
    return Labelled(rows, KINDS)


def _texts(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
