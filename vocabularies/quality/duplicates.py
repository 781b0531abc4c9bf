"""Concepts that are one, within a vocabulary or with a closed one.

Labels are looked up by keys, so the time grows with the number of concepts and not with its square. A merge
that is wrong costs more than one that is missed, so whatever tells two concepts apart is heeded.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass

from kgportal.text import key_of
from vocabularies.quality import likeness as alike
from vocabularies.quality.acronyms import acronym_in, initials_of, spelt_out
from vocabularies.quality.findings import Finding, Fix, Kind
from vocabularies.quality.labels import is_opaque, readable
from vocabularies.quality.languages import ENGLISH, language_of, usual_language
from vocabularies.quality.likeness import Likeness, likeness
from vocabularies.similarity.variants import mistypings
from vocabularies.similarity.words import STOP_WORDS, WORD, fold
from vocabularies.skos.data import LABELS, MATCHES, ConceptData, code_of, primary_language

_MOST_COMPARED = 20
_TOP = ""
_USUAL_INITIALS = 16
"""About so many letters begin most words."""


@dataclass(slots=True)
class Named:
    """A concept with the label that it goes by."""

    concept: ConceptData
    label: str
    words: list[str]
    lookups: tuple[str, ...]
    """The keys under which the labels that are like its own meet."""
    loose: bool
    """Whether it has no place in the hierarchy."""
    language: str

    @classmethod
    def all_of(cls, concepts: Collection[ConceptData]) -> list["Named"]:
        parents = {uri for concept in concepts for uri in concept.broader}
        languages = [language_of(each.label, each.details) for each in concepts]
        named, usual = [], usual_language(languages)
        for each, language in zip(concepts, languages, strict=True):
            if not each.deprecated and (label := readable(each)):
                words = alike.words_of(label)
                keys, loose = sorted(alike.keys_of(words)), not each.parents and each.uri not in parents
                named.append(cls(each, label, words, tuple(keys), loose, language or usual))
        return named

    def like(self, other: "Named") -> Likeness | None:
        return likeness(self.label, other.label, self.language == other.language == ENGLISH)


def duplicates(concepts: Iterable[Named], uses: Mapping[str, int]) -> Iterator[Finding]:
    """Each concept that repeats a better one."""
    left = ranked = sorted(concepts, key=lambda each: _merit(each, uses))
    # Sure pairs first, so that declining a doubtful merge does not leave two spellings of one side.
    for least in (alike.PLURAL.confidence, 0):
        left = yield from _repeats(left, least)
    found = {each.concepts[0]: each for each in _slips_and_synonyms(left, ranked)}
    yield from found.values()
    yield from _acronyms([each for each in left if each.concept.uri not in found])


def _repeats(ranked: list[Named], least: float) -> Generator[Finding, None, list[Named]]:
    """It returns the concepts that repeat none."""
    shared = {
        key for key, count in Counter(key for each in ranked for key in each.lookups).items() if count > 1
    }
    kept: dict[tuple[str, str | None], list[Named]] = defaultdict(list)
    """By a key and a parent; under None, wherever they are."""
    single = []
    for each in ranked:
        keys, places = [key for key in each.lookups if key in shared], each.concept.parents or [_TOP]
        near = {
            other.concept.uri: other
            for key in keys
            for place in (*places, None)
            for other in kept.get((key, place), ())[:_MOST_COMPARED]
        }
        if near and (found := _best(each, near.values())) and found[1].confidence >= least:
            yield _finding(Kind.DUPLICATE, each, *found)
            continue
        single.append(each)
        for key in keys:
            for place in (*places, None):
                kept[key, place].append(each)
    return single


def _merit(each: Named, uses: Mapping[str, int]) -> tuple[object, ...]:
    """The best first: one that has a place, a definition and records, and is written as words."""
    concept, label = each.concept, each.label
    return (
        each.loose,
        "definition" not in concept.details,
        label != concept.label,
        label.endswith(")"),
        -len(each.words),
        -label.count(" "),
        label.endswith("ed"),
        -uses.get(concept.uri, 0),
        not label.isupper() or len(label) > 5,
        "prefLabel" not in concept.details,
        len(label),
        concept.uri,
    )


def _best(each: Named, others: Iterable[Named]) -> tuple[Named, Likeness] | None:
    found = [(other, how) for other in others if (how := each.like(other)) and _one(each, other, how)]
    best = max(found, key=lambda pair: pair[1].confidence, default=None)
    # A loose concept that fits homonyms equally could be either.
    if best and sum(how == best[1] and not other.loose for other, how in found) > 1 and each.loose:
        return None
    return best


def _one(each: Named, other: Named, how: Likeness) -> bool:
    """Whether nothing but their labels tells two concepts apart."""
    first, second = each.concept, other.concept
    if first.uri in second.parents or second.uri in first.parents or _linked(first, second):
        return False
    same_meaning = _same_definition(first, second)
    siblings = not set(first.parents).isdisjoint(second.parents)
    apart = not siblings and bool(first.parents or second.parents) and not (each.loose or other.loose)
    if apart and not same_meaning:
        return False
    if same_meaning is False and not (siblings and how.confidence >= alike.PLURAL.confidence):
        return False
    if not same_meaning and key_of(each.label) != key_of(other.label):
        # An authority that gave each a code, or a place, meant what it wrote: `Bari` and `Barí` are two.
        if not siblings and _coded(each) and _coded(other):
            return False
        if how.confidence < alike.ORDER.confidence and how != alike.TYPO and not (each.loose or other.loose):
            return False
    return _translations_agree(each, other)


def _linked(first: ConceptData, second: ConceptData) -> bool:
    """Whoever linked them knew both, unless the link says that they are the same."""
    links = [name for name in ("related", *MATCHES) if name != "exactMatch"]
    pairs = ((first, second), (second, first))
    return any(other.uri in one.details.get(name, ()) for one, other in pairs for name in links)


def _coded(each: Named) -> bool:
    details = each.concept.details
    # A notation that repeats the label is no code, unless the label is one itself, such as `text/csv`.
    own = any(
        "/" in code or key_of(code) != key_of(each.concept.label) for code in details.get("notation", ())
    )
    return own or len(details.get("prefLabel", ())) > 1


def _same_definition(first: ConceptData, second: ConceptData) -> bool | None:
    """None if they have no definitions in one language."""
    one, other = (
        each.details.get("definition") or each.details.get("scopeNote", {}) for each in (first, second)
    )
    for language in sorted(one.keys() & other.keys()):
        ours, theirs = (set(WORD.findall(fold(each[language][0]))) - STOP_WORDS for each in (one, other))
        return len(ours & theirs) >= 0.75 * len(ours | theirs)
    return None


def _translations_agree(each: Named, other: Named) -> bool:
    """`bank` is two concepts if it is `Bank` and `Ufer` in German. So are `gift` and the German `Gift`."""
    ours, theirs = (
        {
            primary_language(tag): texts[0]
            for tag, texts in one.concept.details.get("prefLabel", {}).items()
            if tag
        }
        for one in (each, other)
    )
    shared = ours.keys() & theirs.keys()
    if ours and theirs and not shared:
        return False
    return all(
        ours[tag] == each.concept.label or likeness(ours[tag], theirs[tag], tag == ENGLISH) for tag in shared
    )


def _slips_and_synonyms(concepts: list[Named], everyone: list[Named]) -> Iterator[Finding]:
    """A slip may be of a spelling that is itself merged, and then follows that."""
    counts = Counter(word.lower() for each in everyone for word in each.words)
    meant = defaultdict(list)
    for word, count in counts.items():
        for slip in mistypings(word):
            # The shorter a word, the likelier that a slip of it is a word too: `contact` and `contract`.
            if counts.get(slip) == 1 and (
                count > 2 or (len(slip) > 7 and (count > 1 or len(slip) < len(word)))
            ):
                meant[slip].append(word)
    by_label, by_synonym = defaultdict(list), defaultdict(list)
    for each in concepts:
        by_label[" ".join(each.words).lower()].append(each)
        for text in {text for texts in each.concept.details.get("altLabel", {}).values() for text in texts}:
            by_synonym[text.lower()].append(each)
    for each in everyone:
        by_label.setdefault(" ".join(each.words).lower(), [each])
    gone = set()
    for each in reversed(concepts):
        words = [word.lower() for word in each.words]
        options = [
            (other, alike.TYPO)
            for at, word in enumerate(words)
            for right in meant.get(word, ())
            for other in by_label.get(" ".join([*words[:at], right, *words[at + 1 :]]), ())[:2]
            if not each.like(other)  # That one may be merged into this.
        ]
        if each.loose and len(each.label) > 3:
            options += [(other, alike.SYNONYM) for other in by_synonym.get(each.label.lower(), ())[:3]]
        options = [(other, how) for other, how in options if other is not each]
        if len(options) == 1 and options[0][0].concept.uri not in gone and _one(each, *options[0]):
            gone.add(each.concept.uri)
            yield _finding(Kind.DUPLICATE, each, *options[0])


def _acronyms(concepts: list[Named]) -> Iterator[Finding]:
    """An acronym without a place of its own goes into the one name that it can stand for."""
    short = [(each, letters) for each in concepts if each.loose and (letters := acronym_in(each.label))]
    if not short:
        return
    stated, fitting = defaultdict(list), defaultdict(list)
    for each in concepts:
        if both := spelt_out(each.label):
            stated[both[1]].append(each)
        for letters in initials_of(each.label):
            fitting[letters].append(each)
    # `art` is a word, and no acronym, if there is also `art history`.
    words = {word for each in concepts if len(each.words) > 1 for word in each.words if word.islower()}
    # The more initials of a length the labels have, the likelier that some fit by chance.
    taken = Counter(map(len, fitting))
    for each, letters in short:
        if letters in stated:
            names, how = stated[letters], Likeness("The other's label gives this acronym", 0.8)
        elif len(letters) > 2 and each.label not in words:
            by_chance = min(taken[len(letters)] / _USUAL_INITIALS ** len(letters), 1)
            sure = (0.45 if each.label.islower() else 0.55) * (1 - by_chance) ** 2
            names, how = fitting.get(letters, []), Likeness("It may be the other's initials", sure)
        else:
            continue
        if len(names) == 1 and how.confidence >= 0.3 and _one(each, names[0], how):
            yield _finding(Kind.DUPLICATE, each, names[0], how)


def doubles(concepts: Iterable[Named], closed: Mapping[str, Collection[ConceptData]]) -> Iterator[Finding]:
    """Each concept that a closed vocabulary has too. `closed` has their concepts, by their codes."""
    wanted = {each.concept.uri: each for each in concepts if not is_opaque(each.label)}
    by_key, by_link, by_label = defaultdict(list), defaultdict(list), defaultdict(list)
    for each in wanted.values():
        # A shorter one meets a code or an abbreviation by chance.
        if len(each.label) > 4:
            by_label[_bare(each.label)].append(each)
        for key in each.lookups:
            by_key[key].append(each)
        for uri in each.concept.details.get("exactMatch", ()):
            by_link[uri].append(each)
    found: dict[str, list[tuple[float, str, Named, str]]] = defaultdict(list)
    for code, members in closed.items():
        for other in Named.all_of(members):
            for each in by_link.get(other.concept.uri, ()):
                found[each.concept.uri].append(
                    (0.95, f"It is an exact match of a concept of {code}", other, code)
                )
            near = {each.concept.uri: each for key in other.lookups for each in by_key.get(key, ())}
            for each in list(near.values())[:_MOST_COMPARED]:
                if sure := _doubling(each, other):
                    found[each.concept.uri].append((sure, f"{code} has this concept too", other, code))
            for language, text in _other_names(other.concept):
                for each in by_label.get(_bare(text), ())[:_MOST_COMPARED]:
                    if language in ("", each.language) and each.loose and each.concept.uri not in near:
                        reason = f"It is another name of a concept of {code}"
                        found[each.concept.uri].append((0.65, reason, other, code))
    for uri, options in found.items():
        # Of a classification's `History` and the `History` below it, the wider one is meant.
        uris = {other.concept.uri for _, _, other, _ in options}
        options = [each for each in options if uris.isdisjoint(each[2].concept.broader)] or options
        sure, reason, other, _ = max(options, key=lambda option: (option[0], option[2].concept.uri))
        if len({option[2].concept.uri for option in options if option[0] == sure}) > 1:
            sure, reason = min(sure, 0.5), f"{reason}, and so do others: check which is meant"
        yield _finding(Kind.DOUBLE, wanted[uri], other, Likeness(reason, sure))


def _other_names(concept: ConceptData) -> Iterator[tuple[str, str]]:
    for name in LABELS:
        for tag, texts in concept.details.get(name, {}).items():
            yield from ((primary_language(tag), text) for text in texts if text != concept.label)


def _bare(text: str) -> str:
    return text.casefold().replace("-", " ")


def _doubling(each: Named, other: Named) -> float:
    how = each.like(other)
    if how is None or how.confidence < alike.PLURAL.confidence or not _translations_agree(each, other):
        return 0
    # A long list of names, such as that of all languages, has many short words by chance: `Pan`, `Sin`.
    if other.loose and len(other.words) == 1 and code_of(other.concept.uri).lower() != other.label.lower():
        if how == alike.PLURAL:
            return 0
        if len(other.label) < 5:
            return 0.5
    # One word may mean something else in the other's branch: `Migration` of people, or of data.
    sure = 0.7 if how == alike.PLURAL or (len(other.words) == 1 and not other.loose) else 0.85
    return sure if each.loose and _same_definition(each.concept, other.concept) is not False else sure - 0.3


def _finding(kind: Kind, each: Named, other: Named, how: Likeness) -> Finding:
    uris = (each.concept.uri, other.concept.uri)
    return Finding(kind, uris, Fix("merge", uris[1]), how.reason, round(how.confidence, 2))
