import csv
import io
import re

from curation.models import CompletenessMeasurement
from curation.quality import tasks
from curation.quality.checks import failures
from curation.records import decisions
from ingest.graph.index.upkeep import catch_up
from ingest.models import Source


def report(client, source):
    run = Source.objects.get(name=source).published_id
    text = client.get(f"/runs/{run}/report.csv").getvalue().decode("utf-8-sig")
    return [row for row in csv.reader(io.StringIO(text)) if re.search("value is|dead", row[4])]


def test_each_figure_opens_its_records_and_has_a_history(library, viewer_client):
    def dashboard():
        return viewer_client.get("/dashboard/completeness/").context

    tasks.measure()
    groups = [group for table in dashboard()["tables"].values() for group, _ in table]
    assert {each.name: (each.filled, each.expected) for each in groups} == {
        **{"Book": (7, 9), "Course": (7, 8), "Item": (14, 17)},
        **{"books": (9, 11), "courses": (7, 8)},
    }
    figures = [each for group in groups for each in (group.total, group.lack_required, group.lack_either)]
    types = viewer_client.get("/quality/?source=books").context["types"]
    figures += [each.missing for _, expectations in types for each in expectations]
    for figure in set(figures):
        assert viewer_client.get(f"/api/v1{figure.url}").json()["count"] == figure.records, figure
    assert CompletenessMeasurement.objects.count() == 1

    assert [each.message for each in failures()] == [
        "1 record of the type Book has no homepage.",
        "1 record of the type Item has no year.",
    ]
    decisions.hide(None, "b3")
    catch_up()
    assert failures() == []
    assert [point.text for point in dashboard()["chart"].points] == ["82.4%", "92.9%", "92.9%"]


def test_the_provider_is_told_what_is_still_missing(library, viewer_client):
    library.edit("project.yaml", "recommended: [activity]", "recommended: [activity, summary]")
    library.load()
    decisions.correct(None, "b3", "year", ["1990"])
    assert [[*row[:5], row[5][:30]] for row in report(viewer_client, "books")] == [
        ["books.csv", "4", "homepage", "", "A required value is missing", "The record b3 has no homepage "],
        ["", "", "", "", "A recommended value is missing", "No column gives summary. Recor"],
    ]
    assert report(viewer_client, "courses")[0][:5] == [
        *("courses.csv", "4", "activities", "Mapping | presenting | misc"),
        "A recommended value is not recognised",
    ]


def test_a_column_is_not_blamed_for_records_that_it_does_not_fill(library, viewer_client):
    library.edit("project.yaml", "{code: TEAM}", "{code: TEAM, required: [year]}")
    library.load()
    assert report(viewer_client, "courses")[0][2:] == [
        *("", "", "A required value is missing"),
        "No column gives year. Records without it: 2.",
    ]
