"""Families: waiting values that a curator decides together, and the pattern that a family may be."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from vocabularies.similarity.variants import clusters, variant_key

_NUMBER = r"\d[\d.,]*"
_WHOLE_NUMBER = re.compile(rf"(?<![\w.]){_NUMBER}(?![\w])")
_ADDRESS = re.compile(r"(?:https?://([^/\s]+/)|(urn:[\w-]+:|info:[\w-]+/))\S*", re.IGNORECASE)
_MEDIA_TYPE = re.compile(
    r"(application|audio|font|image|message|model|multipart|text|video)/[a-z0-9][\w.+-]*(?:\s*;.*)?", re.I
)
_ANY_SUBTYPE = r"[\w.+-]+(\s*;.*)?"
_MARKUP = re.compile(r"</?[a-z][a-z0-9]*(?:\s[^<>]*)?/?>", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_LONGEST_PHRASE = 8
_FEWEST_IN_PATTERN = 3
_MOST_SHAPES = 6
"""A pattern of more alternatives than this is only a list of the values."""


class Member(NamedTuple):
    """A waiting value, with what is recommended for it."""

    text: str
    property: str = ""
    action: str = ""
    concepts: tuple[str, ...] = ()
    """The labels of those that it is to be mapped to."""
    confidence: float = 1


_Group = list[Member]
_Found = Iterator[tuple[str, _Group]]


def families(members: Sequence[Member]) -> list[str]:
    """The name of each member's family, or an empty text. The order of the members does not matter."""
    names: dict[Member, str] = {}
    by_shape = (_addresses, _media_types, _numbered, _markup)
    for find in (*by_shape, _spellings, _variants, _lists, _sentences, _phrases):
        for name, group in list(find(sorted(set(members) - names.keys()))):
            names |= dict.fromkeys(group, name)
    return [names.get(member, "") for member in members]


def pattern_of(texts: Sequence[str]) -> str:
    """A regular expression for these texts and their like, or nothing if they follow no pattern."""
    if len(set(texts)) < _FEWEST_IN_PATTERN:
        return ""
    if all(map(_ADDRESS.fullmatch, texts)):
        prefix = _prefix(texts)
        scheme = "https?://" * texts[0].lower().startswith("http")
        return f"{scheme}{_escaped(prefix)}.+" if prefix else ""
    if all(map(_MEDIA_TYPE.fullmatch, texts)):
        return _either({text.split("/")[0].lower() for text in texts}) + f"/{_ANY_SUBTYPE}"
    numbers = defaultdict(set)
    for text in texts:
        shape = _NUMBER.join(map(_escaped, _WHOLE_NUMBER.split(text.lower())))
        # `GPL 3` and `GPL 3.0` have one number, and say nothing about `GPL 2`.
        numbers[shape].add(tuple(each.split(".")[0] for each in _WHOLE_NUMBER.findall(text)))
    varied = [shape for shape, found in numbers.items() if len(found) >= _FEWEST_IN_PATTERN]
    return "|".join(sorted(varied, key=lambda shape: (-len(numbers[shape]), shape))[:_MOST_SHAPES])


def in_words(pattern: str) -> str:
    """What `pattern_of` gave, for those who do not read regular expressions."""
    for piece, word in {_NUMBER: "N", _ANY_SUBTYPE: "…", "https?": "http(s)", ".+": "…"}.items():
        pattern = pattern.replace(piece, word)
    return re.sub(r"\\(.)|\|", lambda found: found[1] or " or ", pattern)


def _grouped(members: _Group, key: Callable[[Member], object], least: int) -> list[_Group]:
    """The groups of at least that many members with one key. A false key joins none."""
    groups = defaultdict(list)
    for member in members:
        if shared := key(member):
            groups[shared].append(member)
    return [group for group in groups.values() if len(group) >= least]


def _addresses(members: _Group) -> _Found:
    def host(member: Member) -> str:
        found = _ADDRESS.fullmatch(member.text)
        return (found[1] or found[2]).lower() if found else ""

    for of_host in _grouped(members, host, 2):
        # One host may serve several schemes. Those with few values stay together.
        folders = _grouped(of_host, lambda member: _prefix([member.text]), 3)
        rest = sorted(set(of_host).difference(*folders))
        for group in [*folders, *[rest] * (len(rest) > 1)]:
            yield f"URIs under {_prefix([each.text for each in group]) or host(group[0])}", group


