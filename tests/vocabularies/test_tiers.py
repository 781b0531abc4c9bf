import pytest

from kgportal.text import key_of
from vocabularies.skos.data import ConceptData
from vocabularies.skos.tiers import Hit, Match, best_match, entries_of

CONCEPTS = [
    ConceptData(
        "http://v.example/eng",
        "English",
        details={
            "prefLabel": {"en": ["English"], "de": ["Englisch"]},
            "exactMatch": ["http://two.example/en"],
        },
    ),
    ConceptData("http://v.example/enc", "En", details={"prefLabel": {"en": ["En"]}, "notation": ["007"]}),
    ConceptData(
        "http://v.example/2", "Gift", details={"prefLabel": {"en-gb": ["Gift"]}, "altLabel": {"": ["Bane"]}}
    ),
    ConceptData(
        "http://v.example/3", "Poison", details={"prefLabel": {"de": ["Gift"]}, "hiddenLabel": {"": ["bane"]}}
    ),
    ConceptData(
        "http://v.example/topic+model", "Topics", key="topic model", details={"prefLabel": {"en": ["Topics"]}}
    ),
    ConceptData("http://v.example/5", "Topic Model", details={"prefLabel": {"en": ["Topic Model"]}}),
    ConceptData("http://v.example/old", "Old", deprecated=True),
    ConceptData("http://v.example/new", "New", key="new", status="candidate"),
    ConceptData(
        "http://v.example/1848",
        "Treaty",
        details={"prefLabel": {"en": ["Treaty"]}, "altLabel": {"": ["Studying"]}},
    ),
    ConceptData("http://v.example/9", "1848", details={"prefLabel": {"en": ["1848"]}}),
    ConceptData(
        "http://v.example/Studying",
        "Studying",
        details={"prefLabel": {"fr": ["Studying"]}, "notation": ["N’Ko"]},
    ),
    ConceptData("https://v.example/11", "Rock ’n’ roll", details={"prefLabel": {"en": ["Rock ’n’ roll"]}}),
    ConceptData("http://v.example/12", "“Anglo–Saxon”", details={"prefLabel": {"en": ["“Anglo–Saxon”"]}}),
]


@pytest.mark.parametrize(
    ("value", "language", "expected"),
    [
        ("http://v.example/eng", "en", Match(1, (0,))),
        ("http://two.example/en", "en", Match(1, (0,))),
        ("http://v.example/ENG", "en", None),
        ("en", "en", Match(2, (0,))),
        ("007", "en", Match(2, (1,))),
        ("7", "en", None),
        ("ENG", "en", Match(3, (0,))),
        ("En", "en", Match(3, (1,))),
        ("EN", "en", Match(3, (0, 1))),
        ("gift", "en", Match(3, (2,))),
        ("gift", "de-AT", Match(3, (3,))),
        ("Gift", "fr", Match(4, (2, 3))),
        ("englisch", "en", Match(4, (0,))),
        ("bane", "en", Match(5, (3,))),
        ("BANE", "en", Match(5, (2, 3))),
        ("Topic_model", "fr", Match(3, (4,))),
        ("topic model", "en", Match(3, (4, 5))),
        ("topic+model", "en", None),
        ("old", "en", None),
        ("1848", "en", Match(2, (8, 9))),
        ("Studying", "en", Match(2, (10,))),
        ("n'ko", "en", Match(3, (10,))),
        ("rock 'n' roll", "en", Match(3, (11,))),
        ('"Anglo-Saxon"', "en", Match(3, (12,))),
        ("\u200bEng\u00adlish\ufeff", "en", Match(3, (0,))),
        ("https://v.example/eng", "en", Match(1, (0,))),
        ("http://v.example/11", "en", Match(1, (11,))),
        ("new", "en", None),
    ],
)
def test_the_first_tier_with_a_hit_decides(value, language, expected):
    hits = [
        Hit(number, entry.kind, entry.text, entry.language)
        for number, concept in enumerate(CONCEPTS)
        for entry in entries_of(concept)
        if entry.key == key_of(value)
    ]
    assert best_match(value, hits, language) == expected
