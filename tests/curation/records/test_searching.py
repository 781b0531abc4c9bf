from urllib.parse import urlencode

import pytest

from curation.records import decisions
from curation.records import search as searching
from curation.records.search import Search, concepts_named
from curation.table.filters import Filter
from curation.table.rows import Rows
from curation.table.selection import Selection
from ingest.graph.index.tasks import index_and_count, index_changes
from ingest.graph.index.totals import totals
from ingest.graph.index.upkeep import catch_up
from ingest.models.search import IndexState
from ingest.runs.publication import roll_back
from kgportal.errors import PortalError
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.index import stored_records


def found(q="", concept=(), **filters):
    """By the table. The short lists of records must find the same."""
    catch_up()
    ids = [
        row.id
        for row in Rows(Selection(Filter.parse(urlencode({"q": q, "concept": concept, **filters}, True))))
    ]
    if filters.keys() <= {"type"}:
        search = Search(q, concepts=concepts_named(concept), **filters)
        assert (search.count(), {hit.node for hit in search[0:100]}) == (len(ids), set(ids))
    return ids


def test_words_are_found_in_names_ids_and_values(ingested):
    ingested.edit("courses.csv", "First scripts", "Première leçon 数字人文")
    ingested.ingest()
    assert found("READING dist") == ["c1"]
    assert found("premiere LECON") == found("人文") == found("c4") == ["c4"]
    assert found("2023 python") == ["c4"]
    assert found("map") == ["team:Map room", "c3"]
    assert found("first") == found("' OR * NEAR( \"") == found("++") == found("§h") == []


def test_filters_combine(ingested):
    assert len(found()) == len(found(source="courses")) == 6
    assert found(type="Item", concept=[KEYWORDS + "python"]) == ["c4", "c1"]
    assert found("2021", concept=[KEYWORDS + "python", ACT + "analysing"]) == ["c1"]
    with pytest.raises(PortalError, match="Did you mean 'Course'"):
        found(type="Coarse")


def test_many_hits_page_without_gaps_and_the_exact_name_comes_first(ingested, monkeypatch):
    monkeypatch.setattr(searching, "RANKED", 3)
    rows = "".join(f"d{n},{'Ash' if n in (2, 6) else f'Ash {n}'},,,,,\n" for n in range(9))
    ingested.edit("courses.csv", "c1,Reading", rows + "c1,Reading")
    ingested.ingest()
    expected = [f"d{n}" for n in (2, 6, 0, 1, 3, 4, 5, 7, 8)]
    assert found("ash") == expected
    assert [Search("ash")[n : n + 1][0].node for n in range(9)] == expected
    assert len(found(type="Course")) == 13


def test_search_follows_decisions_and_rollbacks(ingested):
    decisions.correct(None, "c1", "activity", ["publishing"])
    decisions.hide(None, "c2")
    assert found(concept=[ACT + "publishing"]) == ["c1"]
    assert found(concept=[ACT + "analysing"]) == ["c4"]
    assert (found("finding"), found("finding", hidden=True)) == ([], ["c2"])
    ingested.edit("courses.csv", "Old maps", "New charts")
    run = ingested.ingest()
    assert found("charts") == ["c3"]
    roll_back(None, run)
    assert found("charts") == []


def test_ingesting_leaves_the_index_to_the_task(ingested, monkeypatch):
    monkeypatch.setattr("ingest.graph.index.totals.FEW_EDGES", 0)
    assert not stored_records()
    index_changes()
    assert (totals().types, totals().edges_current) == ({"Course": 4, "Team": 2}, False)
    index_and_count()
    assert totals().edges == [("taught_by", "Course", "Team", 4), ("follows", "Course", "Course", 2)]
    step = IndexState.get().step
    index_and_count()
    assert IndexState.get().step == step
