"""Matches between concepts, as a kind of change in the history."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping

from django.db.models import QuerySet

from kgportal.db import bulk
from kgportal.errors import PortalError
from kgportal.models import Project, User
from mappings.history.kinds import Kind, Moves, Reference, RefType, State, names_of, subject_of
from mappings.history.log import decide
from mappings.models import Decision
from vocabularies.alignments import Match, matches_of
from vocabularies.models import Alignment, Concept, Vocabulary
from vocabularies.signals import matches_changed
from vocabularies.skos.data import MATCHES, code_of

WORDS = dict(zip(MATCHES, ("exact", "close", "broad", "narrow", "related"), strict=True))


def states_of(matches: Iterable[Match]) -> dict[str, State]:
    """A pair has one relation, whichever way it is read. An empty relation takes the match away."""
    stored = (match.as_stored() for match in matches)
    return {
        subject_of(first, second): {"relation": relation} if relation else None
        for first, relation, second in stored
    }


def ends_of(matches: Iterable[Match]) -> dict[str, Concept]:
    uris = {uri for match in matches for uri in (match.subject, match.object)}
    return Concept.objects.select_related("vocabulary").defer("details").in_bulk(uris, field_name="uri")


def check(match: Match, concepts: Mapping[str, Concept]) -> None:
    if not match.relation:
        return
    for uri in (match.subject, match.object):
        if uri not in concepts or concepts[uri].status != Concept.Status.ACTIVE:
            raise PortalError(f"{uri} is no concept of a vocabulary here.")
    if (home := concepts[match.subject].vocabulary) == concepts[match.object].vocabulary:
        raise PortalError(f"A match joins two vocabularies, and both concepts are in {home.code}.")


def store_matches(user: User | None, matches: Collection[Match], note: str = "") -> Decision:
    with Project.lock():
        concepts = ends_of(matches)
        for match in matches:
            check(match, concepts)
        summary = (
            f"Change {len(matches):,} {'match' if len(matches) == 1 else 'matches'} between vocabularies"
        )
        return decide(user, "align", summary, {"match": states_of(matches)}, note)


class Matches(Kind):
    """The subject is a JSON list of two URIs, in their order."""

    depends_on = frozenset({RefType.CONCEPT})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        found = states_of(matches_of({json.loads(subject)[0] for subject in subjects}))
        return {subject: found[subject] for subject in subjects if subject in found}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        pairs = {tuple(json.loads(subject)): state for subject, state in states.items()}
        if unknown := {state["relation"] for state in pairs.values() if state} - {*MATCHES}:
            raise PortalError(f"'{min(unknown)}' is no SKOS match.")
        uris = bulk.each_of({uri for pair in pairs for uri in pair})
        rows = Alignment.objects.filter(first__in=uris).values_list("pk", "first", "second")
        for some in bulk.batched([pk for pk, *pair in rows if tuple(pair) in pairs]):
            Alignment.objects.filter(pk__in=some).delete()
        new = ((*pair, state["relation"]) for pair, state in pairs.items() if state)
        bulk.insert(Alignment, ("first", "second", "relation"), new)
        concepts = Concept.objects.filter(uri__in=uris)
        for vocabulary in Vocabulary.objects.filter(pk__in=concepts.values("vocabulary")):
            ids = list(concepts.filter(vocabulary=vocabulary).values_list("pk", flat=True))
            matches_changed.send(Vocabulary, vocabulary=vocabulary, concepts=ids)

    def name(self, subject: str) -> str:
        return "the match of {} with {}".format(*json.loads(subject))

    def describe(self, state: State) -> str:
        return f"skos:{state['relation']}" if state else "no match"

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        return (
            (subject, Reference(RefType.CONCEPT, uri)) for subject in states for uri in json.loads(subject)
        )

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        return states_of(matches_of(names_of(RefType.CONCEPT, references)))

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        for end in ("first", "second"):
            concepts = concepts.exclude(uri__in=Alignment.objects.values(end))
        return concepts

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        """A match that the successor already has stays as it is."""
        moved = [
            Match(subject, state["relation"], object)
            for (first, second), state in ((json.loads(each), state) for each, state in states.items())
            for subject in moves.get(first, [first])
            for object in moves.get(second, [second])
        ]
        homes = {uri: concept.vocabulary_id for uri, concept in ends_of(moved).items()}
        new = states_of(each for each in moved if homes.get(each.subject, -1) != homes.get(each.object))
        return dict.fromkeys(states) | new | self.read(new.keys() - states.keys())

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "matches", " with ".join(map(code_of, json.loads(subject)))
