"""The core of the language: columns, templates, ids, for_each, where, edges, and how nodes meet."""

import pytest

from kgportal.formats.documents import ProblemsError

THING = "nodes: {thing: {type: Thing, id: id, %s}}"


def test_names_constants_and_operands_are_text(build):
    mapping = """
        nodes:
          NO: {type: Thing, id: 010, where: {no: NO}, properties: {tags: [{constant: 010}, {constant: null}]}}
        """
    assert build(mapping, "010,no\n007,NO\nb,false\n").of("tags") == {"007": ["010", "null"]}


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("propertys: {}", "Unknown key 'propertys'. Did you mean 'properties'?"),
        ("name: {column: a, template: b}", "exactly one of"),
        ("name: {template: '{a'}", "each brace"),
        ("where: {a: {lt: soon}}", "neither a number nor a date"),
        ("where: {a: {matches: '('}}", "not a valid regular expression"),
        ("for_each: {column: a}", "'as' is missing"),
        ("name: {column: a, table: b}", "takes no 'table'"),
    ],
)
def test_a_wrong_mapping_is_refused_at_its_line(build, part, message):
    with pytest.raises(ProblemsError) as refusal:
        build(THING % part, "id\n")
    assert str(refusal.value).startswith("sources/things.yaml, line 1, nodes.thing")
    assert message in str(refusal.value)


def test_values_are_trimmed_and_normalised_and_null_words_are_text(build):
    built = build(THING % "name: ' TITLE '", "ID , Title\nNA, cafe\u0301 \nnull,nan\nc,  \n")
    assert built.of("name") == {"NA": "caf\u00e9", "null": "nan"}
    assert "c" in built.nodes


def test_a_list_of_values_unites_and_split_is_literal(build):
    mapping = THING % "properties: {tags: [{column: a, split: '.', prefix: 'x:'}, b, {template: '{a}/{b}'}]}"
    assert build(mapping, "id,a,b\n1,p. q..,r\n2,s,\n").of("tags") == {
        "1": ["p. q../r", "r", "x:p", "x:q"],
        "2": ["x:s"],
    }


def test_in_json_a_key_comes_before_a_path_and_a_list_gives_several_values(build):
    data = [{"id": 1, "a.b": "key", "a": {"b": "path"}}, {"id": 2, "a": {"b": ["x", ["y"], None]}}]
    assert build(THING % "properties: {tags: a.b}", data).of("tags") == {"1": ["key"], "2": ["x", "y"]}


def test_in_xml_an_element_gives_all_its_text(build):
    mapping = (
        "read: {records: //item}\nnodes: {t: {type: Thing, id: '@id', name: t, properties: {note: ../@v}}}"
    )
    built = build(mapping, "<all v='2'><item id='a'><t>One <i>two</i></t></item></all>", "data.xml")
    assert built.nodes["a"] == {"label": "Thing", "name": "One two", "note": "2"}


def test_the_place_of_a_record_and_a_column_that_some_files_lack(build):
    build.catalogue.write("things/deep/b.csv", "id,extra\nx,1\n\ny,2\n")
    mapping = """
        fetch: {file: "things/**/*.csv"}
        nodes: {t: {type: Thing, id: {template: "{_stem}-{_row}"}, name: _path, properties: {note: extra}}}
        """
    built = build(mapping, "id\nz\n", "a.csv")
    assert built.of("name") == {"a-2": "a.csv", "b-2": "deep/b.csv", "b-4": "deep/b.csv"}
    assert built.of("note") == {"b-2": "1", "b-4": "2"}


def test_a_column_that_all_lack_is_an_error_in_a_table(build):
    built = build(THING % "name: titel", "id,title\n1,a\n", status="failed")
    assert "no column 'titel'" in built.run.error
    assert "Did you mean 'title'?" in built.run.error


def test_a_column_that_all_lack_is_an_error_for_an_id_and_else_a_warning(build):
    assert "no column 'id'" in build(THING % "name: t", [{"t": "a"}], status="failed").run.error
    assert build(THING % "name: t", [{"id": "a"}]).noted("no column 't'") == 1


@pytest.mark.parametrize("data", ["id,t\n", []])
def test_an_input_with_no_records_is_valid(build, data):
    built = build(THING % "name: t", data)
    assert (built.run.records, built.nodes, built.notes) == (0, {}, [])


def test_an_entry_with_no_id_is_counted_and_a_record_that_gives_nothing_is_rejected(build):
    mapping = "nodes: {t: {type: Thing, id: id}, p: {type: Person, id: {template: 'p:{who}'}}}"
    built = build(mapping, "id,who,x\n1,,x\n,,x\n,ann,x\n")
    assert set(built.nodes) == {"1", "p:ann"}
    assert (built.run.records, built.run.rejected, built.run.without_id) == (3, 1, {"t": 2, "p": 2})
    assert built.noted("3", "gives nothing") == 1


def test_what_is_unclear_or_of_the_wrong_type_is_dropped_and_the_record_stays(build):
    mapping = """
        nodes:
          t: {type: Thing, id: id, properties: {n: n, tags: [{template: "{a}{b}"}, {template: "{a}{id}"}]}}
          p: {type: Person, id: a}
        """
    built = build(mapping, [{"id": "1", "n": "many", "a": ["x", "y"], "b": ["u", "v"]}])
    assert built.nodes == {"1": {"label": "Thing", "tags": ["x1", "y1"]}}
    assert (built.run.rejected, built.run.dropped) == (0, 3)
    assert [built.noted(words) for words in ("not a number", "hold lists", "several ids")] == [1, 1, 1]


