import random

import pytest

from tests.vocabularies.helpers import concept, load, matched
from vocabularies.actions import create_vocabulary
from vocabularies.matching import match

pytestmark = pytest.mark.django_db


def test_decomposed_accents_match_a_composed_label():
    assert matched("Cafe\u0301", load(a=':prefLabel "Caf\u00e9"@fr')) == (4, "a")


def test_an_untagged_label_shows_and_matches():
    assert matched("Mapping", load(a=':prefLabel "Mapping"')) == (3, "a")
    assert concept("a").label == "Mapping"


@pytest.mark.parametrize("language", ["en", "en-gb", "EN-US"])
def test_a_regional_label_shows_and_matches(language):
    assert matched("Colour", load(a=':prefLabel "Colour"@en-GB, "Farbe"@de'), language) == (3, "a")
    assert concept("a").label == "Colour"


def test_nothing_matches_through_a_deprecated_concept():
    vocabulary = load(
        old=':prefLabel "Mining"@en ; owl:deprecated true ; :exactMatch ex:b', b=':prefLabel "Geology"@en'
    )
    assert matched("Mining", vocabulary) is None
    assert matched("old", vocabulary) is None


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u2003"])
def test_unicode_spaces_are_spaces(space):
    assert matched(f"text{space}mining", load(a=':prefLabel "Text mining"@en')) == (3, "a")


def test_only_the_given_vocabularies_count(django_assert_num_queries):
    one = load("one", a=':prefLabel "Same"')
    load("two", b=':prefLabel "Same", "Other"@de')
    with django_assert_num_queries(2):
        found = match(["Same", "Other", "\0", *map(str, range(6000))], [one.pk], "en")
    assert {value: hit.concepts for value, hit in found.items()} == {"Same": (concept("a").pk,)}


def test_an_absurdly_long_label_is_kept_and_reported():
    label = random.Random(0).randbytes(4000).hex()
    vocabulary = load(a=f':prefLabel "{label}"')
    assert concept("a").label == label
    assert "no value will match" in vocabulary.report.warnings[0]
    assert matched("a", vocabulary) == (2, "a")


def test_public_vocabularies(shared):
    def public(code):
        path = shared / "data/vocabularies" / f"{code}.ttl"
        return create_vocabulary(code, (path.name, path.read_bytes()))[0]

    tadirah, discipline, languages = map(public, ["tadirah2", "discipline", "iso-639-3"])
    assert [each.concepts.count() for each in (tadirah, discipline, languages)] == [169, 1449, 7863]
    assert matched("NER", tadirah) == (5, "namedEntityRecognition")
    assert matched("Neurobiology", discipline) == (3, "106025", "301402")
    assert matched("en", languages) == (2, "eng")
    assert matched("Gal", languages) == (3, "gap")
