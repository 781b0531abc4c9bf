"""Faults that other graph-building tools have had in mapping."""


def test_a_split_leaves_no_separator_on_a_piece(build):
    mapping = "nodes: {t: {type: Thing, id: id, properties: {tags: {column: v, split: '; '}}}}"
    assert build(mapping, "id,v\n1,ab1; ab2\n").of("tags") == {"1": ["ab1", "ab2"]}


def test_a_repeated_node_keeps_the_properties_of_every_occurrence(build):
    mapping = "nodes: {t: {type: Thing, id: id, properties: {tags: colour, n: size}}}"
    built = build(mapping, "id,colour,size\ng1,red,\ng1,blue,2\n")
    assert built.nodes == {"g1": {"label": "Thing", "tags": ["blue", "red"], "n": 2}}


def test_a_null_is_no_value(build):
    mapping = """
        nodes:
          t: {type: Thing, id: id, properties: {note: owner}}
          p: {type: Person, id: {template: "p:{owner}"}}
        edges: [{from: t, relation: by, to: p}]
        """
    built = build(mapping, [{"id": "k1", "owner": None}])
    assert (built.nodes, built.edges) == ({"k1": {"label": "Thing"}}, {})


def test_a_record_stays_although_it_lacks_a_key_that_a_sibling_has(build):
    data = [{"id": "a", "m": {"x": "1"}}, {"id": "b", "m": {"x": "2", "y": "3"}}]
    assert build("nodes: {t: {type: Thing, id: id, name: m.x}}", data).of("name") == {"a": "1", "b": "2"}


def test_columns_without_rows_give_an_empty_graph(build):
    mapping = """
        nodes: {t: {type: Thing, id: id}, p: {type: Person, for_each: {column: name, as: n}, id: n}}
        edges: [{from: t, relation: by, to: p}]
        """
    built = build(mapping, "id,name\n")
    assert (built.nodes, built.edges) == ({}, {})


def test_a_blank_line_disturbs_no_value(build):
    built = build("nodes: {t: {type: Thing, id: id, name: name}}", "id,name\n1,ash\n\n2,elm\n")
    assert built.nodes == {"1": {"label": "Thing", "name": "ash"}, "2": {"label": "Thing", "name": "elm"}}
