"""Each format, read back."""

import csv
import json
from datetime import date

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import rdflib
from pyoxigraph import NamedNode, RdfFormat, Store, parse

from exchange.exports import context
from exchange.models.exports import FORMATS
from exchange.triples.iris import Iris
from ingest.graph import slices
from kgportal.errors import PortalError
from mappings.models import Property
from tests.exchange.exports.consumers import neo4j_arguments, read_memgraph, read_neo4j
from tests.fixtures.catalogue import ACT, Exported

ODD_ID = 'salt;pepper, "fine"\nground \\ <é>'
TEXT = "baker's cyst, 3\" probe\r\nline two\n\nline four\rback\\slash `tick` ␊ <&> =1+1 😀"
TAGS = ["a|b", "left", "two\nlines", "unit\x1fmark", "up;down"]
VALUES = {
    "name": TEXT,
    "tags": TAGS,
    "size": -7,
    "scores": [1.5, 2.25],
    "approved": True,
    "born": date(2020, 2, 29),
}
NODES = {ODD_ID: VALUES, "plain": {"name": "NULL", "approved": False}, "bare": {}}
EDGES = [
    (ODD_ID, "knows", "plain", {"key": "first", "size": 1, "tags": ["x;y"]}),
    (ODD_ID, "knows", "plain", {"key": "sec\nond", "size": 2}),
]
RDF_FILES = {"turtle": "graph.ttl", "jsonld": "graph.jsonld", "rdfxml": "graph.rdf", "nquads": "graph.nq"}
BASE = "https://example.org/t/"
IRIS = Iris(BASE, {})


def as_json(value):
    return json.loads(json.dumps(value, default=str))


def notes_of(folder):
    return json.loads((folder / "manifest.json").read_text())["notes"]


@pytest.fixture
def awkward(build):
    properties = {
        "tags": {"many": True},
        "size": {"type": "integer"},
        "scores": {"type": "number", "many": True},
        "approved": {"type": "boolean"},
        "born": {"type": "date"},
    }
    ends = {"from": {"type": "Thing", "id": "start"}, "to": {"type": "Thing", "id": "end"}}
    mapping = {
        "nodes": {
            "it": {"type": "Thing", "id": "id", "name": "name", "properties": {p: p for p in properties}}
        },
        "edges": [
            {**ends, "relation": "knows", "key": "key", "properties": {"size": "size", "tags": "tags"}}
        ],
    }
    records = [{"id": id, **values} for id, values in NODES.items()]
    records += [{"start": start, "end": end, **values} for start, _, end, values in EDGES]
    project = {"types": {"Thing": {}}, "properties": properties, "relations": {"knows": {}}}
    build(project, mapping, as_json(records))


def one_type(build, properties, records, type="Thing", **declared):
    columns = {name: f"c{number}" for number, name in enumerate(properties)}
    build(
        {"types": {type: declared}, "properties": properties},
        {"nodes": {"it": {"type": type, "id": "id", "properties": columns}}},
        [{"id": f"n{n}", **dict(zip(columns.values(), row, strict=True))} for n, row in enumerate(records)],
    )


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_whole_tables_hold_values_intact(awkward, exported, format):
    folder = exported(format)

    def rows(name):
        if format == "parquet":
            return pq.read_table(folder / f"{name}.parquet").to_pylist()
        options = pyarrow.csv.ParseOptions(newlines_in_values=True)
        return pyarrow.csv.read_csv(folder / f"{name}.csv", parse_options=options).to_pylist()

    found = {row["id"]: json.loads(row["properties"]) for row in rows("nodes")}
    assert found == as_json({id: {"name": None} | values for id, values in NODES.items()})
    assert list(found) == sorted(NODES)
    edge = {"from": ODD_ID, "to": "plain", "label": "Thing-Thing", "relation": "knows", "undirected": False}
    assert rows("edges") == [
        edge | {"properties": '{"size":1,"tags":["x;y"]}'},
        edge | {"properties": '{"size":2}'},
    ]
    assert [row["key"] for row in rows("edges/Thing_knows_Thing")] == ["first", "sec\nond"]


def test_parquet_columns_are_plain_text(awkward, exported):
    folder = exported("parquet")
    for name in ("edges.parquet", "edges/Thing_knows_Thing.parquet"):
        assert pq.read_schema(folder / name).types[:5] == [*[pa.string()] * 4, pa.bool_()]
    for name in ("nodes.parquet", "nodes/Thing.parquet"):
        assert pq.read_schema(folder / name).types[:2] == [pa.string()] * 2


