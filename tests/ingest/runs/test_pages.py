import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.models import Run
from ingest.runs import changes
from ingest.runs.execution import execute

TABS = ["", "changes/", "notes/", "log/", "columns/", "table/", "files/"]
HEADER = "id,title,year,activities,topics,teams,after\n"


def courses(count, title="Course"):
    return HEADER + "".join(f"c{n},{title} {n},soon,,{title} topic {n},,\n" for n in range(count))


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


@pytest.fixture
def revised(ingested):
    """The second run: c1 changed, c3 gone, c5 new, with faults."""
    ingested.edit("courses.csv", "Reading at a distance,2021", "<b>Distant</b> reading,=1+1")
    ingested.edit("courses.csv", "c3,Old maps online,2023,Mapping|presenting|misc,maps,Map room,\n", "")
    ingested.edit("courses.csv", "python,,c1\n", "python,,c1\nc5,Fresh,2024,,@ocr,,c9\n,Nameless,,,,,\n")
    return ingested.ingest()


def test_changes_are_told_field_by_field(revised):
    assert revised.difference == {"added": 1, "changed": 1, "withdrawn": 1}
    [added], [changed], [withdrawn] = (changes.changes(revised, kind, 0, 9) for kind in changes.KINDS)
    assert (added.name, added.place, withdrawn.name) == ("Fresh", "courses.csv, row 5", "Old maps online")
    assert ("edge follows", [], ["c9"]) in added.lines
    assert ("course.keyword", ["maps"], []) in withdrawn.lines
    assert changed.lines == [
        ("course.name", ["Reading at a distance"], ["<b>Distant</b> reading"]),
        ("course.year", ["2021"], []),
    ]


def test_a_viewer_reads_every_tab_and_changes_nothing(revised, viewer_client):
    address = revised.get_absolute_url()
    for tab in [*TABS, "changes/?kind=changed"]:
        text = viewer_client.get(address + tab).text
        assert f"Run {revised.pk}" in text
        assert "<b>Distant" not in text
        assert "Roll back" not in text
    assert "&lt;b&gt;Distant" in text
    for action in ("cancel", "confirm", "roll-back", "replay", "table/again"):
        assert viewer_client.post(f"{address}{action}/").status_code == 403
    assert viewer_client.post("/sources/courses/run/").status_code == 403


def test_queries_do_not_grow_with_the_run(catalogue, viewer_client):
    catalogue.write("courses.csv", courses(4, "At first"))
    catalogue.load()
    catalogue.ingest()

    def queries(size):
        catalogue.write("courses.csv", courses(size, f"Of {size}"))
        run = catalogue.ingest()
        with CaptureQueriesContext(connection) as captured:
            for tab in [*TABS, "changes/?kind=changed"]:
                assert viewer_client.get(run.get_absolute_url() + tab).status_code == 200
            assert viewer_client.get("/runs/").status_code == viewer_client.get("/").status_code == 200
        return len(captured)

    assert queries(12) == queries(40)


def test_notes_and_the_log_are_filtered(revised, viewer_client):
    def shown(run, path):
        return viewer_client.get(run.get_absolute_url() + path).context["page"]

    assert {note.kind for note in shown(revised, "notes/")} == {"value", "record", "waiting"}
    assert [note.value for note in shown(revised, "notes/?kind=waiting")] == ["c9"]
    assert [note.value for note in shown(revised, "notes/?q=YEAR")] == ["=1+1"]
    first = revised.previous
    assert [entry.value for entry in shown(first, "log/?field=course.activity")] == ["presenting"]
    assert [entry.occurrences for entry in shown(first, "log/?order=used")] == [3, 2, 2, 1]
    download = viewer_client.get(f"{first.get_absolute_url()}log.csv?q=pyth")
    assert [row["value"] for row in rows_of(download)] == ["python"]


