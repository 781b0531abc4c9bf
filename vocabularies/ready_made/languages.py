"""ISO 639-3 from python-iso639, with the everyday names of the Unicode CLDR from Babel."""

import re
from collections.abc import Iterator

import iso639
from babel import Locale, localedata

from vocabularies.ready_made.entries import TRANSLATED, Entry

_QUALIFIER = re.compile(r" \([^()]*\)$")
_ALSO_CALLED = {
    "cmn": ["Mandarin"],
    "fas": ["Farsi"],
    "slv": ["Slovene"],
    "zho": ["zh-CN", "zh-HK", "zh-SG", "zh-TW"],
}
"""Names and tags in wide use that neither package has."""


def entries() -> Iterator[Entry]:
    languages = sorted(iso639.ALL_LANGUAGES, key=lambda each: each.part3)
    active = [each for each in languages if each.status == "A"]
    names = {tag: Locale(tag).languages for tag in ("en", *TRANSLATED)}
    found = {each.part3: _entry(each, names) for each in active}
    for each in languages:
        if each.status != "A" and each.retire_change_to in found:
            found[each.retire_change_to].hidden.append(each.part3)
    labels = {each.name for each in active}
    locales = sorted(localedata.locale_identifiers())
    for each in active:
        if each.part1:
            entry = found[each.part3]
            # "En" is the name of a language of Vietnam. As a code of English too, it waits for a curator.
            clashing = [code for code in entry.codes if code.title() in labels - {each.name}]
            entry.codes += [spelling for code in clashing for spelling in (code.title(), code.upper())]
            entry.hidden += [tag.replace("_", "-") for tag in locales if tag.startswith(f"{each.part1}_")]
    yield from found.values()


def _entry(language: iso639.Language, names: dict) -> Entry:
    code, short = language.part3, language.part1
    codes = [each for each in (code, short, language.part2b) if each]
    entry = Entry(f"http://lexvo.org/id/iso639-3/{code}", language.name, codes)
    entry.same = [f"https://iso639-3.sil.org/code/{code}", f"https://vocabs.acdh.oeaw.ac.at/iso6393/{code}"]
    entry.same += [
        f"http://id.loc.gov/vocabulary/iso639-2/{each}" for each in (language.part2b, language.part2t) if each
    ]
    entry.synonyms = [text for name in language.other_names or () for text in (name.print, name.inverted)]
    entry.synonyms += [_QUALIFIER.sub("", text) for text in (language.name, *entry.synonyms)]
    known = {tag: of_tag[short or code] for tag, of_tag in names.items() if (short or code) in of_tag}
    if english := known.pop("en", None):
        (entry.usual if short else entry.synonyms).append(english)
    entry.usual += _ALSO_CALLED.get(code, ())
    entry.translations = known
    if short:
        entry.same += [
            f"http://id.loc.gov/vocabulary/iso639-1/{short}",
            f"http://publications.europa.eu/resource/authority/language/{code.upper()}",
        ]
        if localedata.exists(short) and (own := Locale(short).languages.get(short)):
            entry.translations.setdefault(short, own)
    return entry
