import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from openpyxl import Workbook

from exchange.sssom.imports import MappingFile, import_mappings, preview
from exchange.sssom.writer import mapping_set
from kgportal.errors import PortalError
from kgportal.models import Project
from mappings.history.log import undo
from mappings.history.proposals import approve
from mappings.models import Decision, Rule
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject

SHEET = [
    ["Keyword to map", "Map to", "Comment"],
    ["Topic model", f"{ACT}analysing", "both fit"],
    ["topic-model", f"{ACT}ner", ""],
    ["maps", "Delete", "too vague"],
    ["python", f"{ACT}programming", ""],
    ["presenting", "", "ask"],
    ["not seen yet", f"{ACT}publishing, {ACT}ner", ""],
]
OTHER_TOOL = f"""\
# curie_map:
#   A: {ACT}
#   X: https://example.com/x/
#   orcid: https://orcid.org/
# mapping_date: 2021-03-04
# creator_id:
#   - orcid:0000-0000-0000-0000
subject_id\tsubject_label\tpredicate_id\tpredicate_modifier\tobject_id\tobject_label\tmapping_justification
X:1\tPresenting\tskos:broadMatch\t\tA:publishing\t\tsemapv:LexicalMatching
X:1\tPresenting\tskos:exactMatch\t\tsssom:NoTermFound\t\tsemapv:LexicalMatching
A:ner\tNER\tskos:exactMatch\t\tX:2\ttopic model\tsemapv:MappingReview
X:3\tmaps\tskos:exactMatch\t\tsssom:NoTermFound\t\tsemapv:ManualMappingCuration
X:4\tpython\tskos:relatedMatch\t\tA:ner\t\tsemapv:ManualMappingCuration
X:5\tother\tskos:exactMatch\tNot\tA:ner\t\tsemapv:ManualMappingCuration
"""


def as_csv(rows):
    return "\r\n".join(";".join(row) for row in rows).encode("utf-8-sig")


def as_xlsx(rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def sheet(*rows):
    return MappingFile("sheet.csv", as_csv([SHEET[0], *([*row, ""] for row in rows)]))


def rules():
    return set(Rule.objects.filter(table__name="@keyword").values_list("value", "concept__label"))


@pytest.mark.parametrize(("name", "saved"), [("sheet.csv", as_csv), ("sheet.xlsx", as_xlsx)])
def test_a_keyword_sheet_is_one_decision_and_names_what_cannot_apply(ingested, curator, name, saved):
    before = ingested.graph()
    plan, decision = import_mappings(curator, MappingFile(name, saved(SHEET)))
    assert [(each.row, each.value) for each in plan.skipped] == [(5, "python"), (6, "presenting")]
    assert f"{ACT}programming" in plan.skipped[0].reason
    assert ingested.awaiting().keys() == {"python", "presenting"}
    assert {("activity", "Analysing"), ("activity", "Named entity recognition")} <= ingested.graph().links(
        "c2"
    )
    assert Rule.objects.get(value="maps").note == "too vague"
    assert Rule.objects.filter(value="not seen yet").count() == 2
    assert not preview(MappingFile(name, saved(SHEET))).changes
    undo(curator, decision)
    assert ingested.graph() == before


def test_a_sheet_decides_candidates_as_review_does(ingested):
    map_to(None, [f"{KEYWORDS}maps"], [f"{KEYWORDS}python"])
    plan, _ = import_mappings(
        None,
        sheet(
            ("python", f"{ACT}ner"),
            ("presenting", f"{KEYWORDS}presenting"),
            ("topic model", f"{KEYWORDS}python"),
            ("both", "delete"),
            ("both", f"{ACT}ner"),
            ("", "delete"),
        ),
    )
    assert rules() == {("maps", "Named entity recognition"), ("python", "Named entity recognition")}
    causes = ["to itself", "itself mapped", "Rows 5, 6 contradict", "Rows 5, 6 contradict", "needs a value"]
    assert all(cause in each.reason for cause, each in zip(causes, plan.skipped, strict=True))


@pytest.mark.parametrize(
    "data",
    [
        OTHER_TOOL.encode(),
        OTHER_TOOL.replace("\n", "\t\t\r\n").encode("utf-16"),
        OTHER_TOOL.replace("\t", ",").encode("utf-8-sig"),
        OTHER_TOOL.replace("predicate_id", "Predicate ID").replace("object_id", "Object ID").encode(),
    ],
    ids=["as written", "through a spreadsheet", "with commas", "with words for a header"],
)
def test_another_tools_file_keeps_its_credits(ingested, curator, data):
    plan, _ = import_mappings(curator, MappingFile("other.sssom.tsv", data))
    assert rules() == {
        ("Presenting", "Publishing"),
        ("topic model", "Named entity recognition"),
        ("maps", None),
    }
    assert [each.row for each in plan.skipped] == [13, 14]
    assert "semapv:LexicalMatching\torcid:0000-0000-0000-0000\t\t\t\t2021-03-04" in mapping_set().text

    import_mappings(curator, sheet(("presenting", f"{ACT}ner")))
    assert "LexicalMatching" not in mapping_set().text
    denial = OTHER_TOOL.split("X:1")[0] + "X:1\tpresenting\tskos:exactMatch\tNot\tA:ner"
    assert import_mappings(curator, MappingFile("not.tsv", denial.encode()))[0].counts["removed"] == 1
    assert "presenting" in ingested.awaiting()


def test_a_title_does_not_hide_the_metadata(ingested):
    plan, _ = import_mappings(None, MappingFile("other.tsv", f"Our mappings: 2021\n\n{OTHER_TOOL}".encode()))
    assert ("Presenting", "Publishing") in rules()
    assert [each.row for each in plan.skipped] == [15, 16]


def test_a_keyword_may_be_the_name_of_a_column(ingested):
    import_mappings(None, sheet(("predicate_id", "delete")))
    assert rules() == {("predicate_id", None)}


def test_subjects_can_be_ids(ingested):
    import_mappings(None, MappingFile("other.tsv", OTHER_TOOL.encode(), subjects="curie"))
    assert {value for value, _ in rules()} == {"X:1", "X:2", "X:3"}


@pytest.mark.parametrize(
    ("uri", "change", "reason"),
    [
        (f"{ACT}new", {"vocabulary": "activities"}, "activities is closed"),
        (f"{ACT}ner", {}, "activities is closed"),
        ("https://example.com/python", {"key": "python"}, "already has a concept for 'python'"),
        (f"{KEYWORDS}new", {"details": {"prefLabel": "text"}}, "not as an export writes it"),
        (f"{KEYWORDS}new", {"status": "removed"}, "not as an export writes it"),
    ],
)
def test_a_file_does_no_more_to_concepts_than_a_curator_may(ingested, uri, change, reason):
    state = {
        "vocabulary": "sshoc-keyword",
        "status": "active",
        "deprecated": False,
        "label": "New",
        "key": "",
    }
    state |= {"details": {}, "broader": []} | change
    text = "subject_label\tpredicate_id\tobject_id\text_concept\n"
    text += f"new\tskos:exactMatch\t{uri}\t{json.dumps(state)}"
    plan = preview(MappingFile("file.tsv", text.encode()))
    assert not plan.changes
    assert reason in plan.skipped[0].reason


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "neither SSSOM"),
        (b"a,b\n1,2\n", "neither SSSOM"),
        (b"#curie_map: [\npredicate_id\n", "not valid YAML"),
        (b"#curie_map: text\npredicate_id\n", "curie_map must"),
        (b'predicate_id\tcomment\na\t"open\n', "row 2"),
    ],
)
def test_an_unreadable_file_is_explained(db, data, cause):
    with pytest.raises(PortalError, match=cause):
        preview(MappingFile("file.tsv", data))


