import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import rdflib
import yaml
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone
from rdflib.namespace import DCAT, DCTERMS, RDF

from curation.records import decisions
from exchange.exports.writer import export
from exchange.models.exports import FORMATS
from ingest.store import sweeping
from kgportal.errors import ConflictError, PortalError
from kgportal.files import stored_files
from kgportal.jobs import runner
from projects.retention.tasks import prune
from publishing.models import Release
from publishing.releases import actions, released_graph, writing
from publishing.releases.making import Releases
from tests.fixtures.releases import files_of, make_release, unzipped

SPDX = rdflib.Namespace("http://spdx.org/rdf/terms#")


def left_behind(settings):
    return [*stored_files("releases/"), *(settings.KGPORTAL_HOME / "release-drafts").glob("*")]


def test_a_release_has_every_export_and_describes_itself(school, curator_api, tmp_path):
    order = {"name": "2026.1", "licence": "cc-by-4.0", "publisher": 'The "School"'}
    queued = curator_api.post("/api/v1/releases/", order, format="json")
    assert (queued.status_code, queued.json()["downloads"], queued.json()["public_copy"]) == (202, {}, None)
    runner.run(Releases(), Release.objects.get().pk)
    release = curator_api.get("/api/v1/releases/2026.1/").json()
    assert (release["status"], list(release["downloads"])) == ("succeeded", list(FORMATS))
    for file in release["files"]:
        (tmp_path / file["name"]).write_bytes(b"".join(curator_api.get(file["url"]).streaming_content))
    checked = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=tmp_path, capture_output=True, check=True)
    assert checked.stdout.count(b": OK") == len(release["files"]) - 1 == len(FORMATS) + 4

    for format in FORMATS:
        export(format, folder := tmp_path / format)
        exported = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
        assert unzipped((tmp_path / f"{format}.zip").read_bytes()) == exported
    assert b"Analysieren" in unzipped((tmp_path / "vocabularies.zip").read_bytes())["activities.ttl"]

    dcat = rdflib.Graph().parse(tmp_path / "dcat.ttl")
    dataset = dcat.value(None, RDF.type, DCAT.Dataset)
    assert str(dataset) == "https://example.org/test/releases/2026.1"
    assert str(dcat.value(dataset, DCTERMS.license)) == "https://spdx.org/licenses/CC-BY-4.0"
    described = {
        str(dcat.value(each, DCAT.downloadURL)): str(dcat.value(each, SPDX.checksum / SPDX.checksumValue))
        for each in dcat.objects(dataset, DCAT.distribution)
    }
    zips = (each for each in release["files"] if each["name"].endswith(".zip"))
    assert described == {each["url"].replace("/api/v1", ""): each["sha256"] for each in zips}
    citation = yaml.safe_load((tmp_path / "CITATION.cff").read_text())
    assert (citation["version"], citation["authors"]) == ("2026.1", [{"name": 'The "School"'}])
    assert "Creative Commons Attribution 4.0" in (tmp_path / "LICENSE.txt").read_text()


def test_slices_do_not_change_what_is_written(school, monkeypatch):
    whole = files_of(make_release("whole", formats=["csv", "nquads"]))
    monkeypatch.setattr(released_graph, "SLICE", 2)
    sliced = files_of(make_release("sliced", formats=["csv", "nquads"]))
    for name in ("csv.zip", "nquads.zip"):
        assert unzipped(sliced[name]) == unzipped(whole[name])


def test_an_empty_portal_can_be_released(db):
    release = make_release("0", formats=FORMATS)
    assert release.counts == {"records": 0, "concepts": 0, "edges": 0}
    assert b"all rights are reserved" in files_of(release)["LICENSE.txt"]


