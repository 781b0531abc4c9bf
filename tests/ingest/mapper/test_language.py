"""What the language has beyond its core."""

import pytest

from ingest.graph.whole import Graph
from kgportal.formats.documents import ProblemsError
from mappings.definitions.lookup_tables import mappings_using, read_replacements
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry
from mappings.models import Table
from mappings.tables.edits import edit
from projects.folders.dump import dump_project
from projects.folders.load import load_project

TAGS = "nodes: {thing: {type: Thing, id: id, properties: {tags: %s}}}"


def test_steps_come_after_split_and_before_prefix(build):
    mapping = TAGS % "{column: v, split: '|', steps: [{split: ' '}, upper, {extract: '[A-C]'}], prefix: 'x'}"
    built = build(mapping, "id,v\n1,a b|c\n2,\n3,d a\n")
    assert built.of("tags") == {"1": ["xA", "xB", "xC"], "3": ["xA"]}
    assert built.noted("d a", "finds nothing") == 1


def test_steps_on_a_column_that_is_empty_throughout(build):
    mapping = (
        TAGS % "[{column: v, steps: upper, rules: {min: 1}}, {join: [v, v]}, {compute: '{v}'}, {first: v}]"
    )
    assert build(mapping, "id,v\n1,\n").of("tags") == {}


def test_first_takes_the_first_value_that_is_present(build):
    mapping = TAGS % "{first: [{column: a, split: ' '}, {compute: '{b} * 2'}, {constant: none}]}"
    built = build(mapping, "id,a,b\n1,,2\n2,x y,not needed\n3,,\n")
    assert built.of("tags") == {"1": ["4"], "2": ["x", "y"], "3": ["none"]}
    assert built.notes == []


def test_join_skips_what_is_empty(build):
    built = build(
        TAGS % "{join: [a, b], with: ', '}",
        [{"id": 1, "a": ["x", "y"], "b": "z"}, {"id": 2, "b": "z"}, {"id": 3}],
    )
    assert built.of("tags") == {"1": ["x, y, z"], "2": ["z"]}


def test_compute_logs_what_has_no_result(build):
    built = build(TAGS % "{compute: '{a} / {b}'}", 'id,a,b\n1,"4,5",2\n2,1,0\n3,x,1\n4,,1\n')
    assert built.of("tags") == {"1": ["2.25"]}
    assert (built.noted("by zero"), built.noted("'x' is not a number"), len(built.notes)) == (1, 1, 2)


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("pattern: '\\d'", "15"),
        ("min: 5, max: 10", "105"),
        ("above: 1, below: 10", "5"),
        ("one_of: [x, 1]", "1x"),
        ("none_of: x", "1105"),
    ],
)
def test_a_value_that_breaks_a_rule_is_dropped_and_logged(build, rules, kept):
    built = build(TAGS % f"{{column: v, split: ' ', rules: {{{rules}}}}}", "id,v\n1,1 5 10 x\n")
    assert "".join(built.of("tags")["1"]) == kept
    assert built.run.dropped == 4 - len(built.of("tags")["1"])


def test_without_a_required_value_there_is_no_node_or_edge(build):
    mapping = """
        nodes:
          t: {type: Thing, id: id, name: t, properties: {n: {column: n, rules: {required: true}}}}
          p: {type: Person, id: who, needs: t}
        edges:
          - {from: t, relation: by, to: p, key: t, properties: {note: {column: role, rules: {required: yes}}}}
        """
    built = build(mapping, "id,t,n,who,role\n1,A,,ann,x\n2,B,7,bob,\n3,C,bad,cy,x\n4,D,8,di,y\n")
    assert built.of("name") == {"2": "B", "4": "D"}
    assert set(built.nodes) == {"2", "4", "bob", "di"}
    assert built.edges == {("4", "by", "di"): {"note": "y"}}
    assert (built.run.rejected, built.noted("is required")) == (2, 3)


def test_a_value_chooses_the_type(build):
    mapping = """
        nodes:
          t:
            type: Thing
            id: id
            name: id
            type_by: {column: kind, cases: {novel: Book}, patterns: {"^(dvd|n)": Film}}
          p: {type: Person, id: {constant: ann}}
        edges: [{from: t, relation: by, to: p}]
        """
    built = build(mapping, "id,kind\n1,dvd box\n2,NOVEL\n3,\n4,vase\n")
    assert built.of("label") == {"1": "Film", "2": "Book", "3": "Thing", "4": "Thing", "ann": "P"}
    assert all(id == name for id, name in built.of("name").items())
    assert (len(built.edges), built.noted("vase", "stands for no type"), len(built.notes)) == (4, 1, 1)


def test_reverse_edges_and_metadata(build):
    mapping = """
        metadata: {note: v2, tags: [a, b]}
        nodes: {t: {type: Thing, id: id, properties: {note: id}}, p: {type: Person, id: who}}
        edges: [{from: t, relation: by, to: p, reverse: made, properties: {n: id}}]
        """
    built = build(mapping, "id,who\n1,ann\n")
    stated = {"n": 1, "note": "v2", "tags": ["a", "b"]}
    assert built.edges == {("1", "by", "ann"): stated, ("ann", "made", "1"): stated}
    assert built.of("note") == {"1": "1", "ann": "v2"}


