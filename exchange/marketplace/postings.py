"""Candidates that come from outside. They await review although no record may use them."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kgportal.db.bulk import batched
from kgportal.models import User
from kgportal.text import key_of
from mappings.decisions.unused import UnusedCandidates
from mappings.history.kinds import Kind, State
from mappings.history.log import decide_if_changed
from mappings.models import KEYWORD, Decision, Table
from mappings.resolution.rules import answers
from vocabularies.matching import match
from vocabularies.models import Concept, Posting, Vocabulary

KIND = "posting"


@dataclass(frozen=True)
class Offer:
    """A concept that someone outside proposes."""

    code: str
    uri: str
    label: str
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return key_of(self.label)


@dataclass
class Admission:
    """Which offers become postings."""

    states: dict[str, State] = field(default_factory=dict)
    """The postings to make, by their subject in the history."""
    settled: dict[str, str] = field(default_factory=dict)
    """By code, the offers that curators have decided already, and how: `rejected`, for example."""


def subject_of(vocabulary: str, code: str) -> str:
    return json.dumps([vocabulary, code], ensure_ascii=False)


def admit(vocabulary: Vocabulary, offers: Sequence[Offer], origin: str) -> Admission:
    """Match offers to rules and concepts. Another spelling of a concept becomes another code of it."""
    admission = Admission()
    made: dict[str, str] = {}
    table = Table.objects.get(property__name=KEYWORD).pk
    for some in batched(offers):
        keys = {offer.label: offer.key for offer in some}
        rules = answers(table, keys)
        by_uri = Concept.objects.in_bulk([offer.uri for offer in some], field_name="uri")
        by_key = {each.key: each for each in vocabulary.concepts.keyed(keys.values())}
        hits = {
            label: hit.concepts[0]
            for label, hit in match(keys, [vocabulary.pk], "en").items()
            if len(hit.concepts) == 1
        }
        matched = Concept.objects.in_bulk(hits.values())
        for offer in some:
            holder = by_uri.get(offer.uri) or matched.get(hits.get(offer.label)) or by_key.get(offer.key)
            if offer.label in rules:
                goals = [f"'{rule.concept}'" for rule in rules[offer.label] if rule.concept]
                admission.settled[offer.code] = f"mapped to {' and '.join(goals)}" if goals else "rejected"
            elif holder and holder.status == Concept.Status.REMOVED:
                admission.settled[offer.code] = "removed"
            elif holder and holder.deprecated and "isReplacedBy" in holder.details:
                admission.settled[offer.code] = f"merged into {' and '.join(holder.details['isReplacedBy'])}"
            elif holder and holder.vocabulary_id != vocabulary.pk:
                admission.settled[offer.code] = f"moved to {holder.vocabulary.code}"
            else:
                new = not holder and offer.key not in made
                admission.states[subject_of(vocabulary.code, offer.code)] = {
                    "uri": holder.uri if holder else made.setdefault(offer.key, offer.uri),
                    "origin": origin,
                    "candidate": {"label": offer.label, "details": offer.details} if new else None,
                }
    return admission


def post(user: User | None, summary: str, states: Mapping[str, State]) -> Decision | None:
    """Store postings, under `Project.lock()`. Like a run's candidates, they need no admin's approval."""
    return decide_if_changed(user, "post", summary, {KIND: states}, at_once=True)


def mark_awaiting(uris: Collection[str]) -> None:
    """Bring `Concept.posted` up to date: it has a posting, and no rule takes its value elsewhere."""
    table = Table.objects.get(property__name=KEYWORD).pk
    for some in batched(uris):
        posted = set(Posting.objects.filter(uri__in=some).values_list("uri", flat=True))
        rows = list(Concept.objects.filter(uri__in=some).values_list("id", "uri", "label", "key", "posted"))
        ruled = answers(table, {label: key for _, _, label, key, _ in rows})
        changing = [
            (id, was) for id, uri, label, _, was in rows if was != (uri in posted and label not in ruled)
        ]
        for now in (True, False):
            Concept.objects.filter(pk__in=[id for id, was in changing if was != now]).update(posted=now)


def follow_rules(keys: Collection[str] | None) -> None:
    """Update `Concept.posted` after a change to the `keyword` rules with these keys, or to any."""
    postings = Posting.objects.values_list("uri", flat=True)
    if keys is None:
        mark_awaiting(set(postings))
    elif postings.exists():
        for some in batched(keys):
            mark_awaiting(set(postings.filter(uri__in=Concept.objects.keyed(some).values("uri"))))


class Postings(Kind):
    """Postings in the history. A subject is a JSON list: the vocabulary's code and the concept's."""

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return {
            subject: {"uri": each.uri, "origin": each.origin, "candidate": each.candidate}
            for subject, each in self._stored(subjects).items()
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        old = self._stored(states).values()
        for some in batched(old):
            Posting.objects.filter(pk__in=[each.pk for each in some]).delete()
        vocabularies = Vocabulary.objects.in_bulk(field_name="code")
        new = []
        for subject, state in states.items():
            vocabulary, code = json.loads(subject)
            # The history outlasts a vocabulary that was deleted.
            if state and vocabulary in vocabularies:
                new.append(Posting(vocabulary=vocabularies[vocabulary], code=code, **state))
        Posting.objects.bulk_create(new, batch_size=1000)
        candidates = [
            Concept(
                vocabulary=each.vocabulary,
                uri=each.uri,
                status=Concept.Status.CANDIDATE,
                key=key_of(each.candidate["label"]),
                **each.candidate,
            )
            for each in new
            if each.candidate and not each.vocabulary.closed
        ]
        Concept.objects.bulk_create(candidates, batch_size=1000, ignore_conflicts=True)
        mark_awaiting({each.uri for each in (*old, *new)})
        # A candidate goes with the posting that made it, unless a record or a decision needs it by now.
        UnusedCandidates().write({each.uri: None for each in old if each.candidate}, decision)

    def name(self, subject: str) -> str:
        vocabulary, code = json.loads(subject)
        return f"the code “{code}” in {vocabulary}"

    def describe(self, state: State) -> str:
        return "not posted" if state is None else f"{state['uri']}, from {state['origin']}"

    def _stored(self, subjects: Collection[str]) -> dict[str, Posting]:
        found = {
            subject_of(each.vocabulary.code, each.code): each
            for codes in batched({json.loads(subject)[1] for subject in subjects})
            for each in Posting.objects.filter(code__in=codes).select_related("vocabulary")
        }
        return {subject: found[subject] for subject in subjects if subject in found}
