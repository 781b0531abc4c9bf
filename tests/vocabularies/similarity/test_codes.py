"""Versions, codes and addresses."""

from itertools import product

import pytest

from vocabularies.similarity.entries import LIKELY, STRONG, entries_of
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.index import Index, Preference, Question

CONCEPTS = {
    "GPL-2.0-only": ("GNU General Public License v2.0 only", {}),
    "GPL-3.0-only": ("GNU General Public License v3.0 only", {}),
    "LGPL-2.1-only": ("GNU Lesser General Public License v2.1 only", {}),
    "LGPL-3.0-only": ("GNU Lesser General Public License v3.0 only", {}),
    "CC-BY-3.0": ("Creative Commons Attribution 3.0 Unported", {}),
    "CC-BY-4.0": ("Creative Commons Attribution 4.0 International", {}),
    "CC-BY-NC-4.0": ("Creative Commons Attribution Non Commercial 4.0 International", {}),
    "t1": ("Type 1 diabetes", {}),
    "t2": ("Type 2 diabetes", {"relatedSynonym": {"en": ["adult-onset diabetes"]}}),
    "content": ("Content Analysis", {"closeMatch": ["http://old.example/index.php?tema=26&/content"]}),
    "topics": ("Topic Modeling", {}),
    "deu": ("German", {}),
    "26": ("Pottery", {}),
}


def index_of(concepts, parents=None):
    entries = [
        entry
        for id_, (code, (label, details)) in enumerate(concepts.items())
        for entry in entries_of(id_, f"http://example.org/{code}", label, "", details)
    ]
    return Index({"v": [IncrementalIndex.of(entries)]}, parents)


INDEX, CODES = index_of(CONCEPTS), list(CONCEPTS)


@pytest.mark.parametrize(
    ("value", "code", "least"),
    [
        ("GPLv3", "GPL-3.0-only", LIKELY),
        ("gpl2", "GPL-2.0-only", LIKELY),
        ("GNU GPL version 3", "GPL-3.0-only", 0.5),
        ("LGPL v. 2.1", "LGPL-2.1-only", LIKELY),
        ("CC-BY 4.0", "CC-BY-4.0", STRONG),
        ("cc by 3", "CC-BY-3.0", STRONG),
        ("diabetes, type II", "t2", STRONG),
        ("Topic Modeling > Analysis-Content Analysis", "topics", STRONG),
        ("Content Analysis > Topic Modeling", "topics", STRONG),
        ("Adult onset diabetes", "t2", STRONG),
        ("https://www.old.example/?tema=26", "content", STRONG),
        ("http://old.example/terms#TopicModelling", "topics", STRONG),
        ("http://codes.example/id/iso639-3/deu", "deu", STRONG),
        ("https://licences.example/by-nc/4.0/legalcode", "CC-BY-NC-4.0", 0.5),
    ],
)
def test_the_first_hit(value, code, least):
    hit = INDEX.search(value, aim=Preference(["v"]))[0]
    assert CODES[hit.concept] == code
    assert hit.score >= least


@pytest.mark.parametrize(
    "value",
    ["GNU General Public License v1.0 only", "CC BY 2.5", "Type 3 diabetes", "http://other.example/26"],
)
def test_another_number_is_never_likely(value):
    hits = INDEX.search(value)
    assert hits
    assert all(hit.score < LIKELY and hit.chance < 0.5 for hit in hits)


def test_a_shared_name_means_the_best_known_concept():
    concepts = {f"x{number}": (f"Language {number}", {}) for number in range(40)}
    concepts |= {"rge": ("Romano-Greek", {}), "grc": ("Ancient Greek", {})}
    concepts["ell"] = "Modern Greek (1453-)", {"notation": ["el"]}
    assert list(concepts)[index_of(concepts).search("Greek")[0].concept] == "ell"


@pytest.mark.parametrize(("context", "meant"), [(4, 0), (5, 1)])
def test_the_other_values_of_the_records_decide_between_equals(context, meant):
    names = ["Neurobiology", "Neurobiology", "Biology", "Medicine", "Botany", "Surgery"]
    index = index_of({f"c{n}": (name, {}) for n, name in enumerate(names)}, {0: [2], 4: [2], 1: [3], 5: [3]})
    assert index.search_many([Question("neurobiology", context=[context])])[0][0].concept == meant


def test_a_concept_of_the_preferred_vocabulary_beats_a_keyword_that_nearly_matches():
    own, keywords = (
        [IncrementalIndex.of(entries_of(id_, "urn:x", label, "", {}))]
        for id_, label in enumerate(["Slovenian", "Slovenes"])
    )
    hits = Index({"own": own, "keywords": keywords}).search(
        "Slovene", aim=Preference(["own"], last_resort="keywords")
    )
    assert [hit.concept for hit in hits] == [0, 1]
    assert hits[0].chance > hits[1].chance


def languages():
    codes = map("".join, product("bcdfg", "aeiou", "klmn"))
    concepts = {code: (f"{'Old ' * (at % 2)}Tongue{at // 2}", {}) for at, code in enumerate(codes)}
    concepts |= {"mwe": ("Mwera", {}), "isl": ("Icelandic", {}), "ner": ("Yahadian", {})}
    concepts["method"] = "Named entity recognition", {"altLabel": {"en": ["NER"]}}
    return index_of(concepts)


def test_a_name_that_only_looks_alike_is_no_keyword():
    index, keywords = languages(), Preference(["keywords"], 0.95)
    assert index.search("MWEs", aim=Preference(["v"]))[0].chance > 0.1
    assert all(hit.chance < 0.01 for hit in index.search("MWEs", aim=keywords))
    assert index.search("Icelandik", aim=keywords)[0].chance > 0.5


def test_a_code_by_chance_leaves_the_odds_to_a_synonym():
    synonym, code = languages().search("NER", aim=Preference(["keywords"], 0.95))[:2]
    assert (synonym.text, code.text) == ("NER", "ner")
    assert code.chance < (1 - synonym.chance - code.chance) / 5


def test_a_word_that_tells_concepts_apart_is_no_mere_remark():
    old, mainly = (languages().search(f"Icelandic ({word})")[0] for word in ("Old", "mainly"))
    assert old.text == mainly.text == "Icelandic"
    assert old.chance < 0.5 < mainly.chance
