import json
from collections import Counter

import pandas as pd
import pytest

from ingest.readers.spec import ReadSpec
from mappings.models import NodeType, Relation
from projects.wizard.samples import sample_of
from projects.wizard.shapes import kind_of, separator_of
from tests.fixtures.workbooks import xlsx
from tests.ingest.readers.support import zipped
from tests.projects.wizard.support import BOOKS

pytestmark = pytest.mark.one_database


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1", "20", "-3"], "integer"),
        (["0", "1"], "integer"),
        (["1.5", "2", "0.25"], "number"),
        (["007", "012"], "text"),
        (["yes", "No"], "boolean"),
        (["2020-01-05", "3 May 2021"], "date"),
        (["03/04/2020", "05/06/2021"], "date"),
        (["https://example.org/a", "10.1234/x"], "url"),
        (["Node.js", "Vue.js"], "text"),
        (["1.2.3", "2.0.1"], "text"),
    ],
)
def test_kinds(values, kind):
    assert kind_of(pd.Series(values, dtype="str"), ReadSpec())[0] == kind


@pytest.mark.parametrize(
    ("values", "separator"),
    [
        (["a|b", "c"], "|"),
        (["Doe, Jane; Roe, Kim", "Doe, Jane"], ";"),
        (["Doe, Jane", "Roe, Kim", "Doe, Kim"], ""),
        (["maps, text", "text", "sound, maps"], ","),
        (["Maps, old and new", "Names"], ""),
        (["https://example.org/a, https://example.org/b"], ","),
    ],
)
def test_separators(values, separator):
    assert separator_of(Counter(values)) == separator


def test_a_table_gets_ids_people_references_types_and_vocabularies(wizard):
    draft = wizard.start().draft
    assert draft.definition["nodes"] == {
        "book": {
            "type": "Book",
            "id": {"template": "book:{code}"},
            "name": "Title",
            "properties": {
                "pages": "Pages",
                "published": "Published",
                "activity": {"column": "Activities", "split": "|"},
                "keyword": {"column": "Tags", "split": ","},
                "in_print": "In print",
            },
        },
        "author": {
            "type": "Person",
            "for_each": {"column": "Authors", "split": ";", "as": "author"},
            "id": {"template": "person:{author}"},
            "name": "author",
        },
    }
    assert [edge["to"] for edge in draft.definition["edges"]] == [
        "author",
        {"type": "Book", "id": {"template": "book:{Sequel to}"}},
    ]
    assert draft.additions["properties"] == {
        "pages": {"type": "integer"},
        "published": {"type": "date"},
        "in_print": {"type": "boolean"},
    }
    assert "80% activities" in wizard.text


TOOLS = [
    {
        "id": 1,
        "label": "Saw",
        "creators": [{"name": "Ada", "orcid": "x1"}, {"name": "Bo"}],
        "tags": ["a", "b"],
    },
    {"id": 2, "label": "Awl", "creators": [{"name": "Bo"}], "meta": {"year": 2020}},
]
XML = '<s xmlns="urn:s"><t id="1"><name>Saw</name><author>Ada</author><author>Bo</author></t><t id="2"><name>Awl</name></t></s>'  # noqa: E501
TURTLE = '@prefix : <https://example.org/> . :a a :Tool ; :name "Saw" . :b a :Tool ; :name "Awl" .'


