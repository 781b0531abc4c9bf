"""Texts that name nothing: placeholders, counts, sentences, and what is left of a list that was cut badly."""

import re
import unicodedata
from typing import NamedTuple

from kgportal.text import plain


class Junk(NamedTuple):
    reason: str
    confidence: float


# Not `NA`, `No` or `Nan`, which are a country, a language and a town.
_PLACEHOLDER = re.compile(
    r"""none|null|nil|undefined|n[/.]\s?a|\#(?:n/a|ref|value|name)|tb[acd]|todo|x{3,}|asdf\w*|lorem\ ipsum.*
    |unknown|untitled|unspecified|un(?:categori[sz]|classifi)ed|others?|misc|miscellaneous|various|yes
    |not\ (?:applicable|available|specified|given|known|stated)|no\ (?:data|value|keywords?|information)
    |(?:see|click)\ (?:here|above|below|also|description|website|link)|etc|and\ (?:more|others|so\ on)
    |\[?object\ object""",
    re.VERBOSE,
)
_COUNT = re.compile(
    r"""(?:(?:approx(?:imately)?|ca?|about|around|roughly|over|(?:more|less|fewer)\ than|up\ to)\.?\ |~)?
    \d[\d.,:]*\+?\ (?:million\ )?
    (?:langu?ages?|hours|minutes|words|tokens|sentences|texts|documents|files|pages|items|speakers|entries)\b""",
    re.VERBOSE,
)
_CONTINUATION = re.compile(r"(?:and|or|but|including|such as|as well as|e\.g\.|i\.e\.) |\([^()]* [^()]*\)$")
_REMARK = re.compile(
    r"[a-z]{3,}ed (?:with|for|by) \S+ \S|not [a-z]+ed\b|.+ (?:etc|and others|and more)[.)]*$"
)
_BREAK = re.compile(r"[a-z)]{4}[.;] ")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|that|which)\b")
_LOWER_CASE_WORD = re.compile(r"(?<![\w-])[a-z]{2,}\b")


def why_junk(text: str, english: bool = True) -> Junk | None:
    """Why a text, taken by itself, is no name for a concept.

    The words that give junk away are English: `Nil` is a river in German, and `or blanc` a metal in French.
    """
    text = plain(text)
    lower = text.lower()
    if all(unicodedata.category(sign)[0] in "PZC" or sign == "\ufffd" for sign in text):
        return Junk("It has no letters or digits", 0.95)
    if not english:
        return None
    if _PLACEHOLDER.fullmatch(lower.strip(".?!()[]")):
        return Junk("It is a placeholder", 0.9)
    if _COUNT.match(lower):
        return Junk("It is a count, not a subject", 0.85)
    if _CONTINUATION.match(text):
        return Junk("It is a piece of a longer text", 0.8)
    # Long names, of laws or licences, have capitals and no verb.
    words = len(_LOWER_CASE_WORD.findall(text))
    if words >= 12 or (words >= 6 and (_VERB.search(text) or text.endswith("."))):
        return Junk("It is a sentence, not a name", 0.75)
    if words >= 6 and _BREAK.search(text):
        return Junk("It is several remarks, not a name", 0.6)
    if _REMARK.match(text):
        return Junk("It is a remark, not a name", 0.5)
    return None
