"""Exports from the page and the API."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from exchange.exports import stored_exports
from exchange.models.exports import Export
from ingest.models import Run, Source
from ingest.runs.deletion import delete_source
from ingest.runs.publication import roll_back


@pytest.fixture(autouse=True)
def remote_storage(settings):
    """Like S3, it has no files on this machine."""
    settings.STORAGES = {
        **settings.STORAGES,
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"},
    }


def members(response):
    return zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))).namelist()


def test_the_api_builds_an_export_that_any_account_downloads(ingested, curator_api, viewer_api):
    order = {"format": "turtle", "candidates": False}
    assert viewer_api.post("/api/v1/exports/", order).status_code == 403
    response = curator_api.post("/api/v1/exports/", order)
    assert (response.status_code, response.data["status"], response.data["download"]) == (202, "queued", None)
    url = f"/api/v1/exports/{response.data['id']}/"
    assert curator_api.post("/api/v1/exports/", order).data["id"] == response.data["id"]
    assert viewer_api.get(f"{url}download/").status_code == 409

    assert stored_exports.build(response.data["id"]).status == "succeeded"
    assert stored_exports.build(response.data["id"]) is None
    built = viewer_api.get(url).data
    assert (built["message"], built["manifest"]["candidates"]) == ("8 nodes and 9 edges", False)
    assert members(viewer_api.get(built["download"], HTTP_ACCEPT="application/zip")) == [
        "graph.ttl",
        "manifest.json",
    ]
    assert curator_api.delete(url).status_code == 204
    assert default_storage.listdir("exports") == ([], [])


@pytest.mark.parametrize(
    "body", [{}, [], {"format": "parket"}, {"format": ["csv"]}, {"format": "csv", "candidates": 7}]
)
def test_the_api_refuses_a_bad_order(curator_api, body):
    assert curator_api.post("/api/v1/exports/", body).status_code == 400
    assert not Export.objects.exists()


def test_the_page_shows_an_export_and_when_it_is_outdated(ingested, curator_client, viewer_client):
    assert viewer_client.post("/exports/start/", {"format": "csv"}).status_code == 403
    assert "every 2s" in curator_client.post("/exports/start/", {"format": "csv"}, follow=True).text
    export = stored_exports.build(Export.objects.get().pk)
    page = viewer_client.get("/exports/").text
    assert export.message in page
    assert "outdated" not in page
    assert "nodes/Course.csv" in members(viewer_client.get(f"/exports/{export.pk}/download/"))
    ingested.edit("courses.csv", "First", "Second")
    ingested.ingest()
    assert "outdated" in viewer_client.get("/exports/").text
    default_storage.delete(export.file)
    assert "no longer in the storage" in viewer_client.get(f"/exports/{export.pk}/download/").text


def test_only_the_latest_are_kept(db, monkeypatch):
    monkeypatch.setattr(stored_exports, "KEPT", 2)
    built = [
        stored_exports.build(stored_exports.start(None, format).pk)
        for format in ("csv", "turtle", "csv", "csv")
    ]
    assert set(Export.objects.all()) == set(built[1:])
    assert len(default_storage.listdir("exports")[1]) == 3


def test_deleting_an_export_while_it_is_built_leaves_no_file(ingested):
    export = stored_exports.start(None, "csv")
    assert stored_exports.build(export.pk, lambda doing: stored_exports.delete(export)) is None
    assert default_storage.listdir("exports") == ([], [])


def test_an_export_whose_worker_is_silent_fails(viewer_api):
    for minutes in (0, 5):
        beat = timezone.now() - timedelta(minutes=minutes)
        Export.objects.create(format="csv", status="running", worker="elsewhere:1", heartbeat=beat)
    assert [each["status"] for each in viewer_api.get("/api/v1/exports/").data["results"]] == [
        "failed",
        "running",
    ]


def change_a_table_in_the_folder(catalogue):
    catalogue.edit("tables/activities.csv", "studying,analysing", "studying,publishing")
    catalogue.load()


def change_a_policy(catalogue):
    catalogue.edit("sources/courses.yaml", "table: activities", "table: activities, unmatched: ignore")
    catalogue.load()


@pytest.mark.parametrize(
    "change",
    [
        lambda catalogue: delete_source(None, Source.objects.get()),
        lambda catalogue: Source.objects.update(priority=3),
        lambda catalogue: roll_back(None, Run.objects.last()),
        change_a_table_in_the_folder,
        change_a_policy,
    ],
)
def test_whatever_changes_the_graph_outdates_an_export(ingested, viewer_client, change):
    stored_exports.build(stored_exports.start(None, "csv").pk)
    ingested.load()
    ingested.ingest()
    assert "outdated" not in viewer_client.get("/exports/").text
    change(ingested)
    assert "outdated" in viewer_client.get("/exports/").text


def test_the_counts_of_an_export_add_up_from_those_of_the_graph(ingested, viewer_client):
    export = stored_exports.build(stored_exports.start(None, "csv").pk)
    graph = viewer_client.get("/graph/").context
    assert (graph["nodes"], graph["edges"], export.message) == (6, 6, "12 nodes and 17 edges")
    page = viewer_client.get("/exports/").text
    assert "6 records and 6 concepts; 6 edges between records and 11 to concepts" in page
