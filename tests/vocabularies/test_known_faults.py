"""Faults of other tools, followed from a source's value to the graph."""

from mappings.models import Term
from vocabularies.models import Concept

HEADER = "id,title,year,activities,topics,teams,after\n"


def ingest(catalogue, concepts, *values):
    catalogue.edit("activities.ttl", ":publishing a", f"{concepts}\n:publishing a")
    catalogue.write(
        "courses.csv", HEADER + "".join(f"c{n},T,,{value},,,\n" for n, value in enumerate(values))
    )
    catalogue.load()
    catalogue.ingest()
    return catalogue.graph()


def test_decomposed_accents_make_no_candidate(catalogue):
    graph = ingest(catalogue, ':a a skos:Concept ; skos:prefLabel "Caf\u00e9"@fr .', "Cafe\u0301")
    assert (graph.links("c0"), graph.candidates()) == ({("activity", "Caf\u00e9")}, set())


def test_a_retired_concept_leaves_its_value_to_a_curator(catalogue):
    old = """:old a skos:Concept ; skos:prefLabel "Mining"@en ; skos:exactMatch :publishing ;
        <http://www.w3.org/2002/07/owl#deprecated> true ."""
    assert ingest(catalogue, old, "Mining").candidates() == {"mining"}


def test_unicode_spaces_make_one_group_and_keep_their_spellings(catalogue):
    spellings = {f"text{space}mining" for space in " \u00a0\u2003"}
    ingest(catalogue, "", *spellings)
    assert catalogue.awaiting() == {"text mining": 3}
    assert set(Term.objects.values_list("text", flat=True)) == spellings


def test_a_byte_order_mark_does_not_break_turtle(catalogue):
    path = catalogue.folder / "activities.ttl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    catalogue.load()
    assert Concept.objects.count() == 5
