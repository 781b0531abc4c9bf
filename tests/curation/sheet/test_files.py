"""The sheet in a spreadsheet, and back."""

import csv
import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from mappings.history.log import undo
from mappings.models import Decision, Rule
from tests.curation.sheet.conftest import ADDRESS, ADVICE
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject


def downloaded(shelf, ending, query=""):
    return shelf.client.get(f"{ADDRESS}download/{ending}/?{query}").getvalue()


def rows_of(shelf):
    rows = csv.DictReader(io.StringIO(downloaded(shelf, "csv").decode("utf-8-sig")))
    return {row["value"]: row for row in rows}


def upload(shelf, content, name="sheet.csv"):
    if isinstance(content, dict):
        rows, text = list(content.values()), io.StringIO()
        writer = csv.DictWriter(text, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
        content = text.getvalue()
    data = content.encode() if isinstance(content, str) else content
    return shelf.post("upload", file=SimpleUploadedFile(name, data)).text


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_download_applies_as_the_page_would(shelf, ending):
    assert "No row is ticked or edited" in upload(shelf, downloaded(shelf, ending), f"sheet.{ending}")
    shelf.mark("tick")
    shelf.mark("change", "glaze", action="approve", label="=Glaze | 1/2")
    shelf.mark("change", "glazes", action="split", parts="a|b\n+c")
    shelf.mark("change", "maps", action="map", concepts=[ACT + "ner", KEYWORDS + "python"])
    content = downloaded(shelf, ending)
    shelf.apply()
    expected = shelf.catalogue.graph()
    undo(shelf.user, Decision.objects.first())
    shelf.mark("clear")
    shelf.apply(upload(shelf, content, f"sheet.{ending}"))
    assert shelf.catalogue.graph() == expected


def test_a_workbook_holds_values_as_text(shelf):
    cells = [row[1] for row in load_workbook(io.BytesIO(downloaded(shelf, "xlsx", "action=reject"))).active]
    assert [(cell.value, cell.data_type) for cell in cells[-2:]] == [("007", "s"), ("'=1+1", "s")]
    assert len(cells) == 7


def test_ticked_and_edited_rows_apply_and_others_stay(shelf):
    rows = rows_of(shelf)
    rows["007"] |= {"value": "7", "apply": "X"}
    rows["presenting"] |= {"action": "Reject"}
    rows["python"] |= {"action": "map", "concepts": "entity tagging | activities:publishing"}
    rows["Mapping"] |= {"concepts": "alignment"}
    rows["glazes"] |= {"action": "", "concepts": "glaze"}
    rows["maps"] |= {"action": "reject", "apply": "no"}
    rows["2 rooms"] |= {"action": ""}
    shelf.mark("tick", "Topic Model", "python")
    preview = upload(shelf, rows)
    assert "left as they are: 9 rows" in preview
    assert shelf.rows().keys() == ADVICE.keys()
    shelf.apply(preview)
    assert ADVICE.keys() - shelf.rows().keys() == {"007", "presenting", "python", "Mapping", "glazes"}
    assert shelf.keywords("c4") >= {"Named entity recognition", "Publishing"}
    assert ("c3", "activity", ACT + "alignment") in shelf.catalogue.graph().edges
    assert shelf.ticked() == {"Topic Model": "approve"}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_ticked_rule_travels_in_the_file(shelf, ending):
    shelf.mark("change", family="N rooms", action="map", concepts=[ACT + "ner"])
    version = re.search(r'data-rule="(\w+)"', shelf.client.get(ADDRESS).text)[1]
    shelf.mark("tick", family="N rooms", rule=version)
    content = downloaded(shelf, ending)
    shelf.mark("clear")
    shelf.apply(upload(shelf, content, f"sheet.{ending}"))
    assert Rule.objects.get(match="pattern").concept.uri == ACT + "ner"


def test_a_rule_in_a_file_needs_a_tick_and_its_familys_answer(shelf):
    rows, rule = rows_of(shelf), "Rule: N rooms"
    assert list(rows)[3:5] == ["300 rooms", rule]
    assert "Apply 13 rows of" in upload(shelf, {k: dict(list(row.items())[1:]) for k, row in rows.items()})
    rows[rule] |= {"apply": "x"}
    assert "Apply 0 rows and 1 rule of" in upload(shelf, rows)
    assert "row 6: The rule no longer fits" in upload(
        shelf, rows | {"2 rooms": rows["2 rooms"] | {"action": "approve"}}
    )
    mapped = {"action": "map", "concepts": "Publishing"}
    rows[rule] |= mapped
    assert "row 6: A rule needs the answer that most rows" in upload(shelf, rows)
    for value in ("2 rooms", "14 rooms", "300 rooms"):
        rows[value] |= mapped
    shelf.apply(upload(shelf, rows))
    assert str(Decision.objects.first()) == "Waiting values: map 3, add 1 rule"


def test_a_typed_file_needs_only_values_and_answers(shelf, admin):
    reject(admin, [KEYWORDS + "maps"])
    preview = upload(
        shelf, "My decisions\n\nValue,Concept,Action,Lable\nPYTHON,Publishing,,\nmaps,,approve,\nglaze,,,x\n"
    )
    assert "maps (sheet.csv, row 5)" in preview
    assert "is not read. Did you mean &#x27;label" in preview
    shelf.apply(preview)
    assert "Publishing" in shelf.keywords("c4")
    assert "glaze" in shelf.rows()


def test_the_file_is_applied_although_the_recommendation_changed(shelf):
    rows = rows_of(shelf)
    rows["presenting"]["apply"] = "yes"
    shelf.recommend("presenting", "reject")
    shelf.recommend("python", "reject")
    shelf.apply(upload(shelf, rows))
    assert "Publishing" in shelf.keywords("c1")
    assert "python" in shelf.rows()


def test_every_wrong_row_is_named(shelf):
    rows = rows_of(shelf)
    del rows["Rule: N rooms"]
    wrong = {
        "presenting": ({"concepts": f"Analysing <{ACT}publishing>"}, "Keep the label or the URI"),
        "2 rooms": ({"action": "rejct"}, "Did you mean &#x27;reject&#x27;"),
        "14 rooms": (
            {"action": "map", "concepts": "Mapping"},
            "activities:alignment, activities:cartography",
        ),
        "300 rooms": ({"action": "map", "concepts": "Basketry"}, "No concept has the label or code"),
        "Topic Model": ({"concepts": "Publishing"}, "does not go with a concept"),
        "glaze": ({"value": "python", "apply": "x"}, "Were only some columns sorted?"),
        "glazes": ({"action": "split", "parts": "one"}, "at least two parts"),
    }
    for value, (cells, _) in wrong.items():
        rows[value] |= cells
    lines = upload(shelf, rows).split("sheet.csv, ")[1:]
    for number, (line, (_, message)) in enumerate(zip(lines, wrong.values(), strict=True), 2):
        assert line.startswith(f"row {number}: ")
        assert message in line


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,age\nAda,36\n", "needs the column"),
        ("apply,value,action\nmaybe,glaze,reject\n", "row 2: The column"),
        ("value,action\nglaze,reject\nglaze,approve\n", "row 3: &#x27;glaze&#x27; has another answer"),
    ],
)
def test_a_file_that_is_no_sheet_is_refused(shelf, content, message):
    assert message in upload(shelf, content)
