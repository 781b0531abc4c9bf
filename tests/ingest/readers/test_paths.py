"""Columns that are paths into JSON, YAML, Parquet and RDF."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from kgportal.errors import PortalError
from tests.ingest.readers.support import pairs, read_file, read_files, zipped

WORKS = [
    {"id": "a", "by": {"name": "Ann", "at": [{"city": "Oslo"}, {"city": "Bern"}]}, "tag": "x"},
    {"id": "b", "by": [{"name": "Bo", "at": {"city": "Rome"}}, {"name": "Cy"}], "tag": ["x", "y"]},
]
PREFIXES = "@prefix : <https://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."
FILES = {
    "a.json": json.dumps(WORKS),
    "a.jsonl": "\n".join(map(json.dumps, WORKS)),
    "a.yaml": yaml.dump(WORKS),
    "a.ttl": f"""{PREFIXES}
        :a a :Work ; :id "a" ; :tag "x" ; :by :ann . :ann :name "Ann" ; :at [ :city "Oslo" ], :bern .
        :b a :Work ; :id "b" ; :tag "x", "y" ; :by [ :name "Bo" ; :at :rome ], :cy .
        :cy :name "Cy" . :bern :city "Bern" . :rome :city "Rome" .""",
}
NAMES = [(0, "Ann"), (1, "Bo"), (1, "Cy")]
CITIES = [(0, "Oslo"), (0, "Bern"), (1, "Rome")]


@pytest.mark.parametrize("name", FILES)
def test_a_step_takes_one_value_or_several(name):
    expected = {
        "by.name": NAMES,
        "by[].name": NAMES,
        "by[*].name": NAMES,
        "by.at.city": CITIES,
        "by[].at[].city": CITIES,
        "by[0].name": NAMES[:2],
        "by[1].name": NAMES[2:],
        "by[?name != 'Bo'].name": NAMES[::2],
        "by[?at.city == 'Bern'].name": NAMES[:1],
        "join('+', tag)": [(0, "x"), (1, "x+y")],
        "by.age": None,
    }
    records = read_file(name, FILES[name]).records
    assert {column: pairs(records.values(column)) for column in expected} == expected


@pytest.mark.parametrize("name", FILES)
def test_so_does_a_step_from_a_loop_s_item(name):
    parents, parts = read_file(name, FILES[name]).records.parts("by")
    assert parents.tolist() == [0, 1, 1]
    assert pairs(parts.values(".name")) == [(0, "Ann"), (1, "Bo"), (2, "Cy")]
    assert pairs(parts.values(".at.city")) == CITIES


def test_so_does_a_step_into_parquet():
    file = io.BytesIO()
    pq.write_table(pa.table({"by": [[{"Name": "Ann"}], [{"Name": "Bo"}, {"Name": "Cy"}]]}), file)
    assert pairs(read_file("a.parquet", file.getvalue()).records.values("by.name")) == NAMES


def test_keys_are_compared_as_headers_unless_one_is_exact():
    items = [{"Title ": "a", "By": {"FULL  name": "Ann"}}, {"title": "b", "TITLE": "no"}, {"titles": "no"}]
    records = read_file("a.json", json.dumps({"Hits": items}), records="hits").records
    assert pairs(records.values("title")) == [(0, "a"), (1, "b")]
    assert pairs(records.values('by."full name"')) == [(0, "Ann")]
    assert pairs(records.parts("by")[1].values(".full name")) == [(0, "Ann")]


def test_a_filter_finds_an_individual_by_any_of_its_types():
    turtle = f"{PREFIXES} :a a :Tool, :Gift . :b a :Tool . :c a :Gift ."
    assert read_file("a.ttl", turtle, records="[?type_name == 'Tool']").column("local_name") == ["a", "b"]


def test_a_typed_blank_node_is_a_record_wherever_it_stands():
    turtle = f'{PREFIXES} :a a :Shelf ; :holds [ a :Book ; :n "1" ], ([ a :Book ; :n "2" ]), [ :n "3" ] .'
    assert read_file("a.ttl", turtle, records="[?type_name == 'Book']").column("n") == ["1", "2"]


def test_a_record_changes_with_what_its_paths_reach():
    def changed(old, new, *columns):
        before, after = (
            read_file("a.ttl", text, expected=columns).records.contents()
            for text in (FILES["a.ttl"], FILES["a.ttl"].replace(old, new))
        )
        return [one != other for one, other in zip(before, after, strict=True)]

    assert changed("Cy", "Cyd", "by.name") == [False, True]
    assert (
        changed("Bern", "Berne", "by.at.city") == changed("Bern", "Berne", "by.at", "p.city") == [True, False]
    )
    assert changed("Bern", "Berne", "by.name") == changed("Cy", "Cyd", "by") == [False, False]


def test_a_relative_iri_belongs_to_its_file():
    turtle = f"{PREFIXES} <#one> a :Work . <two> a :Work ; :cites <../b/my%20list.ttl#one> ."
    result = read_files(
        {"all.zip": zipped({"a/my list.ttl": turtle, "a/é.ttl": turtle, "b/my list.ttl": turtle})}
    )
    iris = result.column("iri")
    assert len(set(iris)) == 6
    assert result.column("local_name") == ["one", "two"] * 3
    assert set(result.column("cites")) == {iris[4]} == {"file:///b/my%20list.ttl#one"}


@pytest.mark.parametrize(
    ("base", "iris"),
    [
        ("file:///", ["file:///#one", "file:///#one"]),
        ("https://example.org/{file}", ["https://example.org/a.ttl#one", "https://example.org/b.ttl#one"]),
    ],
)
def test_a_source_may_set_the_base(base, iris):
    files = dict.fromkeys(["a.ttl", "b.ttl"], f"{PREFIXES} <#one> a :Work .")
    assert read_files(files, spec={"base": base}).column("iri") == iris
    with pytest.raises(PortalError, match=r"read\.base: 'here' is not an absolute IRI"):
        read_files(files, spec={"base": "here"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"o": {"n": [1.250, "1.250", 7, true]}}'),
        ("a.jsonl", '{"o": {"n": [1.250, "1.250", 7, true]}}'),
        ("a.yaml", "o: {n: [1.250, '1.250', 7, 010]}"),
        ("a.md", "---\no: {n: [1.250, !!str 1.250, 7, 1.2.3]}\n---\n"),
        ("a.ttl", f'{PREFIXES} :a a :T ; :o [ :n 1.250, "1.250", "7"^^xsd:int, "1,5"^^xsd:decimal ] .'),
    ],
)
def test_typed_numbers_are_told_from_text(name, text):
    records = read_file(name, text).records
    assert records.values("o.n").tolist()[:3] == ["1.250", "1.250", "7"]
    for numbers in (records.numbers("o.n"), records.parts("o")[1].numbers(".n")):
        assert pairs(numbers.fillna("")) == [(0, "1.250"), (0, ""), (0, "7"), (0, "")]
    assert records.numbers("o") is None


def test_so_they_are_in_the_rows_of_a_query():
    query = "SELECT ?n { ?s ?p ?n } ORDER BY ?s"
    records = read_file("a.ttl", f'{PREFIXES} :a :n 1.250 . :b :n "1.250" .', query=query).records
    assert records.values("n").tolist() == ["1.250", "1.250"]
    assert records.numbers("n").fillna("").tolist() == ["1.250", ""]


def test_quoting_a_number_changes_the_record():
    assert len(set(read_file("a.yaml", "- n: 1.250\n- n: '1.250'").records.contents())) == 2


def test_markup_in_a_literal_gives_its_text():
    turtle = f"""{PREFIXES} @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
        :a a :T ; :note "<p>Salt &amp; <b>p</b>ans</p><p>Mills</p>"^^rdf:XMLLiteral,
        "caf&eacute;<br>bar"^^rdf:HTML, "<b>as typed</b>" ."""
    assert read_file("a.ttl", turtle).column("note") == ["Salt & pans Mills", "café bar", "<b>as typed</b>"]
