import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.definitions.storage import definition_of, revision_of
from ingest.models import Source
from ingest.runs.queue import enqueue
from ingest.store.reading import Store
from mappings.models import Mapping, Table
from projects.sources import edits
from tests.projects.wizard.support import file

HEADER = "id,title,year,activities,topics,teams,after\n"


def test_the_list_takes_no_more_queries_for_more_sources(ingested, viewer_client):
    def queries():
        with CaptureQueriesContext(connection) as found:
            assert b"Courses" in viewer_client.get("/sources/").content
        return len(found)

    before = queries()
    ingested.write("sources/more.yaml", (ingested.folder / "sources/courses.yaml").read_text())
    ingested.load()
    ingested.ingest("more")
    assert queries() == before


def test_the_overview_shows_coverage(ingested, viewer_client):
    fields = viewer_client.get("/sources/courses/").context["fields"]
    covered = {field.name: each and (each["matched"], each["values"]) for field, each in fields}
    assert (covered["course.activity"], covered["course.year"]) == ((3, 8), None)


@pytest.mark.parametrize("action", ["settings", "switch", "upload", "delete", "edit", "versions/1/restore"])
def test_a_viewer_changes_nothing(catalogue, viewer_client, action):
    catalogue.load()
    assert viewer_client.post(f"/sources/courses/{action}/", {"name": "courses"}).status_code == 403


def test_settings_change_while_the_input_is_broken_but_not_over_another_edit(catalogue, curator_client):
    catalogue.load()
    (catalogue.folder / "courses.csv").unlink()
    data = {"title": "Classes", "priority": 2, "revision": revision_of(Source.objects.get())}
    assert curator_client.post("/sources/courses/settings/", data).status_code == 302
    assert curator_client.post("/sources/courses/settings/", data | {"title": "Late"}).status_code == 409
    curator_client.post("/sources/courses/switch/", {"enabled": "0"})
    source = Source.objects.get()
    assert (source.title, source.priority, source.enabled, source.trusted) == ("Classes", 2, False, True)


def test_an_upload_replaces_the_input_if_it_fits_the_mapping(ingested, curator_client):
    refused = curator_client.post(
        "/sources/courses/upload/", {"files": file("new.csv", "id,titel\nc9,New\n")}
    )
    assert (refused.status_code, b"Did you mean" in refused.content) == (400, True)
    curator_client.post("/sources/courses/upload/", {"files": file("new.csv", f"{HEADER}c9,New,,,,,\n")})
    ingested.ingest()
    assert (ingested.graph().records(), Source.objects.get().trusted) == ({"c9"}, False)


def test_versions_are_compared_and_restored(catalogue, curator, curator_client):
    catalogue.load()
    first = definition_of(Source.objects.get())
    edits.change(curator, Source.objects.get(), {"edges": None})
    changes = curator_client.get("/sources/courses/versions/").context["changes"]
    assert ("withdrawn", "edges:") in changes
    curator_client.post("/sources/courses/versions/1/restore/")
    source = Source.objects.get()
    assert (definition_of(source), source.mapping.current().number) == (first, 3)


def test_deleting_needs_the_name_and_an_idle_source_and_leaves_the_rest(ingested, curator, curator_client):
    ingested.write("more.csv", f"{HEADER}m1,More,,,python,Text lab,\n")
    mapping = (ingested.folder / "sources/courses.yaml").read_text()
    ingested.write("sources/more.yaml", mapping.replace("courses.csv", "more.csv"))
    ingested.load()
    ingested.ingest("more")
    ingested.ingest()

    def delete(name):
        return curator_client.post("/sources/courses/delete/", {"name": name}).status_code

    run = enqueue(curator, Source.objects.get(name="courses"))
    assert (delete("course"), delete("courses")) == (400, 409)
    run.delete()
    assert delete("courses") == 302
    assert ingested.graph().records() == {"m1", "team:Text lab"}
    assert ingested.awaiting() == {"python": 1}
    assert Mapping.objects.count() == 1
    assert [Store.live().size(table) for table in ("rows", "statements", "edges", "uses")] == [1, 2, 1, 1]
    assert Table.objects.get(name="activities").rules.count() == 2
