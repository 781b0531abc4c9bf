from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from kgportal.errors import PortalError
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.models import Rule, Table
from mappings.suggestions import Ask, notice, suggest, suggest_many
from mappings.suggestions.catalogue import CATALOGUE
from tests.fixtures.decisions import map_to
from tests.vocabularies.helpers import EX, add_candidate, concept, load
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary

pytestmark = pytest.mark.usefixtures("activities")


def labels(*args, **options):
    return [suggestion.concept.label for suggestion in suggest(*args, **options)]


def candidate(label):
    return add_candidate(Vocabulary.objects.get(code=KEYWORD_VOCABULARY), label)


def test_a_suggestion_explains_itself():
    [found] = suggest("segmentation")
    assert found.concept == concept("segmenting")
    assert found.reason == "Same word stems as label “Segmenting”"
    assert (found.definition, found.path, found.strength) == (
        "Cutting up.",
        ("Enriching", "Annotating"),
        "likely",
    )
    assert notice() == ""


def test_a_cycle_in_the_hierarchy_ends():
    concept("enriching").broader.add(concept("segmenting"))
    assert suggest("Segmenting")[0].path == ("Enriching", "Annotating")


def test_the_vocabularies_of_the_property_come_first():
    assert labels("maps") == ["Maps", "Mapping"]
    assert labels("maps", "activity") == ["Mapping", "Maps"]
    assert labels("maps", "activity", limit=1) == ["Mapping"]


def test_any_concept_is_a_strong_keyword():
    assert suggest("poems", "keyword")[0].strength == "strong"


def test_a_part_of_a_list_does_not_inherit_the_concepts_of_the_others():
    rules = Table.objects.create(name="t").rules
    rules.create(value="Verse-Atlas", lookup="verse-atlas", concept=concept("poems"))
    assert labels("Atlas") == ["Poems"]
    rules.create(value="Verse-Atlas", lookup="verse-atlas", concept=concept("maps"))
    assert labels("Atlas") == []


def test_an_unknown_property_is_named():
    with pytest.raises(PortalError, match=r"no property 'activty'\. Did you mean 'activity'"):
        suggest("maps", "activty")


def test_all_choices_come_first():
    choices = [concept("poems").pk, concept("enriching").pk]
    assert labels("maps", choices=choices) == ["Poems", "Enriching", "Maps", "Mapping"]
    assert labels("maps", choices=choices, limit=1) == ["Poems", "Enriching"]


def test_a_decision_teaches_until_it_is_undone(curator):
    assert labels("tokenization") == []
    decision = map_to(curator, [candidate("tokenised").uri], [EX + "segmenting"])
    [found] = suggest("tokenization")
    assert found.concept == concept("segmenting")
    assert found.reason == "Same word stems as “tokenised”, which was mapped here before"
    undo(curator, decision)
    assert labels("tokenization") == []


def test_tables_teach_but_not_their_patterns():
    assert labels("verse") == []
    rules = Table.objects.create(name="genres").rules
    rules.create(value="verse", lookup="verse", concept=concept("poems"))
    rules.create(value="atlas.*", lookup="atlas.*", concept=concept("maps"), match=Rule.Match.PATTERN)
    assert (labels("verses"), labels("atlas")) == (["Poems"], [])


def test_a_candidate_is_suggested_while_it_is_approved(curator):
    keyword = candidate("Treebank")
    assert labels("treebanks") == []
    settled = CATALOGUE.contents()[0].segments
    decision = approve(curator, [keyword.uri])
    assert labels("treebanks") == ["Treebank"]
    assert set(settled) < set(CATALOGUE.contents()[0].segments)
    undo(curator, decision)
    assert labels("treebanks") == []


def best_scores(asks):
    return [best[0].score if best else 0 for best in suggest_many(asks, 1)]


def test_a_new_version_replaces_the_old():
    Table.objects.create(name="genres").rules.create(value="verse", lookup="verse", concept=concept("poems"))
    assert best_scores([Ask("poems"), Ask("verse"), Ask("atlases")]) == [1, 1, 0]
    load("genres", maps=':prefLabel "Atlases"@en')
    assert best_scores([Ask("poems"), Ask("verse"), Ask("atlases")]) == [0, 0, 1]


@pytest.mark.parametrize("times", [1, 40])
def test_a_page_takes_a_fixed_number_of_queries(times, django_assert_num_queries):
    suggest("warm")
    with django_assert_num_queries(8):
        page = suggest_many([Ask("segmented", "activity"), Ask("poem", "keyword"), Ask("?")] * times)
        codes = [[found.concept.vocabulary.code for found in row] for row in page]
    assert codes == [["activities"], ["genres"], []] * times


@pytest.mark.django_db(transaction=True)
def test_threads_share_the_index_while_decisions_are_taken(curator):
    words = ["alder", "birch", "cedar", "larch", "maple", "rowan"]
    uris = {word: candidate(word).uri for word in words}

    def decide_and_ask(word):
        try:
            map_to(curator, [uris[word]], [EX + "poems"])
            return labels(word)
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(decide_and_ask, words)) == [["Poems"]] * len(words)


def test_a_rule_that_takes_the_place_of_another_is_noticed(curator):
    first = map_to(curator, [candidate("verse").uri], [EX + "poems"])
    assert labels("verses") == ["Poems"]
    undo(curator, first)
    map_to(curator, [candidate("atlas").uri], [EX + "maps"])
    assert (labels("verses"), labels("atlas")) == ([], ["Maps"])


def test_a_blind_ask_forgets_the_decision_on_its_own_value(curator):
    map_to(curator, [candidate("Verse").uri], [EX + "poems"])
    approve(curator, [candidate("Treebank").uri])
    values = ["Verse", "verses", "Treebank"]
    assert [len(found) for found in suggest_many(map(Ask, values))] == [1, 1, 1]
    assert [len(found) for found in suggest_many(Ask(value, blind=True) for value in values)] == [0, 1, 0]
