import io

import pyarrow.parquet
import pytest
from django.http import Http404

from curation.records import decisions
from exchange.exports.writer import export
from exchange.models.exports import FORMATS
from kgportal.files import stored_files
from kgportal.jobs import runner
from mappings.models import Property
from publishing.models import PublicCopy
from publishing.releases import writing
from publishing.releases.making import PublicCopies
from publishing.releases.public_copies import offered, public_download
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.releases import files_of, make_release, unzipped
from tests.publishing.releases.conftest import EMAIL, FEE


def all_text(file_set):
    """All that its files say, unpacked."""
    texts = []
    for name, data in files_of(file_set).items():
        for member, content in (unzipped(data) if name.endswith(".zip") else {name: data}).items():
            if member.endswith(".parquet"):
                content = str(pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist()).encode()
            texts += [member, content.decode()]
    return "\n".join(texts)


def act(api, action):
    reply = api.post("/api/v1/releases/1.0/public-copy/", {"action": action})
    assert reply.status_code == 200, reply.content
    runner.run(PublicCopies(), PublicCopy.objects.get().pk)
    return api.get("/api/v1/releases/1.0/").json()["public_copy"]


def make_private(*names):
    Property.objects.filter(name__in=names).update(private=True)


def test_it_has_nothing_private_undecided_or_from_the_history(school, curator):
    make_private("email", "fee")
    decisions.hide(curator, "c4")
    decision = map_to(curator, [KEYWORDS + "maps"], [ACT + "cartography"], note="Told by Bo")
    release = make_release("1.0", formats=FORMATS)
    full, public = all_text(release), all_text(release.copy)
    secrets = [EMAIL, "email", f"{FEE}", "presenting", "Told by Bo", "curator", "Ask Ann", "courses.csv"]
    secrets.append(str(decision.uuid))
    assert [each for each in secrets if each not in full] == []
    assert [each for each in [*secrets, "First scripts"] if each in public] == []
    assert {file.format for file in release.copy.listing} == {*FORMATS, ""} - {"sssom"}
    assert "Reading at a distance" in public


def test_it_is_withheld_once_it_holds_too_much_and_is_remade_as_of_its_day(school, admin_api, tmp_path):
    release = make_release("1.0", formats=["csv", "turtle"])
    full = files_of(release)
    assert offered() == [release]
    decisions.hide(None, "team:Maps")
    assert offered() == []
    with pytest.raises(Http404):
        public_download("1.0", "csv.zip")
    assert act(admin_api, "restore")["withheld"] == "It holds 1 record hidden since."

    for format in ("csv", "turtle"):
        export(format, tmp_path / format, candidates=False)
    school.edit("courses.csv", "Finding names", "A later title")
    school.edit("activities.ttl", '"Publishing"', '"A later label"')
    school.edit("project.yaml", "https://example.org/test/", "https://example.org/later/")
    school.load()
    school.ingest()
    assert act(admin_api, "remake")["withheld"] is None
    for format, name in (("csv", "nodes.csv"), ("csv", "edges.csv"), ("turtle", "graph.ttl")):
        served = unzipped(b"".join(public_download("1.0", f"{format}.zip").streaming_content))
        assert served[name] == (tmp_path / format / name).read_bytes()
    copy = PublicCopy.objects.get()
    assert all(name.startswith(copy.folder) for name in stored_files(f"{release.folder}public/"))
    assert files_of(release) == full


def test_a_property_stays_private_though_it_is_deleted(school, admin_api, monkeypatch):
    monkeypatch.setattr(writing, "FORMATS", {"csv": FORMATS["csv"]})
    make_release("1.0")
    make_private("email", "fee")
    assert act(admin_api, "restore")["withheld"] == "It holds values of email, fee, made private since."
    (school.folder / "sources/courses.yaml").unlink()
    school.load(prune=True)
    Property.objects.filter(name="email").delete()
    assert offered() == []
    act(admin_api, "remake")
    [release] = offered()
    assert [each for each in (EMAIL, FEE, "Finding names") if each in all_text(release.copy)] == [
        "Finding names"
    ]


def test_a_record_merged_with_a_hidden_one_counts_as_hidden(ingested):
    make_release("1.0")
    ingested.edit("courses.csv", "c4,", "c0,Later,,,,,\nc4,")
    ingested.ingest()
    decisions.hide(None, "c0")
    assert len(offered()) == 1
    decisions.show(None, "c0")
    decisions.merge(None, ["c0", "c4"])
    decisions.hide(None, "c0")
    assert offered() == []


def test_an_admin_withdraws_and_restores_it_and_a_failed_remake_keeps_it(ingested, admin_api, monkeypatch):
    release = make_release("1.0")
    stored = list(stored_files("releases/"))
    assert (act(admin_api, "withdraw")["withdrawn"], offered()) == (True, [])
    monkeypatch.setattr(writing, "pack", lambda *_: open("/"))  # noqa: PTH123, SIM115
    assert (act(admin_api, "remake")["status"], offered()) == ("failed", [])
    act(admin_api, "restore")
    assert (offered(), list(stored_files("releases/"))) == ([release], stored)
    for name in ("ids.parquet", "../../csv.zip", "sssom.zip"):
        with pytest.raises(Http404):
            public_download("1.0", name)
