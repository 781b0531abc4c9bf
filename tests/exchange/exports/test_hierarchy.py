from pyoxigraph import RdfFormat, parse

from exchange.triplestore import store
from tests.fixtures.catalogue import ACT
from vocabularies.skos.data import SKOS

ABOVE = """
    :analysing skos:broader :research, :methods .
    :research a skos:Concept ; skos:prefLabel "Research"@en ; skos:broader :work .
    :methods a skos:Concept ; skos:prefLabel "Methods"@en ; skos:broader :work, <https://example.com/far> .
    :work a skos:Concept ; skos:prefLabel "Work"@en, "Arbeit"@de .
    :unused a skos:Concept ; skos:prefLabel "Unused"@en ; skos:broader :work .
    : a skos:ConceptScheme ; skos:prefLabel "Activities"@en .
"""


def test_rdf_has_the_hierarchy_above_the_concepts_in_use_as_sparql_has_it(catalogue, exported, index):
    catalogue.write("activities.ttl", (catalogue.folder / "activities.ttl").read_text() + ABOVE)
    catalogue.load()
    catalogue.ingest()
    quads = list(parse(path=exported("nquads") / "graph.nq", format=RdfFormat.N_QUADS))
    said = [quad.triple for quad in quads if quad.graph_name.value.endswith("vocabularies/activities")]

    def pairs(name):
        found = (each for each in said if each.predicate.value == SKOS + name)
        return sorted(tuple(term.value.removeprefix(ACT) for term in (s, o)) for s, _, o in found)

    assert pairs("broader") == [
        ("analysing", "methods"),
        ("analysing", "research"),
        ("methods", "https://example.com/far"),
        ("methods", "work"),
        ("ner", "analysing"),
        ("research", "work"),
    ]
    assert {("work", "Arbeit"), ("work", "Work"), ("methods", "Methods")} < set(pairs("prefLabel"))
    assert [name for name, _ in pairs("inScheme")] == ["analysing", "methods", "ner", "research", "work"]
    assert [each.object.value for each in said if each.subject.value == ACT] == [
        SKOS + "ConceptScheme",
        "Activities",
    ]
    index.work()
    pattern = " . ".join(map(str, said))
    assert store.column(f"SELECT ?g {{ GRAPH ?g {{ {pattern} }} }}")
