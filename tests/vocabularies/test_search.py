import pytest

from tests.vocabularies.helpers import EX, add_candidate, load
from vocabularies.search import search

pytestmark = pytest.mark.django_db


@pytest.fixture
def vocabularies():
    load(gone=':prefLabel "Mining, gone"')
    first = load(
        c1=':prefLabel "Determining"@en',
        c2=':prefLabel "Text mining"@en, "Fouille de données"@fr ; :altLabel "TDM"@en ; :notation "4.2"',
        c3=':prefLabel "Mining history"@en ; :exactMatch <http://elsewhere.example/Q7>',
        c4=':prefLabel "Mining"@en',
        c5=':prefLabel "Mining of old"@en ; owl:deprecated true',
    )
    second = load("second", d1=':prefLabel "Data (mining)"@en', d2=':prefLabel "100% C++"@en')
    add_candidate(second, "Opinion mining")
    add_candidate(second, "Mining unused", uses=0)
    return first, second


def labels(*args, **options):
    return [found.concept.label for found in search(*args, **options)]


def test_exact_then_prefix_then_word_then_substring(vocabularies):
    assert labels("MINING") == [
        "Mining",
        "Mining history",
        "Text mining",
        "Data (mining)",
        "Opinion mining",
        "Determining",
    ]
    assert labels("mining", limit=2) == ["Mining", "Mining history"]


def test_narrowing_and_widening(vocabularies):
    first, second = vocabularies
    assert labels("mining", [second.pk], candidates=False) == ["Data (mining)"]
    assert labels("mining", limit=2, prefer=[second.pk]) == ["Mining", "Data (mining)"]
    assert labels("mining old", [first.pk], deprecated=True) == ["Mining of old"]
    assert labels("mining", []) == []


@pytest.mark.parametrize(
    ("query", "code", "text"),
    [
        ("donnees fou", "c2", "Fouille de données"),
        ("td", "c2", "TDM"),
        ("4.2", "c2", "4.2"),
        ("c3", "c3", "c3"),
        ("c++", "d2", "100% C++"),
        ("%", "d2", "100% C++"),
        (EX + "c4", "c4", EX + "c4"),
        ("http://elsewhere.example/Q7", "c3", "http://elsewhere.example/Q7"),
        ("Opinion-Mining", "opinion+mining", "Opinion mining"),
    ],
)
def test_what_finds_a_concept(vocabularies, query, code, text):
    assert [(found.concept.code, found.text) for found in search(query)] == [(code, text)]


@pytest.mark.parametrize("query", ["", " ", "\0", "|", "zz " * 5000])
def test_a_query_with_nothing_to_find(vocabularies, query):
    assert search(query) == []
