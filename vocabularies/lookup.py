"""Finding the concept that someone names: by URI, as `VOCABULARY:code`, or by its code alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from urllib.parse import unquote_plus

from django.db.models import Q

from kgportal.db.bulk import batched
from kgportal.errors import PortalError, did_you_mean
from kgportal.text import clean, key_of, spelling_of
from vocabularies.matching import hits_by_key, match
from vocabularies.models import Concept, MatchKey, Vocabulary
from vocabularies.skos.data import code_of, further_codes

_MOST_HINTS = 20
_MOST_CODES_COMPARED = 2000


def find_concept(reference: str, vocabularies: Collection[int]) -> Concept:
    found = find_concepts([reference], vocabularies)[reference]
    if isinstance(found, str):
        raise PortalError(found)
    return found


def find_concepts(references: Iterable[str], vocabularies: Collection[int]) -> dict[str, Concept | str]:
    """Each reference's concept, whatever its status, or the reason why there is none.

    `vocabularies` is where a bare code is looked for; the other two forms reach every vocabulary.
    """
    texts = {reference: clean(reference.replace("\0", "\ufffd")) for reference in references}
    choices = {uri: [concept] for uri, concept in _by_uri(set(texts.values())).items()}
    choices |= _by_other_scheme(set(texts.values()) - choices.keys())
    if rest := sorted(set(texts.values()) - choices.keys()):
        known = dict(Vocabulary.objects.values_list("code", "id"))
        scopes = {text: _scope(text, known, vocabularies) for text in rest}
        for scope in {scope for scope, _ in scopes.values()}:
            codes = {text: code for text, (where, code) in scopes.items() if where == scope}
            found = _by_code(set(codes.values()), scope)
            choices |= {text: found[code] for text, code in codes.items() if code in found}
        # A code may itself start with a vocabulary's code and a colon, as DOID:4 does.
        choices |= _by_code({t for t in rest if t not in choices and scopes[t][1] != t}, vocabularies)

    results: dict[str, Concept | str] = {}
    failures = 0
    for reference, text in texts.items():
        if text not in choices:
            failures += 1
            results[reference] = _unknown(text, *scopes[text], known, hint=failures <= _MOST_HINTS)
        elif len(choices[text]) == 1:
            results[reference] = choices[text][0]
        else:
            uris = ", ".join(sorted(concept.uri for concept in choices[text])[:5])
            results[reference] = f"'{text}' is the code of several concepts. Give the URI of one: {uris}."
    return results


def _by_uri(uris: Collection[str]) -> dict[str, Concept]:
    return Concept.objects.select_related("vocabulary").in_bulk(uris, field_name="uri")


def _by_other_scheme(uris: set[str]) -> dict[str, list[Concept]]:
    """Browsers show `https` for many a URI that has `http`, and people copy it from there."""
    swaps = {"http": "https", "https": "http"}
    parts = (uri.partition("://") for uri in uris)
    others = {
        f"{swaps[scheme]}://{rest}": f"{scheme}://{rest}"
        for scheme, _, rest in parts
        if rest and scheme in swaps
    }
    return {others[uri]: [concept] for uri, concept in _by_uri(others).items()}


def _scope(text: str, known: dict[str, int], default: Collection[int]) -> tuple[frozenset[int], str]:
    prefix, colon, code = text.partition(":")
    prefix = prefix.strip()
    named = (
        [known[prefix]] if prefix in known else [pk for c, pk in known.items() if c.lower() == prefix.lower()]
    )
    return (frozenset(named), code.strip()) if colon and named else (frozenset(default), text)


def _by_code(codes: set[str], vocabularies: Collection[int]) -> dict[str, list[Concept]]:
    if not codes:
        return {}
    spellings = _spellings(codes, vocabularies)
    ids = {pk for code in codes for pk, _ in spellings[code.casefold()]}
    concepts = Concept.objects.select_related("vocabulary").in_bulk(ids)
    found = {}
    for code in codes:
        ranked: dict[tuple[bool, ...], set[int]] = defaultdict(set)
        for pk, spelling in spellings[code.casefold()]:
            concept = concepts[pk]
            # Prefer the exact spelling, then a concept not removed, then its URI's code to any other.
            rank = spelling != code, concept.status == Concept.Status.REMOVED, spelling != concept.code
            ranked[rank].add(pk)
        if ranked:
            found[code] = [concepts[pk] for pk in ranked[min(ranked)]]
    return found


def _spellings(codes: set[str], vocabularies: Collection[int]) -> dict[str, list[tuple[int, str]]]:
    """Concept ids with their codes as spelled, by folded code: at least those that fold as `codes` do."""
    pairs = [
        (hit.concept, hit.text)
        for hits in hits_by_key(map(key_of, codes), vocabularies).values()
        for hit in hits
        if hit.kind == MatchKey.Kind.CODE
    ]
    # Candidates and retired concepts have no match keys.
    concepts = Concept.objects.filter(vocabulary__in=vocabularies)
    forms = [form for code in codes for form in (code, unquote_plus(code))]
    for batch in batched({*map(key_of, forms), *map(spelling_of, forms)}):
        keyed = concepts.keyed([key for key in batch if "\0" not in key])
        for pk, uri, key in keyed.values_list("id", "uri", "key"):
            pairs += [(pk, code_of(uri)), (pk, key)]
    retired = concepts.filter(Q(deprecated=True) | Q(status=Concept.Status.REMOVED))
    for pk, uri, details in retired.values_list("id", "uri", "details"):
        uris = [uri, *details.get("exactMatch", ())]
        pairs += [(pk, code) for code in (*map(code_of, uris), *further_codes(details))]
    spellings = defaultdict(list)
    for pk, code in pairs:
        spellings[code.casefold()].append((pk, code))
    return spellings


def _unknown(text: str, scope: frozenset[int], code: str, known: dict[str, int], *, hint: bool) -> str:
    if not text:
        return "No concept is given."
    prefix, colon, rest = text.partition(":")
    if colon and code == text and (rest.startswith("//") or prefix == "urn"):
        return f"No concept has the URI {text}."
    if colon and code == text and (other := did_you_mean(prefix, known)):
        return f"There is no vocabulary '{prefix}'.{other}"
    if not scope:
        return f"'{text}' is neither a concept's URI nor VOCABULARY:code."
    names = " or ".join(f"'{name}'" for name, pk in known.items() if pk in scope)
    return f"No concept in {names} has the code '{code}'.{_hint(code, scope) if hint else ''}"


def _hint(code: str, scope: frozenset[int]) -> str:
    """People often type the label, or misspell the code."""
    concepts = Concept.objects.filter(vocabulary__in=scope).active()
    if found := match([code], scope, "en").get(code):
        return f" Did you mean '{concepts.get(pk=found.concepts[0]).code}'?"
    return did_you_mean(code, map(code_of, concepts.values_list("uri", flat=True)[:_MOST_CODES_COMPARED]))
