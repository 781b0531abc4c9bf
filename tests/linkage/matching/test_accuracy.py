"""The matcher on whole sets with known duplicates. No made-up set here has a seed that it was fitted to."""

from functools import cache

import pytest

from benchmarks.linkage import catalogues
from benchmarks.linkage import made_up as made
from benchmarks.linkage.sets import Labelled, Row, public, sure
from linkage.matching import Answers, match

pytestmark = pytest.mark.one_database
public = cache(public)


@pytest.mark.parametrize(
    ("name", "target", "distinct"),
    [("papers", 0.98, ["acm", "dblp"]), ("products", 0.90, ["abt", "buy"]), ("people", 0.99, [])],
)
def test_the_public_sets_need_no_setting_and_no_answer(shared, name, target, distinct):
    labelled = public(name, shared)
    found = match(labelled.records())
    assert labelled.score(sure(found.groups)).f1 >= target
    surest = labelled.score(sure(found.groups, 0.95))
    assert surest.precision >= 0.97
    assert surest.found > surest.wanted / 2
    assert found.distinct_sources == distinct


@pytest.mark.parametrize(
    ("subject", "shape", "share"),
    [
        ("restaurants", made.two_sources, 0.15),
        ("films", made.two_sources, 0.95),
        ("songs", made.many_sources, 0.5),
        ("companies", made.one_source, 0.3),
        ("citations", made.large_groups, 1),
        ("persons", made.clean_and_dirty, 0.5),
    ],
)
def test_other_subjects_and_shapes(subject, shape, share):
    labelled = made.made_up(subject, shape, 500, share, seed=1000)
    assert labelled.score(sure(match(labelled.records()).groups)).f1 >= 0.9


@pytest.mark.parametrize("subject", ["persons", "restaurants", "songs", "steps", "gadgets"])
def test_it_is_quiet_where_there_are_look_alikes_but_no_duplicates(subject):
    groups = match(made.made_up(subject, made.one_source, 500, share=0, seed=1000).records()).groups
    assert len(sure(groups)) <= 15
    assert not sure(groups, 0.9)


def test_a_real_catalogues_parts_and_translations_are_not_taken_for_duplicates(shared):
    clarin, lessons = catalogues.clarin(1, shared), catalogues.lessons(1, shared)
    labelled = Labelled(clarin.rows + lessons.rows, clarin.kinds)
    score = labelled.score(sure(match(labelled.records()).groups))
    assert score.precision >= 0.85
    assert score.right > score.wanted / 2


def test_answers_to_its_questions_mend_other_pairs():
    """Recordings of one song differ in their take alone, and only answers can tell that this matters."""
    songs = made.made_up("songs", made.one_source, 300, share=0, noise=0, siblings=0, seed=1000).rows
    rows = [row._replace(values=row.values | {"take": "studio"}) for row in songs]
    for number, row in enumerate(rows[:120]):
        other = {"take": "live"} if number % 2 else {"track": "99"}
        entity = f"live {number}" if number % 2 else row.entity
        rows.append(Row(f"{row.id}+", row.source, entity, row.values | other))
    labelled = Labelled(rows)
    records, entity = labelled.records(), {row.id: row.entity for row in rows}
    found = match(records)
    assert labelled.score(sure(found.groups)).f1 < 0.8

    same, different = [], []
    for _ in range(4):
        for pair in found.pairs.sort_by([("gain", "descending")]).to_pylist()[:5]:
            ids = pair["left"], pair["right"]
            (same if entity[ids[0]] == entity[ids[1]] else different).append(ids)
        found = match(records, Answers(same, different))
    assert labelled.score(sure(found.groups)).f1 > 0.95
