"""Weights of a vocabulary's own, learned from its synonyms.

What stands for a concept differs by field: in medicine nearly the same words, in economics often other ones.
A synonym, asked as a value while it is hidden from the index, is an example of that with a known answer.
"""

from collections.abc import Hashable
from functools import partial
from zlib import crc32

from vocabularies.similarity.entries import ConceptText, TextKind
from vocabularies.similarity.fitting import examples_of, fit
from vocabularies.similarity.index import Index, Preference, Question
from vocabularies.similarity.ranker import Ranker, fitted
from vocabularies.similarity.vectors import VectorStore

SYNONYMS = (TextKind.SYNONYM, TextKind.HIDDEN, TextKind.LOOSE)
FEWEST_SYNONYMS = 200
_MOST_SYNONYMS = 3000
_STEPS = 300
# The more examples there are, the less the general weights hold them back.
_PULL = 60
# So often the concept is hidden too, to teach that none may fit. It is about as often as in the general sets.
_UNFIT_EVERY = 7


def tune(index: Index, meanings: VectorStore, vocabulary: Hashable) -> Ranker:
    general = index.general or fitted(meaning=True)
    synonyms = {entry.text: entry.concept for entry in index.texts(vocabulary) if entry.kind in SYNONYMS}
    chosen = sorted(synonyms, key=lambda text: (crc32(text.encode()), text))[:_MOST_SYNONYMS]
    aim = Preference([vocabulary], elsewhere=0)
    questions = [
        Question(text, aim, without=() if at % _UNFIT_EVERY else [synonyms[text]], skipped=partial(_is, text))
        for at, text in enumerate(chosen)
    ]
    examples = examples_of(index, meanings, questions, [[synonyms[text]] for text in chosen])
    if (count := len(examples.table)) < FEWEST_SYNONYMS:
        return general
    return fit([examples], steps=_STEPS, pull=_PULL / count, start=general)


def _is(text: str, entry: ConceptText) -> bool:
    return entry.text == text