def _prefix(addresses: Sequence[str]) -> str:
    """What they start with, up to a separator and without `http://`. Empty if they share no host."""
    bare = [re.sub(r"(?i)^https?://", "", each).rstrip("/") for each in addresses]
    shared = commonprefix(bare)  # noqa: RUF071 (they are no paths)
    return shared[: max(map(shared.rfind, "/#:=")) + 1]


def _media_types(members: _Group) -> _Found:
    for group in _grouped(members, lambda member: bool(_MEDIA_TYPE.fullmatch(member.text)), 2):
        yield "Media types", group


def _numbered(members: _Group) -> _Found:
    """`3 languages` with `More than 50 languages`; but `GPL 2` and `GPL 3` mean different concepts."""

    def counted(member: Member) -> object:
        *before, after = _WHOLE_NUMBER.split(member.text.lower())
        if not before:
            return None
        words = variant_key(after) if _WORD.search(after) and len(before) == 1 else (*before, after)
        return member.property, words

    for group in _grouped(members, counted, 3):
        meanings = Counter(member.concepts for member in group)
        if meanings.most_common(1)[0][1] * 2 > len(group):
            yield _commonest([_WHOLE_NUMBER.sub("N", member.text) for member in group]), group


def _markup(members: _Group) -> _Found:
    for group in _grouped(members, lambda member: bool(_MARKUP.search(member.text)), 2):
        yield "Values with HTML", group


def _spellings(members: _Group) -> _Found:
    """Those that go to the same concepts. A candidate that others go to is with them.

    Those that more likely go elsewhere are kept apart, so that they are not ticked with the sure ones.
    """
    wanted = {member.concepts for member in members}

    def meaning(member: Member) -> tuple[str, ...]:
        return tuple(sorted(member.concepts)) or ((member.text,) if (member.text,) in wanted else ())

    waiting = {(member.text,) for member in members}

    def name(member: Member) -> str:
        meant = meaning(member)
        doubtful = member.confidence < 0.5 and meant not in waiting
        return f"{'Perhaps' if doubtful else 'Spellings of'} {' and '.join(meant)}" if meant else ""

    for group in _grouped(members, name, 2):
        yield name(group[0]), group


def _variants(members: _Group) -> _Found:
    unmapped = [member for member in members if not member.concepts]
    first = {text: texts[0] for texts in clusters(member.text for member in unmapped) for text in texts}
    for group in _grouped(unmapped, lambda member: first.get(member.text), 2):
        yield f"Variants of {first[group[0].text]}", group


def _lists(members: _Group) -> _Found:
    for group in _grouped(members, lambda member: member.action == "split" and (member.property,), 3):
        yield f"Lists in {group[0].property}" if group[0].property else "Lists", group


def _sentences(members: _Group) -> _Found:
    for group in _grouped(members, lambda member: len(member.text.split()) > _LONGEST_PHRASE, 3):
        yield "Long descriptions", group


def _phrases(members: _Group) -> _Found:
    """Values of one property that have the same action, and end or else start with the same word."""

    def words(member: Member) -> list[str]:
        return _WORD.findall(member.text.split("(")[0].lower()) if member.text[0].isalpha() else []

    left = set(members)
    for end in (-1, 0):

        def shared(member: Member, end: int = end) -> object:
            found = words(member)
            return found and len(found[end]) > 2 and (member.property, member.action, variant_key(found[end]))

        for group in _grouped(sorted(left), shared, 4):
            left.difference_update(group)
            word = _commonest([words(member)[end] for member in group])
            yield f"… {word}" if end else f"{word} …", group


def _commonest(texts: list[str]) -> str:
    counts = Counter(texts)
    return min(counts, key=lambda text: (-counts[text], len(text), text))


def _either(choices: set[str]) -> str:
    return min(choices) if len(choices) == 1 else f"({'|'.join(sorted(choices))})"


def _escaped(text: str) -> str:
    """`re.escape` also marks spaces and hyphens, which makes a rule hard to read."""
    return _SPECIAL.sub(r"\\\g<0>", text)
