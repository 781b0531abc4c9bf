"""Gathering the evidence on values: their best concepts, and the items of those that look like lists."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import mean
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from curation.recommendations.context import contexts
from curation.recommendations.weighing import Evidence
from kgportal.db.bulk import each_of
from mappings.decisions.splits import parts_of
from mappings.models import KEYWORD, Field, Property, Term
from mappings.resolution.resolver import Resolution, Resolver
from mappings.suggestions.confidence import CONSIDERED, LIKELY, confidences, signals_of
from mappings.suggestions.noise import noise_in, without_markup
from mappings.suggestions.ranking import Ask, rank
from vocabularies.models import Concept
from vocabularies.similarity.entries import Hit

_MOST_PARTS = 15
_SEPARATORS = {r"[;|\n]": 1.0, r"[,/]": -1.7, r"\s(?:&|and|\+)\s": -3.5, "": -2.0}
"""The log-odds that a value with this mark is a list, before its parts are looked up."""
_ETC = re.compile(r"etc\.?|\.\.\.|…|others|usw\.", re.IGNORECASE)
_SEVERAL_WORDS = re.compile(r"\w[ -]\w")
_NEW_PART = 1.5
"""What it takes from those odds that a part would be one more candidate."""
_WAITING_PART = 0.7
"""How sure it is that a part is a term, if it is in the queue as a value by itself."""


class Subject(NamedTuple):
    """A value to gather evidence on."""

    value: str
    origin: Term | None
    """Its most used term. A candidate that was only posted has none."""
    approvable: bool = False
    hidden: bool = False
    decided: bool = False

    @property
    def property(self) -> str:
        return self.origin.field.property.name if self.origin else KEYWORD


class _Part(NamedTuple):
    sure: float
    concepts: tuple[int, ...]
    state: str
    new: bool = False
    """Whether splitting would make it a candidate."""


def usable(concepts: Collection[int]) -> QuerySet[Concept]:
    """Those that a value can be mapped to."""
    # Asked this way round, SQLite starts from the ids and not from all active concepts.
    same = (Concept.objects.suggestible() | Concept.objects.awaiting()).filter(pk=OuterRef("pk"))
    return Concept.objects.filter(Exists(same), pk__in=each_of(concepts))


def gather(subjects: Sequence[Subject]) -> list[Evidence]:
    around = contexts([each.origin for each in subjects if each.origin])
    asks = [_ask(each, around) for each in subjects]
    ranked = rank(asks, CONSIDERED)
    intended = set(Property.objects.values_list("name", "vocabularies"))
    homes = dict(usable({hit.concept for hits in ranked for hit in hits}).values_list("id", "vocabulary"))
    ranked = [[hit for hit in hits if hit.concept in homes] for hits in ranked]
    found = []
    for subject, ask, hits in zip(subjects, asks, ranked, strict=True):
        elsewhere = {hit.concept for hit in hits if (subject.property, homes[hit.concept]) not in intended}
        meaning = any(hit.meaning for hit in hits)
        if subject.hidden:
            # Its keyword would take nearly all of the chance, which is to be shared among the others.
            left = max(1 - sum(hit.chance for hit in hits if hit.concept in elsewhere), 1e-4)
            hits = [hit._replace(chance=hit.chance / left) for hit in hits if hit.concept not in elsewhere]
        signals = signals_of(ask.value, hits, ask.choices)
        for hit, each in zip(hits, signals, strict=True):
            each |= {"elsewhere": 1} if hit.concept in elsewhere and subject.property != KEYWORD else {}
        evidence = Evidence(
            subject.value,
            subject.property,
            subject.approvable,
            meaning,
            hidden=subject.hidden,
            hindsight=subject.decided,
        )
        evidence.concepts, evidence.reasons = [hit.concept for hit in hits], [hit.reason for hit in hits]
        evidence.signals = signals
        found.append(evidence)
    _add_lists(subjects, ranked, found)
    return found


def _ask(subject: Subject, around: dict[int, list[int]]) -> Ask:
    term = subject.origin
    choices, context = (term.choices or (), around.get(term.pk, ())) if term else ((), ())
    return Ask(without_markup(subject.value), subject.property, choices, context, blind=True)


def _add_lists(subjects: Sequence[Subject], ranked: Sequence[list[Hit]], found: Sequence[Evidence]) -> None:
    lists = [
        (subject.origin.field, texts, hits, evidence)
        for subject, hits, evidence in zip(subjects, ranked, found, strict=True)
        if subject.origin and not (subject.hidden or subject.origin.choices)
        if 1
        < len(texts := [each for each in parts_of(subject.value) if not _ETC.fullmatch(each)])
        <= _MOST_PARTS
        if not (noise := noise_in(subject.value)) or noise.may_be_a_list
    ]
    wanted = defaultdict(set)
    for field, texts, _, _ in lists:
        wanted[field].update(texts)
    known = {field: _look_up(field, sorted(texts)) for field, texts in wanted.items()}
    for field, texts, hits, evidence in lists:
        parts = [known[field][text] for text in texts]
        concepts = list(dict.fromkeys(id for part in parts for id in part.concepts))
        mappable = all(part.concepts and part.sure >= LIKELY for part in parts)
        if mappable and len(concepts) == 1:
            continue
        if mappable and any(part.state != Term.State.MAPPED for part in parts):
            if usable(concepts).count() < len(concepts):
                continue
            evidence.part_concepts = concepts
        elif any(part.state in Term.WAITING for part in parts):
            continue  # Splitting refuses a part that would wait.
        sure = [part.sure for part in parts]
        # In `sentence and word aligned` and `PoS/MSD-tagged`, the last word belongs to both.
        if (
            not re.search("[;,|]", evidence.value)
            and _SEVERAL_WORDS.search(texts[-1])
            and not _SEVERAL_WORDS.search(texts[0])
            and min(sure) < 1
        ):
            evidence.part_concepts = []
            continue
        # `Research and development` is one term if a concept is like the whole of it.
        whole = zip(hits, confidences(evidence.value, evidence.property, hits, {}), strict=True)
        rival = max((chance for hit, chance in whole if hit.concept not in concepts), default=0)
        marked = next(odds for mark, odds in _SEPARATORS.items() if re.search(mark, evidence.value))
        coins = not evidence.part_concepts and any(part.new for part in parts)
        marked -= _NEW_PART * (coins or min(sure) < 0.5)
        evidence.parts = texts
        evidence.list_odds = round(marked + 3 * min(sure) + 2 * mean(sure) - 4 * rival, 3)


def _look_up(field: Field, texts: list[str]) -> dict[str, _Part]:
    """What each text would come to as a value of the field: by itself, or else by its best suggestion."""
    resolved = Resolver().resolve(field, texts)
    settled = (Term.State.MAPPED, Term.State.IGNORED)
    parts = {
        text: _Part(1 if each.concepts else 0.5, each.concepts, each.state)
        for text, each in resolved.items()
        if each.state in settled
    }
    rest = [text for text in texts if text not in parts]
    for text, hits in zip(rest, rank([Ask(text, field.property) for text in rest], CONSIDERED), strict=True):
        parts[text] = _unsettled(text, resolved[text], hits)
    return parts


def _unsettled(text: str, resolution: Resolution, hits: list[Hit]) -> _Part:
    sure, best = max(
        zip(confidences(text, "", hits, {}), [hit.concept for hit in hits], strict=True), default=(0, 0)
    )
    new = not resolution.concepts
    if sure >= LIKELY:
        return _Part(sure, (best,), resolution.state, new)
    return _Part(0 if noise_in(text) else sure if new else _WAITING_PART, (), resolution.state, new)
