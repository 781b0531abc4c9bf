"""The routes that find concepts by label: search, look-up and the alphabetical index."""

import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import translate
from typing import Any, NamedTuple

from django.db.models import Q
from django.http import Http404

from kgportal.db.bulk import batched
from kgportal.text import clean, key_of
from vocabularies.models import Concept, MatchKey
from vocabularies.skos.data import KGPORTAL, LINKS, SKOS, primary_language
from vocabularies.skosmos.server.concepts import reach
from vocabularies.skosmos.server.protocol import (
    DEFAULT_LANGUAGE,
    Call,
    label_of,
    notation_of,
    route,
    vocabulary_coded,
)

_CONCEPT = {"skos:Concept", SKOS + "Concept"}
_CANDIDATE = {"kgportal:Candidate", KGPORTAL + "Candidate"}


class Label(NamedTuple):
    text: str
    language: str
    concept: int
    preferred: bool

    def is_in(self, language: str) -> bool:
        """Regional and untagged labels count."""
        return not (language and self.language) or primary_language(self.language) == primary_language(
            language
        )


@route
def search(call: Call) -> dict[str, Any]:
    narrowed = call.text("parent") or call.text("group")
    query = (call.text("query") or "*") if narrowed else call.required("query")
    offset, most = call.number("offset"), call.number("maxhits") or None
    within = [call.within] if call.within else [vocabulary_coded(code) for code in call.text("vocab").split()]
    if not (narrowed or query.strip("*")):
        return {"results": []}  # As in Skosmos, which leaves listing everything to the index.
    types = set(call.text("type").split()) or _CONCEPT
    labels = _labels(
        query,
        [each.pk for each in within],
        concepts=bool(types & _CONCEPT),
        candidates=bool(types & _CANDIDATE or (call.candidates and types & _CONCEPT)),
    )
    labels = [label for label in labels if label.is_in(call.text("lang")) and not call.text("group")]
    if uri := call.text("parent"):
        parent = call.concepts().filter(uri=uri).first()
        below = reach(call, parent, "narrower")[0].keys() - {parent.pk} if parent else set()
        labels = [label for label in labels if label.concept in below]
    if call.flag("unique"):
        best = {label.concept: label for label in sorted(labels, key=lambda each: each.preferred)}
        labels = [label for label in labels if best[label.concept] is label]
    return {"results": _hits(call, labels[offset:][:most])}


@route
def lookup(call: Call) -> dict[str, Any]:
    text, language = call.required("label"), call.text("lang")
    found = _labels(text, [call.vocabulary.pk], candidates=call.candidates, wildcards=False)
    found = [label for label in found if label.is_in(language)]
    preferred = [label for label in found if label.preferred]
    at_home = [label for label in preferred if label.is_in(language or DEFAULT_LANGUAGE)]
    for tier in (at_home, preferred, found):
        if best := [label for label in tier if label.text == text] or tier:
            return {"result": _hits(call, list({label.concept: label for label in best}.values()))}
    raise Http404(f"Could not find the label '{text}'.")


@route
def letters(call: Call) -> dict[str, Any]:
    initials = {_initial(label.text) for label in _indexed(call) if label.preferred}
    return {"indexLetters": sorted(initials, key=lambda initial: (not initial.isalpha(), initial))}


@route
def index(call: Call, letter: str) -> dict[str, Any]:
    labels = [label for label in _indexed(call) if letter.upper() in ("*", _initial(label.text))]
    labels = _without_hidden(labels)
    return {"indexConcepts": _hits(call, labels[call.number("offset") :][: call.number("limit") or None])}


def _indexed(call: Call) -> list[Label]:
    labels = _labels("*", [call.vocabulary.pk], candidates=call.candidates)
    return [label for label in labels if label.is_in(call.language)]


