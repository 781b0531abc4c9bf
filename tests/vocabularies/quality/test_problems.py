import logging
import random

import pytest
import rdflib
from skosify import check

from vocabularies.quality.junk import why_junk
from vocabularies.quality.labels import tidied
from vocabularies.quality.links import Hierarchy
from vocabularies.quality.parents import parts_of
from vocabularies.quality.problems import find_problems
from vocabularies.skos.reader import read_skos

EX = "https://example.org/"
HEAD = f"@prefix : <{EX}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"


def read(*descriptions):
    body = "".join(text.replace(" ", " a skos:Concept ; ", 1) + " .\n" for text in descriptions)
    return read_skos("test.ttl", (HEAD + body).encode()).concepts


def labelled(*labels):
    return [f':c{at} skos:prefLabel "{label}"@en' for at, label in enumerate(labels)]


def found(*descriptions, uses=(), closed=None):
    problems = find_problems(read(*descriptions), {EX + code: 1 for code in uses}, closed)
    return [
        (each.kind, *(uri.removeprefix(EX) for uri in each.concepts))
        for each in problems
        if each.kind != "unused"
    ]


@pytest.mark.parametrize(
    "pair",
    [
        "Topic-Model|topic model",
        "note taking|notetaking",
        "normalisation|normalization",
        "archaeology|archeology",
        "theatre|theater",
        "colour|color",
        "Ontologies|ontology",
        "ETDs|ETD",
        "tokenised|tokenization",
        "e-mail|email",
        "French and German|German and French",
        "Graphical User Interface (GUI)|graphical user interface",
        "asset managemnet|asset management|risk management",
        "Python 3|python3",
        "nineteenth-century|19th century",
        "phonetically transcribed|phonetic transcription",
        "orthographic and phonetic transcription|phonetic and orthographic transcription",
        "English (Old)|old-english",
        "history of art|art history",
    ],
)
def test_spellings_of_one_name_are_duplicates(pair):
    assert [(kind, {*codes}) for kind, *codes in found(*labelled(*pair.split("|")))] == [
        ("duplicate", {"c0", "c1"})
    ]


@pytest.mark.parametrize(
    "labels",
    [
        "C|C++|C#",
        "Python 2|Python 3|Python",
        "type 1 diabetes|type 2 diabetes|type I|type II",
        "GPL 1.0|GPL 10|GPL 1 0",
        "CD4+ cell|CD4- cell|CD4 cell",
        ".NET|net",
        "HTTP|HTTPS",
        "economic|economics",
        "editing|edition",
        "market|marketing",
        "contact law|contract law",
        "Austria|Australia|Austrian",
        "German|Germans",
        "right|rights",
        "a typical case|atypical case",
        "mW|MW|Co|CO",
        "hypertension|hypotension",
        "English to French|French to English",
        "18th century|19th century",
        "Spanish (Argentina)|Spanish (Spain)|Spanish",
    ],
)
def test_names_that_differ_a_little_are_no_duplicates(labels):
    assert found(*labelled(*labels.split("|"))) == []


def test_homonyms_are_told_apart_by_place_definition_translation_or_link():
    planet, metal = (f':{code} skos:prefLabel "Mercury"@en' for code in ("planet", "metal"))
    tops = labelled("Astronomy", "Chemistry")
    assert found(*tops, f"{planet}; skos:broader :c0", f"{metal}; skos:broader :c1") == []
    assert found(f'{planet}; skos:definition "A planet"@en', f'{metal}; skos:definition "A metal"@en') == []
    assert found(f'{planet}, "Merkur"@de', f'{metal}, "Quecksilber"@de') == []
    assert found(planet, f"{metal}; skos:broader :planet") == []
    assert found(planet, f"{metal}; skos:related :planet") == []
    assert found(':a skos:prefLabel "gift"@en', ':b skos:prefLabel "Gift"@de') == []
    placed = [f"{planet}; skos:broader :c0", f"{metal}; skos:broader :c1"]
    assert found(*tops, *placed, ':x skos:prefLabel "mercury"@en') == []
    assert found(*tops, placed[0], metal) == [("duplicate", "metal", "planet")]
    assert found(*tops, placed[0], f"{metal}; skos:broader :c0") == [("duplicate", "planet", "metal")]


