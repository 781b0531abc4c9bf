"""Where OntoWeaver's result is a trap or was a fault, a converted mapping gives the intended one."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import call_command

from kgportal.errors import PortalError

pytestmark = pytest.mark.one_database


def mapping(*transformers, row="map: {column: a, to_subject: s}", more=""):
    return f"row: {{{row}}}\ntransformers: [{', '.join(f'{{{each}}}' for each in transformers)}]\n{more}"


TARGET = "map: {column: b, to_object: t, via_relation: r}"


def test_every_name_is_filled_and_two_transformers_unite(weave):
    got = weave(
        mapping("map: {column: b, to_properties: [p, q]}", "map: {column: c, to_property: p}"),
        "a,b,c\nx,1,2\n",
    )
    assert got.nodes == {"x": {"p": ["1", "2"], "q": ["1"]}}
    assert "only the first" in got.notes


def test_for_object_can_name_a_final_type(weave):
    target = "map: {column: b, to_object: t, final_type: f, via_relation: r}"
    assert weave(mapping(target, "map: {column: a, to_property: p, for_object: f}"), "a,b\nx,y\n").nodes[
        "y"
    ] == {"p": ["x"]}


def test_an_empty_cell_is_never_the_word_nan(weave):
    both = mapping(
        "cat: {columns: [a, b], to_property: p}", "cat_format: {format_string: '{a}-{b}', to_property: q}"
    )
    assert weave(both, "a,b\nx,\n").nodes == {"x": {"p": ["x"]}}


@pytest.mark.parametrize("separator", ["|", ".", "; ", "+", " | "])
def test_a_bare_separator_is_text(weave, separator):
    got = weave(
        mapping(f"split: {{column: b, separator: '{separator}', to_property: p}}"),
        f"a,b\nx,ab1{separator}a b2\n",
    )
    assert got.nodes["x"] == {"p": ["a b2", "ab1"]}


def test_numbers_in_translations_and_metadata_are_text(weave):
    translate = (
        "translate: {column: b, translations: {010: ten}, to_object: t, via_relation: r, reverse_relation: v}"
    )
    got = weave(mapping(translate, more="metadata: [{version: 1.10}]"), "a,b\nx,010\n")
    assert got.edges == {("x", "r", "ten"): {"version": ["1.10"]}, ("ten", "v", "x"): {"version": ["1.10"]}}


def test_from_subject_works_in_any_order_with_a_final_type_and_an_empty_cell(weave):
    early = "map: {column: c, from_subject: t, to_object: u, via_relation: next}"
    late = "map: {column: b, to_object: t, final_type: f, via_relation: r}"
    got = weave(mapping(early, late), "a,b,c\nx,y,z\nv,,w\n", affix="suffix")
    assert set(got.edges) == {("x:s", "r", "y:f"), ("y:f", "next", "z:u")}
    assert "w:u" in got.nodes


def test_from_subject_can_name_the_rows_own_type(weave):
    river = "map: {column: river, from_subject: city, to_object: river, via_relation: on}"
    got = weave(mapping(river, row="map: {column: city, to_subject: city}"), "city,river\nLyon,Rhone\n")
    assert set(got.edges) == {("Lyon", "on", "Rhone")}


def test_values_stay_whole_and_edges_stay_apart(weave):
    got = weave(
        mapping(TARGET, "map: {column: c, to_property: p}"), "a,b,c\n1,23,north\n1,23,so|u;th\n12,3,\n"
    )
    assert got.nodes["1"] == {"p": ["north", "so|u;th"]}
    assert set(got.edges) == {("1", "r", "23"), ("12", "r", "3")}


def test_a_property_for_a_relation_is_on_the_edge_alone(weave):
    got = weave(
        mapping(TARGET, "map: {column: weight, to_property: weight, for_object: r}"), "a,b,weight\nx,y,3\n"
    )
    assert (got.nodes, got.edges) == ({"x": {}, "y": {}}, {("x", "r", "y"): {"weight": ["3"]}})


@pytest.mark.parametrize(
    ("name", "path", "data"),
    [
        ("d.json", "d[*].", '{"d": [{"a": "v"}, {"a": "x", "b": "y", "c": "z"}]}'),
        ("d.json", "[*].", '[{"a": "v"}, {"a": "x", "b": "y", "c": "z"}]'),
        ("d.json", "d[*].e[*].", '{"d": [{"e": [{"a": "v"}]}, {"e": [{"a": "x", "b": "y", "c": "z"}]}]}'),
        ("d.xml", "/d/r/", "<d><r><a>v</a></r><r><a>x</a><b>y</b><c>z</c></r></d>"),
        ("d.xml", "//r/@", "<d><r a='v'/><r a='x' b='y' c='z'/></d>"),
        (
            "d.xml",
            "{urn:n/s}r/{urn:n/s}",
            "<d xmlns='urn:n/s'><r><a>v</a></r><r><a>x</a><b>y</b><c>z</c></r></d>",
        ),
    ],
)
def test_a_record_can_lack_a_field_and_a_query_can_serve_anywhere(weave, name, path, data):
    transformers = (
        f"map: {{column: '{path}b', to_object: t, via_relation: r}}",
        f"map: {{column: '{path}b', to_property: p, for_object: t}}",
        f"map: {{column: '{path}c', to_property: q, for_objects: [s, r]}}",
    )
    got = weave(mapping(*transformers, row=f"map: {{column: '{path}a', to_subject: s}}"), data, name)
    assert got.nodes == {"v": {}, "x": {"q": ["z"]}, "y": {"p": ["y"]}}
    assert got.edges == {("x", "r", "y"): {"q": ["z"]}}


def test_split_nested_gives_plain_text(weave):
    got = weave(
        mapping("split_nested: {keys: [b, k], separator: ';', to_property: p}"),
        'a,b\nx,"{""k"":""u""};{""k"":""v""}"\n',
    )
    assert got.nodes["x"] == {"p": ["u", "v"]}


def test_built_in_names_are_worked_around(weave):
    filled = "map: {column: b, to_properties: [name, keyword]}"
    got = weave(mapping(filled, row="map: {column: a, to_subject: Concept}"), "a,b\nx,y\n")
    assert (got.labels, got.nodes) == ({"x": "ConceptNode"}, {"x": {"name": ["y"], "keyword_text": ["y"]}})


def test_what_cannot_be_converted_is_named_and_the_rest_is_written(tmp_path):
    parts = (
        "my_lookup: {column: b, to_object: t, via_relation: r}",
        "cat_format: {format_string: '{b:>5}', to_property: p}",
        "translate: {column: b, translations_file: gone.tsv, "
        "translate_from: x, translate_to: y, to_property: p}",
        "map: {column: b, to_property: p, validate_output: {checks: {unique_values_eq: [a]}}}",
        "map: {column: b, to_object: t}",
        "map: {column: b, match: [{'(': {to_object: t, via_relation: r}}]}",
        TARGET,
    )
    (tmp_path / "m.yaml").write_text(mapping(*parts))
    (tmp_path / "d.csv").write_text("a,b\nx,y\n")
    with pytest.raises(PortalError) as refusal:
        call_command("import_ontoweaver", tmp_path / "m.yaml", tmp_path / "d.csv", out=tmp_path / "out")
    written = (tmp_path / "out" / "sources" / "d.yaml").read_text()
    for word in ("my_lookup", "{b:>5}", "gone.tsv", "unique_values_eq", "via_relation", "regular expression"):
        assert word in str(refusal.value)
        assert word in written
    assert "relation: r" in written


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no 'row'"),
        ("row: [", "line 1"),
        ("row: {map: {column: a}}", "no to_subject"),
        ("row: {map: {column: aa, to_subject: s}}", "Did you mean 'a'"),
        ("row: {mine: {to_subject: s}}", "'mine' is not one of"),
        ("row: &r {compose: {to_subject: s, call: [*r]}}", "contains itself"),
    ],
)
def test_a_mapping_whose_subject_cannot_be_converted_is_refused(weave, text, message):
    with pytest.raises(PortalError, match=message):
        weave(text, "a,b\nx,y\n")


def test_split_takes_the_items_of_a_parquet_list_whole(weave, tmp_path):
    pq.write_table(pa.table({"a": ["x"], "b": [["New York", "Oslo"]], "c": ["u v"]}), tmp_path / "d.parquet")
    (tmp_path / "m.yaml").write_text(mapping("split: {columns: [b, c], to_property: p}"))
    assert weave.files(tmp_path / "m.yaml", tmp_path / "d.parquet").nodes == {
        "x": {"p": ["New York", "Oslo", "u", "v"]}
    }
