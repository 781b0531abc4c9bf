"""Why a concept is suggested, in words for a curator."""

from vocabularies.similarity.entries import ConceptText, TextKind
from vocabularies.similarity.phrases import Phrase
from vocabularies.similarity.query import Query
from vocabularies.similarity.words import stem

DEFINED = "Shares words with its definition"


def _named(entry: ConceptText) -> str:
    if entry.kind is TextKind.REMEMBERED:
        return f"“{entry.text}”, which was mapped here before"
    return f"{entry.kind.noun} “{entry.text}”"


def same(entry: ConceptText) -> str:
    if entry.kind is TextKind.REMEMBERED:
        return f"“{entry.text}” was mapped here before"
    return f"{entry.kind.noun.capitalize()} “{entry.text}”"


def reason(query: Query, entry: ConceptText) -> str:
    value, label = query.phrase, Phrase.of(entry.text)
    if value.words == label.words:
        return same(entry)
    return f"{_relation(query, label)} {_named(entry)}"


def meaning(entry: ConceptText) -> str:
    return f"Close in meaning to {_named(entry)}"


def _relation(query: Query, label: Phrase) -> str:
    value = query.phrase
    if sorted(value.words) == sorted(label.words):
        return "Same words as"
    ours, theirs = set(query.stems), set(map(stem, label.words))
    if ours == theirs or value.joined() == label.joined():
        return "Same word stems as"
    if query.abbreviation and query.abbreviation == label.initials():
        return "Initials of"
    if label.words == [value.initials()]:
        return "Spells out"
    if len(value.words) == len(label.words) and all(map(str.startswith, label.words, value.words)):
        return "Short for"
    if ours < theirs:
        return "Part of"
    if _main_stems(label) <= ours:
        return "Contains"
    if (main := _main_stems(value)) <= theirs:
        return "Part of"
    return "Shares words with" if main & theirs else "Spelt like"


def _main_stems(phrase: Phrase) -> set[str]:
    most = max(phrase.emphasis)
    return {stem(word) for word, emphasis in zip(*phrase, strict=True) if emphasis == most}
