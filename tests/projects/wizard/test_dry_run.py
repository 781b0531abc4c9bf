import pytest

from mappings.models import Field, Table
from projects.validation.project import validate_project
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


def test_a_candidate_counts_a_row_once_as_the_run_will(wizard, catalogue):
    catalogue.edit("courses.csv", "python", "python|Python|PYTHON")
    catalogue.ingest()
    shown = wizard.edit("courses").step("try").context["result"]["candidates"]
    assert {each.text.lower(): each.uses for each in shown}["python"] == catalogue.awaiting()["python"] == 2


def test_it_agrees_with_validation_and_a_run_on_relative_iris_decimal_marks_and_notes(wizard, catalogue):
    statements = '<#a> a :Work ; :year "2.019" . <#b> a :Work ; :year "1.234,5" .'
    catalogue.write("list.ttl", f"@prefix : <http://example.org/> . {statements}")
    id = "{column: iri, rules: {pattern: 'file:///works/.*'}}"
    node = f"{{type: Course, id: {id}, properties: {{year: year}}}}"
    catalogue.write("sources/works.yaml", f"fetch: {{file: list.ttl}}\nnodes: {{work: {node}}}")
    catalogue.load()
    page = wizard.edit("works").step("try").context
    [note] = catalogue.ingest("works").notes.all()

    [entry] = page["result"]["entries"]
    assert entry.ids == set(catalogue.graph().nodes) == {f"file:///works/list.ttl#{name}" for name in "ab"}
    assert [each.text for each in entry.examples["file:///works/list.ttl#a"]["work.year"]] == ["2019"]
    assert page["result"]["notes"] == [(note.kind, "list.ttl", 2, "work.year", "1.234,5", note.reason)]
    for report in (page["report"], validate_project(["works"])):
        assert [each.message for each in report.warnings] == [
            f"1 value would be dropped. The first is in list.ttl, row 2, '1.234,5': {note.reason}"
        ]
