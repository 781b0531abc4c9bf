import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgportal.text import key_of
from vocabularies.similarity.variants import clusters, variant_key


@pytest.mark.parametrize(
    "variants",
    [
        ["tokenised", "tokenisation", "tokenization", "Tokenize"],
        ["PoS-tagged", "POS tagging"],
        ["topic modelling", "Topic-Modeling"],
        ["sentence aligned", "sentence alignment"],
        ["sentence segmented", "sentence segmentation"],
        ["phonetically transcribed", "phonetic transcriptions"],
        ["annotated", "annotating", "annotations"],
        ["classified", "classification"],
        ["named entities", "named entity"],
        ["word forms", "wordform"],
        ["colour", "colors"],
        ["Querying/concordancing", "concordancing and querying"],
        ["Bokmål", "bokmal"],
        ["Turkish Sign Language (TİD).", "Turkish sign language TID"],
    ],
)
def test_variants_share_a_key(variants):
    assert len({variant_key(text) for text in variants}) == 1


@pytest.mark.parametrize(
    "others",
    [
        ["3 languages", "30 languages", "300 languages", "3.0 languages", "3 0 languages"],
        ["C", "C++", "C#", "C*"],
        ["5", "-5", "<5", ">5", "5%"],
        ["1/2", "2/1", "1,2", "12"],
        [".NET", "net", "nets?"],
        ["Slovak", "Slovene", "Slovakian", "Slovenian"],
        ["Austria", "Austrian", "Australia"],
        ["phonemic transcription", "phonetic transcription"],
        ["hypernymy", "hyponymy"],
        ["microeconomics", "macroeconomics"],
        ["annotated", "unannotated", "not annotated"],
        ["typical", "atypical"],
        ["animal", "animation"],
        ["market", "marketing"],
        ["tokens", "tokenised"],
        ["news", "new"],
        ["simulation", "stimulation"],
        ["English-Greek", "Greek-English"],
        ["history of science", "science of history"],
        ["कल", "काल"],
        ["()", "[]", "..."],
    ],
)
def test_different_values_stay_apart(others):
    assert clusters(others) == []


def test_a_slip_joins_the_group_that_was_meant():
    labels = ["lemmatised", "Ukranian", "lemmtisation", "parsed", "lemmatisation", "Ukrainian"]
    assert clusters(labels) == [["lemmatised", "lemmtisation", "lemmatisation"], ["Ukranian", "Ukrainian"]]
    assert clusters(labels, near=False) == [["lemmatised", "lemmatisation"]]


def test_a_word_in_common_use_is_no_slip():
    labels = [f"{word} {noun}" for word in ("contact", "contract") for noun in ("law", "form", "language")]
    assert clusters(labels) == []


@settings(derandomize=True)
@given(st.text())
def test_values_with_one_match_key_are_variants(text):
    assert variant_key(text) == variant_key(key_of(text))


@settings(derandomize=True)
@given(st.lists(st.from_regex(r"lem[ma]{1,3}t(ised|isation|s)", fullmatch=True), unique=True), st.randoms())
def test_groups_do_not_depend_on_order(labels, random):
    shuffled = random.sample(labels, len(labels))
    assert set(map(frozenset, clusters(labels))) == set(map(frozenset, clusters(shuffled)))