def test_a_release_is_permanent_and_the_next_takes_over_its_terms(ingested, curator_api, monkeypatch):
    first = make_release("v1.0", licence="https://example.org/terms", publisher="School")
    before = files_of(first), list(stored_files("releases/"))
    assert curator_api.delete("/api/v1/releases/v1.0/").status_code == 409
    for name in ("v1.0", "V1.0"):
        assert curator_api.post("/api/v1/releases/", {"name": name}).status_code == 409
    Releases().ended(first)
    monkeypatch.setattr(sweeping, "GRACE", timedelta(seconds=-5))
    prune()
    sweeping.sweep_all()
    assert list(stored_files("releases/")) == before[1]

    ingested.edit("courses.csv", "2021", "2020")
    ingested.ingest()
    call_command("release", "Été 2026 (b)")
    second = Release.objects.succeeded().first()
    assert (second.licence, second.publisher) == ("https://example.org/terms", "School")
    assert curator_api.get(
        curator_api.get("/api/v1/releases/").data["results"][0]["downloads"]["csv"]
    ).streaming
    assert files_of(first) == before[0]


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ({"name": "a/b"}, "cannot name"),
        ({"name": ".."}, "cannot name"),
        ({"name": "x" * 101}, "cannot name"),
        ({"name": "1", "licence": "CC-BY-4"}, "Did you mean 'CC-BY-4.0'"),
        ({"name": "1", "licence": "javascript://x"}, "neither"),
    ],
)
def test_a_bad_order_is_refused(curator_api, order, words):
    refusal = curator_api.post("/api/v1/releases/", order)
    assert (refusal.status_code, Release.objects.count()) == (400, 0)
    assert words in refusal.json()["detail"]


@pytest.mark.parametrize("fault", ["error", "deleted", "interrupted", "killed"])
def test_one_that_does_not_end_well_leaves_nothing_and_frees_its_name(
    ingested, monkeypatch, settings, django_capture_on_commit_callbacks, fault
):
    public = writing.Writer.public

    def meanwhile(writer, secrets):
        written = public(writer, secrets)
        assert left_behind(settings)
        if fault != "deleted":
            raise {"error": OSError, "interrupted": KeyboardInterrupt, "killed": SystemExit}[fault]
        actions.delete(Release.objects.get())
        return written

    with monkeypatch.context() as patch:
        patch.setattr(writing.Writer, "public", meanwhile)
        patch.setattr(writing, "FORMATS", {"csv": FORMATS["csv"]})
        with pytest.raises((PortalError, KeyboardInterrupt, SystemExit)):
            call_command("release", "1")
    if fault == "killed":
        (settings.KGPORTAL_HOME / "release-drafts" / f"release{Release.objects.get().pk}-x").mkdir()
        Release.objects.update(worker="elsewhere:1", heartbeat=timezone.now() - timedelta(hours=1))
        with django_capture_on_commit_callbacks(execute=True):
            runner.recover(Release)
    assert (left_behind(settings), list(Release.objects.succeeded())) == ([], [])
    assert list(Path(default_storage.path("releases")).iterdir()) == []
    make_release("1")


def test_it_is_made_from_one_state(ingested, monkeypatch):
    write_files = writing.write_files

    def overtaken(format, *rest):
        if format == "csv" and not Release.objects.get().message.startswith("Hid"):
            Release.objects.update(message="Hid")
            decisions.hide(None, "c4")
        return write_files(format, *rest)

    monkeypatch.setattr(writing, "write_files", overtaken)
    release = make_release("1", formats=["csv", "turtle"])
    for name in ("csv.zip", "turtle.zip"):
        assert b"First scripts" in b"".join(unzipped(files_of(release)[name]).values())
        assert b"First scripts" not in b"".join(unzipped(files_of(release.copy)[name]).values())


def test_it_is_refused_while_quality_checks_fail(ingested, settings):
    queued = actions.start(None, "1", require_quality=True, here=True)
    ingested.edit("project.yaml", "Course: {is_a: Item}", "Course: {is_a: Item, required: [summary]}")
    ingested.load()
    failed = runner.run(Releases(), queued.pk)
    assert failed.error == "Quality checks fail.\n4 records of the type Course have no summary."
    assert left_behind(settings) == []
    with pytest.raises(ConflictError, match="no summary"):
        actions.start(None, "1", require_quality=True)
    ingested.edit("project.yaml", "[summary]", "[year]")
    ingested.load()
    make_release("1", require_quality=True)
    assert actions.defaults()["require_quality"]


def test_a_damaged_file_is_an_error(ingested, viewer_api):
    release = make_release("1")
    for name, route in (("csv.zip", "files/csv.zip"), ("snapshot/edges.parquet", "changes/download/")):
        Path(default_storage.path(release.folder + name)).write_bytes(b"cut short")
        refusal = viewer_api.get(f"/api/v1/releases/1/{route}")
        assert (refusal.status_code, "from a backup" in refusal.json()["detail"]) == (409, True)
