"""Values that name no concept, such as markup, placeholders, numbers and prose, and what that weighs."""

import re
from functools import lru_cache
from math import log
from typing import NamedTuple

from kgportal.formats.html import plain_text
from kgportal.text import key_of
from vocabularies.quality.junk import why_junk


class Noise(NamedTuple):
    """The odds are judgements, as no public set records what curators reject. Decisions correct them."""

    reason: str
    no_concept: float
    """What it adds to the log-odds that no concept fits."""
    rejected: float
    """What it adds to the log-odds that the value is then rejected rather than approved."""
    may_be_a_list: bool = False


# A vocabulary may hold such names on purpose, but a value that matches none of them is suspect.
_DOUBTFUL = {
    r"[\W\d_]+": Noise("It has no words", 3.0, 3.5, may_be_a_list=True),
    r"na|nan|no|true|false|k\.? ?a\.?|unbekannt|keine(?: angaben?)?|sonstiges?|inconnue?|autres?": Noise(
        "It is a placeholder", 4.0, 4.0
    ),
    r"[0-9][0-9.,]* [^\W\d_]+s": Noise("It is a count, not a subject", 3.0, 3.5),
    r"(?:https?://|www\.)\S+": Noise("It is an address that no concept has", 0.0, 2.3),
    r"(?:no|not) \w.*": Noise("It says what is absent", 3.0, 2.5),
    r"(?:\S+ ){8}.+": Noise("It is too long for a name", 1.5, 3.0, may_be_a_list=True),
}


@lru_cache(maxsize=1 << 14)
def noise_in(value: str) -> Noise | None:
    if (text := without_markup(value)) != value:
        return noise_in(text) or Noise("It holds HTML", 0.7, 4.5)
    if junk := why_junk(value):
        odds = log(junk.confidence / (1 - junk.confidence))
        return Noise(junk.reason, 2.5 * odds, 2.6 + odds)
    key = key_of(value)
    return next((noise for pattern, noise in _DOUBTFUL.items() if re.fullmatch(pattern, key)), None)


def without_markup(value: str) -> str:
    return text if "<" in value and (text := plain_text(value)).count("<") < value.count("<") else value


def shape_of(value: str) -> str:
    """What `3 languages` and `21 languages` share."""
    return re.sub(r"[0-9][0-9.,]*", "#", key_of(value))
