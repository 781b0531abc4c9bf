import pytest

from kgportal.errors import PortalError
from mappings.history.optimistic_lock import version_of
from mappings.schema.declarations import declarations
from mappings.schema.edits import save_element


@pytest.mark.parametrize(
    ("section", "taken"), [("types", "course"), ("properties", "Year"), ("relations", "FOLLOWS")]
)
def test_a_new_name_is_a_word_that_differs_in_more_than_case(catalogue, section, taken):
    catalogue.load()
    with pytest.raises(PortalError, match="There is already a"):
        save_element(None, section, taken, {})
    for name in ("..", ".", "a/../b", "a/", "?", "a\nb"):
        with pytest.raises(PortalError, match="cannot name a"):
            save_element(None, section, name, {})
    assert save_element(None, section, "Länge (cm)", {})


def test_a_folder_that_has_such_names_loads_and_they_can_be_edited(catalogue, admin_client):
    catalogue.edit("project.yaml", "types:\n", "types:\n  course: {}\n  '..': {}\n")
    catalogue.load()
    assert admin_client.get("/schema/").status_code == 200
    for name in ("course", ".."):
        assert save_element(None, "types", name, {"active": False}, version_of(declarations()["types"][name]))
