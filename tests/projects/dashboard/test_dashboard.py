from django.urls import reverse
from django.utils.html import strip_tags

from ingest.models import Run
from ingest.runs import queue
from mappings.models import Term
from projects.dashboard.charts import count_chart
from projects.dashboard.measurements import CurrentCoverage, history, record_measurement
from projects.models.measurements import Measurement
from tests.fixtures.catalogue import ACT, FILES, KEYWORDS
from tests.fixtures.decisions import map_to


def test_first_use_leads_on(admin_client, viewer_client, catalogue):
    assert "Add a vocabulary" in admin_client.get("/").text
    catalogue.load()
    assert "Run Courses" in admin_client.get("/").text
    assert "Run Courses" not in viewer_client.get("/").text


def test_a_decision_shows_at_once(catalogue, viewer_client, django_capture_on_commit_callbacks):
    catalogue.load()
    with django_capture_on_commit_callbacks(execute=True):
        catalogue.ingest()
    record_measurement()
    assert Measurement.objects.count() == 1
    map_to(None, [f"{KEYWORDS}presenting"], [f"{ACT}publishing"])

    shown = viewer_client.get("/").context
    assert (shown["rows_read"], shown["backlog"], shown["decisions"]) == (4, 4, 1)
    assert [point.text for point in shown["backlog_chart"].points] == ["5", "4"]
    assert [point.text for point in shown["coverage_chart"].points] == ["21.4%", "42.9%"]
    assert {field.name: counts for field, counts in shown["rows"][0].fields} == {
        "course.activity": {"values": 8, "matched": 6, "intended": 6, "waiting": 1, "ignored": 1}
        | {"distinct": 6, "distinct_matched": 4},
        "course.keyword": {"values": 6, "candidates": 6, "distinct": 5, "distinct_matched": 0},
    }


def test_a_failure_is_shown_until_the_source_runs_well(ingested, viewer_client):
    ingested.edit("courses.csv", "id,", "key,")
    ingested.ingest(status="failed")
    assert "of Courses failed" in viewer_client.get("/").text
    ingested.edit("courses.csv", "key,", "id,")
    ingested.ingest()
    assert "of Courses failed" not in viewer_client.get("/").text


def test_it_reloads_when_a_run_moves_on(ingested, viewer_client):
    run = queue.enqueue(None, Run.objects.get().source)
    address = f"/dashboard/watch/?active={viewer_client.get('/').context['active']}"
    assert viewer_client.get(address).status_code == 204
    queue.cancel(None, run)
    assert viewer_client.get(address)["HX-Refresh"] == "true"


def test_a_long_history_is_thinned_and_keeps_its_ends(db):
    Measurement.objects.bulk_create(Measurement(backlog=900 - n, coverage={}) for n in range(500))
    points = history(CurrentCoverage.now(), 10)
    assert (len(points), [points[index].backlog for index in (0, -2, -1)]) == (10, [900, 401, 0])
    chart = count_chart([(each.time, each.backlog) for each in points])
    assert [level.text for level in chart.levels] == ["0", "500", "1,000"]
    assert (chart.first[:2], chart.last[:2]) == ((0, 10), (100, 100))


def test_the_graph_is_summed_up_beside_what_was_read(catalogue, viewer_client):
    catalogue.edit("courses.csv", "c4,", "c3,Old maps online,2024,,,,\nc5,Names finding,,,,,\nc4,")
    catalogue.load()
    catalogue.ingest()
    assert viewer_client.get("/").context["rows_read"] == 6
    response = viewer_client.get("/dashboard/graph/")
    assert [response.context[name] for name in ("records", "conflicts", "duplicates")] == [7, 1, 1]
    assert 'id="index-lag"' in response.text


def test_a_value_waiting_in_two_sources_counts_once_as_in_the_queue(catalogue, viewer_client):
    catalogue.write("sources/copies.yaml", FILES["sources/courses.yaml"].replace("Courses", "Copies"))
    catalogue.load()
    catalogue.ingest()
    catalogue.ingest("copies")
    assert Term.objects.waiting().filter(text="Mapping").count() == 2
    assert viewer_client.get("/").context["backlog"] == 5
    assert "5 to review" in strip_tags(viewer_client.get(reverse("curation:review")).text)


def test_it_says_what_is_left_and_leads_to_the_sheet(ingested, viewer_client):
    page = viewer_client.get("/").text
    assert "5 rows to check, covering 71% of all uses" in page
    assert 'href="/sheet/queue/"' in page
    map_to(None, [f"{KEYWORDS}presenting"], [f"{ACT}publishing"])
    remaining = viewer_client.get("/?recommend").context["remaining"]
    assert (remaining.rows, remaining.uses, remaining.complete) == (4, 7, True)
