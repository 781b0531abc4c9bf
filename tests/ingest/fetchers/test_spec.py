import subprocess
import sys

import pytest
from pydantic import ValidationError

from ingest.fetchers.spec import Auth, FetchSpec, OaiPmh, Paging, Upload
from tests.ingest.fetchers.helpers import contents, fetch

URL = "https://example.org/a"
UPLOAD = {"name": "a.csv", "checksum": "0" * 32}


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        ({"file": "a/*.csv", "exclude": ["b*"], "checksum": "a" * 32}, "file"),
        ({"file_env": "DATA", "checksum_env": "SUM"}, "file"),
        ({"upload": [UPLOAD]}, "upload"),
        ({"url_env": "URL", "headers": {"Authorization_env": "A"}, "query": {"t": ["a", "b"]}}, "url"),
        ({"url": URL, "auth": {"username_env": "U", "password_env": "P"}}, "url"),
        ({"url": URL, "paging": {"style": "page", "start": "0", "max_pages": 5}}, "url"),
        ({"oai_pmh": {"url_env": "URL", "metadata_prefix": "datacite", "set_env": "SET"}}, "oai_pmh"),
    ],
)
def test_round_trip(written, kind):
    spec = FetchSpec.model_validate(written)
    assert spec.kind == kind
    assert spec.model_dump(exclude_defaults=True) == written
    assert FetchSpec.model_validate(spec.model_dump()) == spec


def test_scalars_may_be_text():
    spec = FetchSpec(url=URL, exclude="*.bak", checksum="A" * 32, paging={"style": "page", "max_pages": "5"})
    assert (spec.exclude, spec.checksum, spec.paging.max_pages) == (["*.bak"], "a" * 32, 5)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({}, "Give one of file, upload, url, oai_pmh"),
        ({"file": "a", "url_env": "U"}, "not file and url"),
        ({"url": URL, "url_env": "U"}, "not both"),
        ({"files": "a"}, "Unknown key 'files'. Did you mean 'file'"),
        ({"url_env_env": "U"}, "Unknown key"),
        ({"oai_pmh": {"url": URL, "metadataPrefix": "x"}}, "Did you mean 'metadata_prefix'"),
        ({"oai_pmh": {}}, "'url' is missing"),
        ({"url": "example.org/a.csv"}, "starts with http"),
        ({"file": "a", "checksum": "abc"}, "32 hexadecimal"),
        ({"file": "a", "paging": {"style": "page"}}, "does not apply"),
        ({"upload": [UPLOAD, UPLOAD]}, "Two uploaded files"),
        ({"url": URL, "paging": {"style": "cursor"}}, "needs 'next'"),
        ({"url": URL, "paging": {"style": "cursor", "next": "next-cursor"}}, "not a JMESPath"),
        ({"url": URL, "headers": {"Host": "other.test"}}, "not a header"),
        ({"url": URL, "headers": {"X-A": "1\r\nX-B: 2"}}, "line break"),
        ({"url": "https://me:s3cret@example.org/"}, "would be stored"),
        ({"url": "https://me:s3cret/x@example.org/"}, "malformed"),
        ({"url": URL, "headers": {"authorization": "s3cret"}}, "would be stored"),
        ({"url": URL, "auth": {"username": "me", "password": "s3cret"}}, "would be stored"),
        ({"url": URL, "query": {"key_env": "s3cret-pasted"}}, "name of an environment variable"),
    ],
)
def test_mistakes(written, message):
    with pytest.raises(ValidationError, match=message) as raised:
        FetchSpec.model_validate(written)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("model", [FetchSpec, Auth, OaiPmh, Paging, Upload])
def test_each_field_is_described(model):
    assert [name for name, field in model.model_fields.items() if not field.description] == []


def test_a_plug_in(tmp_path, monkeypatch):
    (tmp_path / "echo_fetcher.py").write_text(
        "import io\n"
        "from ingest import landing\n"
        "from ingest.fetchers.base import Fetched, Fetcher\n"
        "class Echo(Fetcher):\n"
        "    def fetch(self, spec, context):\n"
        "        return Fetched([landing.keep('a.txt', io.BytesIO(spec.options['text'].encode()))])\n"
    )
    package = tmp_path / "echo_fetcher-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: echo-fetcher\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[kgportal.fetchers]\necho = echo_fetcher:Echo\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("WORD", "hello")
    assert contents(fetch({"echo": {"text_env": "WORD"}})) == [b"hello"]


def test_checking_imports_nothing_heavy(settings):
    script = (
        "import sys, django; django.setup()\n"
        "from ingest.fetchers import base, dispatch, spec\n"
        "def check(written): dispatch.check(spec.FetchSpec(**written), base.FetchContext(trusted=True))\n"
        f"check({{'file': '.gitignore'}}); check({{'url': '{URL}'}})\n"
        f"check({{'oai_pmh': {{'url': '{URL}'}}}})\n"
        "print({'httpx', 'httpcore', 'lxml', 'pandas'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=settings.BASE_DIR, text=True)
    assert printed.strip() == "set()"
