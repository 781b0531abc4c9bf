import pytest

from kgportal.errors import PortalError
from mappings.history.optimistic_lock import version_of
from mappings.schema.declarations import declarations
from mappings.schema.edits import save_element
from tests.fixtures.secrets import plant

ID, NAME = "    id: id\n", "name: name"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ID, "    id: email\n"),
        (ID, "    id: {template: 'mailto:{EMAIL}', steps: [lower]}\n"),
        (NAME, "name: {first: [name, email]}"),
        (NAME, "name: {join: [name, email]}"),
        ("orcid: orcid", "orcid: email"),
        ("{fee: fee}", "{fee: fee}, key: fee"),
    ],
)
def test_a_mapping_may_not_show_a_private_column_elsewhere(ingested, old, new):
    plant(ingested)
    ingested.edit("sources/people.yaml", old, new)
    with pytest.raises(PortalError, match=r"would show what the private property '(email|fee)' holds"):
        ingested.load()


def test_a_digest_makes_an_id_and_a_part_of_the_column_may_be_public(ingested):
    plant(ingested)
    ingested.edit("sources/people.yaml", ID, "    id: {first: [{column: email, steps: [digest]}, id]}\n")
    ingested.edit(
        "sources/people.yaml", "orcid: orcid", "summary: {column: email, steps: [{extract: '@(.+)'}]}"
    )
    ingested.load()
    ingested.ingest("people")
    [id] = [id for id, node in ingested.graph().nodes.items() if node["name"] == "Ada Quill"]
    assert (len(id), "zzmail" in id, ingested.graph().nodes[id]["summary"]) == (32, False, "example.org")


def test_a_property_does_not_become_private_while_its_values_would_show(ingested):
    plant(ingested, private=False)
    ingested.edit("sources/people.yaml", ID, "    id: email\n")
    ingested.load()
    for name, message in (
        ("email", "add the step 'digest'"),
        ("activity", "become concepts"),
        ("name", "built in"),
    ):
        old = declarations()["properties"][name]
        with pytest.raises(PortalError, match=message):
            save_element(None, "properties", name, old | {"private": True}, version_of(old))
    assert not any(each.get("private") for each in declarations()["properties"].values())
