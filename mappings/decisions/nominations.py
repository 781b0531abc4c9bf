"""Values to propose to the owner of a closed vocabulary. Noting one leaves the graph as it is."""

import json
from collections.abc import Collection, Iterator, Mapping

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.models import Project, User
from kgportal.text import clean, key_of, spelling_of
from mappings.decisions.candidates import vocabulary_coded
from mappings.decisions.choice import Choice
from mappings.decisions.values import waiting_terms
from mappings.decisions.wording import listing
from mappings.history.kinds import Kind, Reference, RefType, State, subject_of
from mappings.history.log import already_decided_error, decide
from mappings.models import Decision, Nomination, Term
from mappings.resolution.usage import rows_holding
from vocabularies.models import Vocabulary

COLUMNS = ("vocabulary", "value", "note", "occurrences", "sources", "noted by", "date")


def nominate(user: User | None, choice: Choice, vocabulary: str, note: str = "") -> Decision:
    with Project.lock():
        if not vocabulary_coded(vocabulary).closed:
            raise PortalError(f"{vocabulary} is open, so a candidate can be approved into it.")
        names = choice.names(choice.undecided())
        for value in choice.values:
            waiting_terms(*value)
        states = {
            subject_of(vocabulary, spelling_of(name)): {"value": clean(name), "note": note} for name in names
        }
        if noted := Nominations().read(states):
            what = (
                f"{listing([each['value'] for each in noted.values()])} is already requested from that owner."
            )
            raise already_decided_error({"nomination": noted}, what)
        summary = f"Request {listing(names)} from the owner of {vocabulary}"
        return decide(user, "nominate", summary, {"nomination": states}, note)


def remove_nomination(user: User | None, nomination: Nomination) -> Decision:
    code = nomination.vocabulary.code
    summary = f"Remove the request for {listing([nomination])} from the owner of {code}"
    return decide(user, "nominate", summary, {"nomination": {subject_of(code, nomination.key): None}})


def nomination_rows(nominations: QuerySet[Nomination]) -> Iterator[tuple[object, ...]]:
    for some in batched(nominations.select_related("vocabulary", "decision")):
        sources: dict[str, dict[int, str]] = {key_of(each.key): {} for each in some}
        terms = Term.objects.used().filter(key__in=sources)
        for key, id, source in terms.values_list("key", "id", "field__mapping__name"):
            sources[key][id] = source
        uses = rows_holding(sources)
        for each in some:
            yield (
                *(each.vocabulary.code, each.value, each.note),
                uses[key_of(each.key)],
                ", ".join(sorted(set(sources[key_of(each.key)].values()))),
                *((each.decision.author, each.decision.created.date()) if each.decision else ("", "")),
            )


class Nominations(Kind):
    """The subject is a JSON list: the vocabulary's code and the value's key."""

    depends_on = frozenset({RefType.VOCABULARY})

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        return ((subject, Reference(RefType.VOCABULARY, json.loads(subject)[0])) for subject in states)

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return {
            subject: {"value": each.value, "note": each.note}
            for subject, each in self._stored(subjects).items()
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        for some in batched(self._stored(states).values()):
            Nomination.objects.filter(pk__in=[each.pk for each in some]).delete()
        vocabularies = Vocabulary.objects.in_bulk(field_name="code")
        new = []
        for subject, state in states.items():
            code, key = json.loads(subject)
            # The history outlasts a vocabulary that was deleted.
            if state and code in vocabularies:
                new.append(Nomination(vocabulary=vocabularies[code], key=key, decision=decision, **state))
        Nomination.objects.bulk_create(new, batch_size=1000)

    def name(self, subject: str) -> str:
        vocabulary, key = json.loads(subject)
        return f"the request for “{key}” from the owner of {vocabulary}"

    def describe(self, state: State) -> str:
        return "not requested" if state is None else state["note"] or "requested"

    def _stored(self, subjects: Collection[str]) -> dict[str, Nomination]:
        found = {
            subject_of(each.vocabulary.code, each.key): each
            for keys in batched({json.loads(subject)[1] for subject in subjects})
            for each in Nomination.objects.filter(key__in=keys).select_related("vocabulary")
        }
        return {subject: found[subject] for subject in subjects if subject in found}
