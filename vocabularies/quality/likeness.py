"""Whether two labels are ways to write one name. Numbers, symbols and the order of words tell names apart."""

import re
from functools import lru_cache
from typing import NamedTuple

from kgportal.text import plain
from vocabularies.quality.acronyms import initials_of, spelt_out
from vocabularies.similarity.words import fold, inflection

# A hyphen or underscore that joins words is a space. Any other sign is a token: `CD4-` is not `CD4`.
_JOINER = re.compile(r"(?<=[^\W_])(?:[-_]|,? )(?=[^\W_])")
_LIST = re.compile(r"(?<=[^\W\d]{4})(?:/| and | & )(?=[^\W\d]{4})")
_PAIR = re.compile(r"([^\W\d]{4,})(?:/| and | & )([^\W\d]{4,})")
_INVERTED = re.compile(r"([^\W\d]{4,}) (?:of ([^\W\d]{3,})|\(([^\W\d]{3,}(?: [^\W\d]+)?)\))")
_BRITISH = re.compile(r"(?<=[a-z])[ao](?=e[a-z]{3})|(?<=[a-z]{2}[bt])re(?=s?$)")
_VOWEL = re.compile("[aeiouy]")
_OTHER_IN_THE_PLURAL = frozenset(
    """arms commons contents customs damages futures glasses goods humanities letters manners means minutes
    premises quarters rights savings securities spirits works
    arabs czechs greeks laos philippines slovaks""".split()  # noqa: SIM905
)
_TEENS = ("thir", "four", "fif", "six", "seven", "eigh", "nine")
_ORDINALS = {f"{start}teenth": f"{number}th" for number, start in enumerate(_TEENS, 13)} | {
    "twentieth": "20th"
}
_PEOPLE = re.compile(r"[A-Z][a-z]{2,}ans")
"""`Germans` are not `German`."""


class Likeness(NamedTuple):
    reason: str
    confidence: float


SAME = Likeness("It has the same label", 0.97)
SPELLING = Likeness("Only capitals, spaces or hyphens differ", 0.95)
PLURAL = Likeness("It is a plural, or another spelling", 0.9)
ORDER = Likeness("It lists the same things", 0.8)
ACRONYM = Likeness("One is an acronym, and the other may be a word", 0.7)
FORM = Likeness("It is another form of the same words", 0.7)
TYPO = Likeness("It looks like a typing error", 0.7)
ACCENTS = Likeness("Only accents differ", 0.7)
FOREIGN_ACCENTS = Likeness("Only accents differ, which may make another word", 0.35)
INVERTED = Likeness("It has the same words in another order", 0.65)
SYNONYM = Likeness("Its label is a synonym of the other", 0.7)


def words_of(label: str) -> list[str]:
    """Without an article, and without an acronym in brackets that only repeats the initials."""
    label = plain(label).rstrip(".") if label[-2:-1].islower() else plain(label)
    if (both := spelt_out(label)) and both[1] in initials_of(both[0]):
        label = both[0]
    words = _JOINER.sub(" ", label).split()
    return words[1:] if len(words) > 2 and words[0].lower() == "the" else words


def _joined(words: list[str]) -> str:
    """`note taking` is `notetaking`; but `1 2` is not `12`, and `a typical` is not `atypical`."""
    text = ""
    for before, word in zip(["", *words], words, strict=False):
        apart = (before[-1:].isdigit() and word[:1].isdigit()) or (len(before) == 1 and word[:1].isalpha())
        text += " " + word if apart and before.lower() not in "en" else word
    return text


def spelling_key(words: list[str]) -> str:
    return _joined(words).casefold()


@lru_cache(maxsize=1 << 17)
def _form(word: str) -> tuple[str, str]:
    """A word's stem in American spelling, and the end that makes it name an action. Not its number."""
    lower = fold(word)
    if lower in _ORDINALS:
        return _ORDINALS[lower], ""
    acronym = word[-1:] == "S" or not _VOWEL.search(lower)
    if word[:-1].isupper() and word[-1] == "s" and len(word) > 2:
        return lower[:-1], ""
    if acronym or lower in _OTHER_IN_THE_PLURAL or lower.endswith(("ics", "ly")) or _PEOPLE.fullmatch(word):
        return lower, ""
    if len(lower) > 4:
        lower = _BRITISH.sub(lambda found: "er" if found[0] == "re" else "", lower)
    root, action = inflection(lower)
    return root, lower.removesuffix("s")[-2:] if action else ""


def plural_key(words: list[str]) -> str:
    return _joined([f"{root}~{end}" if end else root for root, end in map(_form, words)])


def form_key(words: list[str]) -> str:
    """What `tagged` and `tagging` share, and `tokenizing` and `tokenization`. Not `editing` and `edition`."""
    forms = []
    # `phonetically transcribed` is `phonetic transcription`.
    words = [word[:-4] if word.endswith("ically") else word for word in words[:-1]] + words[-1:]
    for root, end in map(_form, words):
        process = end in ("ed", "ng") or root.endswith(("iz", "scrib", "ify", "annot")) or end == "nt"
        forms.append(root + "~" if end and process else f"{root}~{end}" if end else root)
    return _joined(forms)


def order_keys(words: list[str]) -> set[str]:
    """What `French and German` shares with `German/French`, also within a longer label."""
    text = " ".join(words).casefold()
    if len(items := _LIST.split(text)) == 1:
        return set()
    return {";".join(sorted(items)), _PAIR.sub(lambda found: ";".join(sorted(found.groups())), text)}


def uninverted_key(words: list[str]) -> str:
    """The form key of `Old English` for `English (Old)`, and of `art history` for `history of art`."""
    found = _INVERTED.fullmatch(" ".join(words))
    return form_key([*(found[2] or found[3]).split(), found[1]]) if found else ""


def keys_of(words: list[str]) -> set[str]:
    """Labels that are alike share one of these."""
    return {fold(spelling_key(words)), form_key(words), uninverted_key(words), *order_keys(words)} - {""}


def likeness(one: str, other: str, english: bool = True) -> Likeness | None:
    """English endings mean nothing in other languages: the French `cours` is no plural of `cour`."""
    if one == other:
        return SAME
    first, second = words_of(one), words_of(other)
    if spelling_key(first) == spelling_key(second):
        return _by_case(_joined(first), _joined(second))
    if fold(_joined(first)) == fold(_joined(second)):
        return ACCENTS if english else FOREIGN_ACCENTS
    if not english:
        return None
    if plural_key(first) == plural_key(second):
        return PLURAL
    if order_keys(first) & order_keys(second):
        return ORDER
    if form_key(first) == form_key(second):
        return FORM
    ours, theirs = (uninverted_key(words) or form_key(words) for words in (first, second))
    return INVERTED if ours == theirs else None


def _by_case(one: str, other: str) -> Likeness | None:
    """In a short name, capitals may be all the difference: `WHO` and `who`, `Co` and `CO`, `mW` and `MW`."""
    if one == other or len(one) > 4:
        return SPELLING
    if len(one) <= 2 and len(other) <= 2:
        return (
            ACRONYM
            if len(one) == 2 and (one.islower() or other.islower()) and one.swapcase() == other
            else None
        )
    return ACRONYM if one.isupper() or other.isupper() else SPELLING
