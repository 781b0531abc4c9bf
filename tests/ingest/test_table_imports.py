"""Every import of a table says how it read the file, and takes an encoding."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from lxml import html

from exchange.sssom.reader import read_claims
from kgportal.errors import PortalError
from kgportal.models import Project
from mappings.models import Rule, Table
from mappings.tables.files import read_table_file
from projects.folders.load import READER, load_project
from projects.ontoweaver.conversion import convert
from tests.fixtures.styled_workbooks import WRITERS, xlsx
from tests.projects.wizard.support import Wizard
from vocabularies.models import Concept
from vocabularies.skos.spreadsheets import read_spreadsheet

pytestmark = pytest.mark.django_db

RIGHT, GUESSED = "Płock", "P³ock"
REMARK = f"was read as Windows-1252, which gives '{GUESSED}'"
VOCABULARY = f"code,label\n1,{RIGHT}\n".encode("cp1250")
TABLE = f"value,concept,action\n{RIGHT},,ignore\n".encode("cp1250")


def upload(data, name="t.csv"):
    return SimpleUploadedFile(name, data)


def shows_remark(response):
    return REMARK.replace("'", "&#x27;") in response.text


def labels(code):
    return sorted(Concept.objects.filter(vocabulary__code=code).values_list("label", flat=True))


def rule_values():
    return sorted(Rule.objects.values_list("value", flat=True))


def folder_with(folder, settings, **files):
    (folder / "tables").mkdir(exist_ok=True)
    (folder / "project.yaml").write_text(f"name: Towns\n{settings}")
    for name, data in files.items():
        (folder / name.replace("__", "/").replace("_", ".")).write_bytes(data)
    return folder


def test_the_wizard(curator_client):
    wizard = Wizard(curator_client).start("towns.csv", VOCABULARY)
    assert REMARK in wizard.text
    assert RIGHT in wizard.submit(encoding="windows-1250").step("preview").text
    assert REMARK not in wizard.text


def test_the_pages_of_vocabularies(admin_client):
    new = {"closed": "True", "code": "towns"}
    assert shows_remark(admin_client.post("/vocabularies/-/new/", new | {"file": upload(VOCABULARY)}))
    address = "/vocabularies/towns/version/"
    wrong = admin_client.post(address, {"file": upload(VOCABULARY), "encoding": "polish"})
    assert "is not a known encoding" in wrong.text
    assert shows_remark(admin_client.post(address, {"file": upload(VOCABULARY + b"2,Ulm")}, follow=True))
    assert (
        RIGHT
        in admin_client.post(address, {"file": upload(VOCABULARY), "encoding": "cp1250"}, follow=True).text
    )
    admin_client.post(
        "/vocabularies/-/new/", new | {"code": "b", "file": upload(VOCABULARY), "encoding": "cp1250"}
    )
    assert labels("b") == [RIGHT]


def test_the_api_of_vocabularies(admin_api):
    def send(path, **data):
        return admin_api.post(
            f"/api/v1/vocabularies/{path}", data | {"file": upload(VOCABULARY)}, format="multipart"
        )

    assert REMARK in send("", code="towns").data["report"]["warnings"][0]
    assert REMARK in send("towns/versions/", dry_run=True).data["warnings"][0]
    assert send("towns/versions/", encoding="polish").status_code == 400
    assert send("towns/versions/", encoding="cp1250").data["warnings"] == []
    send("", code="b", encoding="cp1250")
    assert labels("towns") == labels("b") == [RIGHT]


def test_the_page_of_a_table(curator_client):
    Table.objects.create(name="towns")
    address = "/tables/towns/-/import/"
    assert shows_remark(curator_client.post(address, {"file": upload(TABLE)}))
    summary = curator_client.post(address, {"file": upload(TABLE), "encoding": "cp1250"})
    assert 'name="encoding" value="cp1250"' in summary.text
    fields = {
        "name": "t.csv",
        "draft": summary.context["draft"],
        "seen": summary.context["difference"].version,
    }
    curator_client.post(address, fields | {"encoding": "cp1250"})
    assert rule_values() == [RIGHT]


def test_the_api_of_a_table(curator_api):
    Table.objects.create(name="towns")
    address = "/api/v1/tables/towns/file/"
    assert (
        REMARK in curator_api.post(f"{address}?dry_run=1", TABLE, content_type="text/csv").data["warnings"][0]
    )
    assert (
        curator_api.post(f"{address}?encoding=cp1250", TABLE, content_type="text/csv").data["warnings"] == []
    )
    assert rule_values() == [RIGHT]


@pytest.mark.parametrize(
    "text",
    [
        f"Keyword to map,Map to\n{RIGHT},delete\n",
        f"subject_label\tpredicate_id\tobject_id\n{RIGHT}\tskos:exactMatch\tsssom:NoTermFound\n",
    ],
    ids=["keyword sheet", "SSSOM"],
)
def test_mapping_sets(curator_client, curator_api, tmp_path, text):
    Table.objects.create(name="towns")
    data, options = text.encode("cp1250"), {"table": "towns", "subjects": "label"}
    assert shows_remark(curator_client.post(reverse("sssom:exchange"), options | {"file": upload(data)}))
    answer = curator_api.post("/api/v1/sssom/?dry_run=1&table=towns", data, content_type="text/csv")
    assert REMARK in answer.data["warnings"][0]
    (path := tmp_path / "t.csv").write_bytes(data)
    call_command("import_mappings", path, "--dry-run", "--table=towns", stderr=(said := io.StringIO()))
    assert REMARK in said.getvalue()

    call_command("import_mappings", path, "--dry-run", "--table=towns", "--encoding=cp1250", stdout=said)
    assert RIGHT.lower() in said.getvalue()
    summary = curator_client.post(
        reverse("sssom:exchange"), options | {"file": upload(data), "encoding": "cp1250"}
    )
    form = html.fromstring(summary.content).get_element_by_id("import")
    curator_client.post(form.action, dict(form.form_values()))
    assert rule_values() == [RIGHT]
    answer = curator_api.post("/api/v1/sssom/?encoding=cp1250&table=towns", data, content_type="text/csv")
    assert (answer.data["unchanged"], answer.data["warnings"]) == (1, [])


def test_stray_quotes_swallow_no_mappings():
    text = 'subject_label\tpredicate_id\tobject_id\n"Disc\tskos:exactMatch\ta:1\n12"\tskos:exactMatch\ta:2\n'
    with pytest.raises(PortalError, match=r"^t\.tsv, row 2: A quote opens"):
        read_claims("t.tsv", text.encode())
    with pytest.raises(PortalError, match=r"^Pasted, row 1: A quote opens"):
        read_table_file("Pasted", b'"Disc\t\tignore\n12"\t\tignore\n', [], pasted=True)


def test_a_project_folder(tmp_path):
    folder_with(tmp_path, "vocabularies: {towns: {file: v.csv}}", v_csv=VOCABULARY, tables__t_csv=TABLE)
    warnings = load_project(tmp_path).warnings
    assert REMARK in warnings["Vocabulary towns"][0]
    assert REMARK in warnings["Table t"][0]
    folder_with(
        tmp_path, "vocabularies: {towns: {file: v.csv, encoding: cp1250}}\ntables: {t: {encoding: cp1250}}"
    )
    assert load_project(tmp_path).warnings == {}
    assert labels("towns") == rule_values() == [RIGHT]
    with pytest.raises(PortalError, match=r"line 2, tables\.u: The folder tables has no file"):
        load_project(folder_with(tmp_path, "tables: {u: {encoding: cp1250}}"))


def test_load_reads_a_vocabulary_again_once_the_reader_has_changed(tmp_path, monkeypatch):
    book = xlsx(north=[["label"], ["Oslo"]], south=[["label"], ["Rome"]])
    folder_with(tmp_path, "vocabularies: {towns: {file: v.xlsx}}", v_xlsx=book)
    with monkeypatch.context() as patch:
        patch.setattr("kgportal.formats.tables.files._sheets_with_columns", lambda *_: ["north"])
        load_project(tmp_path)
    load_project(tmp_path)
    assert labels("towns") == ["Oslo"]
    project = Project.objects.get()
    del project.loaded[READER]
    project.save()
    load_project(tmp_path)
    assert labels("towns") == ["Oslo", "Rome"]


def test_ontoweaver_data_and_translations():
    mapping = (
        "row: {map: {column: code, to_subject: town}}\ntransformers:\n"
        "  - translate: {column: label, to_object: land, via_relation: in, translations_file: t.csv,"
        " translate_from: value, translate_to: action}\n"
    )
    guessed = convert(mapping, "v.csv", VOCABULARY, files={"t.csv": TABLE})
    assert [note[:5] for note in guessed.notes if REMARK in note] == ["v.csv", "t.csv"]
    named = convert(mapping, "v.csv", VOCABULARY, files={"t.csv": TABLE}, encoding="cp1250")
    assert (named.source["read"], RIGHT in named.tables["t"]) == ({"encoding": "cp1250"}, True)
    mixed = convert(
        mapping, "v.csv", f"code,label\n1,{RIGHT}".encode(), files={"t.csv": TABLE}, encoding="cp1250"
    )
    assert ("read" in mixed.source, RIGHT in mixed.tables["t"]) == (False, True)


@pytest.mark.parametrize("write", WRITERS)
def test_every_sheet_with_the_columns_gives_concepts(write):
    book = write(
        about=[["Name", "Towns of Europe"], ["Version", "3"]],
        north=[["label (en)"], ["Oslo"]],
        south=[["Our southern towns"], ["Term", "Synonyms"], ["Rome", "Roma"]],
        people=[["Name", "Email"], ["Jo", "jo@example.org"]],
    )
    scheme = read_spreadsheet("v.xlsx", book, "urn:x:")
    assert [concept.label for concept in scheme.concepts.values()] == ["Oslo", "Rome"]
    assert scheme.warnings[0] == "v.xlsx: Sheets 'north', 'south' were read, and not 'about', 'people'."


def test_every_sheet_with_the_columns_gives_rules(tmp_path):
    def book(action):
        return xlsx(
            a=[["value", "concept", "action"], ["x", None, "ignore"]],
            b=[["action", "value", "concept"], [action, "y"]],
        )

    with pytest.raises(PortalError, match=r"t\.xlsx, row 2 of sheet 'b': The action 'drop'"):
        load_project(folder_with(tmp_path, "", tables__t_xlsx=book("drop")))
    load_project(folder_with(tmp_path, "", tables__t_xlsx=book("ignore")))
    assert rule_values() == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("label@fr,synonyms@fr\nmot,vocable\nname,description\nsens,\n", ["mot", "name", "sens"]),
        ("label,remarks\nword,\nterm,definition\n", ["word", "term"]),
        ("label\nword\nterm\n", ["word", "term"]),
        ("Name,Words\nVersion,2\n\nlabel,synonyms\nword,term\n", ["word"]),
        ("Term\ncode,label\n1,word\n", ["word"]),
    ],
)
def test_a_row_of_words_such_as_term_is_no_header(text, found):
    assert [
        each.label for each in read_spreadsheet("v.csv", text.encode(), "urn:x:").concepts.values()
    ] == found


def test_a_sheet_retires_concepts_and_reports_a_flag_of_its_own():
    text = "label,Deprecated,status\nOslo,no,current\nChristiania,YES,\nDanzig,,obsolete\nReval,1918,\n"
    scheme = read_spreadsheet("v.csv", text.encode(), "urn:x:")
    assert [each.label for each in scheme.concepts.values() if each.deprecated] == ["Christiania", "Reval"]
    assert "'status' was left out. It may mark 1 concept as retired, such as row 4" in scheme.warnings[0]
    with pytest.raises(PortalError, match="row 2: 'soon' does not tell whether it is deprecated"):
        read_spreadsheet("v.csv", b"label,deprecated\nOslo,soon\n", "urn:x:")
