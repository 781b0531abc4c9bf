import pytest

from kgportal.errors import ConflictError, PortalError
from mappings.decisions.candidates import approve
from mappings.decisions.choice import Choice, map_or_reject
from mappings.history.log import undo
from mappings.models import Rule, Term
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject

PRESENTING, PYTHON, MAPS = (KEYWORDS + key for key in ("presenting", "python", "maps"))


def test_a_mapped_candidate_moves_on_every_record_and_returns_with_undo(ingested, curator):
    before = ingested.graph()
    decision = map_to(curator, [PRESENTING], [ACT + "publishing"], "Closest in meaning")
    after = ingested.graph()
    for id in ("c1", "c2", "c3"):
        assert ("keyword", "presenting") in before.links(id)
        assert after.links(id) == before.links(id) - {("keyword", "presenting")} | {
            ("activity", "Publishing")
        }
    assert (decision.author, decision.note) == ("curator", "Closest in meaning")
    assert ingested.awaiting() == {"topic model": 2, "python": 2, "maps": 1}

    undo(curator, decision)
    assert ingested.graph() == before
    assert ingested.awaiting()["presenting"] == 3


def test_decisions_hold_for_new_records_and_new_spellings(ingested, curator):
    map_to(curator, [PRESENTING], [ACT + "publishing", ACT + "analysing"])
    reject(curator, [PYTHON])
    approve(curator, [MAPS])
    ingested.edit("courses.csv", "c4,", "c5,New,2024,,PRESENTING|Python|Maps,,\nc4,")
    assert ingested.ingest().new_candidates == 0
    graph = ingested.graph()
    assert graph.links("c5") == {("activity", "Publishing"), ("activity", "Analysing"), ("keyword", "maps")}
    assert graph.nodes[MAPS]["candidate"] is False
    assert graph.candidates() == {"topic+model"}


@pytest.mark.parametrize("first", [approve, reject])
@pytest.mark.parametrize("second", [approve, reject])
def test_a_second_decision_is_a_conflict_that_names_the_first(ingested, curator, admin, first, second):
    first(curator, [PYTHON])
    with pytest.raises(ConflictError, match="'python' was already decided by curator on"):
        second(admin, [MAPS, PYTHON])
    assert "maps" in ingested.awaiting()


def test_decisions_are_undone_in_any_order(ingested, curator):
    before = ingested.graph()
    decisions = [approve(curator, [MAPS]), reject(curator, [PYTHON]), map_to(curator, [PRESENTING], [MAPS])]
    for index in (1, 0, 2):
        undo(curator, decisions[index])
    assert ingested.graph() == before
    with pytest.raises(ConflictError, match="already undone by curator"):
        undo(curator, decisions[0])


def test_values_mapped_to_a_candidate_follow_the_decision_on_it(ingested, curator):
    first = map_to(curator, [PRESENTING], [MAPS])
    assert ingested.awaiting()["maps"] == 3
    second = map_to(curator, [MAPS], [ACT + "cartography"])
    assert ("activity", "Mapping") in ingested.graph().links("c1")
    with pytest.raises(ConflictError, match=f"Decision {second.pk} .* Undo that one first"):
        undo(curator, first)
    undo(curator, second)
    assert Rule.objects.get(lookup="presenting").decision == first
    undo(curator, first)
    assert ingested.awaiting()["presenting"] == 3


@pytest.mark.parametrize(
    ("candidates", "concepts", "message"),
    [
        ([PYTHON], [PYTHON], "cannot be mapped to itself"),
        ([PYTHON], [], "Choose at least one concept"),
        ([], [MAPS], "Choose at least one candidate"),
        ([PYTHON], [ACT + "nothing"], "There is no concept"),
        ([ACT + "ner"], [MAPS], "not a candidate"),
    ],
)
def test_a_senseless_mapping_is_refused(ingested, curator, candidates, concepts, message):
    with pytest.raises(PortalError, match=message):
        map_to(curator, candidates, concepts)


def test_a_decision_on_an_ambiguous_value_is_for_that_spelling_only(ingested, curator):
    ingested.edit("courses.csv", "studying", "MAPPING")
    ingested.ingest()
    map_or_reject(curator, Choice(values=[("activity", "Mapping")]), [ACT + "cartography"])
    assert ("c3", "activity", ACT + "cartography") in ingested.graph().edges
    assert [term.text for term in Term.objects.waiting()] == ["MAPPING"]
    with pytest.raises(ConflictError, match="already decided by curator"):
        map_or_reject(curator, Choice(values=[("activity", "Mapping")]), [])


def test_a_rule_whose_concept_vanished_waits_until_it_is_repaired(ingested, curator):
    ingested.edit("activities.ttl", ":analysing", ":analysis")
    ingested.load()
    assert Rule.objects.get(value="studying").stale
    assert ingested.graph().links("c4") == {("keyword", "python"), ("follows", "Reading at a distance")}
    assert Term.objects.get(text="studying").state == "stale"
    map_or_reject(curator, Choice(values=[("activity", "studying")]), [ACT + "analysis"])
    assert ("activity", "Analysing") in ingested.graph().links("c4")
    assert Rule.objects.get(value="studying").table.name == "activities"
