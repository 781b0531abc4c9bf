"""Readable labels from codes and damaged texts, and the rules of SKOS for a concept's labels."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from kgportal.formats.html import plain_text
from vocabularies.quality.findings import Finding, Fix, Kind
from vocabularies.skos.codes import decoded
from vocabularies.skos.data import LABELS, ConceptData, best_text

_NAMES = {"prefLabel": "its preferred label", "altLabel": "a synonym", "hiddenLabel": "a hidden label"}
_SUSPECT = re.compile(r"""[<&%()\[\]ÃÂâ]|\s\s|[^\S ]|^[\s,;"]|[\s,;]$""")
_ENCODED = re.compile(r"\S*%(?:2[0-9A-F]|[C-E][0-9A-F]%[89AB][0-9A-F])\S*")
_LOOSE_END = re.compile(r"\s*\((?:e\.g\.|i\.e\.)?$")
# Not `iPhone` or `spaCy`: each part is a word.
_CAMEL_CASE = re.compile(r"(?:[a-z]{3,}|\d+[a-z]+)(?:[A-Z][a-z]{2,}|(?:Of|As|To|In|On)(?=[A-Z]))+")
_SNAKE_CASE = re.compile(r"[^\W\d_]+(?:_[^\W\d_]+)+")
_OPAQUE = re.compile(
    r"(?:[A-Za-z]?|concept|term|id|[A-Za-z]+(?=[_:.-]?\d{3}))[_:.-]?\d[\d_.-]*|(?:\w{1,3}_)?(?=.*\d)[0-9a-f-]{8,}"
)


def tidied(text: str) -> str:
    """Without markup, wrong encoding, stray brackets and spare white space. Most texts stay as they are."""
    if not _SUSPECT.search(text):
        return text
    mended = decoded(text) if _ENCODED.fullmatch(text) else text
    with suppress(UnicodeError):  # Only UTF-8 that was read as Windows-1252 survives this.
        mended = mended.encode("cp1252").decode()
    return _balanced(plain_text(mended).strip(" ,;")) or text


def _balanced(text: str) -> str:
    """Splitting `relations (hypernymy, hyponymy)` at its comma leaves one bracket on each side."""
    if "[" in text or "]" in text:  # An interval, such as [0, 5).
        return text
    if text.count("(") == text.count(")") + 1:
        return _LOOSE_END.sub("", text) if _LOOSE_END.search(text) else text + ")"
    return text.removesuffix(")") if text.count(")") == text.count("(") + 1 and len(text) > 3 else text


def is_opaque(code: str) -> bool:
    """Whether a code is a mere number, such as `c_1234`, and no name, such as `mp3`."""
    return bool(_OPAQUE.fullmatch(code))


def readable(concept: ConceptData) -> str:
    """The label that a concept will have once its label's problems are fixed."""
    text = tidied(concept.label)
    if not concept.unlabelled:
        return text
    if is_opaque(text):
        return tidied(best_text(concept.details.get("altLabel", {}))) or text
    if _CAMEL_CASE.fullmatch(text):
        return re.sub("(?=[A-Z])", " ", text).lower()
    return text.replace("_", " ") if _SNAKE_CASE.fullmatch(text) else text


def label_findings(concept: ConceptData) -> Iterator[Finding]:
    uri, details = (concept.uri,), concept.details
    if concept.unlabelled:
        if not concept.deprecated:
            yield _unlabelled(concept)
    elif "prefLabel" not in details and (better := tidied(concept.label)) != concept.label:
        fix = Fix("label", label=better, property="prefLabel", language="en", old=concept.label)
        yield Finding(Kind.MARKUP, uri, fix, _damage(concept.label), 0.9)
    # A hidden label is the place for misspellings, so it may be as damaged as the values that it matches.
    for name in ("prefLabel", "altLabel"):
        for language, texts in details.get(name, {}).items():
            for text in texts:
                if (better := tidied(text)) != text:
                    fix = Fix("label", label=better, property=name, language=language, old=text)
                    yield Finding(Kind.MARKUP, uri, fix, f"{_damage(text)}: “{text[:80]}”", 0.9)
    for language, texts in details.get("prefLabel", {}).items():
        if len(texts) > 1:
            fix = Fix("label", label=tidied(min(texts, key=len)), property="prefLabel", language=language)
            reason = f"It has {len(texts)} preferred labels in one language: {', '.join(texts)}"
            yield Finding(Kind.PREFERRED, uri, fix, reason, 0.8)
    if "altLabel" in details or "hiddenLabel" in details:
        yield from _overlaps(concept)


def _unlabelled(concept: ConceptData) -> Finding:
    label = readable(concept)
    if is_opaque(label):
        reason, confidence = "Its code does not say what it is, so give it a label", 0.2
    elif label == concept.label:
        reason, confidence = "Its code spells this label", 0.98
    elif is_opaque(concept.label):
        reason, confidence = "This is its synonym", 0.8
    else:
        reason, confidence = "Its code spells this label, once that is tidied", 0.9
    fix = Fix("label", label=label, property="prefLabel", language="en")
    return Finding(Kind.UNLABELLED, (concept.uri,), fix, reason, confidence)


def _damage(text: str) -> str:
    if plain_text(text) != " ".join(text.split()):
        return "It has markup"
    return "It has stray signs or spaces" if text.isascii() and "%" not in text else "It is wrongly encoded"


def _overlaps(concept: ConceptData) -> Iterator[Finding]:
    """SKOS lets a text be only one kind of label of a concept."""
    seen = set()
    for kept, dropped in combinations(LABELS, 2):
        for language, texts in concept.details.get(dropped, {}).items():
            for text in sorted(set(texts).intersection(concept.details.get(kept, {}).get(language, ()))):
                fix = Fix("remove", property=dropped, language=language, old=text)
                if fix not in seen:
                    seen.add(fix)
                    reason = f"“{text}” is both {_NAMES[kept]} and {_NAMES[dropped]}"
                    yield Finding(Kind.OVERLAP, (concept.uri,), fix, reason, 0.99)
