import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.linkage import made_up as made
from benchmarks.linkage.sets import Labelled, Row, sure
from linkage.matching import Answers, Records, best_matches, match
from linkage.matching.grouping import cluster
from linkage.matching.records import keys_of

pytestmark = pytest.mark.one_database

STRANGERS = [
    {"name": "Amara Okafor", "city": "Lagos", "born": "1971-03-02"},
    {"name": "Lars Lindqvist", "city": "Uppsala", "born": "1958-11-23"},
    {"name": "Mei Tanaka", "city": "Kyoto", "born": "1990-07-14"},
    {"name": "Pablo Herrera", "city": "Quito", "born": "1983-01-30"},
    {"name": "Ingrid Herrera", "city": "Lagos", "born": "1966-09-08"},
    {"name": "Tomasz Wilk", "city": "Lublin", "born": "1949-05-19"},
    {"name": "Mei Fontaine", "city": "Nantes", "born": "1977-12-05"},
    {"name": "Ravi Menon", "city": "Kochi", "born": "1995-04-27"},
]
KINDS = {"born": "date", "page": "url", "topic": "concept", "knows": "neighbour", "height": "number"}


def records(*added, identifying=(), others=STRANGERS):
    """The added records have the ids a, b and so on."""
    rows = [Row(f"x{number}", "s", "", values) for number, values in enumerate(others)]
    rows += [Row(id, "s", "", values) for id, values in zip("abcdef", added, strict=False)]
    return replace(Labelled(rows, KINDS).records(), identifying=identifying)


def chance(*added, **options):
    pairs = match(records(*added, **options)).pairs.to_pylist()
    return next((pair["probability"] for pair in pairs if (pair["left"], pair["right"]) == ("a", "b")), 0)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zofia Brandt", "BRANDT, Zofia"),
        ("Zoë Saldaña", "Zoe Saldana"),
        ("Zo&#235; Salda&#241;a", "Zoë Saldaña"),
        ("Søren Møller", "Soren Moller"),
        ("Zofia K. Brandt", "Zofia Brandt"),
        ("Zofia Katarzyna Brandt", "Zofia K. Brandt"),
        ("Zofia Brandtner", "Zofia Brantdner"),
        ("Anne-Marie Dupont", "Annemarie Dupont"),
        ("Фёдор Ильич Волков", "Волков, Федор Ильич"),
        ("王小明", "王 小明"),
    ],
)
def test_among_ten_records_with_only_names_it_finds_the_one_that_is_doubled(one, other):
    names = [{"name": each["name"]} for each in STRANGERS]
    assert sure(match(records({"name": one}, {"name": other}, others=names)).groups) == [["a", "b"]]


ZOFIA = {"name": "Zofia Brandt", "city": "Bremen", "born": "1961-02-17"}


@pytest.mark.parametrize(
    "other",
    [
        ZOFIA | {"name": "Z. Brandt"},
        ZOFIA | {"name": "Bremen", "city": "Zofia Brandt"},
        ZOFIA | {"born": "1961"},
        {"name": "Zofia Brandt, Bremen", "born": "19610217"},
    ],
)
def test_values_may_be_short_swapped_or_in_other_properties(other):
    assert sure(match(records(ZOFIA, other)).groups) == [["a", "b"]]


def test_namesakes_that_differ_in_all_else_are_not_likely():
    assert chance(ZOFIA, ZOFIA | {"city": "Porto", "born": "1994-10-30"}) < 0.5


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("page", "https://doi.org/10.1234/AB%2FC", "doi:10.1234/ab/c"),
        ("page", "http://www.example.org/zb/", "example.org/zb"),
        ("note", "10.1234/abc", "http://dx.doi.org/10.1234/abc"),
        ("code", "978-3-16-148410-0", "9783161484100"),
        ("height", "1.70", "1.7"),
    ],
)
def test_spellings_of_an_identifier_are_one(name, one, other):
    found = match(records({"name": "Ada", name: one}, {"name": "Eve", name: other}, identifying=[name]))
    assert sure(found.groups, 0.95) == [["a", "b"]]
    assert found.groups["reasons"].to_pylist() == [["Different name", f"Same {name}: {one}"]]


def test_records_that_differ_in_an_identifying_property_are_not_likely():
    one, other = ZOFIA | {"code": "A-1001"}, ZOFIA | {"code": "A-1002"}
    assert chance(one, other, identifying=["code"]) < 0.5 < chance(one, other)


@pytest.mark.parametrize("name", ["topic", "knows", "city"])
def test_a_rare_shared_value_counts_for_more_than_a_common_one(name):
    others = [
        {"name": row.values["name"], name: "common"} for row in made.made_up("persons", share=0, size=60).rows
    ]
    rare, common = (
        chance({"name": "Z. Brandt", name: value}, {"name": "Zofia Brandt", name: value}, others=others)
        for value in ("rare", "common")
    )
    assert rare > common