def test_parquet_files_by_type_hold_structs(awkward, exported):
    table = pq.read_table(exported("parquet") / "nodes" / "Thing.parquet")
    assert table.schema.field("properties").type.field("size").type == pa.int64()
    found = {row["id"]: row["properties"] for row in table.to_pylist()}
    assert found == {id: dict.fromkeys(VALUES) | values for id, values in NODES.items()}


@pytest.mark.parametrize("format", ["neo4j", "memgraph"])
def test_graph_databases_get_values_intact(awkward, exported, format):
    folder = exported(format)
    nodes, edges = read_neo4j(folder) if format == "neo4j" else read_memgraph(folder, times=2)
    assert nodes == {id: (["Thing"], values) for id, values in NODES.items()}
    assert edges == EDGES
    assert notes_of(folder) == []


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
@pytest.mark.parametrize("format", RDF_FILES)
def test_rdf_holds_values_intact(awkward, exported, format):
    folder = exported(format)
    path = folder / RDF_FILES[format]
    store = Store()
    store.load(path=path)

    def select(query):
        rows = store.query(query, prefixes={"kg": IRIS.schema}, use_default_graph_as_union=True)
        return sorted(tuple(term.value for term in row) for row in rows)

    odd = IRIS.node(ODD_ID)
    tags = [tag.replace("\x1f", "\ufffd") for tag in TAGS] if format == "rdfxml" else TAGS
    assert bool(notes_of(folder)) == (format == "rdfxml")
    assert select(f"SELECT ?tag {{ {odd} kg:tags ?tag }}") == [(tag,) for tag in tags]
    typed = "?it kg:size -7 ; kg:approved true ; kg:scores 2.25 ; kg:born ?born FILTER(YEAR(?born) = 2020)"
    assert select(f"SELECT ?it {{ {typed} }}") == [(odd.value,)]
    subject = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#subject>"
    assert select(f"SELECT ?size {{ [] {subject} {odd} ; kg:size ?size }}") == [("1",), ("2",)]
    assert len(store) == json.loads((folder / "manifest.json").read_text())["counts"]["triples"]

    other = rdflib.Dataset(default_union=True)
    other.parse(path, format="json-ld" if format == "jsonld" else None)
    assert str(other.value(rdflib.URIRef(odd.value), rdflib.RDFS.label)) == TEXT


def test_every_syntax_has_the_same_triples_and_quads_name_their_graphs(ingested, exported):
    read = {format: list(parse(path=exported(format) / name)) for format, name in RDF_FILES.items()}
    assert len({frozenset(quad.triple for quad in quads) for quads in read.values()}) == 1
    graphs = {quad.graph_name.value.partition("/graphs/")[2] for quad in read["nquads"]}
    assert graphs == {
        "schema",
        "nodes",
        "edges",
        "links",
        "vocabularies/activities",
        "vocabularies/sshoc-keyword",
    }
    labels = {str(quad.object) for quad in read["turtle"] if quad.subject == NamedNode(ACT + "analysing")}
    assert {'"Analysing"@en', '"Analysieren"@de'} <= labels


def test_all_tabular_formats_agree_whatever_the_size_of_a_batch(ingested, exported, monkeypatch):
    expected = ingested.graph()
    monkeypatch.setattr(context, "BATCH", 1)
    folder = exported("csv")
    assert Exported.read(folder) == expected
    with (folder / "nodes" / "Team.csv").open() as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["TEAM", "TEAM"]
    folder = exported("parquet")
    by_type = [row for path in folder.glob("edges/*") for row in pq.read_table(path).to_pylist()]
    assert {(row["from"], row["relation"], row["to"]) for row in by_type} == expected.edges.keys()
    for nodes, edges in (read_neo4j(exported("neo4j")), read_memgraph(exported("memgraph"))):
        assert {id: values | {"label": labels[0]} for id, (labels, values) in nodes.items()} == expected.nodes
        assert sorted(edge[:3] for edge in edges) == sorted(expected.edges)
        assert nodes["c1"][0] == ["Course", "Item"]


