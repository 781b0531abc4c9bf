"""Edges that end at the concepts which a value resolves to."""

import json

import pytest
from django.urls import reverse
from pyoxigraph import NamedNode, parse

from exchange.exports.writer import export
from exchange.models.exports import FORMATS
from ingest.graph.index.totals import totals
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.graph.whole import Graph
from ingest.models import Note, Source
from kgportal.errors import PortalError
from mappings.decisions import candidates, splits
from mappings.decisions.choice import Choice
from mappings.history import log
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import map_to, reject
from tests.fixtures.genes import DISEASES, write_genes
from vocabularies.models import Concept

GOUT, FLU, COLD = f"{DISEASES}gout", f"{DISEASES}flu", "urn:disease:cold"
SNIFFLES = f"{KEYWORDS}sniffles"
AT_FIRST = {
    ("ABCG2", GOUT): ("2e-1200", "0.3"),
    ("SLC2A9", GOUT): ("4e-7", "7"),
    ("SLC2A9", COLD): ("4e-7", "7"),
}


def edges():
    """With their p-value and cases. Parts and the counts must say the same as the whole graph."""
    catch_up()
    whole = list(Graph().edges())
    for id in ("ABCG2", "SLC2A9", "IFITM3", GOUT, FLU, COLD):
        assert Part([id]).edges() == [edge for edge in whole if id in edge[:2]]
    assert sum(each.edges for each in totals().edges) == len(whole)
    return {edge[:2]: (*edge.values.shown["p"], *edge.values.shown["cases"]) for edge in whole}


def candidate(label):
    return [Concept.objects.get(label=label).uri]


def waiting():
    run = Source.objects.get(name="studies").published
    notes = Note.objects.of(run).filter(kind=Note.Kind.WAITING)
    assert run.waiting_edges == notes.count()
    return sorted(notes.values_list("value", flat=True))


def test_decisions_on_values_add_edges_with_no_run(genes, django_capture_on_commit_callbacks):
    assert edges() == AT_FIRST
    assert sorted(genes.awaiting().values()) == [1, 1]
    assert Concept.objects.get(uri=GOUT).uses == 3
    assert waiting() == ["Gout (early onset)", "Sniffles"]
    assert not Note.objects.filter(kind=Note.Kind.WARNING).exists()

    with django_capture_on_commit_callbacks(execute=True):
        mapped = map_to(None, candidate("Gout (early onset)"), [GOUT])
    assert edges() == AT_FIRST | {("SLC2A9", GOUT): ("3e-8", "12")}
    assert waiting() == ["Sniffles"]
    log.undo(None, mapped)
    assert edges() == AT_FIRST

    both = map_to(None, candidate("Sniffles"), [FLU, COLD])
    assert edges() == AT_FIRST | dict.fromkeys([("IFITM3", FLU), ("IFITM3", COLD)], ("0.01", "1"))
    log.undo(None, both)
    approved = candidates.approve(None, candidate("Sniffles"))
    assert edges() == AT_FIRST | {("IFITM3", SNIFFLES): ("0.01", "1")}
    log.undo(None, approved)
    with django_capture_on_commit_callbacks(execute=True):
        reject(None, candidate("Sniffles"))
        splits.split(None, Choice(candidate("Gout (early onset)")), ["influenza", "early onset"])
    assert edges() == AT_FIRST | {("SLC2A9", FLU): ("3e-8", "5")}
    assert waiting() == []


def test_an_end_takes_several_values_each_with_its_own_options(genes):
    genes.edit(
        "sources/studies.yaml", '{column: trait, split: "|"}', "[trait, {column: also, unmatched: ignore}]"
    )
    genes.write(
        "studies.csv", "gene,trait,also,p,cases\nABCG2,gout,cold,1,2\nSLC2A9,,hiccups,3,4\nIFITM3,,cold,5,6\n"
    )
    genes.load()
    assert genes.ingest("studies").waiting_edges == 0
    assert edges() == {("ABCG2", GOUT): ("1", "2"), ("ABCG2", COLD): ("1", "2"), ("IFITM3", COLD): ("5", "6")}


def test_every_export_has_the_edges_and_their_concepts(genes, tmp_path):
    genes.write("sources/known.yaml", "fetch: {file: known.csv}\nnodes: {disease: {type: Disease, id: id}}")
    genes.write("known.csv", f"id\n{GOUT}\n")
    genes.load()
    genes.ingest("known")
    graph = genes.graph()
    assert graph.edges["ABCG2", "affects", GOUT] == {"p": "2e-1200", "cases": 0.3}
    assert graph.edges["SLC2A9", "affects", COLD] == {"p": 4e-7, "cases": 7}
    assert (graph.nodes[GOUT]["label"], graph.nodes[COLD]["label"]) == ("Disease", "Concept")
    for format in FORMATS.keys() - {"sssom"}:
        manifest = export(format, tmp_path / format)
        assert manifest["counts"]["edges"] == 3, format
    assert "64-bit float" in json.loads((tmp_path / "parquet/manifest.json").read_text())["notes"][0]
    triples = [quad.triple for quad in parse(path=tmp_path / "turtle/graph.ttl")]
    ends = {each.object for each in triples if each.predicate.value.endswith("schema/affects")}
    assert ends == {NamedNode(GOUT), NamedNode(COLD)}
    assert ends <= {each.subject for each in triples if each.predicate.value.endswith("prefLabel")}


