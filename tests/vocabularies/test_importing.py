import pytest

from kgportal.errors import PortalError
from tests.vocabularies.helpers import EX, add_candidate, concept, load, matched, turtle
from vocabularies.actions import create_vocabulary, delete_vocabulary, save_vocabulary
from vocabularies.concept_states import new_state, put_state, state_of, with_label
from vocabularies.imports import import_skos, preview_skos
from vocabularies.models import KEYWORD_VOCABULARY, Concept, Vocabulary

pytestmark = pytest.mark.django_db

A, B = ':prefLabel "Alpha"@en', ':prefLabel "Beta"@en ; :broader ex:a'


def counts(report):
    return report.added, report.changed, report.removed


def test_a_new_version_updates_in_place(announcements):
    load(a=A, b=B, c=':prefLabel "Same"')
    ids = dict(Concept.objects.values_list("uri", "id"))
    vocabulary = load(
        b=':prefLabel "Bravo"@en ; :broader ex:d', c=':prefLabel "Same"', d=':prefLabel "Delta"'
    )
    assert (counts(vocabulary.report), vocabulary.revision) == ((1, 1, 1), 2)
    assert ids.items() < dict(Concept.objects.values_list("uri", "id")).items()
    assert (concept("a").status, concept("b").broader.get()) == ("removed", concept("d"))
    assert [matched(value, vocabulary) for value in ("Alpha", "Beta", "Bravo")] == [None, None, (3, "b")]
    assert set(announcements[-1]["concepts"]) == {concept(code).pk for code in "abd"}
    assert {"alpha", "beta", "bravo", "delta"} < set(announcements[-1]["keys"])


def test_a_removed_concept_comes_back():
    load(a=A, b=B)
    pk = concept("b").pk
    load(a=A)
    vocabulary = load(a=A, b=B)
    assert (counts(vocabulary.report), concept("b").pk, matched("beta", vocabulary)) == (
        (1, 0, 0),
        pk,
        (3, "b"),
    )


def test_the_same_content_changes_nothing(announcements, django_assert_num_queries):
    vocabulary = load(a=A, b=B)
    with django_assert_num_queries(1):
        assert counts(import_skos(vocabulary, "v.ttl", turtle(a=A, b=B))) == (0, 0, 0)
    assert counts(load(b=B, a=A).report) == (0, 0, 0)
    assert (len(announcements), Vocabulary.objects.get(code="v").revision) == (1, 1)


def test_a_dangling_parent_is_linked_once_it_arrives():
    load(b=B)
    assert state_of(concept("b"))["broader"] == [EX + "a"]
    load(a=A, b=B)
    assert concept("b").broader.get() == concept("a")


def test_what_began_in_the_portal_outlasts_a_new_version():
    vocabulary = load(a=A)
    candidate, approved = add_candidate(vocabulary, "OCR"), add_candidate(vocabulary, "GIS")
    put_state(approved.uri, state_of(approved) | {"status": "active"})
    put_state(EX + "own", new_state(vocabulary, "Own"))
    assert counts(load(b=':prefLabel "Beta"').report) == (1, 0, 1)
    assert set(vocabulary.concepts.listed()) == {candidate, approved, concept("own"), concept("b")}


def test_an_edit_lasts_until_a_version_changes_that_concept():
    load(a=A)
    put_state(EX + "a", with_label(state_of(concept("a")), "Edited"))
    load(a=A, b=B)
    assert concept("a").label == "Edited"
    report = load(a=':prefLabel "Newer"@en', b=B).report
    assert concept("a").label == "Newer"
    assert report.warnings == [f"{EX}a was edited in the portal; this version replaces that edit."]


def test_a_preview_tells_the_differences_and_stores_nothing():
    vocabulary = load(a=A, b=B, c=A, d=A, e=A)
    data = turtle(a=A + "; owl:deprecated true", b=':prefLabel "Beta"@en', c=B, d=A + '; :note "N"', f=A)
    found = preview_skos(vocabulary, "v.ttl", data).differences
    assert {kind: [each.uri[-1] for each in found[kind]] for kind in found} == {
        "added": ["f"],
        "removed": ["e"],
        "deprecated": ["a"],
        "relabelled": ["c"],
        "moved": ["b"],
        "edited": ["d"],
    }
    assert vocabulary.concepts.active().count() == vocabulary.concepts.count() == 5


def test_a_concept_of_another_vocabulary_is_refused_and_nothing_is_kept():
    load("first", a=A)
    with pytest.raises(
        PortalError, match=f"s.ttl: the concept {EX}a already belongs to the vocabulary 'first'"
    ):
        create_vocabulary("second", ("s.ttl", turtle(a=A, b=B)))
    assert (Concept.objects.count(), Vocabulary.objects.filter(code="second").count()) == (1, 0)


def test_the_title_follows_the_file_until_someone_changes_it():
    titled = 'ex:s a :ConceptScheme ; dct:title "{}" .'.format
    load(extra=titled("One"), a=A)
    assert load(extra=titled("Two"), a=A).title == "Two"
    save_vocabulary("v", title="Ours")
    assert load(extra=titled("Three"), a=A).title == "Ours"


def test_closing_is_announced(announcements):
    save_vocabulary("v")
    save_vocabulary("v", closed=False, title="Open")
    assert announcements == []
    assert save_vocabulary("v", closed=True).revision == 1
    assert (announcements[0]["concepts"], announcements[0]["keys"]) == (None, None)


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (KEYWORD_VOCABULARY, {"closed": True}, "cannot be closed"),
        ("a b", {}, "cannot be a vocabulary's code"),
        ("v", {"namespace": "example.org/v/"}, "is not a URI"),
        ("v", {"namespace": EX}, "belongs to the vocabulary 'other'"),
    ],
)
def test_bad_settings_are_refused(code, options, message):
    save_vocabulary("other", namespace=EX)
    with pytest.raises(PortalError, match=message):
        save_vocabulary(code, **options)


def test_only_an_unused_vocabulary_can_be_deleted():
    with pytest.raises(PortalError, match="cannot be deleted"):
        delete_vocabulary(save_vocabulary(KEYWORD_VOCABULARY))
    vocabulary = load(a=A, b=B)
    vocabulary.concepts.update(uses=1)
    with pytest.raises(PortalError, match="while records use it"):
        delete_vocabulary(vocabulary)
    vocabulary.concepts.update(uses=0)
    delete_vocabulary(vocabulary)
    assert not Concept.objects.exists()