def _without_hidden(labels: list[Label]) -> list[Label]:
    """Match keys do not tell hidden labels from alternative ones, but their concepts do."""
    alternative = {
        (pk, language, text)
        for some in batched({label.concept for label in labels if not label.preferred})
        for pk, details in Concept.objects.filter(pk__in=some).values_list("pk", "details")
        for language, texts in details.get("altLabel", {}).items()
        for text in texts
    }
    return [
        each for each in labels if each.preferred or (each.concept, each.language, each.text) in alternative
    ]


def _initial(text: str) -> str:
    return "0-9" if text[0].isdigit() else text[0].upper() if text[0].isalpha() else "!*"


def _folded(text: str) -> str:
    return clean(text.casefold())


def _pattern(query: str, wildcards: bool) -> tuple[Q, Callable[[str], object]]:
    """A condition on keys that narrows the labels down, and the test of a folded label."""
    folded = _folded(query)
    if not (wildcards and "*" in query):
        return Q(key=key_of(query)), folded.__eq__
    words = re.findall(r"[^\W_]+", folded)[:5]
    glob = re.sub(r"[?\[]", r"[\g<0>]", folded)
    return Q(*(Q(key__contains=word) for word in words)), re.compile(translate(glob)).match


def _labels(
    query: str, within: Collection[int], *, concepts: bool = True, candidates: bool, wildcards: bool = True
) -> list[Label]:
    """In alphabetical order. Deprecated concepts have none."""
    narrowing, fits = _pattern(query, wildcards)
    labels = []
    if concepts:
        named = Q(kind__in=[MatchKey.Kind.PREFERRED, MatchKey.Kind.ALTERNATIVE])
        stand_ins = Q(kind=MatchKey.Kind.DECODED) & ~Q(concept__details__has_key="prefLabel")
        keys = MatchKey.objects.filter(narrowing, named | stand_ins)
        rows = keys.values_list("text", "language", "concept", "kind", "concept__vocabulary")
        labels += [
            Label(text.strip(), language, concept, kind != MatchKey.Kind.ALTERNATIVE)
            for text, language, concept, kind, vocabulary in rows
            if not within or vocabulary in within
        ]
    if candidates:
        waiting = Concept.objects.awaiting().filter(narrowing, key__gt="")
        labels += [
            Label(text, "", concept, True)
            for text, concept, vocabulary in waiting.values_list("label", "pk", "vocabulary")
            if not within or vocabulary in within
        ]
    fitting = (label for label in labels if fits(_folded(label.text)))
    return sorted(fitting, key=lambda label: (label.text.casefold(), label))


def _hits(call: Call, labels: Sequence[Label]) -> list[dict[str, Any]]:
    fields = call.text("fields").split()
    hierarchy = [name for name in ("broader", "narrower") if name in fields]
    stored = Concept.objects.select_related("vocabulary").prefetch_related(*hierarchy)
    concepts = stored.in_bulk({label.concept for label in labels})
    hits = []
    for label in labels:
        concept = concepts[label.concept]
        language = (call.text("labellang") or label.language or call.language).lower()
        hit = _hit(concept, label, language)
        for name in hierarchy:
            linked = (each for each in getattr(concept, name).all() if each.status == Concept.Status.ACTIVE)
            hit[name] = [{"uri": each.uri, "prefLabel": label_of(each, language)} for each in linked]
        for link in LINKS.keys() & fields:
            hit[link] = [{"uri": uri} for uri in concept.details.get(link, ())]
        hits.append(hit)
    return hits


def _hit(concept: Concept, label: Label, language: str) -> dict[str, Any]:
    hit = {
        "uri": concept.uri,
        "type": ["skos:Concept", *(["kgportal:Candidate"] if concept.candidate else [])],
        "localname": concept.code,
        "prefLabel": label_of(concept, language),
        "lang": label.language or language,
        "vocab": concept.vocabulary.code,
        **notation_of(concept),
    }
    if not label.preferred:
        shown = label.text in concept.details.get("altLabel", {}).get(label.language, ())
        hit["altLabel" if shown else "hiddenLabel"] = label.text
    elif label.text != hit["prefLabel"]:
        hit["matchedPrefLabel"] = label.text
    return hit
