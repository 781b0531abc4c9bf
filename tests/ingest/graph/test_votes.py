"""Fusion in SQL, held to the rules in plain Python."""

import random
from collections import defaultdict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from curation.records import decisions
from ingest.graph.fusion import Fusion
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.graph.whole import Graph
from ingest.models import Membership
from ingest.store.parts import Fact
from mappings.models import Property
from tests.ingest.graph import oracle

TEXTS = ["a", "B", "b", "é", "e\u0301", "\U0001f600", "\uffee", "it's", 'a "b"\\', "long " * 9, "nan", "n/a"]
NUMBERS = ["9", "10", "-2", "-10", "1.5", "1e3", "9007199254740993", "9007199254740992", "99999999999999999"]
NUMBERS += ["100000000000000000", "-9007199254740993", "-9007199254740992", "0.1", "0.10000000000000000001"]
NUMBERS += [
    "0",
    "1e-300",
    "2e-1200",
    "3e-1201",
    "-2e-1200",
    "-2.5e-1200",
    "0.000001",
    "1e-7",
    "1e+21",
    "-0.1",
]
DATES = ["2020", "2020-05", "2020-05-01", "1999-12-31", "0800"]


@pytest.mark.parametrize("seed", range(3))
def test_any_votes_give_what_the_rules_give(library, seed):
    rng = random.Random(seed)
    Property.objects.filter(name="isbn").update(kind=["text", "integer", "number"][seed])
    Property.objects.filter(name="pages").update(kind=["number", "text", "integer"][seed])
    fusion = Fusion()
    groups = []
    for _ in range(400):
        values = rng.sample([*TEXTS, *NUMBERS, 7, 8], rng.randint(1, 5))
        fields = rng.sample(sorted(fusion.fields), rng.randint(1, 6))
        groups.append(
            [
                [Fact(rng.choice(fields), rng.choice(values)) for _ in range(rng.randint(0, 4))]
                for _ in range(rng.randint(1, 12))
            ]
        )
    found = fusion.values(groups)
    assert found == [oracle.fused(fusion, group) for group in groups]
    assert sum(bool(each.outvoted) for each in found) > 100


@pytest.mark.parametrize("kind", ["number", "date"])
def test_the_least_the_greatest_and_the_sum_are_exact_in_any_order(library, kind):
    rng, rules = (
        random.Random(0),
        {"doi": "min", "pages": "max"} | ({"year": "sum"} if kind == "number" else {}),
    )
    for name, fuse in rules.items():
        Property.objects.filter(name=name).update(kind=kind, fuse=fuse)
    fusion = Fusion()
    fields = [id for id, (name, _) in fusion.fields.items() if name in rules]
    groups = []
    for _ in range(400):
        values = rng.sample([*(NUMBERS if kind == "number" else DATES), "n/a"], rng.randint(1, 4))
        facts = [Fact(rng.choice(fields), rng.choice(values)) for _ in range(rng.randint(1, 12))]
        groups.append([facts[start : start + 2] for start in range(0, len(facts), 2)])
    found = fusion.values(groups)
    assert found == [oracle.fused(fusion, group) for group in groups]
    assert found == fusion.values([group[::-1] for group in groups])
    assert not any(each.outvoted for each in found)


def test_the_whole_graph_in_slices_gives_what_the_rules_give(library, monkeypatch):
    monkeypatch.setattr("ingest.graph.slices.SLICE", 40)
    pick = random.Random(0).choice
    for name in ("press", "web"):
        cells = [range(40), "XYZ", range(150), [""], [9, 10, 11], "12", ["a", "bb", "cc"], "pq"]
        library.run(name, *(",".join(str(pick(each)) for each in cells) for _ in range(60)))
    graph, stated = Graph(), defaultdict(list)
    for each in graph.store.stated():
        stated[graph.merges.lead(each.node)].append(each.facts)
    assert graph.merges.leads
    assert len(list(graph.node_slices())) > 3
    expected = [(id, oracle.fused(graph.fusion, facts)) for id, facts in sorted(stated.items())]
    assert [(node.id, node.values) for node in graph.nodes()] == expected


def test_a_chain_of_merges_is_stored_and_costs_no_query_for_each_link(library):
    library.run("web", *(f"w{n:03},,,{n}a|{n + 1}a" for n in range(1, 301)))
    with CaptureQueriesContext(connection) as queries:
        catch_up()
        assert len(Part(["w150"]).node("w300").ids) == 300
    assert len(queries) < 200
    decisions.separate(None, "w101")
    assert set(Membership.objects.values_list("lead", flat=True)) == {"w001", "w102"}
    assert [len(node.ids) for node in Graph().nodes()] == [100, 1, 199]
