"""Finding a few ids among many parts."""

import pyarrow as pa
import pytest

from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.graph.slices import wide_ranges
from ingest.graph.stored import StoredGraph
from ingest.graph.whole import Graph
from ingest.store.damage import DamagedPartError
from ingest.store.reading import Store
from kgportal.columnar import bloom, files
from kgportal.columnar.engine import Session
from kgportal.columnar.probes import Among, Between, probe

HEADER = "id,title,year,activities,topics,teams,after"


def test_a_filter_passes_every_key_of_its_file_and_few_others():
    keys = [[f"{n}:Zoë's {m}" for m in range(500)] for n in range(6)]
    stored = [
        files.write_sorted(pa.table({"k": own}), ["k"], f"index/{n}.parquet") for n, own in enumerate(keys)
    ]
    db = Session()
    found = [
        (file, bloom.sift(db, dict(zip(stored, stored, strict=True)), "k", [key]))
        for file, own in zip(stored, keys, strict=True)
        for key in own[::5]
    ]
    assert all(file in holding for file, holding in found)
    assert sum(len(holding) - 1 for _, holding in found) < 0.03 * 5 * len(found)


def test_arrow_sorts_as_duckdb_does():
    table = pa.table({"k": ["é", "z", "Z", "😀", "\uffff", "", "z"], "n": [1, 9, 3, 4, 5, 6, 2]})
    db, file = Session(), files.write_sorted(table, ["k", "n"], "index/sorted.parquet")
    assert db.all(f"FROM {files.relation([file])}") == db.all(f"FROM {db.view(table)} ORDER BY k, n")
    wide = pa.table({"n": [2**63 - 1, 0, -(2**63), 7], "k": ["b", "d", "a", "c"]})
    file = files.write_sorted(wide, ["n"], "index/wide.parquet")
    assert db.column(f"SELECT k FROM {files.relation([file])}") == ["a", "d", "c", "b"]
    assert files.write_sorted(table.slice(0, 0), ["k"], "index/empty.parquet") is None


@pytest.fixture
def parted(catalogue, settings, monkeypatch):
    settings.KGPORTAL_PART_ROWS = 5
    monkeypatch.setattr("ingest.readers.delimited.BLOCK_CHARACTERS", 50)
    monkeypatch.setattr("ingest.graph.slices.SLICE", 10)
    for module in ("files", "tables"):
        monkeypatch.setattr(f"ingest.readers.{module}.BATCH_SIZE", 5)
    rows = [f"c{n},Course {n},,,,Team {n % 2},c{(n + 30) % 60}" for n in range(60)]
    catalogue.write("courses.csv", "\n".join([HEADER, *rows]))
    catalogue.load()
    catalogue.ingest()
    rows[7] = "c7,Renamed,,,,Team 1,c37"
    catalogue.write("courses.csv", "\n".join([HEADER, *rows]))
    catalogue.ingest()
    catch_up()
    return Store.live()


def test_a_record_is_read_from_the_parts_that_hold_it(parted):
    assert len(parted.parts) > bloom.FEW_FILES
    assert parted.look_up("statements", ["c40"]).count(".statements.") < 4
    part = Part(["c7"])
    assert part.node("c7").name == "Renamed"
    assert [edge[:2] for edge in part.edges()] == [("c37", "c7"), ("c7", "c37"), ("c7", "team:Team 1")]
    assert len(parted.stated(["team:Team 0"])) == 30
    graph = StoredGraph()
    assert len(graph.segments) > bloom.FEW_FILES
    found = graph.db.all(f"SELECT id, name FROM {graph.records_with(['c7', 'c59', 'none'])} ORDER BY 1")
    assert found == [("c59", "Course 59"), ("c7", "Renamed")]


def test_a_slice_leaves_out_the_parts_that_have_nothing_for_it(parted):
    assert len(parted.reaching("statements", "c41", "c43").parts) < 4
    courses = {f"c{n}": [f"c{(n + 30) % 60}", f"team:Team {n % 2}"] for n in range(60)}
    for graph in (Graph(), Graph.unstored()):
        assert [node.id for node in graph.nodes()] == [*sorted(courses), "team:Team 0", "team:Team 1"]
        edges = [edge[:2] for edge in graph.edges()]
        assert edges == sorted((start, end) for start, ends in courses.items() for end in ends)


