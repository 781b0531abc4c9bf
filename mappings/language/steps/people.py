"""A Western personal name, rewritten as `Surname, Given names`."""

import regex

from mappings.language.steps.base import Context, Step

_SUFFIX = regex.compile(
    r"(?<=[\s,])(?:Junior|Senior|[JS]n?[rR]\.?|père|fils|I{1,3}|IV|Ma[ji]or|Minor)(?=[\s,]|$)"
)
_INITIALS = regex.compile(r"(?:\p{Lu}\.-?)+")
_SPELLING = regex.compile(r"[\p{L}\p{M}\s.,'’ʼ-]+")
_CAPITALS = regex.compile(r"\p{Lu}{2,}")


class PersonName(Step):
    def apply(self, text: str, context: Context) -> str:
        suffix = _SUFFIX.search(text)
        name = _SUFFIX.sub("", text).strip(", ")
        if "," in name:
            surname, _, given = name.partition(",")
        else:
            surname, given = map(" ".join, _parted(name.split()))
        if not (surname.strip() and given.strip()) or "," in given or not _SPELLING.fullmatch(name):
            raise ValueError("It is not recognised as a surname with given names.")
        written = _CAPITALS.sub(lambda run: run[0].capitalize(), f"{surname.strip()}, {given}")
        written = regex.sub(r"(?<=['’ʼ]) ", "", " ".join(written.split()))
        return f"{written} {suffix[0]}" if suffix else written


def _parted(words: list[str]) -> tuple[list[str], list[str]]:
    """The surname's words, and the others."""
    shape = "".join(map(_shape, words))
    for pattern in (
        r"[NCi]+(?<surname>p.*[NC])",  # Ludwig van Beethoven
        r"(?<surname>p*C+)[Ni]+",  # CURIE Marie
        r"[Ni]+(?<surname>C+)",  # Marie CURIE
        r"iN(?<surname>N)",  # J. Edgar Hoover
        r"[Ni]*i(?<surname>N+)",  # John F. Kennedy
        r"(?<surname>N+)Ni+",  # Kennedy John F.
        r"(?<surname>p*N+)i[Ni]*",  # Kennedy J.
        r"[NC]+(?<surname>[NC])",
    ):
        if found := regex.fullmatch(pattern, shape[:20]):
            start, stop = found.span("surname")
            return words[start:stop], words[:start] + words[stop:]
    return [], []


def _shape(word: str) -> str:
    """An initial, a particle, a word in Capitals, or any other Name."""
    if _INITIALS.fullmatch(word):
        return "i"
    if word[0].islower():
        return "p" if word.islower() else "N"
    return "C" if word.isupper() and len(word) > 1 else "N"