def test_the_report_speaks_of_the_provider_s_columns(revised, viewer_client):
    rows = rows_of(viewer_client.get(f"{revised.get_absolute_url()}report.csv"))
    assert {row["file"] for row in rows} == {"courses.csv"}
    told = [(row["row"], row["column"], row["value"]) for row in rows]
    assert told[:2] == [("2", "year", "'=1+1"), ("5", "after", "c9")]
    assert ("6", "The row cannot be used") in [(row["row"], row["problem"]) for row in rows]


def test_a_failed_run_shows_and_reports_why(ingested, viewer_client):
    ingested.write("courses.csv", HEADER + 'c1,"Unclosed\n')
    run = ingested.ingest(status="failed")
    assert "The graph is as it was" in viewer_client.get(run.get_absolute_url()).text
    assert rows_of(viewer_client.get(f"{run.get_absolute_url()}report.csv"))[0]["explanation"] == run.error
    statuses = {tab: viewer_client.get(run.get_absolute_url() + tab).status_code for tab in TABS}
    assert statuses == dict.fromkeys(TABS, 200) | {"table/": 400}


def test_only_curators_download_what_landed(ingested, curator_client, viewer_client):
    run = Run.objects.get()
    address = f"{run.get_absolute_url()}files/{run.fetched.files[0].checksum}/"
    assert curator_client.get(address).getvalue() == (ingested.folder / "courses.csv").read_bytes()
    assert viewer_client.get(address).status_code == 403
    assert curator_client.get(f"{run.get_absolute_url()}files/{'0' * 32}/").status_code == 404


def test_a_held_run_is_looked_into_and_confirmed(catalogue, curator_client):
    catalogue.write("courses.csv", courses(100))
    catalogue.load()
    catalogue.ingest()
    catalogue.write("courses.csv", courses(49))
    run = catalogue.ingest(status="held")
    assert "is held" in curator_client.get("/").text
    going = curator_client.get(f"{run.get_absolute_url()}changes/?kind=withdrawn&page=3")
    assert [change.node for change in going.context["changes"]] == ["c99"]
    assert len(catalogue.graph().records()) == 100
    assert "by curator" in curator_client.post(f"{run.get_absolute_url()}confirm/", follow=True).text
    assert len(catalogue.graph().records()) == 49


def test_the_changes_of_a_rolled_back_run_go_with_the_next(revised, ingested, curator_client):
    curator_client.post(f"{revised.get_absolute_url()}roll-back/")
    address = f"{revised.get_absolute_url()}changes/?kind=added"
    assert "Fresh" in curator_client.get(address).text
    ingested.ingest()
    assert "are not kept" in curator_client.get(address).text


def test_admin_runs_and_cancels_in_bulk(ingested, curator_client):
    source = Run.objects.get().source
    curator_client.post("/admin/ingest/source/", {"action": "run", "_selected_action": [source.pk]})
    chosen = {"action": "cancel", "_selected_action": list(Run.objects.values_list("id", flat=True))}
    assert "cannot be cancelled" in curator_client.post("/admin/ingest/run/", chosen, follow=True).text
    assert list(Run.objects.values_list("status", flat=True)) == ["cancelled", "succeeded"]


def test_in_a_browser_a_run_is_cancelled_followed_and_rolled_back(page, catalogue, axe):
    catalogue.load()
    page.goto("/")
    axe(page)
    page.get_by_role("button", name="Run Courses").click()
    page.get_by_role("button", name="Cancel run").click()
    page.get_by_role("button", name="Run again").click()
    page.get_by_text("Waiting for a worker").wait_for()
    run = execute(Run.objects.get(status="queued").pk)
    page.get_by_text("Coverage when it was published").wait_for()

    page.set_viewport_size({"width": 390, "height": 800})
    for address in [
        "/",
        "/sources/courses/schedule/",
        *(run.get_absolute_url() + tab for tab in TABS[3::-1]),
    ]:
        page.goto(address)
        axe(page)
    page.get_by_role("button", name="Roll back").click()
    page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    page.get_by_text("To bring it back").wait_for()
    assert not catalogue.graph().nodes