def test_names_stay_text_in_headers_cypher_and_file_names(build, exported):
    type = "../A `b`; $(c), 'd'"
    names = ["id", "size (cm):long", 'a,"b"', "x`}) DETACH DELETE x; //", "2020"]
    one_type(build, {name: {} for name in names}, [list("vwxyz")], type)
    for format, read in (("neo4j", read_neo4j), ("memgraph", read_memgraph)):
        folder = exported(format)
        ((labels, values),) = read(folder)[0].values()
        written = {name: name for name in [*names, type]}
        written |= {
            name: note[:-2].rpartition(" as '")[2]
            for note in notes_of(folder)
            for name in written
            if f"'{name}' is" in note
        }
        assert labels == [written[type]]
        assert values == {written[name]: value for name, value in zip(names, "vwxyz", strict=True)}
        assert written["id"] == "id_2"
    folder = exported("parquet")
    assert set(pq.read_table(folder / "nodes" / "A_b_c_d.parquet")["properties"][0].as_py()) == {
        "name",
        *names,
    }
    graph = rdflib.Graph().parse(exported("rdfxml") / "graph.rdf")
    assert len(list(graph.predicate_objects(rdflib.URIRef(f"{BASE}n0")))) == 1 + len(names)


@pytest.mark.parametrize("per_slice", [1, slices.SLICE])
def test_types_that_would_share_a_file_get_one_each(build, exported, monkeypatch, per_slice):
    monkeypatch.setattr(slices, "SLICE", per_slice)
    types = ["concept", "gene", "Gene"]
    nodes = {
        f"e{n}": {"type": type, "id": {"constant": type}, "properties": {"keyword": "k"}}
        for n, type in enumerate(types)
    }
    build({"types": {type: {} for type in types}}, {"nodes": nodes}, [{"k": "maps"}])
    stems = {path.stem for path in (exported("csv") / "nodes").iterdir()}
    assert stems == {"concept", "Concept_2", "Gene", "gene_2"}


def test_a_record_with_a_concepts_uri_is_one_node(catalogue, exported):
    catalogue.edit("courses.csv", "c4,", f"{ACT}ner,")
    catalogue.load()
    catalogue.ingest()
    assert catalogue.graph().nodes[f"{ACT}ner"]["label"] == "Course"
    assert ("c2", "activity", f"{ACT}ner", {}) in read_memgraph(exported("memgraph"))[1]


def test_a_property_whose_values_do_not_all_fit_its_type_is_text(build, exported):
    kinds = {"when": {"type": "date"}, "code": {}, "long": {"type": "integer"}}
    one_type(build, kinds, [["2021", "007", str(2**53 + 1)], ["2021-02-03", "1", "1"]])
    Property.objects.filter(name="code").update(kind="integer")
    expected = {"when": "2021", "code": "007", "long": 2**53 + 1}
    folder = exported("parquet")
    assert pq.read_table(folder / "nodes" / "Thing.parquet")["properties"][0].as_py() == expected | {
        "name": None
    }
    assert [note.split("'")[1] for note in notes_of(folder)] == ["code", "when"]
    assert read_neo4j(exported("neo4j"))[0]["n0"][1] == expected
    assert read_memgraph(exported("memgraph"))[0]["n0"][1] == expected | {"long": str(2**53 + 1)}


def test_neo4j_gets_only_the_options_that_it_needs_and_passes_others_on(ingested, exported):
    arguments = neo4j_arguments(exported("neo4j"), "my graph", "--verbose")
    assert arguments[3:6] == ["my graph", "--array-delimiter=;", "--legacy-style-quoting=false"]
    assert arguments[6].startswith("--nodes=")
    assert arguments[-1] == "--verbose"


def test_rdf_xml_takes_any_class_but_refuses_a_property_without_a_name(build, exported):
    one_type(build, {"p": {}}, [["x"]], iri="https://example.org/classes/123")
    graph = rdflib.Graph().parse(exported("rdfxml") / "graph.rdf")
    assert (
        rdflib.URIRef(f"{BASE}n0"),
        rdflib.RDF.type,
        rdflib.URIRef("https://example.org/classes/123"),
    ) in graph
    one_type(build, {"p": {"iri": "https://example.org/properties/123"}}, [["x"]])
    with pytest.raises(PortalError, match=r"properties/123.*export Turtle"):
        exported("rdfxml")
    assert list(parse(path=exported("turtle") / "graph.ttl", format=RdfFormat.TURTLE))


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_portal_exports(db, exported, format):
    manifest = json.loads((exported(format) / "manifest.json").read_text())
    assert manifest["files"]
    assert not manifest["counts"].get("nodes")
