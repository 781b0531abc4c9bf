import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kgportal.errors import ConflictError
from mappings.history.log import undo
from mappings.history.proposals import approve, require_approval
from mappings.history.table_entries import TableEntry, entries_in
from mappings.models import Decision, Field, Table
from mappings.tables import edits
from mappings.tables.named_tables import create_table, delete_table
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject

HTMX = {"HX-Request": "true"}
PAGE = "/tables/activities/"


@pytest.fixture
def table(ingested):
    return Table.objects.get(name="activities")


def rows(client, page=PAGE):
    return {row.term.text: row for row in client.get(page).context["rows"]}


def test_an_unmatched_value_comes_first_and_is_mapped_at_once(ingested, curator_client, viewer_client):
    before = rows(curator_client)
    assert list(before)[:2] == ["presenting", "Mapping"]
    assert {each.concept.code for each in before["Mapping"].suggestions} >= {"alignment", "cartography"}
    edit = {"path": before["presenting"].url, "data": {"concepts": ACT + "publishing"}, "headers": HTMX}
    assert viewer_client.post(**edit).status_code == 403
    assert "Map “presenting” to “Publishing” in table activities" in curator_client.post(**edit).text
    assert ("activity", "Publishing") in ingested.graph().links("c1")
    totals = viewer_client.get(PAGE).context["totals"]
    assert totals == {"values": 8, "matched": 6, "intended": 6, "ignored": 1, "open": 1}


def test_two_curators_on_one_value_get_a_conflict(ingested, curator_client, admin_client, admin):
    shown = rows(curator_client)
    admin_client.post(shown["studying"].url, {"concepts": ACT + "ner"})
    reject(admin, [KEYWORDS + "presenting"])
    for value in ("studying", "presenting"):
        response = curator_client.post(shown[value].url, {"action": "ignore"}, headers=HTMX)
        assert response.status_code == 409
        assert "by admin" in response.text
    assert Decision.objects.count() == 2


def test_a_field_without_a_table_gets_its_own(ingested, curator_client):
    page = f"/tables/-/fields/{Field.objects.get(name='course.keyword').pk}/"
    curator_client.post(rows(curator_client, page)["python"].url, {"action": "ignore"})
    assert "python" not in ingested.awaiting()
    assert list(rows(curator_client, "/tables/@courses:course.keyword/"))[-1] == "python"
    # The rule that answers is the one to edit, whichever table the page is about.
    assert rows(curator_client, "/tables/@keyword/")["python"].url.startswith("/tables/@courses:")


def test_a_pattern_is_previewed_saved_and_reordered(ingested, table, curator_client):
    def previewed(value):
        return curator_client.post(f"{PAGE}-/preview/", {"value": value, "match": "pattern"})

    preview = previewed(r"\w+ING").context["preview"]
    assert (preview.values, preview.uses, preview.matched, preview.shadowed) == (3, 3, 1, 1)
    assert "not a valid regular expression" in previewed("(").text
    for value, rest in ((r"\w+ing", {"action": "ignore"}), ("pre.*", {"concepts": ACT + "publishing"})):
        curator_client.post(f"{PAGE}-/rule/", {"value": value, "match": "pattern", **rest})
    assert ("activity", "Publishing") not in ingested.graph().links("c1")
    curator_client.post(f"{PAGE}-/move/", {"up": "pre.*"})
    assert ("activity", "Publishing") in ingested.graph().links("c1")
    listed = curator_client.get(f"{PAGE}?tab=patterns").context["rules"]
    assert [(rule.entry.value, rule.uses) for rule, _ in listed] == [("pre.*", 3), (r"\w+ing", 2)]


