"""On PostgreSQL, a large run writes its counts before it takes the lock for which decisions wait."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction

from ingest.runs import counting_ahead
from kgportal.db import giving_way
from kgportal.models import Project
from kgportal.threads import in_thread
from mappings.models import Link, Term
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import map_to, reject
from vocabularies.models import Concept

pytestmark = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one lock for all writes."),
    pytest.mark.django_db(transaction=True),
]


def edition(catalogue, topics):
    rows = (f"r{n},Row {n},2020,,{each},," for n, each in enumerate(topics))
    catalogue.write("courses.csv", "\n".join(["id,title,year,activities,topics,teams,after", *rows]))


def relink(text, to, *, with_state=True):
    """What a decision does, from another connection."""
    try:
        with Project.lock():
            if with_state:
                Term.objects.filter(text=text).update(state=Term.State.CANDIDATE)
            link = Link.objects.get(term__text=text)
            link.delete()
            link.concept = Concept.objects.get(label=to)
            link.save()
    finally:
        connection.close()


def held_by_the_run(keys):
    """The terms and the concepts with these keys for which a decision would wait."""
    found = []
    with transaction.atomic():
        for model, name in ((Term, "text"), (Concept, "key")):
            rows = model.objects.filter(key__in=keys).values_list("pk", name)
            held = set(rows) - set(rows.select_for_update(skip_locked=True))
            found.append({text for _, text in held})
    return found


@pytest.mark.parametrize("rows", [1, 5])
def test_a_concept_that_loses_its_term_meanwhile_is_counted_again(catalogue, monkeypatch, rows):
    edition(catalogue, ["a", "a", "a", "b"])
    catalogue.load()
    catalogue.ingest()
    edition(catalogue, ["a"] * rows + ["b"] * 3)
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 0)
    sharing_rows = counting_ahead.sharing_rows

    def move_label():
        relink("a", "b", with_state=False)
        Concept.objects.filter(label="a").update(uses=0)

    def overtaken(*arguments):
        in_thread(move_label).result()
        return sharing_rows(*arguments)

    monkeypatch.setattr(counting_ahead, "sharing_rows", overtaken)
    catalogue.ingest()
    assert catalogue.awaiting() == {"b": rows + 3}


@pytest.mark.parametrize("seed", range(6))
def test_counts_are_right_whenever_values_are_decided_between_the_steps(
    catalogue, curator, monkeypatch, seed
):
    chance, letters = random.Random(seed), "abcdefgh"

    def topics():
        return ["|".join(chance.sample(letters + "ABC", 2)) for _ in range(8)]

    edition(catalogue, before := topics())
    catalogue.load()
    catalogue.ingest()
    edition(catalogue, after := before[:4] + topics())
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 2)
    counting, decisions = counting_ahead._Ahead.steps, []
    waiting = sorted(catalogue.awaiting(), key=str.lower)
    chance.shuffle(waiting)
    pairs = [[label.lower() for label in waiting[n : n + 2]] for n in (0, 2)]
    plan = [(chance.randrange(1, 4), *pair) for pair in pairs]

    def interrupted(ahead):
        for number, step in enumerate(counting(ahead)):
            if plan and plan[0][0] == number:
                _, value, target = plan.pop(0)
                decisions.append(in_thread(partial(map_to, curator, [KEYWORDS + value], [KEYWORDS + target])))
                while not decisions[-1].done():  # Until it has ended, or has made the run give way.
                    yield lambda: time.sleep(0.02)
            yield step

    monkeypatch.setattr(counting_ahead._Ahead, "steps", interrupted)
    catalogue.ingest()
    assert all(each.result() for each in decisions)
    moved = dict(pairs[: len(decisions)])
    rows = Counter(key for row in after for key in {moved.get(each, each) for each in row.lower().split("|")})
    assert decisions
    assert dict(Concept.objects.filter(uses__gt=0).values_list("key", "uses")) == rows


def test_no_spelling_of_a_much_used_value_nor_its_latest_concept_is_in_a_curators_way(catalogue, monkeypatch):
    edition(catalogue, ["a", "a", "b"])
    catalogue.load()
    catalogue.ingest()
    edition(catalogue, ["a", "a", "a", "A", "b", "b", "c"])
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 1)
    counting, locked = counting_ahead._Ahead.steps, []

    def watched(*arguments):
        in_thread(lambda: relink("a", "b")).result()
        yield from counting(*arguments)
        locked.extend(in_thread(lambda: held_by_the_run("abc")).result())

    monkeypatch.setattr(counting_ahead._Ahead, "steps", watched)
    catalogue.ingest()
    assert locked == [{"b", "c"}, {"c"}]
    assert catalogue.awaiting() == {"a": 1, "b": 5, "c": 1}


def test_a_new_source_spares_what_curators_are_at_in_the_others(catalogue, curator, monkeypatch):
    edition(catalogue, ["a", "a", "a", "b", "b", "c"])
    catalogue.load()
    catalogue.ingest()
    reject(curator, [KEYWORDS + "a"])
    catalogue.write("more.csv", "id,topics,activities\nm1,a|b|c|d,Publishing")
    fields = "{keyword: {column: topics, split: '|'}, activity: activities}"
    node = f"{{type: Course, id: id, properties: {fields}}}"
    catalogue.write("sources/more.yaml", f"fetch: {{file: more.csv}}\nnodes: {{course: {node}}}")
    catalogue.load()
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 1)
    counting, locked = counting_ahead._Ahead.steps, []

    def watched(ahead):
        yield from counting(ahead)
        locked.extend(in_thread(lambda: held_by_the_run([*"abcd", "publishing"])).result())

    monkeypatch.setattr(counting_ahead._Ahead, "steps", watched)
    catalogue.ingest("more")
    assert locked == [{"c", "d"}, {"c", "d"}]
    assert catalogue.awaiting() == {"b": 3, "c": 2, "d": 1}


def test_counts_follow_rows_that_come_and_go(catalogue, monkeypatch):
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 0)
    catalogue.load()
    for topics in (
        ["a", "A|a", "b", "c", "d"],
        ["a", "A|a", "b", "b|B", "A"],
        ["a", "A|a", "c", "b|B"],
        ["A", "d"],
    ):
        edition(catalogue, topics)
        catalogue.ingest()
        assert catalogue.awaiting() == Counter(each[0].lower() for each in topics)


@pytest.mark.parametrize(
    ("text", "collisions", "tries"),
    [("t1", 0, 1), ("old", 1, 1), ("t1", 1, 2), ("t1", giving_way.TRIES, giving_way.TRIES)],
)
def test_a_decision_meanwhile_goes_through_and_is_counted(catalogue, monkeypatch, text, collisions, tries):
    edition(catalogue, ["old"])
    catalogue.load()
    catalogue.ingest()
    edition(catalogue, ["old", "old|t0|T0", "t1", "t1|t2", "t3", "t4"])
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 1)
    counting, decisions, begun = counting_ahead._Ahead.steps, [], []

    def interrupted(*arguments):
        begun.append(True)
        yield from counting(*arguments)
        if len(decisions) < collisions:
            decisions.append(pool.submit(relink, text, "t2"))
            while not decisions[-1].done():  # Until it has ended, or has made the run give way.
                yield lambda: time.sleep(0.02)

    monkeypatch.setattr(counting_ahead._Ahead, "steps", interrupted)
    with ThreadPoolExecutor(1) as pool:
        run = catalogue.ingest()
    assert ([each.result() for each in decisions], len(begun)) == ([None] * collisions, tries)
    uses = dict(Term.objects.values_list("text", "uses"))
    assert uses == {"old": 2, "t0": 1, "T0": 1, "t1": 2, "t2": 1, "t3": 1, "t4": 1}
    counts = {label.lower(): n for label, n in catalogue.awaiting().items()}
    assert [counts[each] for each in ("t0", "t2", "t3")] == [
        1,
        {"old": 3, "t1": 2}[text] if collisions else 1,
        1,
    ]
    assert sorted(entry.value.lower() for entry in run.log.all()) == ["t0", "t1", "t2", "t3", "t4"]
