"""ISO 3166-1 from iso3166, with the everyday names of the Unicode CLDR from Babel."""

import re
from collections.abc import Iterator

import iso3166
from babel import Locale

from kgportal.text import without_accents
from vocabularies.ready_made.entries import TRANSLATED, Entry

_ALSO_CALLED = {
    "AE": ["UAE"],
    "BS": ["The Bahamas"],
    "CD": ["Democratic Republic of the Congo", "DR Congo"],
    "CG": ["Republic of the Congo"],
    "CI": ["Ivory Coast"],
    "CN": ["People's Republic of China"],
    "CV": ["Cape Verde"],
    "CZ": ["Czech Republic"],
    "GB": ["UK", "U.K.", "Great Britain"],
    "GM": ["The Gambia"],
    "HK": ["Hong Kong SAR"],
    "IE": ["Republic of Ireland"],
    "MM": ["Burma"],
    "MO": ["Macau"],
    "NL": ["The Netherlands"],
    "SZ": ["Swaziland"],
    "TL": ["East Timor"],
    "TR": ["Turkey"],
    "US": ["U.S.", "U.S.A."],
    "VA": ["Vatican"],
}
"""Names in wide use that neither package has."""


def entries() -> Iterator[Entry]:
    names = {tag: Locale(tag).territories for tag in ("en", *TRANSLATED)}
    for country in iso3166.countries:
        code = country.alpha2
        known = {tag: of_tag[code] for tag, of_tag in names.items() if code in of_tag}
        texts = [known.pop("en", country.name), country.apolitical_name, *_ALSO_CALLED.get(code, ())]
        if inverted := re.fullmatch(r"([^,]+), (.+ of(?: the)?)", country.name):
            texts.append(f"{inverted[2]} {inverted[1]}")
        spelled_out = [text.replace(" & ", " and ").replace("St. ", "Saint ") for text in texts]
        yield Entry(
            f"http://publications.europa.eu/resource/authority/country/{country.alpha3}",
            country.name,
            codes=[code, country.alpha3, country.numeric],
            same=[f"http://lexvo.org/id/iso3166/{code}", f"https://www.iso.org/obp/ui/#iso:code:3166:{code}"],
            synonyms=texts,
            hidden=[*spelled_out, *map(without_accents, [country.name, *texts])],
            translations=known,
        )
