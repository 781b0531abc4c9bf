"""A Western personal name, rewritten as `Surname, Given names`."""

import regex

from mappings.language.steps.base import Context, Step

_SUFFIX = regex.compile(
    r"(?<=[\s,])(?:Junior|Senior|[JS]n?[rR]\.?|père|fils|I{1,3}|IV|2nd|3rd|Ma[ji]or|Minor)(?=[\s,]|$)"
)
_TITLES = regex.compile(r"(?:^|(?<=, ))(?:(?:Prof|Professor|Dr|Mr|Mrs|Ms|Mx|Sir|Dame|Rev)(?:\. ?| ))+")
_DEGREES = regex.compile(r"(?:,? (?:Ph\.? ?D|M\.?Sc|B\.?Sc|D\.?Phil)\.?)+$")
_NO_PERSON = regex.compile(
    r"(?:^| )(?:and|und|et|with|of|for|(?i:consortium|collaboration|committee|group|team|university|institute"
    r"|museum|library|society|association|foundation|department|inc|ltd|gmbh"
    r"|unknown|anonymous|various|authors?|editors?))(?=[ .,]|$)"
)
_INITIALS = regex.compile(r"(?:\p{Lu}\p{M}*(?:\.-?|-))*\p{Lu}\p{M}*\.?|\p{Lu}\p{Ll}{1,2}\.")
_RUN_OF_INITIALS = regex.compile(r"\p{Lu}{2}\.?|(?:(?![AEIOUY])[A-Z]){3,4}\.?")
_UNSPEAKABLE = regex.compile(
    r"(?=[A-Z]{4}$)(?:.*[BCDFGJKPVW][BCDFGJMPW](?<!BB|CC|DD|FF|GG|PP)|[AEIOU][^AEIOUYHLNRST]{3})|[IVX]{4}"
)
"""Four capitals that no surname has, such as `MAJM`, unlike `HUGO` or `MANN`."""
_SPELLING = regex.compile(r"[\p{L}\p{M}\s.,'’ʼ-]+")
_CAPITALS = regex.compile(r"\p{Lu}{2,}")
_PARTICLES = "da das de del della den der di dos du el la le st. ten ter van von"
_SHORT_SURNAMES = (
    "ABE ALI BAI CAI CAO CHO CHU COX DAI DAS DAY DOE ECO FAN FOX FRY GAO GUO HAN HSU ITO JIN KAY KIM LAM LAU "
    "LAW LEE LIM LIN LIU LUO MAO MAY ONO ORR PAN POE RAO RAY REY ROY SEN SUN TAN WEI XIE YAN YAO ZHU"
)
_SURNAMES_OR_INITIALS = "DU FU GU HO HU LI LU NG QI SU WU XI XU YE YI YU"

# Each letter stands for a word: see `_shape`. The first pattern that fits decides.
_ORDERS = (
    r"(?<surname>[pP]*N[NPpy]*)[iI]+",  # Kennedy J., Okafor JA, van der Berg JA
    r"(?<surname>[pP]*[CSs]+)[iI]+",  # OKAFOR JA
    r"[NPCSsiI]+(?<surname>p.*[NCSs])",  # Ludwig van Beethoven
    r"[NiI]+(?<surname>P[PN]*N|NyN)",  # Dick Van Dyke, José Ortega y Gasset
    r"(?<surname>p*[CSsI]*C|S)[NPi]+",  # CURIE Marie, LI Wei
    r"[NPi]+(?<surname>[CSsI]*C)",  # Marie CURIE
    r"i+(?<surname>[SsI])",  # J. LI
    r"[iI]N(?<surname>[NP])",  # J. Edgar Hoover
    r"[NPiI]*[iI](?<surname>[NP]+)",  # John F. Kennedy, JA Okafor
    r"(?<surname>p*N+)i[Ni]*",  # van Dyke J. Henry
    r"[NP][NPC]*(?<surname>[NP])",  # Ada Lovelace
    r"[CSsi][CSsIi]*(?<surname>C)",  # ADA LOVELACE
)