def test_each_type_is_exported_as_its_json_value(build):
    mapping = THING % "properties: {n: n, size: size, ok: ok, day: day, home: home}"
    built = build(mapping, "id,n,size,ok,day,home\n1,007,1.50,Yes,3 May 2020,example.org/a\n")
    assert built.nodes["1"] == {
        "label": "Thing", "n": 7, "size": 1.5, "ok": True, "day": "2020-05-03", "home": "https://example.org/a",
    }  # fmt: skip


PEOPLE = """
    nodes:
      t: {type: Thing, id: id}
      p: {type: Person, for_each: {column: author, as: who}, id: %s, properties: {note: id}}
    edges: [{from: t, relation: by, to: p, properties: {n: who._position}}]
    """


def test_for_each_reaches_into_json(build):
    built = build(
        PEOPLE % "who.name",
        [{"id": "1", "author": [{"name": "b"}, {"name": "a"}]}, {"id": "2", "author": {"name": "a"}}],
    )
    assert built.edges == {("1", "by", "b"): {"n": 1}, ("1", "by", "a"): {"n": 2}, ("2", "by", "a"): {"n": 1}}
    assert built.nodes["b"] == {"label": "P", "note": "1"}


def test_for_each_reaches_into_xml_and_out_of_the_record(build):
    mapping = PEOPLE % "{template: '{who/surname}@{who/../../@at}'}" + "read: {records: /all/r}"
    authors = "<author><surname>a</surname></author><author><surname>b</surname></author>"
    data = f"<all at='x'><r><id>1</id>{authors}</r></all>"
    assert set(build(mapping, data, "data.xml").edges) == {("1", "by", "a@x"), ("1", "by", "b@x")}


def test_a_misspelt_column_inside_for_each_gets_a_hint(build):
    built = build(PEOPLE % "who.nam", [{"id": "1", "author": [{"name": "b"}]}], status="failed")
    assert "Did you mean 'who.name'?" in built.run.error


ROWS = [
    {"id": "a", "v": ["red", "blue"], "x": 9, "d": "2020-01-31T10:00:00Z"},
    {"id": "b", "v": "Red", "x": "10,5", "d": "1 March 2020"},
    {"id": "c", "x": "-1e1", "d": "31.12.2019"},
]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("v: red", "a"),
        ("v: {ne: red}", "bc"),
        ("v: {in: [Red, blue]}", "ab"),
        ("v: {matches: ed}", "ab"),
        ("v: {unlike: [^R, ^x]}", "ac"),
        ("v: ''", "c"),
        ("x: {lt: 10}", "ac"),
        ("x: {ge: 9, le: 10.5}", "ab"),
        ("x: {gt: 9}, v: {matches: '.'}", "b"),
        ("d: {gt: 2020-01-01}", "ab"),
        ("d: {le: 2020-01-31}", "ac"),
    ],
)
def test_where_leaves_records_out_without_rejecting_them(build, where, ids):
    built = build(THING % f"where: {{{where}}}", ROWS)
    assert "".join(built.nodes) == ids
    assert (built.run.rejected, built.run.left_out, built.notes) == (0, 3 - len(ids), [])


def test_an_ordering_follows_the_reading_settings_and_logs_what_it_cannot_compare(build):
    mapping = (
        "read: {decimal: ',', date_order: mdy}\n" + THING % "where: {x: {gt: 1000}, d: {lt: 2020-04-01}}"
    )
    built = build(mapping, "id;x;d\na;1.234;03/04/2020\nb;1,234;03/04/2020\nc;lots;03/04/2020\nd;2000;2020\n")
    assert set(built.nodes) == {"a"}
    assert built.noted("cannot be compared") == 2


def test_ends_with_several_values_give_every_combination(build):
    mapping = """
        nodes: {t: {type: Thing, id: id}}
        edges:
          - from: {type: Thing, id: {column: a, split: " "}}
            relation: cites
            to: {type: Thing, id: [b, id]}
            where: {id: {ne: "3"}}
        """
    built = build(mapping, "id,a,b\n1,2 3,4\n2,,\n3,1,1\n4,,\n")
    assert {start + end for start, _, end in built.edges} == {"21", "24", "31", "34"}


def test_an_edge_waits_for_its_end_and_appears_when_that_changes(build):
    links = "edges: [{from: {type: Thing, id: a}, relation: like, to: {type: Thing, match: {name: b}}}]"
    built = build(links, "a,b\nz,Elm\n", source="links")
    assert (built.edges, built.run.waiting_edges, built.run.rejected) == ({}, 1, 0)
    books = "nodes: {t: {type: Book, id: id, name: t}}"
    assert build(books, "id,t\nz,Ash\nB,Elm\nc,Elm\n").edges == {}
    assert set(build(books, "id,t\nz,Ash\nB,Elm\nc,Oak\n").edges) == {("B", "like", "z")}


def test_single_values_go_by_priority_then_frequency_then_code_point(build):
    mapping = THING % "properties: {note: v, tags: v}"
    build(mapping, "id,v,row\n1,z,1\n1,z,2\n1,a,3\n2,a,4\n2,B,5\n3,a,6\n3,a,7\n")
    built = build("priority: 1\n" + mapping, "id,v\n3,z\n", source="better")
    assert built.of("note") == {"1": "z", "2": "B", "3": "z"}
    assert built.of("tags")["3"] == ["a", "z"]


def test_edges_with_the_same_ends_and_relation_are_one(build):
    mapping = """
        nodes: {a: {type: Thing, id: a}, b: {type: Thing, id: b}}
        edges: [{from: a, relation: like, to: b, properties: {tags: t}}]
        """
    assert build(mapping, "a,b,t\nx,Y,1\nY,x,2\n").edges == {("Y", "like", "x"): {"tags": ["1", "2"]}}