def test_a_large_run_is_checked_and_counted_in_ranges(catalogue, settings, monkeypatch):
    settings.KGPORTAL_PART_ROWS = 5
    for name, value in (("slices.SLICE", 4), ("slices.WIDE", 2)):
        monkeypatch.setattr(f"ingest.graph.{name}", value)
    for name, value in (("FEW", 0), ("PARTS_AT_ONCE", 2)):
        monkeypatch.setattr(f"ingest.store.reading.{name}", value)
    monkeypatch.setattr("ingest.readers.delimited.BLOCK_CHARACTERS", 50)
    for module in ("files", "tables"):
        monkeypatch.setattr(f"ingest.readers.{module}.BATCH_SIZE", 5)
    rows = [f"c{n},Course {n},,,tin|Tin,," for n in range(60)]
    catalogue.write("courses.csv", "\n".join([HEADER, *rows, "c1,Other,,,,,", "c9,Another,,,,,"]))
    catalogue.load()
    run = catalogue.ingest()
    assert len(list(wide_ranges(Store.after(run)))) > 2
    assert [note.value for note in run.notes.all() if "disagree" in note.reason] == ["c1", "c9"]
    assert (run.nodes, list(catalogue.awaiting().values())) == (60, [60])


@pytest.mark.parametrize("at_once", [1, 1000])
def test_a_probe_finds_the_rows_of_every_file_and_group(monkeypatch, at_once):
    monkeypatch.setattr("kgportal.columnar.probes.FILTERED_AT_ONCE", at_once)
    monkeypatch.setattr("kgportal.columnar.probes.threads", lambda: 1)
    monkeypatch.setattr(files, "ROWS_PER_GROUP", 3)
    words = ["ant", "bee", "beetle", "bug", "fly", "ёж"]
    tables = [pa.table({"word": words * 2, "n": range(first, first + 12)}) for first in (0, 100)]
    stored = [files.write_sorted(each, ["word"], f"index/{n}.parquet") for n, each in enumerate(tables)]

    def found(**wanted):
        rows = probe(stored, ["word", "n"], wanted)
        return rows and sorted(rows["n"].to_pylist())

    assert found(word=Between("bee", "bee\U0010ffff")) == [1, 2, 7, 8, 101, 102, 107, 108]
    assert found(word=Among(["ёж", "ant"]), n=Among([0, 1, 111])) == [0, 111]
    assert found(word=Between("a", "aa")) is None


def test_a_probe_reads_the_groups_of_which_a_file_tells_no_range(monkeypatch):
    monkeypatch.setattr(files, "ROWS_PER_GROUP", 1)
    table = pa.table({"word": ["ant", "b" * 10_000, "fly"], "kind": ["x", "y", "x"]})
    stored = [files.write_sorted(table, ["word"], "index/long.parquet")]
    assert probe(stored, ["word", "kind"], {"word": Between("b", "c")})["kind"].to_pylist() == ["y"]
    assert probe(stored, ["word", "kind"], {"kind": Among(["x"])})["word"].to_pylist() == ["ant", "fly"]


def test_a_store_keeps_the_statements_that_it_was_last_asked_about(parted):
    def nodes(table):
        return set(parted.db.column(f"SELECT node FROM {table}"))

    first = parted.about(["c0", "c1"])
    assert nodes(parted.reaching("statements", "c0", "c1").about(["c0"])) == {"c0"}
    assert (parted.about(["c1", "c0"]), nodes(first)) == (first, {"c0", "c1"})
    assert nodes(parted.about(["c2"])) == {"c2"}
    assert first not in parted.db.column("SELECT table_name FROM duckdb_tables()")


def test_a_damaged_part_is_not_passed_over(parted, monkeypatch):
    monkeypatch.setattr("ingest.store.damage.send_task", lambda *task: None)
    files.delete(parted.parts[3].files["statements"].name)
    with pytest.raises(DamagedPartError):
        parted.stated(["c0"])
