"""What a dump holds, and what it does to a folder that is in use."""

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from ingest.models import Source
from ingest.runs import deletion
from kgportal.errors import PortalError
from mappings.models import Table
from mappings.tables.named_tables import delete_table
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from projects.sources import edits
from tests.fixtures.web import Answer
from vocabularies.actions import save_vocabulary
from vocabularies.models import Origin
from vocabularies.origins.following import save_origin

TEAMS = {"nodes": {"team": {"type": "Team", "id": "id", "name": "name"}}}


def add_source(catalogue, name, fetch):
    catalogue.write(f"sources/{name}.yaml", yaml.safe_dump({"fetch": fetch} | TEAMS))


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_a_new_portal_dumps_an_empty_project(portal, tmp_path):
    portal.run("dump", tmp_path / "dump")
    assert files_in(tmp_path / "dump") == {"project.yaml", "decisions.csv"}
    portal.run("load", tmp_path / "dump")


@pytest.mark.parametrize("change", ["rewritten", "moved", "uploaded"])
def test_it_copies_what_the_published_run_read(ingested, curator, tmp_path, change):
    original = ingested.folder / "courses.csv"
    read = original.read_bytes()
    newer = read.replace(b"First scripts", b"Last scripts")
    if change == "rewritten":
        original.write_bytes(newer)
    elif change == "moved":
        original.rename(tmp_path / "elsewhere.csv")
    else:
        edits.upload(curator, Source.objects.get(), [SimpleUploadedFile("new.csv", newer)])
    warnings = dump_project(tmp_path / "dump")
    assert (tmp_path / "dump/files/courses/courses.csv").read_bytes() == read
    assert ["another input" in each for each in warnings] == [True] * (change == "uploaded")


def test_its_own_folder_reads_the_live_files_until_they_are_gone(ingested):
    def dumped_path():
        warnings = dump_project(ingested.folder, force=True)
        return yaml.safe_load((ingested.folder / "sources/courses.yaml").read_text())["fetch"][
            "file"
        ], warnings

    assert dumped_path() == ("courses.csv", [])
    (ingested.folder / "courses.csv").unlink()
    assert dumped_path() == (
        "files/courses/courses.csv",
        ["The source courses cannot read 'courses.csv' any more."],
    )


def test_force_removes_what_load_would_bring_back_and_nothing_else(catalogue, tmp_path):
    for name in ("north", "south"):
        catalogue.write(f"teams/{name}/list.csv", f"id,name\n{name},{name}\n")
    add_source(catalogue, "teams", {"file": "teams", "exclude": "*.bak"})
    add_source(catalogue, "northern", {"file": "teams/north/list.csv"})
    catalogue.write("tables/spare.csv", "value,concept,action\nx,,ignore\n")
    catalogue.load()
    dump = tmp_path / "dump"
    dump_project(dump)
    (dump / "tables/activities.csv").rename(dump / "tables/activities.tsv")
    others = {"README.md", ".git/HEAD", "sources/notes.txt", "sources/.a.yaml", "files/teams/list.bak"}
    for name in others:
        (dump / name).parent.mkdir(exist_ok=True)
        (dump / name).write_text("mine")
    before = files_in(dump)

    deletion.delete_source(None, Source.objects.get(name="northern"))
    delete_table(None, Table.objects.get(name="spare"))
    (catalogue.folder / "teams/south/list.csv").unlink()
    warnings = dump_project(dump, force=True)

    gone = {
        "sources/northern.yaml",
        "tables/spare.csv",
        "tables/activities.tsv",
        "files/teams/south/list.csv",
    }
    assert (before - files_in(dump), len(warnings)) == (gone, len(gone))
    assert {(dump / name).read_text() for name in others} == {"mine"}
    load_project(dump)
    assert list(Source.objects.values_list("name", flat=True)) == ["courses", "teams"]
    assert catalogue.ingest("teams").records == 1


def test_force_deletes_nothing_through_a_link(catalogue, tmp_path):
    catalogue.write("teams/a.csv", "id,name\na,A\n")
    add_source(catalogue, "teams", {"file": "teams"})
    catalogue.load()
    for name in ("live", "dump/files"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "live/b.csv").write_text("id,name\nb,B\n")
    (tmp_path / "dump/files/teams").symlink_to(tmp_path / "live")
    with pytest.raises(PortalError, match="links out of the folder"):
        dump_project(tmp_path / "dump", force=True)
    assert files_in(tmp_path / "live") == {"b.csv"}


def test_what_a_curator_entered_stays_untrusted(ingested, curator, web_server, tmp_path):
    web_server.routes["/teams.csv"] = Answer("id,name\nt,T\n")
    edits.create(curator, "inside", {"fetch": {"url": web_server.url("/teams.csv")}} | TEAMS)
    edits.create(curator, "local", {"fetch": {"file": str(ingested.folder)}} | TEAMS, checked=True)
    uploads = edits.land([SimpleUploadedFile("teams.csv", b"id,name\nu,U\n")])
    edits.create(curator, "uploaded", {"fetch": {"upload": uploads}} | TEAMS)
    dump_project(tmp_path / "dump")

    for forget in (False, True):
        if forget:
            for source in Source.objects.exclude(name="courses"):
                deletion.delete_source(None, source)
        load_project(tmp_path / "dump", force=True)
        assert "private address" in ingested.ingest("inside", "failed").error
        assert "not in a folder that sources may read" in ingested.ingest("local", "failed").error
        assert ingested.ingest("uploaded").records == 1
    assert web_server.requests == []

    written = tmp_path / "dump/sources/inside.yaml"
    written.write_text(written.read_text().replace("trusted: false\n", ""))
    load_project(tmp_path / "dump")
    assert ingested.ingest("inside").records == 1


def test_so_does_a_skosmos_server(ingested, web_server, tmp_path):
    save_origin("activities", web_server.url(), "activities", "daily")
    dump_project(tmp_path / "dump")
    load_project(tmp_path / "dump")
    assert not Origin.objects.get().trusted

    save_vocabulary("empty")
    save_origin("empty", web_server.url(), "empty", "never")
    dump_project(tmp_path / "dump", force=True)
    with pytest.raises(PortalError, match="private address"):
        load_project(tmp_path / "dump")
    assert web_server.requests == []