class PersonName(Step):
    """Ludwig van Beethoven gives van Beethoven, Ludwig."""

    title = "Put the surname first"

    def apply(self, text: str, context: Context) -> str:
        name, suffix = _without_suffix(_DEGREES.sub("", _TITLES.sub("", " ".join(text.split()))))
        if _NO_PERSON.search(name):
            raise ValueError("It is not recognised as the name of one person.")
        if "," in name:
            surname, _, given = name.partition(",")
            surnames, others = surname.split(), given.split()
            if _is_list(surnames, others):
                raise ValueError("It may be the names of two people. Use split to part them.")
        else:
            surnames, others = _parted(name.split())
        if not (surnames and others) or name.count(",") > 1 or not _SPELLING.fullmatch(name):
            raise ValueError("It is not recognised as a surname with given names.")
        others = [word if _are_initials(word, name) else _capitalized(word) for word in others]
        written = f"{_capitalized(' '.join(surnames))}, {' '.join(others)} {suffix}"
        return regex.sub(r"(?<=['’ʼ]) ", "", written.strip())


def _without_suffix(name: str) -> tuple[str, str]:
    suffix = _SUFFIX.search(name)
    # In `Lund I` and `Smith JR`, what looks like a suffix is the initials.
    if not suffix or (suffix[0].isupper() and len(name.split()) == 2):
        return name, ""
    rest = regex.sub(r",\s*,", ",", name[: suffix.start()] + name[suffix.end() :])
    return rest.strip(", "), suffix[0]


def _parted(words: list[str]) -> tuple[list[str], list[str]]:
    """The surname's words, and the others. Both are empty if the order is unclear."""
    shape = "".join(map(_shape, words[:20]))
    if regex.fullmatch(r"[pPN]+[Ss]|sN+|[CSs]+[Ss]", shape):
        raise ValueError(
            "Its word in capitals may be a surname or initials. Put a comma after the surname to settle it."
        )
    # Catalogues write `Kennedy John F.`; without the stop it may as well be `García López J`.
    if regex.fullmatch(r"NN+i+", shape):
        first = shape.index("i") - 1
        return (words[:first], words[first:]) if words[-1].endswith(".") else ([], [])
    for pattern in _ORDERS if len(words) <= 20 else ():
        if found := regex.fullmatch(pattern, shape):
            start, stop = found.span("surname")
            return words[start:stop], words[:start] + words[stop:]
    return [], []


def _shape(word: str) -> str:
    """One letter for the kind of word.

    `i` is an initial, `I` several without stops, `p` a particle, `P` a capitalised one and `y` a conjunction.
    `C` is a word in capitals. `S` and `s` may be that or initials; `S` is a common surname. `N` is any other.
    """
    if word.lower() in _PARTICLES.split() and not word.isupper():
        return "p" if word.islower() else "P"
    if word in _SURNAMES_OR_INITIALS.split():
        return "S"
    if _INITIALS.fullmatch(word):
        return "i"
    if _RUN_OF_INITIALS.fullmatch(word):
        return "I"
    if word.islower():
        return "y" if word in ("y", "i", "e") else "p"
    if word.isupper():
        is_short = len(word) == 3 and word not in _SHORT_SURNAMES.split()
        return "s" if is_short or _UNSPEAKABLE.fullmatch(word) else "C"
    return "N"


def _is_list(before: list[str], after: list[str]) -> bool:
    """Whether what stands before the comma is a whole name, as in `Okafor JA, Lund P`."""
    first = "".join(map(_shape, before))
    return bool(after) and len(before) > 1 and ("i" in first or ("I" in first and "N" in first))


def _are_initials(word: str, name: str) -> bool:
    shape = _shape(word)
    return shape == "I" or (shape in "Ss" and not name.isupper())


def _capitalized(text: str) -> str:
    return _CAPITALS.sub(lambda run: run[0].capitalize(), text)
