import pytest

from curation.table.filters import Filter
from curation.table.rows import Rows
from curation.table.selection import Selection
from ingest.graph.index.upkeep import catch_up

TITLES = {
    "z": "Old maps",
    "old maps": "Zoology",
    "b": "Old charts",
    "c": "Maps, old and new",
    "a": "Atlas",
    "d": "Atlas of old maps",
    "e": "Weather",
}


@pytest.mark.parametrize("sparse", [1, 16])
def test_a_search_ranks_alike_whether_it_finds_few_records_or_most(catalogue, monkeypatch, sparse):
    monkeypatch.setattr("curation.table.subsets.SPARSE", sparse)
    rows = (f'{id},"{title}",,,{"old maps" * (id != "e")},,' for id, title in TITLES.items())
    catalogue.write("courses.csv", "\n".join(["id,title,year,activities,topics,teams,after", *rows]))
    catalogue.load()
    catalogue.ingest()
    catch_up()
    found = Rows(Selection(Filter.parse("q=old+maps", None)))
    assert found.selection.records.is_sparse == (sparse == 1)
    expected = ["old maps", "z", "d", "c", "b", "a"]
    assert [row.id for row in found] == [found[n : n + 1][0].id for n in range(6)] == expected
