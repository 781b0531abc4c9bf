import pytest
from django import forms
from django.http import QueryDict

from tests.vocabularies.helpers import EX, add_candidate, concept, load
from vocabularies.models import Concept
from vocabularies.picker import ConceptField, ConceptsField

pytestmark = pytest.mark.django_db


@pytest.fixture
def form():
    load("other", far=':prefLabel "Far"')
    vocabulary = load(a=':prefLabel "Alpha" ; :definition "The first"', b=':prefLabel "Alpine"')
    add_candidate(vocabulary, "Alps")

    class Form(forms.Form):
        one = ConceptField(vocabularies=[vocabulary.pk], required=False)
        many = ConceptsField(prefer=[vocabulary.pk], candidates=True, required=False)

    return Form


def test_uris_and_typed_codes_clean_to_concepts(form):
    bound = form(QueryDict(f"one={EX}a&one_text=&many={EX}far&many={EX}b&many_text=b"))
    assert bound.is_valid()
    assert bound.cleaned_data == {"one": concept("a"), "many": [concept("far"), concept("b")]}


def test_a_typed_label_will_do(form):
    bound = form(QueryDict("one_text=alpha&many_text=Alpine"))
    assert (bound.is_valid(), bound.cleaned_data) == (True, {"one": concept("a"), "many": [concept("b")]})


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (f"one={EX}far", "not allowed here"),
        ("one=v:alps", "still a candidate"),
        (f"one={EX}a&one={EX}b", "only one"),
        (f"one={EX}a&one_text=zzz", "Choose a concept from the list"),
    ],
)
def test_a_wrong_choice_is_refused(form, query, message):
    assert message in form(QueryDict(query)).errors["one"][0]


def test_a_refused_form_keeps_what_was_chosen_and_typed(form):
    html = str(form(QueryDict(f"many={EX}a&many_text=zzz")))
    assert f'name="many" value="{EX}a"' in html
    assert 'name="many_text" value="zzz"' in html


def test_concepts_are_shown_without_a_query(form, django_assert_num_queries):
    concepts = list(Concept.objects.select_related("vocabulary"))
    with django_assert_num_queries(0):
        assert "Remove Alpine" in str(form(initial={"many": concepts}))


def test_options_offer_candidates_only_when_asked(form, viewer_client):
    options = viewer_client.get("/concepts/options/?q=alp").text
    assert (options.count('role="option"'), "The first" in options) == (2, True)
    assert "Alps" in viewer_client.get("/concepts/options/?q=alp&candidates=1").text
