import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vocabularies.similarity import incremental_index
from vocabularies.similarity.entries import LIKELY, STRONG, WEAK, ConceptText, TextKind, entries_of
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.index import Index, Preference

CONCEPTS = {
    "Named Entity Recognition": {"altLabel": {"en": ["NER"]}},
    "Network Analysis": {"prefLabel": {"de": ["Netzwerkanalyse"]}, "hiddenLabel": {"": ["SNA"]}},
    "Analysis": {},
    "Lemmatizing": {},
    "Principal Component Analysis": {},
    "Computational linguistics": {"notation": ["602011"]},
    "Visual Analysis": {"closeMatch": ["http://old.example/?id=32&/info-graphics", "http://old.example/Q42"]},
    "History, Archaeology": {},
    "Georeferencing": {},
    "Annotating": {},
    "Ukrainian": {"exactMatch": ["http://example.org/iso/uk"]},
    "English": {},
    "Old English (ca. 450-1100)": {},
    "C": {},
    "C++": {},
    "OCR": {},
}
LABELS = list(CONCEPTS)
ENTRIES = [
    entry
    for id_, (label, details) in enumerate(CONCEPTS.items())
    for entry in entries_of(id_, f"http://example.org/c{id_}", label, "", details)
]
INDEX = Index({"v": [IncrementalIndex.of(ENTRIES)]})


@pytest.mark.parametrize(
    ("value", "label", "least", "reason"),
    [
        ("network-analysis", "Network Analysis", 1, "Label “Network Analysis”"),
        ("NER", "Named Entity Recognition", STRONG, "Synonym “NER”"),
        ("sna", "Network Analysis", STRONG, "Hidden label “SNA”"),
        ("Netzwerkanalyse", "Network Analysis", STRONG, "Translated label “Netzwerkanalyse”"),
        ("602011", "Computational linguistics", STRONG, "Code “602011”"),
        ("info graphics", "Visual Analysis", STRONG, "Close match “info graphics”"),
        ("lemmatised", "Lemmatizing", STRONG, "Same word stems as label “Lemmatizing”"),
        ("geo-referenced", "Georeferencing", STRONG, "Same word stems as label “Georeferencing”"),
        ("Analysis, Network", "Network Analysis", STRONG, "Same words as label “Network Analysis”"),
        ("Ukranian", "Ukrainian", LIKELY, "Spelt like label “Ukrainian”"),
        ("PCA", LABELS[4], LIKELY, "Initials of label “Principal Component Analysis”"),
        ("optical character recognition", "OCR", LIKELY, "Spells out label “OCR”"),
        ("comp. ling.", "Computational linguistics", LIKELY, "Short for label “Computational linguistics”"),
        ("history", "History, Archaeology", 0.5, "Part of label “History, Archaeology”"),
        ("English (Scottish)", "English", LIKELY, "Contains label “English”"),
        ("English (Old)", LABELS[12], LIKELY, "Part of label “Old English (ca. 450-1100)”"),
        ("c++", "C++", 1, "Label “C++”"),
    ],
)
def test_the_first_hit(value, label, least, reason):
    hit = INDEX.search(value)[0]
    assert (LABELS[hit.concept], hit.reason) == (label, reason)
    assert hit.score >= least


def test_each_item_of_a_list_is_found():
    hits = INDEX.search("lemmatised/NER")
    assert [LABELS[hit.concept] for hit in hits] == ["Lemmatizing", "Named Entity Recognition"]


@pytest.mark.parametrize(
    "value", ["", " - ", "see description", "unannotated", "Q42", "of the", "3 languages"]
)
def test_junk_gets_nothing(value):
    assert INDEX.search(value) == []


def test_a_short_code_counts_fully_only_where_it_is_expected():
    assert INDEX.search("uk")[0].score < LIKELY
    assert INDEX.search("uk", aim=Preference(["v"]))[0].score >= STRONG


def test_the_aim_comes_first_and_the_rest_follows():
    index = Index(
        {
            "a": [IncrementalIndex.of([ConceptText(1, "Maps")])],
            "b": [IncrementalIndex.of([ConceptText(2, "Mapping")])],
        }
    )
    assert [hit.concept for hit in index.search("maps")] == [1, 2]
    assert [hit.concept for hit in index.search("maps", aim=Preference(["b"]))] == [2, 1]


def test_a_remembered_value_beats_an_equal_label():
    index = Index(
        {
            "v": [
                IncrementalIndex.of([ConceptText(1, "Nepali")]),
                IncrementalIndex.of([ConceptText(2, "nepali", TextKind.REMEMBERED)]),
            ]
        }
    )
    first, second = index.search("Nepali")
    assert (first[:3], second[:3]) == ((2, 1, "“nepali” was mapped here before"), (1, 1, "Label “Nepali”"))
    assert first.chance > 0.9


def test_a_shelf_of_codes_alone_can_change():
    before = IncrementalIndex.of([ConceptText(1, "1234", TextKind.CODE)])
    assert [hit.concept for hit in Index({"v": [before]}).search("1234")] == [1]
    assert Index({"v": [before.holding([])]}).search("1234") == []


def test_a_small_change_keeps_the_large_segment(monkeypatch):
    monkeypatch.setattr(incremental_index, "MOST_RECENT", 1)
    before = IncrementalIndex.of(ENTRIES)
    after = before.holding([*ENTRIES, ConceptText(99, "Parsing")])
    assert next(after.segments())[0] is next(before.segments())[0]
    assert Index({"v": [after]}).search("parsed")[0].concept == 99
    assert Index({"v": [before]}).search("parsed") == []
    assert len(list(after.holding([*ENTRIES, ConceptText(98, "a"), ConceptText(99, "b")]).segments())) == 1


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from(ENTRIES), unique=True), min_size=1, max_size=4))
def test_a_changed_shelf_holds_what_a_fresh_one_would(versions):
    changed = IncrementalIndex()
    for entries in versions:
        changed = changed.holding(entries)
    for entry in ENTRIES:
        ours, fresh = (
            {hit.concept for hit in Index({"v": [s]}).search(entry.text) if hit.score >= 0.9}
            for s in (changed, IncrementalIndex.of(versions[-1]))
        )
        assert ours == fresh


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("ab (),/.+ and"), st.text() | st.text("ab (),/.+ and"))
def test_any_text_gives_falling_scores_within_bounds(value, label):
    index = Index(
        {"v": [IncrementalIndex.of(ENTRIES[:3])], "w": [IncrementalIndex.of([ConceptText(99, label)])]}
    )
    for text in (value, label):
        scores = [hit.score for hit in index.search(text)]
        assert scores == sorted(scores, reverse=True)
        assert all(WEAK <= score <= 1 for score in scores)


def test_a_word_of_a_definition_is_a_faint_lead():
    details = {"definition": {"en": ["Making websites."]}}
    index = Index({"v": [IncrementalIndex.of(entries_of(1, "urn:c:1", "Online publishing", "", details))]})
    [hit] = index.search("website")
    assert WEAK <= hit.score < LIKELY
    assert hit.reason == "Shares words with its definition"
