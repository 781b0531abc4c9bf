import pytest

from kgportal.errors import PortalError
from mappings.schema.declarations import declarations


def test_fusion_rules_are_stored_and_declared_again(catalogue):
    catalogue.edit("project.yaml", "Item: {}", "Item: {merge_on: summary}")
    catalogue.edit("project.yaml", "summary: {}", "summary: {fuse: unite}\n  name: {fuse: longest}")
    catalogue.load()
    declared = declarations()
    assert declared["types"]["Item"] == {"merge_on": ["summary"]}
    assert declared["properties"]["summary"] == {"many": True}
    assert declared["properties"]["name"] == {"fuse": "longest"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Item: {}", "Item: {merge_on: sumary}", "Did you mean 'summary'"),
        ("Item: {}", "Item: {merge_on: [activity]}", "holds concepts"),
        ("summary: {}", "summary: {many: true, fuse: longest}", "keeps them all"),
        ("summary: {}", "summary: {many: false, fuse: unite}", "many-valued"),
    ],
)
def test_a_fusion_rule_that_cannot_work_is_refused(catalogue, old, new, message):
    catalogue.edit("project.yaml", old, new)
    with pytest.raises(PortalError, match=message):
        catalogue.load()
