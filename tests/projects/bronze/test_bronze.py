import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.files.storage import default_storage

from ingest import landing
from ingest.models import Run
from ingest.runs.deletion import delete_source
from kgportal.jobs.tasks import run_job
from projects.bronze import files, tables
from projects.bronze.cleaner import snake_case
from projects.pipeline import runs
from projects.pipeline.plan import Selection

SOURCE = """
    fetch: {file: in}
    nodes:
      course: {type: Course, id: {column: Course No., prefix: "c:"}, where: {isDraft: {ne: "yes"}}}
    """


def test_the_table_is_filtered_normalised_distinct_and_sorted(catalogue, viewer_client, viewer_api):
    catalogue.write("sources/courses.yaml", SOURCE)
    catalogue.write("in/a.csv", "Course No.,isDraft,Title\n 2 ,,Cafe\u0301\n3,yes,Draft\n,,No id\n")
    catalogue.write("in/b.csv", 'title,course no.\nCafé,2\n"=1\t+1",007\n')
    catalogue.load()
    run = catalogue.ingest()
    table = tables.ask_for(run)
    assert (table.rows, table.filtered, table.duplicates) == (2, 2, 1)
    assert tables.ask_for(catalogue.ingest()).file == table.file

    parquet = viewer_api.get(f"/api/v1/runs/{run.pk}/bronze/").getvalue()
    assert pq.read_table(io.BytesIO(parquet)).to_pydict() == {
        "course_id": ["c:007", "c:2"],
        "course_no": ["007", "2"],
        "is_draft": [None, None],
        "title": ["=1\t+1", "Café"],
    }
    tsv = viewer_client.get(f"{run.get_absolute_url()}table.tsv").getvalue().decode()
    assert list(csv.reader(io.StringIO(tsv), csv.excel_tab))[1] == ["c:007", "007", "", "'=1\t+1"]
    assert "Café" in viewer_client.get(f"{run.get_absolute_url()}table/").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[{"id": "a", "c_id": 1, "by": [{"name": "X"}, {"name": "Y"}]}]', [("a", "a", "1", "X|Y")]),
        ("[]", []),
    ],
)
def test_json(catalogue, text, expected):
    catalogue.write("a.json", text)
    catalogue.write("sources/courses.yaml", "fetch: {file: a.json}\nnodes: {c: {type: Course, id: id}}")
    catalogue.load()
    header, rows = files.preview(tables.ask_for(catalogue.ingest()).file, 5)
    assert (header, rows) == (["c_id", "id", "c_id_2", "by_name"] if rows else ["c_id"], expected)


def test_a_large_one_is_left_to_a_worker(ingested, viewer_api, monkeypatch):
    monkeypatch.setattr(tables, "AT_ONCE", 0)
    run = Run.objects.get()
    address = f"/api/v1/runs/{run.pk}/bronze/?format=tsv"
    assert viewer_api.get(address).status_code == 202
    run_job("projects.bronze", run.pk)
    assert viewer_api.get(address).getvalue().startswith(b"course_id\tid\ttitle")


def test_pruned_files_are_named(ingested, viewer_client, monkeypatch):
    monkeypatch.setattr(landing, "exists", lambda checksum: False)
    assert "no longer kept" in viewer_client.get(f"{Run.objects.get().get_absolute_url()}table/").text


def test_snake_case():
    names = {"HTTPStatus": "http_status", "Größe (cm)": "größe_cm", "dc:title/@lang": "dc_title_lang"}
    assert {name: snake_case(name) for name in names} == names


def test_the_table_has_the_parquet_columns_that_a_run_leaves_unread(catalogue):
    pq.write_table(pa.table({"id": ["a"], "extra": ["x"]}), catalogue.folder / "teams.parquet")
    catalogue.write("sources/teams.yaml", "fetch: {file: teams.parquet}\nnodes: {team: {type: Team, id: id}}")
    catalogue.load()
    assert files.preview(tables.ask_for(catalogue.ingest("teams")).file, 5)[0] == ["team_id", "id", "extra"]


@pytest.fixture
def step(ingested):
    """Runs the pipeline up to the cleaned table, and gives the name of its file."""

    def run():
        steps = runs.start(None, Selection(to_nodes=["bronze.courses"])).steps
        while queued := steps.filter(status="queued").first():
            runs.execute(queued.pk)
        return steps.get(name="bronze.courses").result["file"]

    return run


def stored():
    return {f"bronze/{name}" for name in default_storage.listdir("bronze")[1]}


def test_a_run_shows_the_table_of_a_step_at_once(step, viewer_api, monkeypatch):
    name = step()
    monkeypatch.setattr(tables, "AT_ONCE", 0)
    monkeypatch.setattr(files, "make", lambda *arguments: pytest.fail("It was made again."))
    assert viewer_api.get(f"/api/v1/runs/{Run.objects.get().pk}/bronze/").status_code == 200
    assert {step()} == {name} == stored()


def test_a_file_that_is_cut_short_is_made_again(step):
    with default_storage.open(name := step(), "wb") as file:
        file.write(b"PAR1")
    table = tables.ask_for(Run.objects.get())
    assert (table.file, len(files.preview(name, 9)[1])) == (name, 4)


def test_a_file_stays_while_a_run_or_the_last_step_has_it(ingested, step, django_capture_on_commit_callbacks):
    first = tables.ask_for(Run.objects.get())
    ingested.edit("courses.csv", "2021", "2020")
    step()
    ingested.ingest()
    ingested.edit("courses.csv", "2020", "1999")
    assert {step(), first.file} == stored()

    ingested.edit("courses.csv", "1999", "2021")
    again = tables.ask_for(ingested.ingest())
    assert again.run != first.run
    with django_capture_on_commit_callbacks(execute=True):
        first.delete()
    assert again.file == first.file in stored()
    with django_capture_on_commit_callbacks(execute=True):
        delete_source(None, again.run.source)
    assert not stored()
