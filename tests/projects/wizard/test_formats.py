"""One table, uploaded in each format and taken through the wizard as proposed."""

import gzip
import json
from datetime import date

import pandas as pd
import pytest
import yaml

from tests.fixtures.workbooks import ods, xls, xlsx
from tests.ingest.readers.support import zipped

pytestmark = pytest.mark.one_database

HEADER = ["code", "Title", "Pages", "Published", "Activities"]
ROWS = [
    ["b1", "Maps, old and new", 120, date(2020, 1, 5), "Publishing"],
    ["b2", "Names", 98, date(2021, 3, 4), "Analysing|Entity tagging"],
    ["b3", "More names", 310, date(2022, 11, 30), "Analysing"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)
ELEMENTS = ("".join(f"<{key}>{value}</{key}>" for key, value in each.items()) for each in RECORDS)
FILES = {
    "books.xlsx": xlsx(data=[HEADER, *ROWS]),
    "books.xls": xls([HEADER, *ROWS]),
    "books.ods": ods([HEADER, *ROWS]),
    "books.parquet": FRAME.to_parquet(),
    "books.tsv.gz": gzip.compress(FRAME.to_csv(sep="\t", index=False).encode()),
    "books.jsonl": "\n".join(json.dumps(each, default=str) for each in RECORDS),
    "books.yaml": yaml.safe_dump({"books": RECORDS}, sort_keys=False),
    "books.xml": f"<books>{''.join(f'<book>{each}</book>' for each in ELEMENTS)}</books>",
    "books.zip": zipped({f"{each['code']}.md": f"---\n{yaml.safe_dump(each)}---\n" for each in RECORDS}),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_records(wizard, catalogue, name):
    wizard.start(name, FILES[name]).submit(go="mapping").submit(go="try").submit()
    catalogue.ingest("books")
    graph = catalogue.graph()
    [id] = [id for id in graph.records() if id.endswith("b2")]
    assert len(graph.records()) == 3
    assert [graph.nodes[id][key] for key in ("name", "pages", "published")] == ["Names", 98, "2021-03-04"]
    assert graph.links(id) == {("activity", "Analysing"), ("activity", "Named entity recognition")}
