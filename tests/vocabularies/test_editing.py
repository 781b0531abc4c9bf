import json

import pytest

from kgportal.errors import ConflictError, PortalError
from tests.vocabularies.helpers import EX, add_candidate, concept, load, matched
from vocabularies.actions import save_vocabulary
from vocabularies.concept_states import (
    put_state,
    state_of,
    with_broader,
    with_definition,
    with_label,
    with_synonyms,
)

pytestmark = pytest.mark.django_db


def test_approving_a_candidate_and_taking_that_back(announcements):
    vocabulary = load(a=':prefLabel "Methods"')
    candidate = add_candidate(vocabulary, "Topic Model", uses=7)
    before = json.loads(json.dumps(state_of(candidate)))
    state = with_label(before | {"status": "active"}, "Topic modelling")
    state = with_synonyms(with_definition(state, "Finding themes"), ["LDA", " "])
    state = with_broader(state, [EX + "a", "http://elsewhere.example/b"], uri=candidate.uri)

    approved = put_state(candidate.uri, state)
    assert (approved.pk, approved.uses, approved.definition) == (candidate.pk, 7, "Finding themes")
    assert state_of(approved) == state | {"broader": sorted(state["broader"])}
    values = [candidate.uri, "topic-model", "Topic modelling", "lda", "topic+model"]
    assert [(matched(value, vocabulary, "de") or [None])[0] for value in values] == [1, 3, 4, 5, None]
    assert announcements[-1]["concepts"] == [candidate.pk]
    assert {"topic model", "topic modelling", "lda"} < set(announcements[-1]["keys"])

    assert state_of(put_state(candidate.uri, before)) == before
    assert matched("topic model", vocabulary) is None
    assert "lda" in announcements[-1]["keys"]
    assert announcements[-1]["vocabulary"].revision == 3


def test_moving_to_another_vocabulary_tells_both(announcements):
    first, second = save_vocabulary("first"), save_vocabulary("second")
    candidate = add_candidate(first, "OCR")
    moved = state_of(candidate) | {"vocabulary": "second", "status": "active"}
    put_state(candidate.uri, moved)
    assert {sent["vocabulary"] for sent in announcements} == {first, second}
    assert (matched("ocr", first), matched("ocr", second)) == (None, (3, "ocr"))
    with pytest.raises(ConflictError, match="already has a concept for 'ocr'"):
        put_state(EX + "again", moved)


def test_no_state_removes():
    vocabulary = load(a=':prefLabel "A"')
    assert put_state(EX + "a", None).status == "removed"
    assert matched("A", vocabulary) is None
    assert put_state(EX + "never", None) is None


def test_a_cycle_is_refused_and_an_existing_one_is_survived():
    load(a=':prefLabel "A"', b=":broader ex:a", c=":broader ex:b", x=":broader ex:y", y=":broader ex:x")
    state = state_of(concept("a"))
    with pytest.raises(PortalError, match="cannot go under itself"):
        with_broader(state, [EX + "c"], uri=EX + "a")
    assert with_broader(state, [EX + "x"], uri=EX + "a")["broader"] == [EX + "x"]
