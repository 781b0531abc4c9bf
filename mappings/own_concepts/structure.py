"""Merging, moving, deprecating and deleting any number of concepts, each as one decision."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgportal.errors import PortalError
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history.log import decide
from mappings.models import Decision
from mappings.own_concepts.draft import Draft


@dataclass(frozen=True)
class Plan:
    """A decision that is not taken yet, so that a page can show what it would do."""

    action: str
    summary: str
    draft: Draft

    def take(self, user: User | None, note: str = "") -> Decision:
        """Call it under the same `Project.lock()` as the function that planned it."""
        return decide(user, self.action, self.summary, self.draft.edits(note), note)


def plan_merge(uris: Sequence[str], into: str) -> Plan:
    if uris and not (uris := [uri for uri in uris if uri != into]):
        raise PortalError("A concept cannot be merged into itself.")
    draft, names = _chosen(uris)
    draft.merge(uris, into)
    return Plan("merge", f"Merge {names} into {listing(draft.labels([into]))}", draft)


def plan_move(uris: Sequence[str], parents: Sequence[str], *, keep: bool = False) -> Plan:
    """With no parents, they become top concepts. With `keep`, they stay under their present parents too."""
    draft, names = _chosen(uris)
    for parent in parents:
        _require_approved(draft, parent)
        if (state := draft.state(parent))["deprecated"]:
            raise PortalError(f"'{state['label']}' is deprecated, so nothing can go under it.")
    for uri in uris:
        _require_approved(draft, uri)
        draft.move(uri, [*parents, *(draft.values(uri, "broader") if keep else ())])
    place = f"under {listing(draft.labels(parents))}" if parents else "to the top"
    return Plan(
        "concept", f"Put {names} also {place}" if keep and parents else f"Move {names} {place}", draft
    )


def plan_deprecation(uris: Sequence[str]) -> Plan:
    draft, names = _chosen(uris)
    for uri in uris:
        _require_approved(draft, uri)
        draft.deprecate(uri)
    return Plan("concept", f"Deprecate {names}", draft)


@Project.lock()
def merge_concepts(user: User | None, uris: Sequence[str], into: str, note: str = "") -> Decision:
    return plan_merge(uris, into).take(user, note)


@Project.lock()
def move_concepts(
    user: User | None, uris: Sequence[str], parents: Sequence[str], note: str = "", *, keep: bool = False
) -> Decision:
    return plan_move(uris, parents, keep=keep).take(user, note)


@Project.lock()
def deprecate_concepts(user: User | None, uris: Sequence[str], note: str = "") -> Decision:
    return plan_deprecation(uris).take(user, note)


@Project.lock()
def delete_concepts(user: User | None, uris: Sequence[str], note: str = "") -> Decision:
    """Their values are rejected too, or the next run would make candidates of them."""
    draft, names = _chosen(uris)
    for uri in uris:
        draft.delete(uri)
    return Plan("reject", f"Reject {names}", draft).take(user, note)


def _chosen(uris: Sequence[str]) -> tuple[Draft, str]:
    if not uris:
        raise PortalError("Choose at least one concept.")
    draft = Draft(uris)
    return draft, listing([draft.state(uri)["label"] for uri in dict.fromkeys(uris)])


def _require_approved(draft: Draft, uri: str) -> None:
    if (state := draft.state(uri))["status"] != "active":
        raise PortalError(f"'{state['label']}' is still a candidate. Approve it first.")
