"""Whether two labels are ways to write one name. Numbers, symbols and the order of words tell names apart."""

import re
from functools import lru_cache
from typing import NamedTuple

from kgportal.text import plain
from vocabularies.similarity.words import STOP_WORDS, fold, inflection

# A hyphen or underscore that joins words is a space. Any other sign is a token: `CD4-` is not `CD4`.
_JOINER = re.compile(r"(?<=[^\W_])(?:[-_]|,? )(?=[^\W_])")
_ACRONYM = re.compile(r"(.+ .+) \(([A-Z]{2,8})\)")
_LIST = re.compile(r"(?<=[^\W\d]{4})(?:/| and | & )(?=[^\W\d]{4})")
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
SYNONYM = Likeness("Its label is a synonym of the other", 0.7)


def words_of(label: str) -> list[str]:
    """Without an article, and without an acronym in brackets that only repeats the initials."""
    label = plain(label).rstrip(".") if label[-2:-1].islower() else plain(label)
    if (found := _ACRONYM.fullmatch(label)) and _initials(found[1]) == found[2]:
        label = found[1]
    words = _JOINER.sub(" ", label).split()
    return words[1:] if len(words) > 2 and words[0].lower() == "the" else words


def _initials(text: str) -> str:
    return "".join(word[0] for word in re.split("[ -]+", text) if word and word not in STOP_WORDS).upper()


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
    for root, end in map(_form, words):
        process = end in ("ed", "ng") or root.endswith(("iz", "scrib", "ify", "annot")) or end == "nt"
        forms.append(root + "~" if end and process else f"{root}~{end}" if end else root)
    return _joined(forms)


def order_key(words: list[str]) -> str:
    """What `French and German` and `German/French` share."""
    items = _LIST.split(" ".join(words))
    return ";".join(sorted(item.casefold() for item in items)) if len(items) > 1 else ""


def likeness(one: str, other: str) -> Likeness | None:
    if one == other:
        return SAME
    first, second = words_of(one), words_of(other)
    if spelling_key(first) == spelling_key(second):
        return _by_case(_joined(first), _joined(second))
    if fold(_joined(first)) == fold(_joined(second)):
        return ACCENTS
    if plural_key(first) == plural_key(second):
        return PLURAL
    if (listed := order_key(first)) and listed == order_key(second):
        return ORDER
    return FORM if form_key(first) == form_key(second) else None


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