def test_pages_and_the_api_show_the_edges_with_their_origins(genes, curator_client, curator_api):
    page = curator_client.get("/records/record/?id=SLC2A9").text
    for text in ("4e-7", "Matches the code", "awaits review", "row 5"):
        assert text in page
    page = curator_client.get(f"/records/of-concept/{Concept.objects.get(uri=GOUT).pk}/").text
    assert all(text in page for text in ("Urate exporter", "Urate carrier", "2e-1200", "Podagra"))
    assert "p is the lowest of 2 values, from studies.csv, row 3" in page
    [edge] = curator_api.get("/api/v1/records/record/?id=ABCG2").json()["edges"]
    assert (edge["id"], edge["name"], edge["type"]) == (GOUT, "gout", "Concept")
    assert (edge["values"], len(edge["places"])) == (["Gout", "Podagra"], 2)
    assert "Concept" in curator_client.get("/graph/").text


def test_a_conflict_on_such_an_edge_is_listed_and_can_be_picked(genes, curator_client):
    genes.edit("project.yaml", "fuse: min", "fuse: priority")
    genes.load()
    assert Concept.objects.get(uri=GOUT).get_absolute_url() in curator_client.get("/review/conflicts/").text
    pick = {"start": "ABCG2", "relation": "affects", "end": GOUT, "property": "p", "value": "1e-300"}
    assert curator_client.post(reverse("curation:edge-pick"), pick).status_code == 302
    assert edges()["ABCG2", GOUT] == ("1e-300", "0.3")


def test_a_records_page_shows_what_a_least_value_and_a_sum_come_from(genes, curator_api):
    genes.write(
        "sources/totals.yaml",
        "fetch: {file: studies.csv}\nnodes: {gene: {type: Gene, id: gene, properties: {p: p, cases: cases}}}",
    )
    genes.load()
    genes.ingest("totals")
    record = curator_api.get("/api/v1/records/record/?id=ABCG2").json()
    found = {
        each["name"]: [(value["value"], value["status"], len(value["origins"])) for value in each["values"]]
        for each in record["properties"]
    }
    assert found["p"] == [("2e-1200", "shown", 1), ("1e-300", "higher", 1)]
    assert found["cases"] == [("0.3", "shown", 2)]
    assert curator_api.get("/api/v1/records/conflicts/").json()["count"] == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("project.yaml", "to: Concept", "to: Gene", "needs `to: Concept`"),
        ("project.yaml", "to: Concept", "to: Concept, undirected: true", "has a direction"),
        ("project.yaml", "from: Gene, to: Concept", "from: Concept, to: Concept", "not start at them"),
        ("project.yaml", "number, fuse: sum", "date, fuse: sum", "needs the type integer or number"),
        ("project.yaml", "{many: true}", "{fuse: max}", "not text"),
        ("sources/studies.yaml", "property: disease", "property: alias", "has no vocabularies"),
        ("sources/studies.yaml", "{property: disease, value:", "{type: Gene, id:", "runs to concepts"),
        (
            "sources/studies.yaml",
            "relation: affects",
            "relation: affects\n    reverse: binds",
            "not start at one",
        ),
    ],
)
def test_what_cannot_work_is_refused(catalogue, file, old, new, message):
    write_genes(catalogue)
    catalogue.edit(file, old, new)
    with pytest.raises(PortalError, match=message):
        catalogue.load()


def test_an_edge_has_the_values_of_all_its_rows_when_only_some_edges_are_read(genes, curator_api):
    record = curator_api.get("/api/v1/records/record/?id=ABCG2&edges=1").json()
    assert not record["all_edges"]
    assert [edge["properties"] for edge in record["edges"]] == [{"cases": ["0.3"], "p": ["2e-1200"]}]
    part = Part([GOUT])
    [edge] = part.fused(part.stated_edges(1)[0])
    assert edge.values.shown["p"] == ["2e-1200"]


def test_the_filter_by_concept_finds_the_starts_of_its_edges(genes, viewer_api):
    def found(uri, **more):
        listed = viewer_api.get("/api/v1/records/", {"concept": uri, **more}).json()["results"]
        return sorted(each["id"] for each in listed)

    assert (found(GOUT), found(FLU)) == (["ABCG2", "SLC2A9"], [])
    map_to(None, candidate("Sniffles"), [FLU])
    Concept.objects.get(uri=FLU).broader.add(Concept.objects.get(uri=GOUT))
    assert (found(GOUT), found(FLU)) == (["ABCG2", "SLC2A9"], ["IFITM3"])
    assert found(GOUT, narrower="true") == ["ABCG2", "IFITM3", "SLC2A9"]
