import pytest

from mappings.history.log import undo
from mappings.history.optimistic_lock import version_of
from mappings.models import Change
from mappings.own_concepts.edits import edit_concept
from mappings.resolution.decoded_codes import decode_stored_codes
from vocabularies.concept_states import state_of
from vocabularies.exports import export_skos
from vocabularies.imports import import_skos
from vocabularies.matching import match
from vocabularies.models import Concept, MatchKey, Vocabulary, Wording
from vocabularies.search import search
from vocabularies.skos.codes import code_of, stand_in_label

BASE = "https://v.example/"
CODES = ["%C3%96vdalian", "10+languages", "C++", "PoS+tagging", "+PoS+tagging", "Old+Norse", "plain"]
FILE = "\n".join(
    [
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .",
        *(f"<{BASE}{code}> a skos:Concept ." for code in CODES),
        f'<{BASE}non> a skos:Concept ; skos:prefLabel "old norse"@en .',
    ]
).encode()


@pytest.fixture
def vocabulary(db):
    import_skos(made := Vocabulary(code="words"), "words.ttl", FILE)
    return made


def matched(vocabulary, text):
    found = match([text], [vocabulary.pk], "en").get(text)
    return [Concept.objects.get(pk=pk).code for pk in found.concepts] if found else []


@pytest.mark.parametrize(
    ("code", "label"),
    [
        ("%C3%96vdalian", "Övdalian"),
        ("10+languages", "10 languages"),
        ("C%2B%2B", "C++"),
        ("Linux%2FPOSIX+%28C%2B%2B%29", "Linux/POSIX (C++)"),
        ("Visual%20C++", "Visual C++"),
        ("C+++programming", "C++ programming"),
        ("Semantics++relations", "Semantics relations"),
        ("Manuscript+Studies+", "Manuscript Studies"),
        ("tokenised%C2%A0", "tokenised"),
        ("a%00b", "a b"),
        *(
            (code, code)
            for code in ("C++", "C++11", "Notepad++", "LGBTQ+", "UTC+01:00", "caf%E9", "%20", "a_b")
        ),
    ],
)
def test_a_code_is_decoded_only_if_it_is_encoded(code, label):
    assert stand_in_label(BASE + code) == label


def test_a_notation_tells_that_a_slash_is_part_of_the_code():
    assert stand_in_label(BASE + "TCP/IP", ["TCP/IP"]) == "TCP/IP"


def test_it_shows_matches_and_is_found_by_its_decoded_code_but_gains_no_label(vocabulary):
    [found] = search("ovdal")
    assert (found.concept.label, found.concept.unlabelled) == ("Övdalian", True)
    assert matched(vocabulary, "övdalian") == matched(vocabulary, "%C3%96vdalian") == ["%C3%96vdalian"]
    assert matched(vocabulary, "pos tagging") == ["PoS+tagging"]
    assert matched(vocabulary, "Old Norse") == ["non"]
    assert matched(vocabulary, "C") == []
    assert export_skos(vocabulary, "turtle").count(b"prefLabel") == 1


def test_a_new_label_unlinks_no_value(vocabulary):
    concept = vocabulary.concepts.get(label="Övdalian")
    edit_concept(None, concept, {"label": "Elfdalian"}, "en", version_of(state_of(concept)))
    assert matched(vocabulary, "Övdalian") == matched(vocabulary, "Elfdalian") == [concept.code]


def test_concepts_and_decisions_that_were_stored_undecoded_are_brought_up_to_date(vocabulary):
    concept = vocabulary.concepts.get(label="10 languages")
    decision = edit_concept(
        None, concept, {"definition": "Ten of them."}, "en", version_of(state_of(concept))
    )
    for each in vocabulary.concepts.exclude(label="old norse"):
        Concept.objects.filter(pk=each.pk).update(label=each.code)
    for change in Change.objects.all():
        change.before["label"] = change.after["label"] = code_of(change.subject)
        change.save()
    MatchKey.objects.filter(kind=MatchKey.Kind.DECODED).delete()
    Wording.objects.update(text="")

    decode_stored_codes()
    assert matched(vocabulary, "Övdalian") == [search("övdalian")[0].concept.code]
    assert not import_skos(vocabulary, "words.ttl", FILE, again=True).changed
    undo(None, decision)
    concept.refresh_from_db()
    assert (concept.label, concept.details) == ("10 languages", {})
    revision = Vocabulary.objects.get(code="words").revision
    decode_stored_codes()
    assert Vocabulary.objects.get(code="words").revision == revision
