import json
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b

import pytest
from django.core.management import call_command
from django.db import connection

from exchange.exports import csv_files
from exchange.exports.context import ExportContext
from exchange.exports.writer import export
from exchange.models.exports import FORMATS
from kgportal.errors import PortalError
from tests.fixtures.catalogue import KEYWORDS, Exported


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_two_exports_of_one_state_are_the_same_and_the_manifest_vouches_for_them(ingested, exported):
    landed = blake2b((ingested.folder / "courses.csv").read_bytes(), digest_size=16).hexdigest()
    for format in FORMATS:
        files = contents(exported(format))
        assert files == contents(exported(format)), format
        manifest = json.loads(files.pop("manifest.json"))
        checksums = {name: blake2b(data, digest_size=16).hexdigest() for name, data in files.items()}
        assert {file["name"]: file["checksum"] for file in manifest["files"]} == checksums
        assert [(each["name"], each["files"][0]["checksum"]) for each in manifest["sources"]] == [
            ("courses", landed)
        ]


@pytest.mark.parametrize("format", ["parquet", "neo4j"])
def test_an_export_is_the_same_when_its_batches_wait_on_disk(ingested, exported, monkeypatch, format):
    in_memory = contents(exported(format))
    monkeypatch.setattr("exchange.exports.typed_buffer.IN_MEMORY", 300)
    assert contents(exported(format)) == in_memory


@pytest.mark.parametrize("format", ["csv", "neo4j", "nquads"])
def test_candidates_can_be_left_out(ingested, tmp_path, format):
    graph = ingested.graph()
    whole = export(format, tmp_path / "with")
    assert (whole["counts"]["nodes"], whole["counts"]["edges"]) == (len(graph.nodes), len(graph.edges))
    call_command("export", format, tmp_path / "without", "--no-candidates")
    files = contents(tmp_path / "without")
    manifest = json.loads(files.pop("manifest.json"))
    assert KEYWORDS.encode() not in b"".join(files.values())
    assert manifest["types"] == {"Concept": 2, "Course": 4, "Team": 2}
    assert manifest["relations"] == {"activity": 3, "follows": 2, "taught_by": 4}


def test_force_replaces_an_export_and_spares_other_files(ingested, tmp_path):
    folder = tmp_path / "out"
    export("csv", folder)
    (folder / "mine.txt").write_text("mine")
    (folder / "edges" / "Course_taught_by_Team.csv").write_text("edited")
    with pytest.raises(PortalError, match="not empty"):
        export("csv", folder)
    ingested.write("courses.csv", "id,title,year,activities,topics,teams,after\nc9,Alone,,,,,\n")
    ingested.ingest()
    export("csv", folder, force=True)
    own = {"manifest.json", "nodes.csv", "edges.csv", "nodes/Course.csv"}
    assert contents(folder).keys() == own | {"mine.txt", "edges/Course_taught_by_Team.csv"}


def test_a_failure_leaves_the_folder_as_it_was(ingested, exported):
    def fail(doing):
        if "edges" in doing:
            raise OSError("The disk is full.")

    before = contents(folder := exported("csv"))
    with pytest.raises(OSError, match="full"):
        export("csv", folder, force=True, candidates=False, tick=fail)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "step", ["typed_buffer.TypedBuffer.add", "graph_batches.GraphBatch.completed", "parquet._write"]
)
def test_a_failure_in_any_thread_that_writes_fails_the_export(ingested, tmp_path, monkeypatch, step):
    def fail(*arguments):
        raise OSError("The disk is full.")

    monkeypatch.setattr(f"exchange.exports.{step}", fail)
    with pytest.raises(OSError, match="full"):
        export("parquet", tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_a_run_that_publishes_meanwhile_does_not_show(transactional_db, ingested, exported):
    def ingest():
        ingested.ingest()
        connection.close()

    def publish(doing):
        if doing == "6 nodes":
            ingested.edit("courses.csv", "Text lab", "Sound lab")
            with ThreadPoolExecutor() as pool:
                pool.submit(ingest).result()

    before = ingested.graph()
    assert Exported.read(exported("csv", tick=publish)) == before
    assert ingested.graph() != before


def test_the_json_in_a_csv_keeps_its_spelling(catalogue, tmp_path):
    catalogue.edit("project.yaml", "year: {type: integer}", "year: {type: number}")
    catalogue.edit("courses.csv", "2021", "1.5e300")
    catalogue.load()
    catalogue.ingest()
    (folder := tmp_path / "graph").mkdir()
    csv_files.write(folder, ExportContext())
    text = (folder / "nodes.csv").read_text().replace('""', '"')
    assert '{"name":"Reading at a distance","year":1.5e+300}' in text
    assert '{"name":"python","vocabulary":"sshoc-keyword","candidate":true}' in text
