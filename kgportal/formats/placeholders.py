"""Texts that providers write where they have no value, such as `n/a` or `-`.

They stay in the graph as written, since only a source's `missing` can tell that `NA` is not Namibia. But
nothing is inferred from them: they identify no node, and say nothing of a column's type.
"""

import re
import unicodedata

# Spelled without accents, spaces and punctuation, so that `na` also stands for `N/A`, `#N/A` and `n.a.`.
_PHRASES = (
    "na nan nat nil null none nothing no undefined empty blank void missing nodata novalue noinfo",
    "noinformation unknown unk notknown unavailable notavailable notapplicable notassigned unassigned",
    "unspecified notspecified notgiven notprovided notstated notreported notrecorded notfound notset",
    "notyet notyetassigned notyetavailable nonegiven noneyet pending forthcoming inpress todo placeholder",
    "tba tbc tbd tobeannounced tobeassigned tobeconfirmed tobedecided tobedetermined",
    "noid nodoi noisbn noissn noorcid noemail nourl nodate nd nn sd sn",
    "ka kein keine keineangabe keineangaben unbekannt nichtbekannt nichtvorhanden entfallt",
    "aucun aucune inconnu inconnue neant nondisponible nonrenseigne sansobjet",
    "desconocido desconocida ninguno ninguna nodisponible noaplica sindatos",
    "desconhecido desconhecida nenhum nenhuma sconosciuto sconosciuta nessuno nessuna nondisponibile",
    "geen nvt onbekend brak ukjent okand ukendt",
    "notlisted notpresent notdetermined undetermined notregistered notissued noneassigned nonelisted",
    "tobeadded unpublished notyetpublished withheld ohneangabe",
)
_WORDS = frozenset(" ".join(_PHRASES).split())
_FILLER = re.compile(r"|0{2,}x?|x{2,}")
_SPREADSHEET_ERROR = re.compile(r"#(value!|ref!|name\?|num!|div/0!)|\\n")
_KIND_OF_ID = re.compile(
    r"\b(?:doi|orcid(?: id)?|isbn|issn|identifier)\b(?= \w)|(?<=\w )(?:orcid id|identifier)\b"
)
_SCHEME = re.compile(
    r"https?://(?:(?:dx\.|www\.)?(?:doi\.org|orcid\.org|ror\.org|hdl\.handle\.net)/|.*/(?=n/a$)|$)"
    r"|[a-z][\w-]*: ?(?!//)",
    re.IGNORECASE,
)
_NO_LETTER = bytes(code for code in range(128) if not chr(code).isalnum())
_LONGEST = 40


def is_placeholder(text: str) -> bool:
    """Whether a text says that there is no value: in words, by punctuation alone, or by zeros or x's."""
    if len(text) > _LONGEST:
        return False
    folded = unicodedata.normalize("NFKD", text.strip().casefold())
    bare = _KIND_OF_ID.sub("", folded) if "id" in folded or "doi" in folded or "is" in folded else folded
    if bare.isascii():
        letters = bare.encode().translate(None, _NO_LETTER).decode()
    else:
        letters = "".join(each for each in bare if each.isalnum() or unicodedata.category(each) == "So")
    return letters in _WORDS or bool(_FILLER.fullmatch(letters) or _SPREADSHEET_ERROR.fullmatch(folded))


def may_be_placeholder(text: str) -> bool:
    """Also `NR`, `NS` or `NK`, for not reported, stated or known. Only a curator can tell them from codes."""
    return is_placeholder(text) or text.strip().casefold() in ("nr", "ns", "nk")


def without_scheme(text: str) -> str:
    """An identifier without what all of its kind begin with: `n/a` for `doi:n/a` or `https://doi.org/n/a`."""
    while found := _SCHEME.match(text):
        text = text[found.end() :]
    return text


def may_be_code(text: str) -> bool:
    """Whether a placeholder could as well be a short code, as `NA` is Namibia's and `no` Norwegian's."""
    return len(text) <= 3 and text.isalnum()
