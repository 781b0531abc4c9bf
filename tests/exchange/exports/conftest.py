import json
import shutil
from itertools import count

import pytest

from exchange.exports.writer import export


@pytest.fixture
def exported(tmp_path):
    """`exported("csv")` gives the folder of a new export."""
    numbers = count()

    def write(format, **options):
        folder = tmp_path / f"{format}-{next(numbers)}"
        export(format, folder, **options)
        return folder

    return write


@pytest.fixture
def build(catalogue):
    """`build(project, mapping, records)` ingests a project of one JSON source."""

    def ingest(project, mapping, records):
        shutil.rmtree(catalogue.folder)
        catalogue.write("project.yaml", json.dumps({"base_iri": "https://example.org/t/", **project}))
        catalogue.write("sources/rows.yaml", json.dumps({"fetch": {"file": "rows.json"}, **mapping}))
        catalogue.write("rows.json", json.dumps(records))
        catalogue.load()
        return catalogue.ingest("rows")

    return ingest
