import pytest
from django.core.exceptions import PermissionDenied

from kgportal.models import Project
from mappings.history.log import undo
from mappings.models import Decision, NodeType, Property
from mappings.models.schema import Schema
from mappings.schema.declarations import declarations
from projects.folders.dump import dump_project
from projects.folders.load import load_project


def submit(client, page, **changes):
    """Open a form, change some of it and save. Gives its errors."""
    fields = {field.name: field.value() for field in client.get(page).context["form"]} | changes
    response = client.post(page, {name: value for name, value in fields.items() if value})
    return "" if response.status_code == 302 else response.context["form"].errors.as_text()


def test_saving_a_form_untouched_changes_nothing(ingested, admin_client):
    for section, elements in declarations().items():
        for name in elements:
            assert submit(admin_client, f"/schema/edit/{section}/{name}/") == ""
    assert submit(admin_client, "/schema/project/") == ""
    assert not Decision.objects.exists()


def test_an_admin_adds_changes_deletes_and_undoes(
    ingested, admin_client, admin, curator, curator_client, viewer_api
):
    before = declarations()
    assert curator_client.get("/schema/new/types/").status_code == 403
    assert submit(admin_client, "/schema/new/properties/", name="doi", fuse="agree") == ""
    assert submit(admin_client, "/schema/new/types/", name="Tool/kit", is_a="Item", merge_on=["doi"]) == ""
    assert submit(admin_client, "/schema/new/relations/", name="uses", to="Tool/kit", undirected=True) == ""
    assert "already the type Item" in submit(admin_client, "/schema/new/types/", name="Item")
    assert "Tool/kit" in curator_client.get("/schema/").text
    assert viewer_api.get("/api/v1/project/").json()["types"]["Tool/kit"] == {
        "is_a": "Item",
        "merge_on": ["doi"],
    }
    for page, said in (("types/Tool/kit", "the relation uses"), ("properties/doi", "merge on")):
        assert said in admin_client.post(f"/schema/edit/{page}/", {"delete": 1}).text
    admin_client.post("/schema/edit/relations/uses/", {"delete": 1})
    decisions = list(Decision.objects.all())
    assert "agree" in curator_client.get(decisions[-1].get_absolute_url()).text
    with pytest.raises(PermissionDenied):
        undo(curator, decisions[0])
    for decision in decisions:
        undo(admin, decision)
    assert declarations() == before


def test_a_change_of_vocabularies_applies_at_once(ingested, admin_client):
    assert submit(admin_client, "/schema/edit/properties/activity/", vocabularies=[]) == ""
    assert "entity tagging" in ingested.awaiting()


@pytest.mark.parametrize(
    ("page", "change", "said"),
    [
        ("edit/types/Course", {"is_a": "Team"}, "would break a mapping"),
        ("edit/types/Item", {"is_a": "Course"}, "circle"),
        ("edit/properties/year", {"active": False}, "is not active"),
        ("edit/properties/year", {"type": "date"}, "mapped as integer in courses"),
        ("edit/properties/year", {"iri": "nil:year"}, "no declared prefix"),
        ("edit/properties/year", {"seen": "older"}, "Nothing was overwritten"),
        ("edit/relations/follows", {"undirected": True}, "its direction stays"),
        ("project", {"base_iri": "not an IRI"}, "is not an IRI"),
        ("project", {"prefixes": "https://schema.org/"}, "Line 1"),
    ],
)
def test_what_would_do_harm_is_refused(ingested, admin_client, page, change, said):
    before = declarations()
    assert said in submit(admin_client, f"/schema/{page}/", **change)
    assert declarations() == before
    assert not Decision.objects.exists()


def test_edits_survive_dump_and_load_and_a_prefix_in_use_stays(ingested, admin_client, tmp_path):
    assert submit(admin_client, "/schema/project/", prefixes="s: <https://schema.org/>") == ""
    assert submit(admin_client, "/schema/edit/types/Team/", iri="s:Organization") == ""
    assert "needs the prefix" in submit(admin_client, "/schema/project/", prefixes="")
    admin_client.post("/schema/edit/properties/summary/", {"delete": 1})
    admin_client.post("/history/proposals/switch/", {"needs_approval": "on"})
    dump_project(tmp_path / "dump")
    Decision.objects.all().delete()
    Project.objects.update(needs_approval=False)
    assert load_project(tmp_path / "dump", force=True).decisions == 4
    assert NodeType.objects.get(name="Team").iri == "s:Organization"
    assert not Property.objects.filter(name="summary")
    assert Project.get().needs_approval


def test_a_type_expects_properties_also_of_its_subtypes(ingested, admin_client, tmp_path):
    assert submit(admin_client, "/schema/new/properties/", name="doi") == ""
    item, course = "/schema/edit/types/Item/", "/schema/edit/types/Course/"
    assert "not both" in submit(admin_client, item, required=["year"], recommended=["year"])
    assert submit(admin_client, item, required=["year"], recommended=["doi", "name"]) == ""
    assert submit(admin_client, course, required=["name"], recommended=["year"]) == ""
    assert Schema.read().expected("Course") == {"name": True, "year": True, "doi": False}
    assert "needed by the type Item" in admin_client.post("/schema/edit/properties/doi/", {"delete": 1}).text

    before = declarations()
    dump_project(tmp_path / "dumped")
    NodeType.objects.update(required=[], recommended=[])
    load_project(tmp_path / "dumped")
    assert declarations() == before