def test_a_key_keeps_repeats_apart(build):
    mapping = """
        nodes: {t: {type: Thing, id: id}, p: {type: Person, id: who}}
        edges: [{from: t, relation: by, to: p, key: [role, year], properties: {tags: x}}]
        """
    build.load(mapping, "id,who,role,year,x\n1,ann,a,,p\n1,ann,,a,q\n1,ann,a,,r\n")
    build.catalogue.ingest("things")
    assert {edge.key: edge.values.shown["tags"] for edge in Graph().edges()} == {
        "a|": ["p", "r"],
        "|a": ["q"],
    }


def test_an_edge_for_each_item_with_its_position(build):
    mapping = """
        nodes: {t: {type: Thing, id: id}}
        edges:
          - from: t
            relation: cites
            to: {type: Thing, id: ref.id}
            for_each: {column: refs, as: ref}
            properties: {n: ref._position, note: ref.page}
        """
    built = build(mapping, [{"id": "a"}, {"id": "b", "refs": [{"id": "b"}, {"id": "a", "page": "4"}]}])
    assert built.edges == {("b", "cites", "b"): {"n": 1}, ("b", "cites", "a"): {"n": 2, "note": "4"}}


def test_missing_names_the_texts_that_are_no_value(build):
    assert build("missing: [NA, '-']\n" + TAGS % "v", "id,v\n1,NA\n-,x\n2,na\n").of("tags") == {"2": ["na"]}


LOOKUP = "nodes: {thing: {type: Thing, id: {column: id, steps: [{lookup: ids}]}}}"
IDS = "value,replacement,action,match\nOld-1,one,,\nX,exactly,,exact\ntmp.*,,ignore,pattern\n"


def test_a_table_replaces_ids_and_an_edit_applies_with_the_next_run(build, curator):
    build.catalogue.write("tables/ids.csv", IDS)
    assert set(build(LOOKUP, "id\nold 1\nX\nx\ntmp7\n").nodes) == {"one", "exactly", "x"}
    table = Table.objects.get(name="ids")
    assert [mapping.name for mapping in mappings_using(table)] == ["things"]
    decision = edit(curator, table, [TableEntry.of("x", "key", [], replacement="=two")])
    assert set(build.again().nodes) == {"one", "exactly", "=two"}
    undo(curator, decision)
    assert set(build.again().nodes) == {"one", "exactly", "x"}


def test_replacements_survive_dump_and_load(build, tmp_path):
    build.catalogue.write("tables/ids.csv", IDS + "sum,=1+1,,\n")
    build(LOOKUP, "id\na\n")
    before = read_replacements(["ids"])
    dump_project(tmp_path / "dump")
    Table.objects.get(name="ids").delete()
    load_project(tmp_path / "dump", force=True)
    assert read_replacements(["ids"]) == before
    assert before["ids"].key["sum"] == ["=1+1"]


def test_an_unknown_text_can_fail_the_run(build):
    built = build(
        TAGS % "{column: id, steps: {translate: {values: {a: b}, unknown: fail}}}", "id\nc\n", status="failed"
    )
    assert built.run.error == "thing.tags: 'c' is not in the translations."


def test_a_pattern_that_would_run_for_ever_fails_the_run(build, monkeypatch):
    monkeypatch.setattr("mappings.language.patterns.SECONDS", 0.05)
    mapping = TAGS % "{column: id, steps: {replace: {pattern: '^(a|a)+\\1$'}}}"
    assert "takes too long" in build(mapping, f"id\n{'a' * 60}!\n", status="failed").run.error


def test_steps_cannot_grow_a_text_without_end(build):
    doubling = ", ".join(["{format: '{value}{value}'}"] * 40)
    assert build(TAGS % f"{{column: id, steps: [{doubling}]}}", "id\na\n").noted("lengthen") == 1


def test_all_mistakes_in_these_parts_are_listed_at_once(build):
    mapping = """
        metadata: {nota: x, keyword: y}
        nodes:
          t: {type: Thing, id: {column: id, steps: {lookup: idz}},
              type_by: {column: k, cases: {a: Bok, b: Person}}}
          p: {type: Person, id: who, needs: tt}
        edges: [{from: t, relation: by, to: p, reverse: by}]
        """
    build.catalogue.write("tables/ids.csv", IDS)
    with pytest.raises(ProblemsError) as refusal:
        build(mapping, "id\n")
    assert {(problem.line, problem.message) for problem in refusal.value.problems} == {
        (1, "There is no property 'nota'. Did you mean 'note'?"),
        (1, "'keyword' takes concepts, and only nodes can link to those."),
        (4, "There is no type 'Bok'. Did you mean 'Book'?"),
        (3, "There is no table 'idz'. Did you mean 'ids'?"),
        (5, "There is no node entry 'tt'. Did you mean 't'?"),
        (6, "'by' runs from Thing, and Person is not one."),
        (6, "'by' runs to Person, and Thing is not one."),
    }


def test_an_edge_cannot_use_an_alias_that_both_ends_have(build):
    mapping = """
        nodes:
          t: {type: Thing, for_each: {column: a, as: x}, id: x}
          p: {type: Person, for_each: {column: b, as: x}, id: x}
        edges: [{from: t, relation: by, to: p, properties: {n: x._position}}]
        """
    with pytest.raises(ProblemsError, match="more than one for_each"):
        build(mapping, "a,b\n")
