"""Who made an imported mapping, when and how. An import is one decision, but its rows have many authors."""

import json
from collections.abc import Collection, Mapping

from exchange.sssom.multivalued import split_values
from kgportal.db.bulk import batched
from mappings.history import kinds
from mappings.history.kinds import Kind, RefType, State
from mappings.history.optimistic_lock import version_of
from mappings.models import Change, Decision

KIND = "attribution"

Credit = dict[str, str]
"""By SSSOM's columns, with full IRIs."""


def subject_for(kind: str, subject: str) -> str:
    return json.dumps([kind, subject], ensure_ascii=False)


def state_for(credited: State, credits: Mapping[str, Credit]) -> State:
    """`credits` are by the URI of each row's concept, or by "" where it has none."""
    return {"version": version_of(credited), "credits": dict(credits)}


def credits_of(kind: str, states: Mapping[str, State]) -> dict[str, dict[str, Credit]]:
    """The credits of those subjects that are still as they were imported."""
    subjects = {subject_for(kind, subject): subject for subject in states}
    return {
        subjects[subject]: state["credits"]
        for subject, state in Attributions().read(subjects).items()
        if state["version"] == version_of(states[subjects[subject]])
    }


class Attributions(Kind):
    """Credits have no table. They live in the history, and so are undone, dumped and loaded with it."""

    replayed = False
    depends_on = frozenset({RefType.FIELD})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        changes = Change.objects.standing().filter(kind=KIND).order_by("id")
        return {
            subject: state
            for some in batched(subjects)
            for subject, state in changes.filter(subject__in=some).values_list("subject", "after")
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        """Saving the decision has stored them."""

    def with_fields_renamed(self, subject: str, names: Mapping[str, str]) -> str:
        kind, credited = json.loads(subject)
        return subject_for(kind, kinds.kind(kind).with_fields_renamed(credited, names))

    def name(self, subject: str) -> str:
        kind, credited = json.loads(subject)
        return f"the origin of {kinds.kind(kind).name(credited)}"

    def describe(self, state: State) -> str:
        if state is None:
            return "not imported"
        return "; ".join(dict.fromkeys(map(_in_words, state["credits"].values())))


def _in_words(credit: Credit) -> str:
    authors = split_values(credit.get("author_label") or credit.get("author_id") or "no author")
    rest = (credit.get(column) for column in ("mapping_date", "mapping_justification"))
    return ", ".join([" and ".join(authors), *filter(None, rest)])