@pytest.mark.parametrize(
    ("name", "content", "nodes"),
    [
        ("tools.json", json.dumps({"hits": {"items": TOOLS}}), 4),
        ("tools.jsonl", "\n".join(map(json.dumps, TOOLS)), 4),
        ("download", json.dumps(TOOLS), 4),
        ("tools.xml", XML, 4),
        ("tools.ttl", TURTLE, 2),
        ("tools.xlsx", xlsx(cover=[["Read me"]], data=[["Name", "Year"], ["Saw", 2020], ["Awl", 2021]]), 2),
        ("posts.zip", zipped({"a.md": "---\ntitle: A\n---\nText", "b.md": "---\ntitle: B\n---\nMore"}), 2),
        ("books.csv", BOOKS.encode("utf-16"), 6),
        ("{odd}.tsv", "a {b}\t%\nx\t1\ny\t2\n", 2),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_pressing_next_gives_a_working_source(wizard, catalogue, name, content, nodes):
    wizard.start(name, content).submit(go="mapping").submit(go="try")
    assert wizard.context["report"].errors == []
    assert wizard.context["result"]["nodes"] == nodes
    name = wizard.draft.name
    wizard.submit()
    run = catalogue.ingest(name)
    assert (run.nodes, run.rejected, run.dropped) == (nodes, 0, 0)


def test_what_the_schema_has_is_used_only_where_it_fits(wizard):
    draft = wizard.start("courses.csv", "id,abstract,year,follows\nk1,One,early,\nk2,Two,late,k1\n").draft
    assert draft.name == "courses_2"
    assert draft.definition["nodes"]["course"]["type"] == "Course"
    assert list(draft.definition["nodes"]["course"]["properties"]) == ["abstract", "year_text"]
    assert draft.definition["edges"][0]["relation"] == "follows"
    assert (draft.additions["types"], draft.additions["relations"]) == ({}, {})


def test_an_ambiguous_date_asks_for_its_setting(wizard):
    wizard.start("a.csv", "id,day\nx,03/04/2020\n")
    assert "date_order" in wizard.text
    assert not wizard.submit(date_order="dmy").context["profile"].advised


def test_numbered_records_stay_apart_from_other_sources_and_shared_ids_are_told(wizard, catalogue):
    def shared(name):
        wizard.start(name, "id,title,author\n1,One,Ada\n2,Two,Bo\n").step("try")
        return [entry.shared for entry in wizard.context["result"]["entries"]]

    assert shared("old books.csv") == [0, 0]
    wizard.submit()
    catalogue.ingest("old-books")
    assert shared("new books.csv") == [0, 2]


@pytest.mark.parametrize(
    ("column", "values", "kind"),
    [
        ("Version", ["1.10", "2.20"], "text"),
        ("v", ["1.9", "1.10"], "text"),
        ("price", ["1.90", "1.10"], "number"),
        ("Postal code", ["80331", "10115"], "text"),
        ("area", [*map(str, range(10115, 10135)), "01067"], "text"),
        ("contact", ["+4930123456", "+4940123456"], "text"),
        ("version_count", ["1", "10"], "integer"),
        ("pages", ["12", "n/a", "?", "30"], "integer"),
    ],
)
def test_digits_that_name_something_stay_text(column, values, kind):
    assert kind_of(pd.Series(values, dtype="str"), ReadSpec(), column)[0] == kind


def test_a_second_source_uses_what_the_first_added(wizard):
    Relation.objects.create(name="teacher", from_type=NodeType.objects.get(name="Team"))
    wizard.start("courses.csv", "id,language,teacher,year\nk1,Dutch,Ada,early\n").step("try").submit()
    draft = wizard.start("courses.csv", "id,Languages,teacher,year\nk2,Dutch|Latin,Bo,late\n").draft
    assert list(draft.definition["nodes"]["course"]["properties"]) == ["language", "year_text"]
    assert draft.definition["edges"][0]["relation"] == "course_teacher"
    assert not any(draft.additions.values())


def test_only_a_misspelled_name_gets_a_hint(wizard):
    wizard.start("towns.csv", "id,city,summery,notes\nx,Oslo,yes,cold\n").submit(go="mapping")
    assert "Did you mean" not in wizard.text
    wizard.submit({f"{wizard.row('note')}-name": "sumary"})
    assert wizard.text.count("Did you mean") == wizard.text.count("Did you mean 'summary'?") == 1


def test_an_id_with_a_fallback_is_put_in_words(wizard):
    wizard.start("staff.csv", "name,orcid\nAda,0000-0002-1825-0097\nBo,\n").submit(go="mapping")
    assert "Template “staff:{orcid}” or template “staff:{name}”" in wizard.page.text_content()


def test_relative_iris_show_as_the_run_will_have_them(wizard):
    draft = wizard.start("tools.ttl", '@prefix : <urn:x:> . <#saw> a :Tool ; :name "Saw" .').draft
    [batch] = sample_of(draft, []).batches
    assert batch.records.values("iri").tolist() == ["file:///tools/tools.ttl#saw"]


@pytest.mark.parametrize(
    "author",
    [
        "<author><name>{}</name><orcid>{}</orcid></author>",
        '<author orcid="{1}">{0}</author>',
        "<creators><creator><creatorName>{}</creatorName><nameIdentifier>{}</nameIdentifier></creator></creators>",
    ],
)
def test_namesakes_in_xml_are_told_apart_by_their_ids(wizard, author):
    one, other = (author.format("Li Wei", f"0000-0002-1825-009{digit}") for digit in "78")
    papers = f'<p id="a"><title>Tides</title>{one}{other}</p><p id="b"><title>Bridges</title>{one}</p>'
    wizard.start("papers.xml", f"<all>{papers}</all>").step("try")
    assert wizard.context["result"]["nodes"] == 4
