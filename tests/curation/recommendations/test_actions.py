import pytest

from curation.recommendations.weighing import Evidence, advise
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.suggestions.noise import noise_in
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to


def test_each_kind_of_value_gets_its_action_and_a_reason(topics, recommended):
    junk = ["<b>wicker</b> chairs", "n/a", "12 languages", "2021-04"]
    topics(
        "Basket weaving",
        *junk,
        activities=["Publishings", "Publishing; Analysing", "Publishings; Analysings"],
    )
    found = recommended()

    def advice(value):
        return found[value]["action"], found[value]["concepts"] or found[value]["parts"]

    assert advice("Publishings") == ("map", [ACT + "publishing"])
    assert advice("Publishing; Analysing") == ("split", ["Publishing", "Analysing"])
    assert advice("Publishings; Analysings") == ("map", [ACT + "publishing", ACT + "analysing"])
    assert advice("Basket weaving") == ("approve", [])
    assert [advice(value) for value in junk] == [("reject", [])] * 4
    assert found["<b>wicker</b> chairs"]["reason"] == "It holds HTML"
    assert (found["Publishings"]["property"], found["n/a"]["property"]) == ("activity", "keyword")
    confidences = [each["confidence"] for each in found.values()]
    assert confidences == sorted(confidences, reverse=True)
    assert all(0 < each["confidence"] <= 1 and each["reason"] for each in found.values())


def test_an_ambiguous_value_is_no_better_than_a_guess(topics, recommended):
    topics()
    (found,) = recommended(kind="ambiguous").values()
    assert (found["value"], found["candidate"], found["action"]) == ("Mapping", None, "map")
    assert found["concepts"][0] in (ACT + "cartography", ACT + "alignment")
    assert 0.35 < found["confidence"] < 0.65


def test_what_cannot_become_a_concept_is_never_to_be_approved(catalogue, topics, recommended):
    topics(activities=["Basket weaving"])
    catalogue.edit("sources/courses.yaml", "table: activities", "table: activities, unmatched: fail")
    catalogue.load()
    found = recommended()["Basket weaving"]
    assert (found["action"], found["candidate"]) == ("reject", None)
    assert "none can be added" in found["reason"]


def test_of_two_new_variants_the_less_used_is_mapped_to_the_other(topics, recommended):
    topics("vowelisation", "vowelization", "vowelization", "vowelisation (partial)")
    found = recommended(q="vowel")
    assert found["vowelization"]["action"] == "approve"
    assert found["vowelisation"]["concepts"] == [KEYWORDS + "vowelization"]
    assert found["vowelisation (partial)"]["concepts"] == [KEYWORDS + "vowelization"]
    assert found["vowelisation"]["family"] == found["vowelization"]["family"] is not None


def test_a_variant_is_shown_where_its_candidate_is_to_go(topics, recommended):
    topics("unknown", "unknown", "mostly unknown", "kiln", "kiln", "kilns")
    found = recommended()
    assert found["kilns"]["concepts"] == [KEYWORDS + "kiln"]
    follower = found["mostly unknown"]
    assert (follower["action"], follower["concepts"]) == ("reject", [])
    assert follower["reason"] == "It only qualifies the candidate “unknown”"


def test_a_value_whose_parts_would_be_junk_is_not_split(topics, recommended):
    topics("wood", "gas-fired", "wood/gas-fired", "n/a", "unknown", "wood, unknown", "wood, gas-fired")
    found = recommended(q="wood")
    assert [value for value, each in found.items() if each["action"] == "split"] == ["wood, gas-fired"]


@pytest.mark.parametrize(("relation", "action"), [("adds a modifier", "map"), ("other modifier", "approve")])
def test_a_keyword_is_not_mapped_to_a_doubtful_concept_that_only_shares_a_word(relation, action):
    evidence = Evidence("error coding", "keyword", concepts=[1], signals=[{relation: 1}], reasons=[""])
    # The concept has 45%, another one and none at all 27% each.
    assert advise(evidence, {}, {relation: 0.5})[0].action == action


def test_a_decision_carries_over_to_like_values_until_it_is_undone(topics, recommended, curator):
    topics(activities=["typesetting book", "typesetting books"])
    assert ACT + "publishing" not in recommended()["typesetting books"]["concepts"]
    decision = map_to(curator, [recommended()["typesetting book"]["candidate"]], [ACT + "publishing"])
    assert recommended()["typesetting books"]["concepts"] == [ACT + "publishing"]
    undo(curator, decision)
    assert ACT + "publishing" not in recommended()["typesetting books"]["concepts"]


def test_a_new_version_of_the_vocabulary_counts_at_once(catalogue, topics, recommended):
    topics(activities=["Basket weavings"])
    assert recommended()["Basket weavings"]["action"] == "approve"
    catalogue.edit(
        "activities.ttl", ":ner a", ':baskets a skos:Concept ; skos:prefLabel "Basket weaving"@en .\n:ner a'
    )
    catalogue.load()
    assert recommended()["Basket weavings"]["concepts"] == [ACT + "baskets"]


def test_a_value_that_hides_behind_a_keyword_is_listed_if_a_concept_is_likely(
    catalogue, topics, recommended, curator
):
    topics("Publishings", "Basket weaving")
    approve(curator, [recommended()[value]["candidate"] for value in ("Publishings", "Basket weaving")])
    catalogue.write("tools.csv", "id,does\nt1,Publishings\nt2,Basket weaving\n")
    nodes = "nodes: {tool: {type: Item, id: id, properties: {activity: does}}}"
    catalogue.write("sources/tools.yaml", f"fetch: {{file: tools.csv}}\n{nodes}\n")
    catalogue.load()
    catalogue.ingest("tools")
    (found,) = recommended(source="tools").values()
    assert (found["value"], found["candidate"], found["concepts"]) == (
        "Publishings",
        None,
        [ACT + "publishing"],
    )


@pytest.mark.parametrize(
    "term", ["3D printing", "List<String>", "Nomad", "C++", "Web 2.0", "North-South divide"]
)
def test_terms_are_not_taken_for_noise(term):
    assert noise_in(term) is None


def test_a_hiding_value_is_listed_though_it_could_be_either_of_two_concepts(catalogue, topics, recommended):
    greek = "".join(
        f':{age} a skos:Concept ; skos:prefLabel "{age} Greek"@en .\n' for age in ("Modern", "Ancient")
    )
    catalogue.edit("activities.ttl", ":ner a", greek + ":ner a")
    catalogue.write("keywords.csv", "label\nGreek\n")
    catalogue.edit(
        "project.yaml", "vocabularies:\n", "vocabularies:\n  sshoc-keyword: {file: keywords.csv}\n"
    )
    topics(activities=["Greek"])
    found = recommended()["Greek"]
    assert found["concepts"] in ([ACT + "Modern"], [ACT + "Ancient"])
    assert found["confidence"] < 0.6
