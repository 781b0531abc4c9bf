"""The table's kept arrays, held to the export after each kind of change."""

from collections import defaultdict

from curation.edits.bulk import Edit, edit_records
from curation.edits.creation import create_record
from curation.records import decisions
from curation.table.arrays import Arrays
from curation.table.facets import facet
from curation.table.rows import Rows
from ingest.graph.tokens import sort_name
from mappings.decisions.choice import Choice
from mappings.decisions.verdicts import Action, Verdict, apply_verdict
from mappings.history.log import undo
from mappings.models import Decision
from mappings.own_concepts.structure import merge_concepts, move_concepts
from tests.curation.table.test_table import select
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from vocabularies.models import Concept


def grow(library):
    """So that a change is a small part of the graph."""
    more = "".join(f"f{n},Filler {n % 7},{2020 + n % 4},,,publishing,\n" for n in range(40))
    library.edit("books.csv", "c1,", f"{more}c1,")
    library.ingest("books")


def compare(library):
    graph, everything = library.graph(), select()
    records = {id: graph.nodes[id] for id in graph.records()}
    holders = defaultdict(lambda: defaultdict(set))
    for id, record in records.items():
        if "year" in record:
            holders["year"][str(record["year"])].add(id)
    for start, relation, end in graph.edges:
        for concept in Concept.objects.filter(uri=end):
            for each in (concept, *concept.broader.all()):
                holders[relation][each.uri].add(start)
    for name in ("year", "activity", "keyword"):
        # An empty search would give only the top concepts.
        shown = [each for letter in "aeiouy29" for each in facet(everything, name, letter, 100).options]
        assert {each.value: each.count for each in shown} == {
            value: len(ids) for value, ids in holders[name].items()
        }
        assert set(select(f"missing={name}").ids()) == records.keys() - set().union(*holders[name].values())
    by_name = sorted(records, key=lambda id: (sort_name(records[id].get("name", id)), id))
    assert [row.id for row in Rows(everything)] == by_name
    by_year = sorted(by_name, key=lambda id: -records[id].get("year", 0))
    assert [row.id for row in Rows(everything, sort="-year")] == by_year
    assert next(iter(Rows(select("q=f3")))).id == "f3"


def test_counts_and_orders_agree_with_the_export_after_every_change(library, curator):
    def rerun():
        library.edit("books.csv", "f9,Filler 2,2021,,,publishing,", "g9,Another,1999,,,analysing,")
        library.ingest("books")

    def last_undone():
        undo(curator, Decision.objects.standing().latest("pk"))

    grow(library)
    compare(library)
    own = [each.uri for each in Concept.objects.filter(status="candidate").exclude(key="presenting")]
    for change in (
        lambda: decisions.correct(curator, "f3", "year", ["999"]),
        lambda: decisions.correct(curator, "f3", "name", ["Aardvarks"]),
        lambda: decisions.hide(curator, "b1"),
        lambda: decisions.merge(curator, ["b2", "c4"]),
        last_undone,
        lambda: decisions.merge(curator, ["f1", "f5"]),
        lambda: edit_records(curator, ["b3", "c2", "f2"], Edit("clear", "activity")),
        lambda: edit_records(curator, ["b3", "f4"], Edit("add", "activity", [ACT + "ner"])),
        lambda: decisions.show(curator, "b1"),
        lambda: map_to(curator, [KEYWORDS + "presenting"], [ACT + "publishing"]),
        lambda: apply_verdict(curator, Choice(own), Verdict(Action.APPROVE)),
        lambda: move_concepts(curator, own[:1], own[1:2]),
        lambda: merge_concepts(curator, own[1:2], own[2]),
        last_undone,
        lambda: create_record(curator, "Book", "By hand"),
        rerun,
    ):
        change()
        compare(library)


def test_after_a_correction_only_the_changed_records_are_read(library, viewer_client, monkeypatch):
    grow(library)
    address = "/records/?facet=year&facet=activity&missing=activity"
    assert viewer_client.get(address).context["page"].paginator.count == 3
    decisions.correct(None, "c3", "activity", ["publishing"])
    monkeypatch.delattr(Arrays, "_read")
    assert viewer_client.get(address).context["page"].paginator.count == 2
