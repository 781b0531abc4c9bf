import random

import numpy as np
import pytest

from curation.proposed_concepts import survey
from curation.proposed_concepts.evidence import Examples, Record
from curation.proposed_concepts.proposer import Proposer
from curation.records import decisions
from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for
from mappings.history.log import undo
from mappings.models import Decision
from tests.fixtures.catalogue import ACT
from vocabularies.models import Survey

SHEET = "/api/v1/sheets/concepts/?property=activity"
LABELS = {"fish": ["Fish"], "bird": ["Birds"], "old": ["Old Birds"]}
WORDS = {"fish": ["trout", "gill", "river", "fin"], "bird": ["wren", "nest", "wing", "song"]}


def record(name, *concepts):
    return Record(name, "", "Thing", "", concepts=frozenset(concepts))


def noisy(count, noise, seed):
    """Records whose words tell their concept, but for a share that has one at random."""
    chance = random.Random(seed)
    for _ in range(count):
        topic = chance.choice(sorted(WORDS))
        name = " ".join([*chance.sample(WORDS[topic], 2), f"w{chance.randrange(50)}"])
        yield record(name, chance.choice(sorted(WORDS)) if chance.random() < noise else topic)


@pytest.mark.parametrize(("noise", "share"), [(0, 1), (0.5, 0.75), (1, 0.5)])
def test_the_confidence_is_how_often_it_is_right(noise, share):
    unseen = list(noisy(200, noise, 1))
    proposer = Proposer(Examples(list(noisy(300, noise, 0)), LABELS, None))
    proposals = list(proposer.proposals([each._replace(concepts=frozenset()) for each in unseen]))
    right = [set(found.concepts) == each.concepts for found, each in zip(proposals, unseen, strict=True)]
    assert np.mean(right) == pytest.approx(share, abs=0.1)
    assert np.mean([each.confidence for each in proposals]) == pytest.approx(share, abs=0.1)


def test_without_examples_only_labels_count_and_not_for_much():
    asked = [record("A bird"), record("On old birds"), record("Stones")]
    plain, longest, none = Proposer(Examples([], LABELS, None)).proposals(asked)
    assert (plain.concepts, longest.concepts, none) == (["bird"], ["old"], None)
    assert (plain.reason, plain.confidence < 0.5) == ("Its text has “bird”", True)


def test_vectors_find_neighbours_that_share_no_word():
    def embed(texts):
        return np.array([[text[0] == "f", text[0] == "b"] for text in texts], np.float32)

    examples = [record(f"{uri}{n}", uri) for uri in WORDS for n in range(20)]
    proposals = Proposer(Examples(examples, LABELS, embed)).proposals([record("bx"), record("fx")])
    assert [(each.concepts, each.confidence > 0.8) for each in proposals] == [
        (["bird"], True),
        (["fish"], True),
    ]


@pytest.fixture
def lacking(catalogue):
    rows = [f"n{n},Tagging names {n},2020,Entity tagging,,Lab," for n in range(6)]
    rows += [f"p{n},Printing books {n},2020,Publishing,,Lab," for n in range(6)]
    rows += [
        "x1,Names in letters,,,,,",
        "x2,Books at home,,,,,",
        "x3,Publishing a map,,,,,",
        "x4,Names again,,,,,",
    ]
    catalogue.write("courses.csv", "\n".join(["id,title,year,activities,topics,teams,after", *rows]))
    catalogue.load()
    catalogue.ingest()
    return catalogue


def proposed(api):
    return {row["value"]: row for row in api.get(SHEET).json()["results"]}


def test_the_sheet_applies_proposals_as_one_decision(lacking, curator_api):
    decisions.hide(None, "x4")
    rows = proposed(curator_api)
    assert {name: row["concepts"] for name, row in rows.items()} == {
        "Names in letters": [ACT + "ner"],
        "Books at home": [ACT + "publishing"],
        "Publishing a map": [ACT + "publishing"],
    }
    assert "6 of 6 records with the word “Books” have it" in rows["Books at home"]["reason"]
    answers = [
        {"value": "Names in letters", "action": "add", "concepts": ["Entity tagging", "Analysing"]},
        {"value": "Books at home", "action": "add", "concepts": [ACT + "publishing"]},
        {"value": "Publishing a map", "action": "leave"},
    ]
    outcome = curator_api.post(SHEET, {"rows": answers}, format="json").json()
    assert (outcome["applied"], proposed(curator_api)) == (3, {})
    graph = lacking.graph()
    assert [len(graph.links(id)) for id in ("x1", "x2", "x3")] == [2, 1, 0]
    undo(None, Decision.objects.get(pk=outcome["decision"]["id"]))
    assert proposed(curator_api) == rows


def test_a_large_graph_is_surveyed_by_a_worker_some_records_at_a_time(lacking, curator_api, monkeypatch):
    def work():
        assert curator_api.get(SHEET).status_code == 503
        runner.run(kind_for("vocabularies.survey"), Survey.objects.get().pk)
        return list(proposed(curator_api))

    monkeypatch.setattr(survey, "_QUICK", 0)
    monkeypatch.setattr(survey, "MOST_RECORDS", 1)
    assert work() == ["Names in letters"]
    curator_api.post(SHEET, {"rows": [{"value": "Names in letters", "action": "leave"}]}, format="json")
    assert work() == ["Books at home"]


def test_what_the_source_says_comes_before_a_guess(lacking, curator_api):
    assert proposed(curator_api)["Books at home"]["confidence"] > 0.6
    lacking.edit("courses.csv", "Names in letters,,", "Names in letters,,Publishing (online)")
    lacking.edit("courses.csv", "Books at home,,", "Books at home,,shelving")
    lacking.edit("courses.csv", "Names again,,", "Names again,,misc")
    lacking.ingest()
    named, unnamed, ignored = map(
        proposed(curator_api).get, ("Names in letters", "Books at home", "Names again")
    )
    assert (named["concepts"], named["confidence"]) == ([ACT + "publishing"], 0.5)
    assert (unnamed["confidence"] < 0.25, "source says “shelving”" in unnamed["reason"]) == (True, True)
    assert (ignored["concepts"], ignored["confidence"] < 0.25) == ([ACT + "ner"], True)
