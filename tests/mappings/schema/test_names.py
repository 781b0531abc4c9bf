import pytest

from kgportal.errors import PortalError
from mappings.history.optimistic_lock import version_of
from mappings.ontology.imports import import_ontology
from mappings.schema.declarations import declarations
from mappings.schema.edits import save_element
from vocabularies.skos.data import OWL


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


@pytest.mark.parametrize(("name", "reason"), [("course", "already a type"), ("'..'", "cannot name a type")])
def test_a_folder_adds_no_such_name_to_its_portal(catalogue, name, reason):
    catalogue.load()
    catalogue.edit("project.yaml", "properties:\n", f"  {name}: {{}}\nproperties:\n")
    with pytest.raises(PortalError, match=rf"project\.yaml, line 9.*{reason}"):
        catalogue.load()


def test_an_ontology_brings_none_either(catalogue):
    catalogue.load()
    classes = ("course", "Team", "Lesson", "lesson", "..")
    text = "".join(f"<https://example.org/o#{each}> a <{OWL}Class> .\n" for each in classes)
    for _ in range(2):
        imported = import_ontology("o.ttl", text.encode())
        assert set(declarations()["types"]) - {"Item", "Course", "Team"} == {
            *("course_2", "Lesson", "lesson_2", "unnamed")
        }
        assert len([each for each in imported.warnings if "is called" in each]) == 2


def test_a_new_portal_takes_a_folder_that_has_such_names_and_they_can_be_edited(catalogue, admin_client):
    catalogue.edit("project.yaml", "types:\n", "types:\n  course: {}\n  '..': {}\n")
    assert len(catalogue.load().warnings["Schema"]) == 2
    catalogue.load()
    assert admin_client.get("/schema/").status_code == 200
    for name in ("course", ".."):
        assert save_element(None, "types", name, {"active": False}, version_of(declarations()["types"][name]))
