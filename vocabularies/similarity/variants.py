"""Spellings of one value, which a curator decides together.

A wrong member costs more than a missing one, since one decision then mislabels records unseen. So numbers,
symbols and the order of words all tell values apart.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from kgportal.text import key_of
from vocabularies.similarity.words import WORD, fold, inflection

_LIST = re.compile(r"(?<!\d)[,/]|[,/](?!\d)|;| & | and ")
_TOKEN = re.compile(rf"{WORD.pattern}|[^\s()\[\]\"'‘’“”]")
_SHORTEST_SLIP = 7
_RARE = 2


def variant_key(text: str) -> str:
    """What `tokenised`, `Tokenization` and `tokenisation` share. It depends on nothing but the text."""
    return _key(_items(text)) or key_of(text)


def clusters(labels: Iterable[str], *, near: bool = True) -> list[list[str]]:
    """The groups of two or more distinct labels that are variants. Groups and members keep the given order.

    With `near`, a label also joins the group that it would be in but for one typo.
    """
    items = {label: _items(label) for label in labels}
    keys = {label: _key(parts) or key_of(label) for label, parts in items.items()}
    moves = _slips(items, keys) if near else {}
    groups = defaultdict(list)
    for label, key in keys.items():
        groups[moves.get(key, key)].append(label)
    return [group for group in groups.values() if len(group) > 1]


def _items(text: str) -> list[list[str]]:
    """The words and symbols of each item that the text lists."""
    return [_TOKEN.findall(item) for item in _LIST.split(fold(key_of(text)).rstrip(". "))]


def _key(items: list[list[str]]) -> str:
    return ";".join(sorted(filter(None, map(_joined, items))))


def _joined(tokens: list[str]) -> str:
    """Stems run together, so that `word forms` is `wordforms`; but `1 2` is not `12`."""
    key = ""
    for token in tokens:
        root, action = inflection(token)
        if key[-1:].isdigit() and root[0].isdigit():
            key += " "
        # The mark keeps `marketing` from `market`.
        key += root + "~" * action
    return key


def _slips(items: dict[str, list[list[str]]], keys: dict[str, str]) -> dict[str, str]:
    """For each key that looks like a typo, the key that was meant."""
    counts = Counter(token for parts in items.values() for part in parts for token in part)
    meant = defaultdict(list)
    for word in counts:
        for other in filter(counts.__contains__, mistypings(word)):
            wrong, right = sorted((word, other), key=lambda w: (counts[w], len(w), w))
            # A word that many labels use is a word in its own right.
            if counts[wrong] <= _RARE:
                meant[wrong].append(right)

    known = set(keys.values())
    targets = defaultdict(set)
    for label, parts in items.items():
        for wrong in {token for part in parts for token in part if token in meant}:
            for right in meant[wrong]:
                key = _key([[right if token == wrong else token for token in part] for part in parts])
                if key in known and key != keys[label]:
                    targets[keys[label]].add(key)
    # A typo with two possible corrections is left alone, and corrections do not chain.
    return {key: min(to) for key, to in targets.items() if len(to) == 1 and min(to) not in targets}


def mistypings(word: str) -> Iterator[str]:
    """The word with an inner letter dropped, or two swapped.

    A changed letter, or a change at either end, too often makes another word: `phonemic` and `phonetic`,
    `typical` and `atypical`, `Austria` and `Austrian`.
    """
    if len(word) >= _SHORTEST_SLIP and word.isalpha():
        for at in range(2, len(word) - 1):
            yield word[:at] + word[at + 1 :]
            yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
