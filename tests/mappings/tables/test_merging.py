"""Importing a download that is older than the table."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from mappings.history.log import undo
from mappings.history.table_entries import TableEntry, entries_in
from mappings.models import Table
from mappings.tables import edits
from tests.fixtures.catalogue import ACT

PAGE = "/tables/activities/-/"
API = "/api/v1/tables/activities/file/"


@pytest.fixture
def table(catalogue):
    catalogue.load()
    return Table.objects.get(name="activities")


def rules(table):
    return {
        each.value: [uri.removeprefix(ACT) for uri in each.concepts] for each in entries_in(table).values()
    }


def download(client):
    return client.get(PAGE + "export/").getvalue().decode("utf-8-sig")


def summary(client, content, name="t.csv", **options):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return client.post(PAGE + "import/", {"file": file, **options})


def apply(client, content, name="t.csv", **options):
    shown = summary(client, content, name, **options).context
    fields = {"name": name, "draft": shown["draft"], "seen": shown["difference"].version}
    assert client.post(PAGE + "import/", fields | options).status_code == 302
    return shown["kept"]


@pytest.mark.parametrize("options", [{}, {"whole": "on"}])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_what_a_colleague_changed_added_and_removed_stands(table, curator_client, admin, ending, options):
    content = curator_client.get(f"{PAGE}export/?format={ending}").getvalue()
    put = [TableEntry.of("studying", "key", [ACT + "ner"]), TableEntry.of("theirs", "key", [])]
    edits.edit(admin, table, put, remove=[TableEntry.of("misc", "key", [])])
    if ending == "csv":
        content += b"mine,publishing,,,,\r\n"
    else:
        book = load_workbook(io.BytesIO(content))
        book.active.append(["mine", "publishing"])
        book.save(saved := io.BytesIO())
        content = saved.getvalue()
    assert apply(curator_client, content, f"t.{ending}", **options) == 2 + len(options)
    assert rules(table) == {"studying": ["ner"], "theirs": [], "mine": ["publishing"]}


def test_a_rule_that_both_changed_is_a_conflict(table, curator_client, admin):
    mine = download(curator_client).replace("analysing", "publishing")
    edits.edit(admin, table, [TableEntry.of("studying", "key", [ACT + "ner"])])
    assert "was changed by admin" in summary(curator_client, mine).text
    assert rules(table)["studying"] == ["ner"]
    apply(curator_client, mine, overwrite="on")
    assert rules(table)["studying"] == ["publishing"]


def test_a_colleagues_undo_and_order_of_patterns_stand(table, curator_client, admin):
    edits.edit(admin, table, [TableEntry.of(each, "pattern", []) for each in ("a.*", "b.*")])
    mistake = edits.edit(admin, table, [TableEntry.of("studying", "key", [])])
    text = download(curator_client)
    undo(admin, mistake)
    edits.move_pattern(admin, table, "b.*", up=True)
    assert not summary(curator_client, text, whole="on").context["difference"]


def test_one_file_can_be_changed_and_imported_again_and_again(table, curator_client):
    text = download(curator_client)
    for code in ("ner", "publishing", "analysing"):
        apply(curator_client, text.replace("analysing", code))
        assert rules(table)["studying"] == [code]


def test_pasted_rows_of_a_download_say_their_version(table, curator_client, admin):
    cells = download(curator_client).partition("\n")[2].replace(",", "\t")
    edits.edit(admin, table, [TableEntry.of("studying", "key", [ACT + "ner"])])
    assert curator_client.post(PAGE + "import/", {"pasted": cells}).context["kept"] == 1


def test_the_api_merges_a_versioned_file_and_refuses_a_plain_one_that_reverts(table, curator_api, admin):
    plain, versioned = (curator_api.get(API + query).getvalue() for query in ("", "?versioned=true"))
    edits.edit(admin, table, [TableEntry.of("studying", "key", [ACT + "ner"])])

    def send(content, query=""):
        return curator_api.post(API + query, content, content_type="text/csv")

    assert send(versioned).data["changed"] == 0
    assert (send(plain).status_code, rules(table)["studying"]) == (409, ["ner"])
    assert send(plain, "?overwrite=true").data["changed"] == 1


def test_a_plain_file_does_not_revert_a_rule_that_colleagues_changed_twice(table, curator_api, admin):
    plain = curator_api.get(API).getvalue()
    for code in ("ner", "publishing"):
        edits.edit(admin, table, [TableEntry.of("studying", "key", [ACT + code])])
    assert curator_api.post(API, plain, content_type="text/csv").status_code == 409
    edited = curator_api.get(API).getvalue().replace(b"publishing", b"alignment")
    assert curator_api.post(API, edited, content_type="text/csv").data["changed"] == 1