def test_an_import_awaits_approval_like_any_decision(ingested, curator, admin):
    Project.objects.update(needs_approval=True)
    _, proposal = import_mappings(curator, MappingFile("other.tsv", OTHER_TOOL.encode()))
    assert not rules()
    approve(admin, proposal)
    assert "2021-03-04" in mapping_set().text


def test_the_command(ingested, tmp_path, capsys):
    (file := tmp_path / "sheet.csv").write_bytes(as_csv(SHEET))
    call_command("import_mappings", file, "--dry-run")
    assert not rules()
    call_command("import_mappings", file)
    out, err = capsys.readouterr()
    assert "3 added, 0 changed, 0 removed, 0 unchanged, 2 cannot apply" in out
    assert "Row 5 (python)" in err
    file.write_bytes(as_csv([SHEET[0], SHEET[4]]))
    with pytest.raises(PortalError, match="No row"):
        call_command("import_mappings", file)


def test_the_api(ingested, curator_api, viewer_api):
    def post(client, query):
        return client.post(f"/api/v1/sssom/?{query}", as_csv(SHEET), content_type="text/csv")

    assert post(viewer_api, "").status_code == 403
    assert post(curator_api, "table=@absent").status_code == 400
    tried = post(curator_api, "dry_run=true").json()
    assert (tried["added"], tried["decision"], tried["skipped"][0]["row"]) == (3, None, 5)
    assert post(curator_api, "version=other").status_code == 409
    assert post(curator_api, f"version={tried['version']}").json()["decision"]["action"] == "import"
    exported = viewer_api.get("/api/v1/sssom/", HTTP_ACCEPT="text/tab-separated-values").content
    again = curator_api.post(
        "/api/v1/sssom/", {"file": SimpleUploadedFile("a.tsv", exported)}, "multipart"
    ).json()
    assert (again["unchanged"], again["decision"], again["skipped"]) == (5, None, [])


def test_a_viewer_only_exports(ingested, viewer_client):
    assert viewer_client.get("/tables/-/sssom/download/").content.startswith(b"#curie_map:")
    for path in ("", "apply/", "skipped/"):
        assert viewer_client.post(f"/tables/-/sssom/{path}").status_code == 403


def test_the_page_applies_only_what_it_showed(page, ingested, axe):
    page.goto("/tables/")
    page.get_by_role("link", name="SSSOM and keyword sheets").click()
    axe(page)
    page.set_input_files(
        "[type=file]", {"name": "sheet.csv", "mimeType": "text/csv", "buffer": as_csv(SHEET)}
    )
    page.get_by_role("button", name="Show the changes").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download all").click()
    assert "5,python" in download.value.path().read_text()
    axe(page)
    assert not rules()
    reject(None, [f"{KEYWORDS}topic+model"])
    page.get_by_role("button", name="Apply 3 changes").click()
    page.get_by_text("Nothing was applied").wait_for()
    page.get_by_role("button", name="Apply 3 changes").click()
    page.wait_for_url("**/history/**")
    assert Decision.objects.first().summary == "Import sheet.csv: 2 added, 1 changed, 0 removed"
