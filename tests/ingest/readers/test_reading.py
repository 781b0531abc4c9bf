import gzip
import subprocess
import sys

import pytest
from pydantic import ValidationError

from ingest.readers import files as reading
from ingest.readers import registry
from ingest.readers.spec import ReadSpec
from kgportal.errors import PortalError
from tests.ingest.readers.support import read_file, read_files, zipped

GOOD = "id,name\n1,ash\n"
BROKEN_LATE = "id,name\n" + "2,elm\n" * 400 + '3,"oak\n'


def test_small_files_share_a_batch_where_their_columns_agree():
    result = read_files({"a.csv": GOOD, "b.csv": GOOD, "c.csv": "id,size\n2,3\n"}, separate=True)
    assert [list(batch.files) for batch in result.batches] == [["a.csv", "b.csv"], ["c.csv"]]


def test_a_long_file_comes_in_several_batches():
    result = read_file("a.csv", "id,text\n" + "".join(f"{n},{'x' * 200}\n" for n in range(2, 25_000)))
    assert len(result.batches) > 1
    assert result.column("id") == [str(row) for row in result.rows] == [str(n) for n in range(2, 25_000)]


def test_a_broken_page_fails_the_whole():
    with pytest.raises(PortalError, match=r"^b\.csv, row 402"):
        read_files({"a.csv": GOOD, "b.csv": BROKEN_LATE})


@pytest.mark.parametrize("held", [0, 1000])
def test_a_broken_separate_file_gives_none_of_its_records(monkeypatch, held):
    monkeypatch.setattr(reading, "HELD_ROWS", held)
    result = read_files({"a.csv": GOOD, "b.csv": BROKEN_LATE, "c.zip": "junk", "d.csv": GOOD}, separate=True)
    assert result.files == ["a.csv", "d.csv"]
    assert sorted(broken.file for broken in result.broken) == ["b.csv", "c.zip"]


def test_a_zip_archive():
    skipped = ["README.txt", "__MACOSX/._a.csv", "logo.png", "old/c.csv", "x/draft-1.csv"]
    files = {"x/a.csv": GOOD, "b.json.gz": gzip.compress(b'{"id": 5}'), "bad.json": "{"}
    result = read_files(
        {"all.zip": zipped(files | dict.fromkeys(skipped, GOOD))}, exclude=["old/", "draft-*"]
    )
    assert (result.files, result.column("id")) == (["b.json", "x/a.csv"], ["5", "1"])
    assert [broken.file for broken in result.broken] == ["bad.json"]
    assert [remark.file for remark in result.remarks] == skipped


def test_members_of_several_archives_are_told_apart():
    archive = zipped({"a.csv": GOOD})
    assert read_files({"1.zip": archive, "2.zip": archive}, separate=True).files == [
        "1.zip/a.csv",
        "2.zip/a.csv",
    ]


@pytest.mark.parametrize(("name", "packed"), [("a.csv.gz", True), ("a.csv", True), ("a.csv.gz", False)])
def test_gzip_is_known_by_its_content(name, packed):
    result = read_file(name, gzip.compress(GOOD.encode()) if packed else GOOD)
    assert (result.files, result.column("name")) == (["a.csv"], ["ash"])


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv.gz", gzip.compress(GOOD.encode())[:-9], "cut short"),
        ("a.csv.gz", gzip.compress(GOOD.encode() * 100), "limit of 1,000 bytes"),
        ("a.zip", zipped({"a.csv": GOOD * 100}), "limit of 1,000 bytes"),
        ("a.zip", zipped({"a.pdf": GOOD}), "Every file was skipped"),
        ("download", GOOD, r"Set read\.format"),
    ],
    ids=range(5),
)
def test_errors(name, data, message):
    with pytest.raises(PortalError, match=message):
        read_files({name: data}, max_unpacked_bytes=1000)


def test_another_package_can_add_a_format(tmp_path, monkeypatch):
    (tmp_path / "extra_formats.py").write_text(
        "from ingest.readers.registry import Format\n"
        "LOG = Format('log', 'Log', 'ingest.readers.json:JsonLinesReader', ('.log',))"
    )
    (info := tmp_path / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[kgportal.readers]\nlog = extra_formats:LOG\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "formats", registry.formats.__wrapped__)
    assert read_file("a.log", '{"id": 1}').column("id") == ["1"]


def test_settings_as_people_write_them():
    spec = ReadSpec(
        format="YML", delimiter="\\t", header_row="2", date_order="DMY", decimal="comma", sheet=""
    )
    assert spec == ReadSpec(format="yaml", delimiter="\t", header_row=2, date_order="dmy", decimal=",")


@pytest.mark.parametrize(
    "setting", [{"format": "cvs"}, {"delimiter": "::"}, {"encoding": "hex"}, {"sep": ";"}]
)
def test_wrong_settings(setting):
    with pytest.raises(ValidationError):
        ReadSpec(**setting)


def test_light_modules_stay_light():
    code = (
        "import sys, ingest.readers.spec, kgportal.formats.tables, mappings.language.literals;"
        "print(*{'pandas', 'pyarrow', 'numpy', 'lxml', 'django'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_an_empty_file_is_pointed_out():
    assert [remark.reason for remark in read_file("a.jsonl", "").remarks] == ["The file is empty."]
