import pytest

from kgportal.errors import PortalError
from tests.ingest.readers.support import read_file, read_files


def test_scalars_stay_text():
    result = read_file("a.yaml", "v: [NO, 010, 1.10, 2020-01-01, 'null', ~, null, !!python/name:os.getcwd x]")
    assert result.column("v") == ["NO", "010", "1.10", "2020-01-01", "null", "x"]


def test_documents_aliases_and_merges():
    result = read_file("a.yml", "- &a {id: 1, kind: x}\n- {<<: *a, id: 2}\n---\nid: 3\n---\n")
    assert (result.column("id"), result.column("kind"), result.rows) == (
        ["1", "2", "3"],
        ["x", "x"],
        [1, 2, 3],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "Aliases make"),
        ("a: &a [*a]", "line 1: The alias"),
        ("[" * 5000, "nested too deeply|not valid YAML"),
        ("a: 1\nb: c: d\n", r"^a\.yaml, line 2: This is not valid YAML"),
        ("a: {{ b }}", "line 1: A key is not plain text"),
    ],
    ids=range(5),
)
def test_errors(text, message):
    with pytest.raises(PortalError, match=message):
        read_file("a.yaml", text)


def test_front_matter():
    result = read_file(
        "a.md", "\ufeff---\r\ntitle: A --- B\r\ntags:\r\n- x\r\n- y\r\n---\r\nText\r\n---\r\nmore"
    )
    assert result.table() == [{"title": ["A --- B"], "tags": ["x", "y"], "body": ["Text\n---\nmore"]}]


def test_front_matter_that_is_absent_or_broken():
    files = {"a.md": "# Hello", "b.md": "---\ntitle: x\n", "c.md": "---\nid: 1\ntitle: a: b\n---\n"}
    result = read_files(files, separate=True)
    assert result.table() == [{"body": ["# Hello"]}]
    assert [remark.file for remark in result.remarks] == ["a.md"]
    assert [broken.reason[:23] for broken in result.broken] == [
        "The front matter has no",
        "Line 3: This is not val",
    ]


def test_the_lessons_share_one_batch(shared):
    folder = shared / "data/programming-historian/front-matter"
    result = read_files({path.name: path.read_bytes() for path in folder.iterdir()}, separate=True)
    assert len(result.records) == len(result.column("title")) == 6
