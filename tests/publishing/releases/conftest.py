import pytest

from curation.records import decisions

EMAIL, FEE = "ann@private.example", "987654"


@pytest.fixture
def school(catalogue):
    """The catalogue, with a merged team, addresses, and edges that have values or end at concepts."""
    catalogue.edit("project.yaml", "summary: {}", "email: {many: true}\n  fee: {type: integer}")
    catalogue.edit("project.yaml", "relations:\n", "relations:\n  teaches: {from: Course, to: Concept}\n")
    catalogue.edit("sources/courses.yaml", "year: year", "year: year\n      email: email")
    catalogue.edit(
        "sources/courses.yaml",
        "to: team}",
        "to: team, properties: {fee: fee}}\n"
        "  - {from: course, relation: teaches, to: {property: activity, value: skill}}",
    )
    catalogue.edit("courses.csv", "after\n", "after,email,fee,skill\n")
    catalogue.edit("courses.csv", "Text lab,\n", f"Text lab,,{EMAIL},{FEE},Publishing\n")
    catalogue.edit("courses.csv", ",c1\n", ",c1,,,\n")
    catalogue.edit("courses.csv", "Map room,\n", "Map room|Maps,,,,\n")
    catalogue.edit("activities.ttl", '"Publishing"@en', '"Publishing"@en ; skos:editorialNote "Ask Ann"')
    catalogue.load()
    catalogue.ingest()
    decisions.merge(None, ["team:Map room", "team:Maps"])
    return catalogue
