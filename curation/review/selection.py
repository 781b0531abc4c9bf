"""What a decision in the workbench covers: some items, or all that a filter finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db.models import Exists, OuterRef, Q, QuerySet

from curation.review.filters import Filter
from curation.review.items import things_keyed
from ingest.graph.reach import reach_of
from kgportal.errors import ConflictError, PortalError
from mappings.decisions.candidates import undecided
from mappings.decisions.choice import Choice
from mappings.decisions.exact import exact_matches
from mappings.decisions.verdicts import Action
from mappings.history.optimistic_lock import version_of
from mappings.models import Link, Term
from vocabularies.models import Concept


@dataclass(frozen=True)
class Selection:
    candidates: QuerySet[Concept]
    values: QuerySet[Term]
    first: int | None = None
    """The candidate that the others merge into; else, the most used."""

    @classmethod
    def found_by(cls, chosen: Filter) -> Self:
        return cls(chosen.candidates(), chosen.values())

    @classmethod
    def keyed(cls, keys: Sequence[str]) -> Self:
        if not keys:
            raise PortalError("Choose at least one candidate or value.")
        things = things_keyed(keys)
        concepts = [each for each in things if isinstance(each, Concept)]
        if idle := [each for each in concepts if not (each.candidate and (each.uses or each.posted))]:
            undecided([each.uri for each in idle])
            raise ConflictError(f"'{idle[0]}' no longer awaits a decision: no record has it now.")
        return cls(
            Concept.objects.filter(pk__in=[each.pk for each in concepts]),
            Term.objects.filter(pk__in=[each.pk for each in things if isinstance(each, Term)]),
            concepts[0].pk if concepts else None,
        )

    def open_to(self, action: str) -> Self:
        """Without the items to which the action cannot apply."""
        if action == Action.EXACT:
            likely = self.candidates.filter(recommendation__exact=True)
            found = list(likely)
            matches = exact_matches(found)
            sure = likely.exclude(pk__in=[each.pk for each in found if each not in matches])
            return replace(self, candidates=sure, values=self.values.none())
        return replace(self, values=self.values.none()) if action == Action.APPROVE else self

    def size(self) -> int:
        return self.candidates.count() + self.values.count()

    @cached_property
    def choice(self) -> Choice:
        rows = self.candidates.order_by("-uses", "id").values_list("id", "uri")
        uris = [uri for _, uri in sorted(rows, key=lambda row: row[0] != self.first)]
        return Choice(uris, list(self.values.order_by("id").values_list("field__property__name", "text")))

    def fingerprint(self) -> str:
        """An optimistic lock: it differs if the selection has changed since its preview."""
        return version_of([sorted(self.choice.candidates), self.choice.values])

    def reach(self) -> str:
        """What holds a selected item, in words."""
        terms = Link.objects.filter(concept__in=self.candidates).values("term")
        if self.choice.values:
            same = Q(key=OuterRef("key"), text=OuterRef("text"), field__property=OuterRef("field__property"))
            # Repairing a rule repairs every spelling that it covers.
            covered = Q(Exists(self.values.filter(same))) | Q(rule__in=self.values.values("rule"))
            terms = terms.union(Term.objects.waiting().filter(covered).values("id"))
        return reach_of([each["term"] for each in terms])
