"""Wherever uses are shown, a row counts once, however often it holds the value."""

import re

import pytest
from django.core.management import call_command

from curation.records.decisions import merge
from ingest.graph.index.upkeep import catch_up
from mappings.decisions.nominations import nomination_rows
from mappings.history.table_entries import TableEntry
from mappings.models import NodeType, Nomination, Table, Term
from mappings.tables.edits import put_entry
from mappings.tables.listing import entry_keys, listed
from mappings.tables.preview import preview
from vocabularies.models import Concept, Vocabulary

ROWS = """
    id,title,year,activities,topics,teams,after,more
    c1,One,,Mapping|studying|Studying,Zork|zork,,,Mapping
    c2,Two,,STUDYING,zork,,,Mapping
    """


@pytest.fixture
def repeating(catalogue):
    one = '{column: activities, split: "|", table: activities}'
    catalogue.edit("sources/courses.yaml", one, f"[{one}, {{column: more}}]")
    catalogue.write("courses.csv", ROWS)
    catalogue.load()
    catalogue.ingest()
    assert sum(Term.objects.values_list("uses", flat=True)) == 9
    return catalogue


@pytest.mark.parametrize("value", ["zork", "mapping"])
def test_the_queue_and_its_item_agree(repeating, viewer_client, value):
    page = viewer_client.get(f"/review/?q={value}").text
    assert re.findall(r'(\d+)<span class="visually-hidden"> uses', page) == ["2"]
    assert re.findall(r"· (\d+) uses? ·", page) == ["2"]


@pytest.mark.parametrize(
    ("route", "counts"), [("candidates", [2]), ("waiting-values", [2]), ("recommendations", [2, 2])]
)
def test_the_api_counts_rows(repeating, viewer_api, route, counts):
    assert [each["occurrences"] for each in viewer_api.get(f"/api/v1/{route}/").json()["results"]] == counts


def test_a_rule_and_its_preview_count_rows(repeating):
    table = Table.objects.get(name="activities")
    assert {each.entry.value: each.uses for each in listed(table, entry_keys(table))} == {
        "studying": 2,
        "misc": 0,
    }
    found = preview(table, TableEntry("studying"), TableEntry("studying"))
    assert (found.values, found.uses) == (3, 2)


def test_a_pattern_counts_rows_and_its_preview_gives_no_number_that_takes_long(
    repeating, curator, monkeypatch
):
    table, entry = Table.objects.get(name="@keyword"), TableEntry("z.*", "pattern")
    assert preview(table, entry).uses == 2
    monkeypatch.setattr("mappings.tables.preview.MOST_COUNTED", 2)
    assert (preview(table, entry).values, preview(table, entry).uses) == (2, None)
    put_entry(curator, table, entry, "")
    assert [each.uses for each in listed(table, entry_keys(table, patterns=True))] == [2]


def reach(client):
    page = client.get("/review/preview/", {"action": "reject", "filter": "q=zork"}).text
    return re.search("This changes <strong>(.*)</strong>", page)[1]


@pytest.mark.parametrize("few_ids", [1, 10])
def test_a_decision_s_preview_counts_a_record_once_however_many_rows_and_ids_it_has(
    repeating, curator, curator_client, monkeypatch, few_ids
):
    monkeypatch.setattr("ingest.graph.reach.FEW_IDS", few_ids)
    repeating.edit("courses.csv", "c2,Two", "c1,One,,,ZORK,,,\nc3,Three,,,zork,,,\nc2,Two")
    repeating.ingest()
    assert repeating.awaiting() == {"zork": 4}
    assert reach(curator_client) == "3 records"
    merge(curator, ["c1", "c2"])
    assert reach(curator_client) == "2 records"


def test_a_large_graph_s_preview_counts_rows_until_its_merges_are_stored(
    repeating, curator_client, monkeypatch
):
    repeating.edit("courses.csv", "c2,Two", "c2,One")
    repeating.ingest()
    NodeType.objects.filter(name="Course").update(merge_on=["name"])
    assert reach(curator_client) == "1 record"
    monkeypatch.setattr("ingest.graph.reach.FEW_STATEMENTS", 1)
    assert reach(curator_client) == "the records of 2 rows"
    catch_up()
    assert reach(curator_client) == "1 record"


def test_a_preview_tells_of_edges_apart(repeating, curator_client):
    repeating.edit("courses.csv", "c2,Two,,STUDYING,zork,,,", "c2,Two,,STUDYING,,zork,,")
    repeating.edit("project.yaml", "{from: Item, to: Team}", "{from: Item, to: Concept}")
    repeating.edit("sources/courses.yaml", "to: team}", "to: {property: keyword, value: teams}}")
    repeating.load()
    repeating.ingest()
    assert reach(curator_client) == "1 record and the edges of 1 row"


def test_a_request_to_an_owner_counts_rows(repeating):
    Nomination.objects.create(vocabulary=Vocabulary.objects.get(code="activities"), key="zork", value="Zork")
    assert [row[3] for row in nomination_rows(Nomination.objects.all())] == [2]


def test_an_upgrade_corrects_the_counts_by_spelling(repeating):
    Concept.objects.filter(key="zork").update(uses=3)
    call_command("migrate", verbosity=0)
    assert repeating.awaiting() == {"zork": 2}
