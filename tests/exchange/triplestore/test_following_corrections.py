"""The SPARQL index follows a pick that leaves a record, or returns to it, through another record's rows."""

from curation.records import decisions
from tests.ingest.graph.library import Library


def test_the_store_equals_a_rebuilt_one_as_the_picked_record_parts_and_goes(index, catalogue):
    library = Library(catalogue)
    library.run("press", "a,Ash,10.1/x")
    library.run("web", "b,Birch,10.1/x", "c,Cedar,10.1/z")
    decisions.correct(None, "a", "name", ["Birch"])
    index.work()
    for rows, names in ((["b,Birch,10.1/y"], ["Ash"]), ([], []), (["b,Birch,10.1/y"], ["Ash"])):
        library.run("web", *rows, "c,Cedar,10.1/z")
        index.work()
        index.check()
        assert sorted(set(index.values('?work ?p ?x FILTER (?x = "Ash")'))) == names
