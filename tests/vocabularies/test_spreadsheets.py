import pytest

from kgportal.errors import PortalError
from tests.fixtures.workbooks import ods, xlsx
from tests.vocabularies.helpers import EX, matched
from vocabularies.actions import create_vocabulary
from vocabularies.skos.spreadsheets import read_spreadsheet

SHEET = """Code,Label,Label (de),Synonyms,Broader,Definition,Checked by
01,Methods,Methoden,,,,
02,Café talk,,Chat|Talk,methods,"Informal, short",
,Topic model,,,01,,me
"""


@pytest.mark.parametrize(
    ("data", "remarks"),
    [
        (SHEET.encode(), []),
        (
            SHEET.replace(",", ";").replace("l; s", "l, s").encode("windows-1252"),
            ["v.csv: The file is not Unicode"],
        ),
        (
            ("Our methods\n\n" + SHEET.replace("Label (de)", "skos:prefLabel@DE") + ",,,,,,\n").encode(
                "utf-16"
            ),
            ["v.csv, row 3: This row is the "],
        ),
    ],
    ids=["clean", "semicolons", "title"],
)
def test_a_sheet_gives_concepts(data, remarks):
    scheme = read_spreadsheet("v.csv", data, EX)
    top, talk, model = scheme.concepts.values()
    assert (top.uri, model.uri) == (EX + "concept/01", EX + "concept/topic-model")
    assert top.details == {"notation": ["01"], "prefLabel": {"": ["Methods"], "de": ["Methoden"]}}
    assert (talk.label, talk.details["altLabel"]) == ("Café talk", {"": ["Chat", "Talk"]})
    assert talk.details["definition"] == {"": ["Informal, short"]}
    assert talk.broader == model.broader == [top.uri]
    assert [warning[:30] for warning in scheme.warnings[:-1]] == remarks
    assert scheme.warnings[-1] == "The column 'Checked by' was left out."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Apples\nPears\n", "no column is headed 'label'"),
        ("label\n", "no row below the header"),
        ("code,label\n1,\n", "row 2: the label is empty"),
        ("code,label\n1,A\n1,B\n", "row 3: 'B' is the same concept as row 2"),
        ("uri,label\nno,A\n", "row 2: 'no' is not a URI"),
        ("label,parent\nA,B\n", "row 2: the broader concept 'B' is no row's code or label"),
        ("id,label,parent\n1,A,\n2,A,\n3,B,A\n", "row 4: the broader concept 'A' fits several rows"),
    ],
)
def test_a_faulty_sheet_is_explained(text, message):
    with pytest.raises(PortalError, match=message):
        read_spreadsheet("v.csv", text.encode(), EX)


@pytest.mark.django_db
def test_a_list_of_labels_imports_and_matches():
    vocabulary, report = create_vocabulary("v", ("v.CSV", b"Term\nC\nC++\nText mining\nC\n"))
    assert (report.added, matched("Text_Mining", vocabulary, "fr")) == (3, (3, "text-mining"))


@pytest.mark.django_db
@pytest.mark.parametrize("write", [xlsx, ods])
def test_a_workbook_imports_with_its_numbers_as_codes(write):
    rows = [["Code", "Label", "Synonyms", "Parent"], [1, "Methods", None, None], [20, "Café", "Chat|NA", 1]]
    vocabulary, report = create_vocabulary("v", (f"v.{write.__name__}", write(data=rows)))
    assert (report.added, report.warnings, matched("NA", vocabulary)) == (2, [], (5, "20"))
    assert vocabulary.concepts.get(label="Café").broader.get().code == "1"


@pytest.mark.parametrize(
    ("heading", "old", "current"),
    [
        ("Deprecated?", "yes", "no"),
        ("adms:status", "http://purl.org/adms/status/Withdrawn", "not deprecated"),
    ],
)
def test_other_headings_that_retire_a_concept(heading, old, current):
    scheme = read_spreadsheet("v.csv", f"label,{heading}\nTelex,{old}\nMail,{current}\n".encode(), EX)
    assert {each.label: each.deprecated for each in scheme.concepts.values()} == {
        "Telex": True,
        "Mail": False,
    }