def test_the_duplicate_that_records_use_stays():
    assert found(*labelled("map", "maps", "Maps"), uses=["c1"]) == [
        ("duplicate", "c2", "c1"),
        ("duplicate", "c0", "c1"),
    ]


def test_the_double_of_a_closed_concept():
    closed = {"activities": list(read(':act skos:prefLabel "Web Scraping"@en').values())}
    assert found(*labelled("web-scraping", "web"), closed=closed) == [("double", "c0", "act")]


@pytest.mark.parametrize(
    ("code", "label", "sure"),
    [
        ("%C3%96vdalian", "Övdalian", True),
        ("costOfLiving", "cost of living", True),
        ("iPhone", "iPhone", True),
        ("%3Cb%3EELAN%3C%2Fb%3E", "ELAN", True),
        ("c_1234", "c_1234", False),
    ],
)
def test_a_label_is_proposed_from_the_code(code, label, sure):
    first = find_problems(read(f"<{EX}{code}> skos:inScheme :"), {})[0]
    assert (first.kind, first.fix.label, first.confidence > 0.5) == ("unlabelled", label, sure)


def test_a_deprecated_concept_needs_no_label():
    assert found(":old <http://www.w3.org/2002/07/owl#deprecated> true", ":new skos:inScheme :") == [
        ("unlabelled", "new")
    ]


@pytest.mark.parametrize(
    ("text", "better"),
    [
        ("R&amp;D", "R&D"),
        ("cafÃ©", "café"),
        ("oral%20history", "oral history"),
        ("hyponymy)", "hyponymy"),
        ("relations (hypernymy", "relations (hypernymy)"),
        *((text, text) for text in ("List<String>", "pH < 7", "100% cotton", "[0, 5)", "Âge", "a) first")),
    ],
)
def test_tidying(text, better):
    assert tidied(text) == better


def test_junk():
    junk = ["n/a", "None", "???", "see description", "Approx. 20 languages", "and more", "(some Sorbian)"]
    junk += ["the subset is manually annotated with speaker and time", "not annotated yet"]
    junk += ["annotated with extensive metadata", "partly annotated corpus. Annotation not accessible online"]
    names = [
        "R",
        "C++",
        "3D",
        "1984",
        "NA",
        "No",
        "€",
        "1000 Genomes",
        "Null hypothesis",
        "(Meta)data",
        "Android",
        "Made in Italy",
        "linked open data",
    ]
    names += ["Creative Commons Attribution Non Commercial No Derivatives 4.0 International"]
    assert [text for text in junk + names if why_junk(text)] == junk


def test_a_class_named_other_is_no_junk():
    assert found(*labelled("Other")) == [("junk", "c0")]
    assert found(*labelled("Crafts"), ':x skos:prefLabel "Other"@en; skos:broader :c0') == []


def test_a_concept_is_in_use_if_one_below_it_is():
    concepts = read(*labelled("Art", "Law"), ':x skos:prefLabel "Opera"@en; skos:broader :c0')
    assert [each.concepts for each in find_problems(concepts, {EX + "x": 2})] == [(EX + "c1",)]


