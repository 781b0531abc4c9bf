from io import StringIO

import openpyxl
import pytest
from django.core.management import call_command

from ingest.fetchers.base import FetchContext
from ingest.models import Note, Run
from kgportal.errors import PortalError
from kgportal.files import stored_files
from kgportal.formats.documents import Document
from mappings.models import NodeType, Property, Relation, Term
from projects.validation.project import validate_project
from projects.validation.sources import validate_document

SOURCE = "sources/courses.yaml"


def found(catalogue, *names, **options):
    catalogue.load()
    report = validate_project(names, **options)
    return list(map(str, report.errors)), list(map(str, report.warnings))


def test_a_sound_project_passes_and_nothing_is_stored(catalogue):
    catalogue.load()
    call_command("validate", "--strict", stdout=(out := StringIO()))
    assert out.getvalue() == "Tried 4 rows: 0 errors and 0 warnings.\n"
    assert [model.objects.count() for model in (Run, Term)] == [0, 0]
    assert not list(stored_files("parts/"))


def test_an_unknown_source_and_an_unused_table(catalogue):
    catalogue.write("tables/activites.csv", "value,concept\n")
    assert found(catalogue, "course")[0] == ["There is no source 'course'. Did you mean 'courses'?"]
    assert found(catalogue)[1] == [
        "Table activites: No mapping names this table, so its rules have no effect."
    ]


def test_a_file_that_is_not_there(catalogue):
    catalogue.edit(SOURCE, "courses.csv", "course.csv")
    [error], _ = found(catalogue)
    assert error.startswith("sources/courses.yaml, line 2, fetch: ")
    assert "course.csv" in error


def test_a_sheet_that_is_not_there(catalogue):
    book = openpyxl.Workbook()
    book.active.title = "Courses"
    book.active.append(["id"])
    book.save(catalogue.folder / "courses.xlsx")
    catalogue.edit(SOURCE, "courses.csv}", "courses.xlsx}\nread: {sheet: Curses}")
    [error], _ = found(catalogue)
    assert "line 3, read" in error
    assert "Did you mean 'Courses'?" in error


@pytest.mark.parametrize("setting", ["sheet", "records", "query"])
def test_a_setting_that_the_format_has_no_use_for(catalogue, setting):
    catalogue.edit(SOURCE, "courses.csv}", f"courses.csv}}\nread: {{{setting}: courses}}")
    errors, [warning] = found(catalogue)
    assert not errors
    assert f"read.{setting} does not apply to CSV" in warning


def test_every_problem_is_listed_at_once_with_its_line(catalogue):
    catalogue.edit(SOURCE, "name: title", "name: {first: [titel, id]}")
    catalogue.edit(SOURCE, "id: after}", "id: afterr}, key: yr, where: {topic: x}")
    catalogue.write(
        "sources/remote.yaml", "fetch: {url_env: COURSES_ADDRESS}\nnodes: {t: {type: Item, id: id}}"
    )
    catalogue.load()
    NodeType.objects.filter(name="Team").update(active=False)
    Property.objects.filter(name="year").update(domain=["Team"])
    Relation.objects.filter(name="follows").update(to_type=NodeType.objects.get(name="Team"))
    with pytest.raises(PortalError) as refusal:
        call_command("validate")
    lead, *lines = str(refusal.value).splitlines()
    assert lead == "The project has 8 errors and 0 warnings."
    for words in (
        ("line 7, nodes.course.name", "Did you mean 'title'?"),
        ("line 9", "'year' belongs to Team, and Course is not one."),
        ("line 13", "The type 'Team' is not active."),
        ("line 19, edges[2].to.id", "Did you mean 'after'?"),
        ("edges[2].key", "Did you mean 'year'?"),
        ("edges[2].where.topic", "Did you mean 'topics'?"),
        ("edges[2].to", "runs to Team"),
        ("remote.yaml, line 1", "COURSES_ADDRESS", "not set"),
    ):
        assert any(all(word in line for word in words) for line in lines), words


def test_an_entry_that_yields_nothing_warns_here_and_in_a_run(catalogue):
    catalogue.edit(SOURCE, "name: team", "name: team\n    where: {year: '1999'}")
    errors, warnings = found(catalogue)
    assert errors == []
    assert [each.split(": ")[0] for each in warnings] == [
        "sources/courses.yaml, line 12, nodes.team",
        "sources/courses.yaml, line 19, edges[1]",
    ]
    assert sum("gives nothing from 4 rows" in str(note) for note in Note.objects.of(catalogue.ingest())) == 2


def test_losses_are_summed_up_by_field(catalogue):
    catalogue.edit("courses.csv", "2023", "soon")
    assert found(catalogue)[1] == [
        "sources/courses.yaml, line 9, nodes.course.properties.year: 2 values would be dropped. "
        "The first is in courses.csv, row 4, 'soon': 'soon' is not a number."
    ]


def test_edges_that_wait(catalogue):
    catalogue.edit("project.yaml", "  Item: {}", "  Item: {}\n  Seminar: {is_a: Course}")
    catalogue.edit(SOURCE, "to: {type: Course", "to: {type: Seminar")
    catalogue.load()
    catalogue.ingest()
    unmade, waiting = found(catalogue)[1]
    assert "No source makes nodes of the type Seminar" in unmade
    assert "2 edges lacked an end" in waiting


def test_a_disabled_source_fails_only_when_it_is_named(catalogue):
    catalogue.edit(SOURCE, "courses.csv}", "gone.csv}\nenabled: false")
    assert [len(each) for each in found(catalogue)] == [0, 1]
    assert len(found(catalogue, "courses")[0]) == 1


def test_offline_a_remote_source_is_not_fetched(catalogue, closed_port):
    catalogue.edit(SOURCE, "file: courses.csv", f"url: 'http://127.0.0.1:{closed_port}/c.csv'")
    errors, [warning] = found(catalogue, download=False)
    assert errors == []
    assert "not been fetched yet" in warning


def test_a_definition_that_is_not_saved(catalogue):
    catalogue.load()
    context = FetchContext(catalogue.folder, trusted=True)
    text = "fetch: {file: courses.csv}\nnodes: {c: {type: Curse, id: idd}}"
    assert len(validate_document("new", Document.parse(text), context).errors) == 2
    assert [each.message for each in validate_document("new", Document({}), context).errors] == [
        "'fetch' is missing."
    ]


def test_the_api(catalogue, curator_api, viewer_api):
    catalogue.edit(SOURCE, "name: title", "name: titel")
    catalogue.load()
    report = curator_api.post("/api/v1/validation/", {}, format="json").json()
    assert (report["valid"], report["records"], report["warnings"]) == (False, 4, [])
    assert [(each["line"], each["path"]) for each in report["errors"]] == [(7, ["nodes", "course", "name"])]
    assert curator_api.post("/api/v1/validation/", {"sources": 3}, format="json").status_code == 400
    assert viewer_api.post("/api/v1/validation/", {}, format="json").status_code == 403
