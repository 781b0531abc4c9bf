"""How a value's words stand to those of a concept's text. The ways differ much in how often they mislead."""

import re

from rapidfuzz.distance import Levenshtein, Prefix

from vocabularies.similarity.words import STOP_WORDS, WORD, fold, stem

_MOST_WORDS = 30
_SAME, _INFLECTED, _DERIVED = 1.0, 0.8, 0.5

RELATIONS = (
    *(
        "same letters",
        "reordered",
        "with its abbreviation",
        "qualified",
        "respelt",
        "initials",
        "other number",
    ),
    *("inflected", "derived", "form of one word", "form reordered", "adds a modifier", "adds a head"),
    *("lacks words", "other modifier", "other head"),
)


def relations(value: str, text: str) -> list[str]:
    """Those of `RELATIONS` that hold."""
    ours, theirs = _words(value), _words(text)
    letters, their_letters = "".join(ours), "".join(theirs)
    if letters == their_letters:
        return ["same letters"]
    if sorted(ours) == sorted(theirs):
        return ["reordered"]
    pieces = [each.strip() for each in re.split(r"[()]", value) if each.strip()] if "(" in value else []
    if any("".join(_words(each)) == their_letters for each in pieces):
        abbreviated = any(2 * sum(map(str.isupper, each)) > len(each) for each in pieces)
        return ["with its abbreviation" if abbreviated else "qualified"]
    numbers = ["other number"] if re.findall(r"\d+", value) != re.findall(r"\d+", text) else []
    slips = Levenshtein.distance(letters, their_letters, score_cutoff=2)
    same_ends = (letters[:2], letters[-1:]) == (their_letters[:2], their_letters[-1:])
    if same_ends and slips <= min(2, len(letters) / 5) and not numbers:
        return ["respelt"]
    if letters == "".join(word[:1] for word in theirs) or their_letters == "".join(word[:1] for word in ours):
        return ["initials"]
    return numbers + _by_words(ours, theirs)


def _by_words(ours: list[str], theirs: list[str]) -> list[str]:
    pairs = [[_kinship(word, other) for other in theirs] for word in ours]
    ours_found, theirs_found = list(map(max, pairs)), list(map(max, zip(*pairs, strict=True)))
    if all(ours_found) and all(theirs_found):
        form = ["inflected" if min(ours_found) >= _INFLECTED else "derived"]
        return form + (["form of one word"] if len(ours) == 1 else [] if pairs[0][0] else ["form reordered"])
    if all(theirs_found):
        return ["adds a modifier" if ours_found[-1] else "adds a head"]
    if all(ours_found):
        return ["lacks words"]
    if len(ours) == len(theirs) > 1 and ours_found.count(0) == 1:
        return ["other modifier" if ours_found[-1] else "other head"]
    # The same again, for compounds that are written as one word.
    letters, their_letters = "".join(ours), "".join(theirs)
    if letters.endswith(their_letters):
        return ["adds a modifier"]
    if letters.startswith(their_letters):
        return ["adds a head"]
    return ["lacks words"] if their_letters.startswith(letters) or their_letters.endswith(letters) else []


def _words(text: str) -> list[str]:
    words = WORD.findall(fold(text))[:_MOST_WORDS]
    return [word for word in words if word not in STOP_WORDS] or words or [""]


def _kinship(word: str, other: str) -> float:
    if word[:2] != other[:2]:
        return 0
    if word == other:
        return _SAME
    shared, (shorter, longer) = Prefix.similarity(word, other), sorted(map(len, (word, other)))
    if stem(word) == stem(other) or shared >= max(5, shorter - 1, longer - 2):
        return _INFLECTED
    return _DERIVED if shared >= max(5, 0.6 * longer) else 0
