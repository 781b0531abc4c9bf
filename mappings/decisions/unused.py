"""Clearing the candidates that no source has any more. One is made again if its value returns."""

from collections.abc import Collection, Mapping

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history import references
from mappings.history.kinds import Kind, State
from mappings.history.log import decide
from mappings.models import KEYWORD, Decision, Rule, Term
from vocabularies.models import Concept, Vocabulary


def idle_candidates() -> QuerySet[Concept]:
    """Candidates that no value links to any more, although nobody mapped or rejected them."""
    decided = Rule.objects.filter(table__property__name=KEYWORD, match=Rule.Match.KEY).values("lookup")
    return Concept.objects.filter(status=Concept.Status.CANDIDATE, uses=0, posted=False).exclude(
        key__in=decided
    )


def unused_candidates() -> QuerySet[Concept]:
    """The idle candidates that can be deleted, since no decision or proposal refers to them."""
    return references.without_named(idle_candidates())


def clear_unused(user: User | None, note: str = "") -> Decision:
    with Project.lock():
        labels = dict(unused_candidates().order_by("id").values_list("uri", "label"))
        if not labels:
            raise ConflictError("No candidate is unused.")
        summary = f"Clear the unused {listing(list(labels.values()))}"
        return decide(user, "clear", summary, {"unused candidate": dict.fromkeys(labels)}, note)


class UnusedCandidates(Kind):
    """The subject is the candidate's URI. A candidate that is in use again reads as absent."""

    dumped_elsewhere = True
    comes_back = True

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        rows = unused_candidates().values_list("uri", "vocabulary__code", "key", "label")
        wanted = set(subjects)
        return {
            uri: {"vocabulary": code, "key": key, "label": label}
            for uri, code, key, label in rows
            if uri in wanted
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        for uris in batched(self.read([uri for uri, state in states.items() if state is None])):
            # A pending term is resolved when it comes into use.
            Term.objects.filter(links__concept__uri__in=uris).update(state=Term.State.PENDING, tier=None)
            Concept.objects.filter(uri__in=uris).delete()
        vocabularies = Vocabulary.objects.in_bulk(field_name="code")
        back = [
            Concept(
                uri=uri,
                vocabulary=vocabularies[state["vocabulary"]],
                status=Concept.Status.CANDIDATE,
                key=state["key"],
                label=state["label"],
            )
            for uri, state in states.items()
            if state and state["vocabulary"] in vocabularies
        ]
        Concept.objects.bulk_create(back, batch_size=1000, ignore_conflicts=True)

    def name(self, subject: str) -> str:
        return f"the unused candidate {subject}"

    def describe(self, state: State) -> str:
        return "cleared" if state is None else f"“{state['label']}” in {state['vocabulary']}"
