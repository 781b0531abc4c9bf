import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from ingest import landing
from kgportal.errors import PortalError

ABC = "cf4ab791c62b8d2b2109c90275287816"  # printf abc | b2sum -l 128


class Pipe(io.BytesIO):
    """A stream that cannot seek, and calls `at_end` when it has run dry."""

    def __init__(self, data, at_end=lambda: None):
        super().__init__(data)
        self.at_end = at_end

    def seekable(self):
        return False

    def read(self, size=-1):
        if not (data := super().read(size)):
            self.at_end()
        return data


@pytest.fixture(autouse=True)
def on_disk(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


@pytest.fixture(params=["FileSystemStorage", "InMemoryStorage"])
def any_storage(request, settings):
    settings.STORAGES = {
        **settings.STORAGES,
        "default": {"BACKEND": f"django.core.files.storage.{request.param}"},
    }


@pytest.mark.parametrize("likely_new", [False, True])
@pytest.mark.parametrize("kind", [io.BytesIO, Pipe])
def test_bytes_are_kept_once_under_their_checksum(any_storage, kind, likely_new):
    landed = landing.keep("a.txt", kind(b"abc"))
    assert (landed.name, landed.checksum, landed.size) == ("a.txt", ABC, 3)
    assert landing.keep("b.txt", kind(b"abc"), likely_new=likely_new).checksum == ABC
    assert set(default_storage.listdir("landing/cf")[1]) <= {ABC, f"{ABC}.used"}
    with landing.open_landed(ABC) as stream:
        stream.seek(1)
        assert stream.read() == b"bc"


def test_a_whole_copy_is_left_alone_and_a_damaged_one_is_replaced(tmp_path):
    path = tmp_path / "landing/cf" / ABC
    landing.keep("a", io.BytesIO(b"abc"))
    inode = path.stat().st_ino
    landing.keep("a", io.BytesIO(b"abc"))
    assert path.stat().st_ino == inode
    path.write_bytes(b"a")
    landing.keep("a", io.BytesIO(b"abc"))
    assert path.read_bytes() == b"abc"


def test_a_stream_that_breaks_leaves_nothing(tmp_path):
    def fail():
        raise ConnectionError

    with pytest.raises(ConnectionError):
        landing.keep("a", Pipe(b"abc", fail))
    assert list((tmp_path / "landing").iterdir()) == []


def test_writers_at_the_same_time(tmp_path):
    together = Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: landing.keep(name, Pipe(b"abc", together.wait)), "abcd"))
    assert [(path.name, path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file()] == [
        (ABC, b"abc")
    ]


def test_pruning_spares_what_is_wanted_or_was_used_lately(any_storage, monkeypatch):
    assert landing.prune(set()) == 0
    old, wanted, used = (landing.keep("a", io.BytesIO(data)) for data in (b"1", b"2", b"3"))
    assert landing.prune(set()) == 0

    cutoff = timezone.now()
    # The file system's clock moves in steps, so wait until it has passed that moment.
    while default_storage.get_modified_time(default_storage.save("clock", io.BytesIO())) <= cutoff:
        pass
    assert landing.retain([used])
    monkeypatch.setattr(timezone, "now", lambda: cutoff + timedelta(days=1))
    assert landing.prune({wanted.checksum}) == 1
    assert [landing.exists(file.checksum) for file in (old, wanted, used)] == [False, True, True]
    with pytest.raises(PortalError, match="no longer kept"):
        landing.open_landed(old.checksum)


def test_only_a_checksum_names_a_file(tmp_path):
    landing.keep("a", io.BytesIO(b"abc"))
    assert not landing.exists("")
    assert not landing.exists(f"cf/../{ABC}")
