"""One entry point for every decision of the review queue."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

from django.db.models import TextChoices

from kgportal.errors import PortalError
from kgportal.models import User
from mappings.decisions.approvals import approve_as_one
from mappings.decisions.candidates import approve
from mappings.decisions.choice import Choice, map_or_reject
from mappings.decisions.exact import accept_exact
from mappings.decisions.nominations import nominate
from mappings.decisions.splits import split
from mappings.models import Decision, Field


class Action(TextChoices):
    APPROVE = "approve"
    MAP = "map"
    REJECT = "reject"
    SPLIT = "split"
    EXACT = "exact"
    NOMINATE = "nominate"


OPTIONS: dict[str, list[str]] = {
    Action.APPROVE: ["label", "definition", "broader", "vocabulary", "merge"],
    Action.MAP: ["concepts", "field"],
    Action.REJECT: ["field"],
    Action.SPLIT: ["parts"],
    Action.EXACT: [],
    Action.NOMINATE: ["vocabulary"],
}
_ADVICE = {
    "concepts": " Map to the concepts that you chose, or clear them.",
    "field": " Only mapping and rejecting can be limited to one field.",
}


@dataclass(frozen=True)
class Verdict:
    """A curator's action and its options, as the plain values that a form or a request gives."""

    action: str
    note: str = ""
    concepts: Sequence[str] = ()
    field: Field | None = None
    merge: bool = False
    label: str = ""
    definition: str = ""
    broader: Sequence[str] = ()
    vocabulary: str = ""
    parts: Sequence[str] = ()

    @property
    def options(self) -> set[str]:
        return {each.name for each in fields(self) if getattr(self, each.name)} - {"action", "note"}


def require_applicable(action: str, options: Collection[str]) -> None:
    """Refuse what an action would have to ignore: the curator meant something by it."""
    if stray := set(options).difference(OPTIONS[action]):
        advice = "".join(_ADVICE.get(name, "") for name in sorted(stray))
        raise PortalError(f"The action '{action}' takes no {' or '.join(sorted(stray))}.{advice}")


def apply_verdict(user: User | None, choice: Choice, verdict: Verdict) -> Decision:
    """The queue, Django admin, the API and the Marketplace's routes all decide through this."""
    require_applicable(verdict.action, verdict.options)
    if choice.values and verdict.action in (Action.APPROVE, Action.EXACT):
        raise PortalError(f"'{choice.values[0][1]}' is not a candidate. Map it to a concept, or reject it.")
    match verdict.action:
        case Action.APPROVE:
            return _approve(user, choice.candidates, verdict)
        case Action.SPLIT:
            return split(user, choice, verdict.parts, verdict.note)
        case Action.EXACT:
            return accept_exact(user, choice.candidates, verdict.note)
        case Action.NOMINATE:
            return nominate(user, choice, verdict.vocabulary, verdict.note)
        case Action.MAP if not verdict.concepts:
            raise PortalError("Choose at least one concept.")
    return map_or_reject(user, choice, verdict.concepts, verdict.note, verdict.field)


def _approve(user: User | None, candidates: Sequence[str], verdict: Verdict) -> Decision:
    if len(candidates) > 1 and not verdict.merge:
        if verdict.label or verdict.definition:
            raise PortalError(
                "A label or definition is for one concept. Choose one candidate, or merge them."
            )
        return approve(user, candidates, verdict.note, broader=verdict.broader, vocabulary=verdict.vocabulary)
    return approve_as_one(
        user,
        candidates,
        label=verdict.label,
        definition=verdict.definition,
        broader=verdict.broader,
        vocabulary=verdict.vocabulary,
        note=verdict.note,
    )
