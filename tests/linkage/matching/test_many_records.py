"""The way of very many records, taken by a few thousand."""

import pyarrow as pa
import pytest

from benchmarks.linkage.crowd import changed, crowd, records, score
from benchmarks.linkage.sets import sure
from linkage.matching import Answers, blocking, match

pytestmark = pytest.mark.one_database


@pytest.fixture(autouse=True)
def _few_are_many(monkeypatch):
    monkeypatch.setattr(blocking, "FEW", 100)


@pytest.fixture(scope="module")
def people():
    return crowd(3000)


def test_a_run_after_a_few_changes_compares_few_pairs_and_finds_the_same(people, tmp_path):
    first = match(records(people), state=tmp_path / "state")
    assert score(people, first.groups).f1 > 0.99
    unchanged = match(records(people), state=tmp_path / "state")
    assert (unchanged.compared, unchanged.pairs, unchanged.groups) == (0, first.pairs, first.groups)

    later = records(changed(people, 0.01))
    again, anew = match(later, state=tmp_path / "state"), match(later)
    assert 0 < again.compared < first.compared / 10
    assert sorted(sure(again.groups)) == sorted(sure(anew.groups)) != sorted(sure(first.groups))


def test_answers_count_in_a_run_over_what_changed(people, tmp_path):
    first = match(records(people), state=tmp_path / "state")
    pair = next(each for each in sure(first.groups) if len(each) == 2)
    alone = sorted(set(people["id"].to_pylist()) - {id for each in sure(first.groups, 0) for id in each})[:2]
    again = match(records(people), Answers([tuple(alone)], [tuple(pair)]), tmp_path / "state")
    assert again.compared < 100
    assert pair not in sure(again.groups, 0)
    assert alone in sure(again.groups, 1)


@pytest.mark.parametrize("change", ["damage", "schema", "most records"])
def test_all_is_compared_anew_when_the_state_does_not_serve(people, tmp_path, change):
    state, people = tmp_path / "state", people.slice(2000)
    match(records(people), state=state)
    if change == "damage":
        state.write_bytes(state.read_bytes()[:-500])
    people = {"schema": people.drop_columns("city"), "most records": people.slice(500)}.get(change, people)
    assert match(records(people), state=state) == match(records(people))


@pytest.mark.parametrize("columns", [["name"], ["name", "born", "city"]])
def test_a_name_that_all_share_is_neither_quadratic_nor_a_match(people, columns):
    people = people.slice(0, 2400).select(["id", "entity", *columns])
    found = match(records(people.set_column(2, "name", pa.array(["john smith"] * len(people)))))
    assert found.compared < 10 * len(people)
    assert len(sure(found.groups)) < len(people) / 100
