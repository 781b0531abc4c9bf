import json

import pytest

from projects.models.drafts import Draft
from tests.projects.wizard.support import file

ADDRESS = "/sources/-/ontoweaver/"
MAPPING = """
row: {map: {column: id, to_subject: patient}}
transformers:
  - translate: {column: drug, to_object: drug, via_relation: takes, translations: {a: %s}}
  - my_own: {column: id, to_object: other, via_relation: has}
"""


def convert(wizard, mapping, data="id,drug\np1,a\n"):
    return wizard.open(ADDRESS).submit(mapping=file("m.yaml", mapping), records=file("data.csv", data))


def test_each_conversion_gets_its_own_table_and_names_what_it_lacks(wizard, catalogue):
    for drug in ("aspirin", "atropine"):
        assert "Not converted" in convert(wizard, MAPPING % drug).text
        name = wizard.draft.name
        wizard.submit()
        catalogue.ingest(name)
    assert set(catalogue.graph().edges) == {("p1", "takes", "aspirin"), ("p1", "takes", "atropine")}


def test_a_broken_mapping_is_refused(wizard):
    assert "not valid YAML" in convert(wizard, "row: [").text
    assert (wizard.status, Draft.objects.count()) == (422, 0)


@pytest.mark.parametrize("case", ["full-example", "translate-file"])
def test_a_converted_mapping_passes_through_the_forms_unchanged(wizard, catalogue, shared, case):
    folder = shared / "data/ontoweaver-cases" / case
    mapping, data, *others = [
        file(path.name, path.read_bytes())
        for pattern in ("mapping.yaml", "data.*", "translations.*")
        for path in folder.glob(pattern)
    ]
    text = wizard.open(ADDRESS).submit(mapping=mapping, records=data, translations=others).draft.text
    assert wizard.step("mapping").submit(go="try").draft.text == text
    wizard.submit()
    catalogue.ingest("data")
    expected = json.loads((folder / "expected.json").read_text())
    assert len(catalogue.graph().records()) == len(expected["nodes"])