def test_the_rules_of_skos():
    assert found(
        ':a skos:prefLabel "Art"@en, "The arts"@en; skos:broader :b',
        ':b skos:prefLabel "Craft"@en; skos:altLabel "Craft"@en; skos:broader :a',
        ':top skos:prefLabel "Science"@en',
        ':mid skos:prefLabel "Physics"@en; skos:broader :top',
        ':low skos:prefLabel "Optics"@en; skos:broader :top, :mid; skos:related :top',
    ) == [
        ("cycle", "a", "b"),
        ("redundant", "low", "top", "mid"),
        ("clash", "low", "top"),
        ("preferred", "a"),
        ("overlap", "b"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_skosify_finds_nothing_once_random_links_are_fixed(seed, caplog):
    chance = random.Random(seed)
    links = {
        (f"n{chance.randrange(12)}", name, f"n{chance.randrange(12)}")
        for name in ["broader"] * 20 + ["related"] * 5
    }
    described = [f':n{at} skos:prefLabel "Name {at}"@en' for at in range(12)]
    concepts = read(*described, *(f":{one} skos:{name} :{other}" for one, name, other in sorted(links)))
    for each in find_problems(concepts, {}):
        ends = (each.concepts[0].removeprefix(EX), each.fix.property, each.fix.old.removeprefix(EX))
        links -= {ends, ends[::-1]} if each.fix.property == "related" else {ends}
    graph = rdflib.Graph().parse(
        data=HEAD + "".join(f":{a} skos:{b} :{c} . :{a} a skos:Concept ." for a, b, c in links)
    )
    with caplog.at_level(logging.WARNING):
        for skosify_check in (
            check.hierarchy_cycles,
            check.disjoint_relations,
            check.hierarchical_redundancy,
        ):
            skosify_check(graph)
    assert len(links) > 4
    assert caplog.messages == []


def test_a_hierarchy_may_be_deeper_than_the_stack():
    hierarchy = Hierarchy({str(at): [str(at - 1)] for at in range(1, 5000)})
    assert hierarchy.is_above("0", "4999")
    assert not hierarchy.is_above("4999", "0")


def sureness(*labels):
    problems = find_problems(read(*labelled(*labels)), {})
    return {each.concepts: each.confidence for each in problems if each.kind == "duplicate"}


@pytest.mark.parametrize(
    ("short", "name", "likely"),
    [
        ("NLP", "Natural Language Processing", False),
        ("POS", "parts-of-speech", False),
        ("VREs", "virtual research environment", False),
        ("ner", "named entity recognition", False),
        ("BMP", "Bitmap (BMP)", True),
        ("OCR", "OCR (optical character recognition)", True),
        ("OCR (optical character recognition)", "Optical character recognition", True),
        ("natural language processing (NLP)", "Natural language processing", True),
    ],
)
def test_an_acronym_goes_into_its_name_and_initials_alone_are_doubtful(short, name, likely):
    ((pair, sure),) = sureness(short, name).items()
    assert (pair, sure >= 0.6) == ((EX + "c0", EX + "c1"), likely)


@pytest.mark.parametrize(
    "labels",
    [
        "NLP|natural language processing|neuro linguistic programming",
        "art|art history|augmented reality tools",
        "USA|Paris (USA)",
        "AI|Amnesty International",
        "Portuguese|Portuguese (BR)",
    ],
)
def test_letters_that_may_fit_by_chance_are_no_acronym(labels):
    assert sureness(*labels.split("|")) == {}


def test_a_slip_of_a_spelling_that_is_merged_too_and_no_merges_in_a_ring():
    merges = dict(list(sureness("archaeology", "archeology", "archaeolgy")))
    assert merges == {EX + "c0": EX + "c1", EX + "c2": EX + "c0"}


def test_another_name_of_a_closed_concept_is_its_double():
    persian = ':fas skos:prefLabel "Persian"@en, "persan"@fr; skos:altLabel "Farsi"@en, "per"@en'
    closed = {"languages": list(read(persian).values())}
    assert found(*labelled("persian", "Farsi", "per", "Persan"), closed=closed) == [
        ("double", "c0", "fas"),
        ("double", "c1", "fas"),
    ]


def test_the_rules_of_english_leave_other_languages_alone():
    def french(*labels):
        return [text.replace("@en", "@fr") for text in labelled(*labels)]

    assert found(*french("cour", "cours", "fil", "fils", "Nil", "or blanc")) == []
    assert found(*french("cour"), ':x skos:prefLabel "cours"') == []
    assert found(*french("Histoire orale", "histoire orale")) == [("duplicate", "c1", "c0")]
    assert find_problems(read(*french("pêche", "péché")), {})[0].confidence < 0.5


def test_the_head_of_a_label():
    def heads(*arguments):
        return {part.key for part in parts_of(*arguments) if part.head}

    assert "history" in heads("oral history")
    assert "fiction" not in heads("non-fiction") | heads("poetry and fiction")
    assert heads("histoire orale", False) == set()
