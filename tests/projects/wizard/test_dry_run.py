import pytest

from mappings.models import Field, Table
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to


@pytest.mark.parametrize("entry", ["course", "lesson"])
def test_it_gives_the_figures_of_a_run_with_decisions_for_one_field(wizard, catalogue, curator, entry):
    catalogue.ingest()
    field = Field.objects.get(name="course.activity")
    map_to(curator, [KEYWORDS + "presenting"], [ACT + "publishing"], field=field)
    [of_run] = [each for each in catalogue.ingest().coverage if each["field"] == field.name]

    wizard.edit("courses").submit({"n0-entry": entry})
    [shown] = [each for each in wizard.step("try").context["result"]["fields"] if "activity" in each.name]
    assert shown.name == f"{entry}.activity"
    assert (shown.states["mapped"], shown.values) == (of_run["matched"], of_run["values"]) == (6, 8)
    assert Table.objects.filter(name="@courses:course.activity").exists()
