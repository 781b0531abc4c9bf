import hashlib
import io
import os

import pytest

from ingest import landing
from kgportal.errors import PortalError
from tests.ingest.fetchers.helpers import check, contents, fetch, names


@pytest.fixture
def folder(tmp_path):
    for name in [
        "a.csv",
        "b[1].csv",
        "sub/c.csv",
        "sub/deep/d.csv",
        "sub/e.bak",
        ".git/f.csv",
        "../private.csv",
    ]:
        path = tmp_path / "data [x]" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    return tmp_path / "data [x]"


@pytest.mark.parametrize(
    ("file", "expected", "separate"),
    [
        ("sub/c.csv", ["c.csv"], False),
        ("b[1].csv", ["b[1].csv"], False),
        ("../private.csv", ["private.csv"], False),
        ("sub", ["c.csv", "deep/d.csv", "e.bak"], True),
        ("*", ["a.csv", "b[1].csv"], True),
        ("[a].csv", ["a.csv"], True),
        ("*/*.csv", ["sub/c.csv"], True),
        ("sub/**/*.csv", ["c.csv", "deep/d.csv"], True),
        ("**/deep/*", ["sub/deep/d.csv"], True),
    ],
)
def test_files_folders_and_globs(folder, file, expected, separate):
    fetched = fetch({"file": file}, folder=folder)
    assert (names(fetched), fetched.separate) == (expected, separate)


@pytest.mark.parametrize("pattern", ["d.csv", "deep", "deep/", "sub/deep/*", "**/d.*", "sub/**/deep/**"])
def test_exclude(folder, pattern):
    fetched = fetch({"file": ".", "exclude": [pattern, "*.bak"]}, folder=folder)
    assert names(fetched) == ["a.csv", "b[1].csv", "sub/c.csv"]
    assert fetched.skipped == [".git/", "sub/deep/d.csv", "sub/e.bak"]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"file": "A.csv"}, "no file or folder 'A.csv'. Did you mean 'a.csv'"),
        ({"file": "nowhere/*.csv"}, "no file or folder"),
        ({"file": "*.json"}, "matches no file"),
        ({"file": "a.csv/*"}, "cannot be read"),
        ({"file": "sub", "exclude": "*"}, "all 3 are hidden or excluded"),
        ({"upload": [{"name": "a.csv", "checksum": "0" * 32}]}, "Upload it again"),
    ],
)
def test_nothing_to_fetch_is_an_error(folder, written, message):
    [problem] = check(written, folder=folder)
    assert message in problem
    with pytest.raises(PortalError, match=message):
        fetch(written, folder=folder)


def test_odd_entries_are_all_named_and_a_loop_of_links_ends(folder):
    (folder / "sub/deep/up").symlink_to(folder / "sub")
    assert names(fetch({"file": "sub"}, folder=folder)) == ["c.csv", "deep/d.csv", "e.bak"]
    os.mkfifo(folder / "sub/pipe")
    (folder / "sub/gone").symlink_to("nowhere")
    assert [problem.split()[0] for problem in check({"file": "sub"}, folder=folder)] == ["'gone'", "'pipe'"]


def test_a_file_is_read_afresh_and_a_pin_gives_both_checksums(folder):
    first = fetch({"file": "a.csv"}, folder=folder)
    pinned = {"file": "a.csv", "checksum": first.files[0].checksum}
    assert contents(fetch(pinned, folder=folder)) == [b"a.csv"]
    (folder / "a.csv").write_text("abc")
    with pytest.raises(PortalError, match=f"{pinned['checksum']}.*cf4ab791c62b8d2b2109c90275287816"):
        fetch(pinned, folder=folder, previous=first)


def test_a_folder_is_pinned_by_bytes_then_path(folder):
    checksum = hashlib.blake2b(b"sub/c.csvc.csvsub/deep/d.csvdeep/d.csv", digest_size=16).hexdigest()
    assert len(fetch({"file": "sub/**/*.csv", "checksum": checksum}, folder=folder).files) == 2
    with pytest.raises(PortalError, match="pinned"):
        fetch({"file": "sub", "checksum": checksum}, folder=folder)


def test_an_upload():
    landed = landing.keep("ignored", io.BytesIO(b"abc"))
    fetched = fetch({"upload": [{"name": "a.csv", "checksum": landed.checksum}]}, trusted=False)
    assert (names(fetched), contents(fetched), fetched.files[0].size) == (["a.csv"], [b"abc"], 3)


def test_an_untrusted_source_reads_only_allowed_folders(folder, settings):
    assert "KGPORTAL_ALLOWED_FOLDERS" in check({"file": "a.csv"}, folder=folder, trusted=False)[0]
    settings.KGPORTAL_ALLOWED_FOLDERS = [folder]
    assert contents(fetch({"file": "a.csv"}, trusted=False)) == [b"a.csv"]


@pytest.mark.parametrize(
    "file",
    ["../private.csv", "../absent.csv", "../*.csv", "link.csv", "out/private.csv", "*.csv", "o*/p*", "."],
)
def test_an_untrusted_source_cannot_leave_them(folder, settings, file):
    settings.KGPORTAL_ALLOWED_FOLDERS = [folder]
    (folder / "link.csv").symlink_to(folder.parent / "private.csv")
    (folder / "out").symlink_to(folder.parent)
    with pytest.raises(PortalError, match="that sources may read"):
        fetch({"file": file}, trusted=False)


def test_dots_after_a_wildcard_lead_nowhere(folder, settings):
    settings.KGPORTAL_ALLOWED_FOLDERS = [folder]
    assert "matches no file" in check({"file": "s*/../../private.csv"}, trusted=False)[0]
