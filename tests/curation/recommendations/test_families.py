import random
from collections import defaultdict

import pytest

from curation.recommendations.families import Member, families, in_words, pattern_of
from mappings.language.patterns import rule_pattern

GPL = ("GPL 3.0",)
EXPECTED = {
    "N rooms": [
        Member(text, "size", "reject") for text in ("2 rooms", "14 rooms", "1 room", "Over 30 rooms")
    ],
    "URIs under old.example/units/": [
        Member(f"{scheme}://old.example/units/{code}", "unit", "map", (code,))
        for scheme, code in [("http", "kg"), ("https", "m"), ("http", "s")]
    ],
    "URIs under old.example/": [Member("http://old.example/a/1"), Member("http://old.example/b/1")],
    "Media types": [Member("text/csv", "format", "map", ("CSV",)), Member("image/png", "format", "approve")],
    "Values with HTML": [Member("<b>new</b>"), Member('<a href="/x">see here</a>')],
    "Spellings of GPL 3.0": [
        Member(text, "licence", "map", GPL) for text in ("GPLv3", "GPL 3", "GNU GPL v3")
    ],
    "Perhaps GPL 3.0": [Member(text, "licence", "map", GPL, 0.3) for text in ("GNU", "copyleft")],
    "Spellings of glaze": [Member("glaze", "tag", "approve"), Member("glazing", "tag", "map", ("glaze",))],
    "Variants of colour": [Member("colour", "tag", "approve"), Member("colours", "tag", "approve")],
    "Lists in tag": [Member(text, "tag", "split") for text in ("oak, ash", "tin/lead", "wool and silk")],
    "Long descriptions": [
        Member(f"it was found by a man in a {place}") for place in ("well", "ditch", "pit")
    ],
    "… ware": [Member(f"{kind} ware", "tag", "approve") for kind in ("red", "grey", "table", "Samian")],
    "": [
        *(Member(f"Apache {number}", "licence", "map", (f"Apache-{number}",)) for number in "123"),
        Member("http://alone.example/x"),
        Member("text/speech alignment", "tag", "approve"),
    ],
}


def test_values_fall_into_families_in_any_order():
    members = [member for group in EXPECTED.values() for member in group]
    for seed in range(3):
        random.Random(seed).shuffle(members)
        found = defaultdict(set)
        for member, name in zip(members, families(members), strict=True):
            found[name].add(member)
        assert found == {name: set(group) for name, group in EXPECTED.items()}


@pytest.mark.parametrize(
    ("texts", "covered", "spared"),
    [
        (
            ["2 rooms", "14 Rooms", "3 rooms", "Over 30 rooms"],
            "1,200 rooms",
            ["rooms", "Over 9 rooms", "2 rooms to let"],
        ),
        (["c. 1900 (?)", "c. 1750 (?)", "c. 80 (?)"], "c. 12 (?)", ["cx 1900 (?)", "c. 1900"]),
        (
            ["http://a.example/u/kg", "https://a.example/u/km", "http://a.example/u/l"],
            "https://a.example/u/s",
            ["http://a.example/v/s"],
        ),
        (["urn:isbn:1", "urn:isbn:22", "urn:isbn:4"], "urn:isbn:3", ["urn:issn:3"]),
        (
            ["text/csv", "image/svg+xml", "text/xml"],
            "text/html; charset=utf-8",
            ["audio/ogg", "text/speech alignment"],
        ),
    ],
)
def test_a_pattern_covers_their_like_and_no_more(texts, covered, spared):
    pattern = rule_pattern(pattern_of(texts))
    assert [text for text in [covered, *spared] if pattern.covers(text)] == [covered]


@pytest.mark.parametrize(
    "texts",
    [
        ["GPL 3.0", "GPL 3", "gpl 3."],
        ["2 rooms"],
        ["2 rooms", "3 doors", "4 doors"],
        ["http://a.example/1", "http://a.example/2", "http://b.example/1"],
    ],
)
def test_some_families_are_no_pattern(texts):
    assert pattern_of(texts) == ""


def test_a_pattern_reads_plainly():
    texts = [f"{start}{number} rooms" for start in ("", "c. ") for number in (1, 2, 3)]
    assert in_words(pattern_of(texts)) == "N rooms or c. N rooms"
    assert in_words(pattern_of([f"http://a.example/u/{n}" for n in "123"])) == "http(s)://a.example/u/…"