def test_a_record_is_not_its_own_neighbour():
    assert chance(ZOFIA | {"knows": "b"}, ZOFIA) < 0.5 < chance(ZOFIA | {"knows": "x1"}, ZOFIA)


def test_reasons_give_the_name_then_agreements_then_differences():
    one = ZOFIA | {"topic": "urn:1", "job": "potter"}
    found = match(records(one, one | {"name": "Zofia Brand", "job": "judge"}))
    assert found.pairs["reasons"][0].as_py() == [
        *("Similar name", "Same born: 1961-02-17", "Same city: Bremen", "Same topic", "Different job")
    ]


def test_the_order_of_the_input_does_not_matter():
    given = made.made_up("films", made.many_sources, 300, seed=1000).records()

    def shuffled(table):
        return table.take(Random(0).sample(range(len(table)), len(table)))

    found = match(given)
    assert len(found.groups) > 50
    assert found == match(replace(given, sources=shuffled(given.sources), values=shuffled(given.values)))


def test_not_the_same_holds_through_a_chain():
    found = match(records(ZOFIA, ZOFIA, ZOFIA), Answers(different=[("c", "a"), ("a", "unknown")]))
    assert sure(found.groups, 0) in ([["a", "b"]], [["b", "c"]])
    assert ("a", "c") not in zip(
        found.pairs["left"].to_pylist(), found.pairs["right"].to_pylist(), strict=True
    )


def test_an_answer_joins_what_nothing_else_would():
    found = match(records(), Answers(same=[("x0", "x1")]))
    assert sure(found.groups, 1) == [["x0", "x1"]]


@pytest.mark.parametrize("seed", range(20))
def test_groups_are_disjoint_and_never_hold_a_pair_that_is_not_the_same(seed):
    random = Random(seed)
    every = [(one, other) for one in "abcdefghi" for other in "abcdefghi" if one < other]
    ids, answers = pa.array("abcdefghi"), Answers(random.sample(every, 3), random.sample(every, 4))
    pairs, same, different = (
        keys_of(each, ids) for each in (random.sample(every, 24), answers.same, answers.different)
    )
    chance = np.array([random.random() ** 0.3 for _ in pairs])
    groups = cluster(len(ids), pairs, chance, same, different).table(ids)["members"].to_pylist()
    members = [id for each in groups for id in each]
    assert len(members) == len(set(members)) > 0
    assert not [pair for pair in answers.different for each in groups if set(pair) <= set(each)]


def test_best_matches_are_among_the_other_records():
    given = records(ZOFIA, ZOFIA | {"name": "Zofia Brand"}, {"name": "Quentin Ashby", "city": "York"})
    (found,) = best_matches(given, ["a", "c", "unknown"]).to_pylist()
    assert (found["id"], found["match"], found["reasons"][0]) == ("a", "b", "Similar name")
    assert found["probability"] > 0.9
    assert not len(best_matches(given, ["a", "b"]))
    assert not len(best_matches(given, []))


@pytest.mark.parametrize(
    "added",
    [
        [],
        [{}],
        [{}, {}],
        [{"name": "?"}, {"name": "!"}],
        [{"name": "Ada"}],
        [
            {"name": " ", "page": " "},
            {"height": "9" * 400},
            {"name": "\0\x01 \U0001f600"},
            {"born": "x" * 9999},
        ],
        [{"name": "Ada", "height": "0"}, {"name": "Eve", "height": "0"}],
    ],
)
def test_empty_and_odd_records_have_no_likely_duplicates(added):
    given = records(*added, others=[])
    assert not sure(match(given).groups)
    assert all(each < 0.5 for each in best_matches(given, ["a"])["probability"].to_pylist())


def test_a_merged_record_has_several_sources():
    labelled = made.made_up("films", size=200, share=0.9, seed=1000)
    given = labelled.records()
    second = pa.table({"id": [row.id for row in labelled.rows[:2]], "source": ["c", "c"]})
    found = match(replace(given, sources=pa.concat_tables([given.sources, second])))
    assert labelled.score(sure(found.groups)).f1 > 0.95
    assert found.distinct_sources == ["a", "b"]


def test_an_unknown_kind_is_refused():
    given = records()
    with pytest.raises(ValueError, match="colour"):
        match(Records(given.sources, given.values, {"city": "colour"}))


def test_it_needs_no_django():
    subprocess.run(
        [sys.executable, "-c", "import sys, linkage.matching; assert 'django' not in sys.modules"], check=True
    )
