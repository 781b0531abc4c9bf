from curation.cleaning.parents import suggest_parents, tree_of
from curation.cleaning.sheets import ParentSheet
from curation.sheet.kinds import Answer
from mappings.history.log import undo
from tests.fixtures.catalogue import ACT
from tests.fixtures.cleaning import K, apply
from vocabularies.actions import save_vocabulary
from vocabularies.imports import import_skos
from vocabularies.models import Concept


def parents(uri):
    return [each.uri for each in Concept.objects.get(uri=uri).broader.all()]


def test_the_sheet_puts_a_concept_under_the_one_that_its_label_names(messy, curator):
    assert [(row.subject, row.answer.concepts) for row in ParentSheet().rows()] == [
        ("oral history", (K + "history",))
    ]
    decision = apply(curator, ParentSheet()).decision
    assert parents(K + "oral") == [K + "history"]
    assert list(ParentSheet().rows()) == []
    undo(curator, decision)
    assert parents(K + "oral") == []


def test_a_parent_is_of_the_same_vocabulary(messy, curator):
    sheet = ParentSheet()
    (row,) = sheet.rows()
    row.answer = Answer("move", (ACT + "analysing",))
    assert "same vocabulary" in sheet.plan([row]).refused[row.key]


def test_a_concept_goes_where_similar_ones_are_and_never_below_itself(db):
    vocabulary = save_vocabulary("music")
    rows = [
        "strings,Strings,",
        "a,bass guitar,strings",
        "b,steel guitar,strings",
        "c,electric guitar,",
        "d,violin,strings",
    ]
    rows += ["e,electric guitar amplifier,c", "wind,Wind,", "f,oboe,wind"]
    import_skos(vocabulary, "music.csv", "\n".join(["code,label,broader", *rows]).encode())
    (found,) = suggest_parents(
        vocabulary, [Concept.objects.get(label="electric guitar")], tree_of(vocabulary)
    )
    assert (found[0].concept.label, found[0].reason) == ("Strings", "Similar concepts are under this")
    assert not [each for each in found if "electric" in each.concept.label]
