"""The ready-made vocabulary that a column's values are plainly from."""

from collections import Counter

from kgportal.text import key_of
from projects.wizard.names import singular, words_of
from vocabularies.ready_made.catalogue import READY_MADE


def fitting(name: str, counts: Counter[str]) -> tuple[str, float]:
    """Its name, or nothing, and the share of the values that it knows.

    Short words match some code by chance (`yes` and `no` are languages), so they need more evidence.
    """
    words = {*map(singular, words_of(name))}
    keys: Counter[str] = Counter()
    for text, count in counts.most_common(1000):
        keys[key_of(text)] += count
    wordy = sum(map(len, keys)) > 4 * len(keys)
    fits = []
    for made in READY_MADE.values():
        named = not words.isdisjoint(made.column_words)
        if named or len(keys) >= (2 if wordy else 8):
            share = sum(count for key, count in keys.items() if key in made.keys) / keys.total()
            if share >= (0.1 if named else 0.6 if wordy else 0.95):
                fits.append((named, share, made.name))
    _, share, best = max(fits, default=(False, 0.0, ""))
    return best, share