def test_pasted_cells_apply_only_as_summarised(table, curator_client, admin):
    def apply(summary):
        fields = {"name": summary["file"], "draft": summary["draft"], "seen": summary["difference"].version}
        return curator_client.post(f"{PAGE}-/import/", fields)

    pasted = "presenting\tpublishing\r\nstudying\tner\r\nn/a\t\tignore\r\n"
    summary = curator_client.post(f"{PAGE}-/import/", {"pasted": pasted}).context
    assert str(summary["difference"]) == "2 added, 1 changed, 0 removed"
    edits.edit(admin, table, [TableEntry.of("presenting", "key", [])])
    again = apply(summary)
    assert (again.status_code, len(entries_in(table))) == (409, 3)
    assert apply(again.context).status_code == 302
    assert len(entries_in(table)) == 4


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        ("Concept\tValue\nner\tnames", "Apply 1 change"),
        ("Keyword to map,Map to,Comment\nx,delete,\ny,ner,", "Apply 2 changes"),
        ("a\tner\nb\tPublishin", "row 2: No concept in"),
        ("value,replacement\na,b\na,c", "row 3:"),
        ("only a value", "has no concept"),
        ("", "Either choose a file"),
    ],
)
def test_what_is_pasted_is_understood_or_explained(table, curator_client, pasted, said):
    assert said in curator_client.post(f"{PAGE}-/import/", {"pasted": pasted}).text


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_download_imports_again_unchanged(table, curator, curator_client, ending):
    odd = ["=1+1", "007", "#N/A", "a\x0bb", "_x0041_", "two\nlines", "'=x"]
    entries = [TableEntry.of(value, "exact", [ACT + "ner", ACT + "publishing"], "-note") for value in odd]
    entries += [TableEntry.of(value, "pattern", []) for value in ("z.*", "y.*", "x.*")]
    edits.edit(curator, table, [*entries, TableEntry.of("UK", "key", [], replacement="GB")])
    edits.edit(curator, table, remove=[entries[-3]])
    file = SimpleUploadedFile(
        f"t.{ending}", curator_client.get(f"{PAGE}-/export/?format={ending}").getvalue()
    )
    found = curator_client.post(f"{PAGE}-/import/", {"file": file, "whole": "on"}).context["difference"]
    assert (found.added, found.removed, found.changed, found.unchanged) == ({}, {}, {}, 12)


def test_tables_are_created_and_deleted_as_decisions(table, curator, admin):
    with pytest.raises(ConflictError, match="used by courses"):
        delete_table(curator, table)
    created = create_table(curator, "spare")
    edits.edit(curator, Table.objects.get(name="spare"), [TableEntry.of("x", "key", [])])
    with pytest.raises(ConflictError, match="has gained rules"):
        undo(curator, created)
    require_approval(admin, True)
    proposal = edits.edit(curator, Table.objects.get(name="spare"), [TableEntry.of("y", "key", [])])
    with pytest.raises(ConflictError, match=rf"named by proposals \({proposal.pk}:"):
        delete_table(admin, Table.objects.get(name="spare"))
    undo(curator, proposal)
    deleted = approve(admin, delete_table(curator, Table.objects.get(name="spare")))
    assert not Table.objects.filter(name="spare")
    undo(admin, deleted)
    assert Table.objects.get(name="spare").rules.get().value == "x"


@pytest.mark.parametrize("page", ["/tables/", PAGE, f"{PAGE}?tab=rules"])
def test_pages_use_a_fixed_number_of_queries(ingested, table, curator, curator_client, page):
    def queries():
        curator_client.get(page)
        with CaptureQueriesContext(connection) as made:
            assert curator_client.get(page).status_code == 200
        return len(made)

    few = queries()
    ingested.edit("courses.csv", "studying", "studying|" + "|".join(f"value {n}" for n in range(30)))
    ingested.ingest()
    edits.edit(curator, table, [TableEntry.of(f"value {n}", "key", [ACT + "ner"]) for n in range(15)])
    create_table(curator, "spare")
    assert queries() == few


def test_the_api_lists_edits_and_exchanges_files(ingested, curator_api, viewer_api):
    base = "/api/v1/tables/activities/"

    def edit(api=curator_api, **body):
        return api.post(f"{base}rules/", {"value": "Studying", **body}, format="json").status_code

    assert viewer_api.get(base).json() == {"name": "activities", "property": None, "rows": 2}
    [rule] = viewer_api.get(f"{base}rules/?q=wider").json()["results"]
    assert (rule["concepts"], rule["uses"]) == ([ACT + "analysing"], 1)
    assert [edit(viewer_api), edit(), edit(concepts=["nil"]), edit(concepts=["ner"])] == [403, 400, 400, 409]
    assert edit(concepts=["ner"], version=rule["version"]) == 200
    assert edit(remove=True, version=rule["version"]) == 409
    file = {"data": "value;concept\npresenting;publishing", "content_type": "text/csv"}
    tried = curator_api.post(f"{base}file/?dry_run=true&whole=true", **file).json()
    assert (tried["added"], tried["removed"], tried["decision"]) == (1, 2, None)
    assert curator_api.post(f"{base}file/?whole=true&version={tried['version']}", **file).json()["decision"]
    exported = viewer_api.get(f"{base}file/", headers={"Accept": "text/csv"}).getvalue().decode("utf-8-sig")
    assert exported.split() == ["value,concept,action,note,match", f"presenting,{ACT}publishing,map,,key"]
    assert curator_api.post(f"{base}file/").status_code == 400
    assert curator_api.post("/api/v1/tables/", {"name": "a.b"}, format="json").status_code == 201
    assert curator_api.delete("/api/v1/tables/a.b/").status_code == 200
