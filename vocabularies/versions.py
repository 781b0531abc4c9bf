"""What a new version of a vocabulary would change. Nothing here writes."""

import json
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from vocabularies import storage
from vocabularies.handover import plan_handover
from vocabularies.models import Concept, Vocabulary
from vocabularies.signals import merges_wanted
from vocabularies.skos.checks import abridged
from vocabularies.skos.data import CANDIDATE, REMOVED, ConceptData, Scheme, code_of


@dataclass
class VersionPlan:
    """The changes that importing a version would make, by the concepts' URIs."""

    ids: dict[str, int]
    """Of the vocabulary's concepts so far, by URI."""
    before: dict[str, ConceptData] = field(default_factory=dict)
    """Of each concept that changes."""
    after: dict[str, ConceptData] = field(default_factory=dict)
    """Of each concept that is new or changes."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of each concept about which this version says something new."""
    taken: dict[str, int] = field(default_factory=dict)
    """The ids of the new concepts that other vocabularies hand over."""
    warnings: list[str] = field(default_factory=list)

    def differences(self) -> dict[str, list[ConceptData]]:
        """Each concept once, under the most significant change to it."""
        kinds = ("added", "removed", "deprecated", "relabelled", "moved", "edited")
        found: dict[str, list[ConceptData]] = {kind: [] for kind in kinds}
        for uri, concept in self.after.items():
            found[_kind_of_change(self.before.get(uri), concept)].append(concept)
        return found


def _kind_of_change(old: ConceptData | None, new: ConceptData) -> str:
    if old is None or (old.status == REMOVED and new.status != REMOVED):
        return "added"
    if new.status == REMOVED and old.status != REMOVED:
        return "removed"
    if new.deprecated and not old.deprecated:
        return "deprecated"
    if new.details.get("prefLabel") != old.details.get("prefLabel"):
        return "relabelled"
    return "moved" if new.broader != old.broader else "edited"


def _digest(concept: ConceptData) -> str:
    # How a code is decoded is not something that the file says.
    label = code_of(concept.uri) if concept.unlabelled else concept.label
    content = [label, concept.status, concept.deprecated, concept.details, concept.broader]
    return blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=16).hexdigest()


def plan_version(vocabulary: Vocabulary, name: str, scheme: Scheme) -> VersionPlan:
    """Skips concepts that are the same as in the previous file, so that edits made in the portal survive."""
    own = Concept.objects.filter(vocabulary=vocabulary.pk) if vocabulary.pk else Concept.objects.none()
    rows = {
        row.uri: row
        for row in own.values_list("uri", "id", "key", "status", "digest", "imported", named=True)
    }
    plan = VersionPlan({uri: row.id for uri, row in rows.items()})
    incoming = _admitted(
        vocabulary, name, scheme, plan, {row.key: uri for uri, row in rows.items() if row.key}
    )
    handover = plan_handover(name, scheme, (uri for uri in incoming if uri not in rows))
    incoming = {uri: concept for uri, concept in incoming.items() if uri not in handover.left}
    plan.taken = handover.taken
    plan.warnings += handover.warnings

    members = incoming.keys() | rows.keys()
    for uri in incoming if scheme.edited is None else filter(incoming.__contains__, scheme.edited):
        concept = storage.with_parents_split(incoming[uri], members)
        digest = _digest(concept)
        if uri not in rows or rows[uri].digest != digest or scheme.edited:
            plan.after[uri], plan.digests[uri] = concept, digest
    gone = {
        uri
        for uri, row in rows.items()
        if uri not in scheme.concepts and row.imported and not row.key and row.status != REMOVED
    }
    gone -= _keep_merges(vocabulary, plan, members)

    overwritten = []
    for batch in batched(rows[uri].id for uri in (*plan.after, *sorted(gone)) if uri in rows):
        for uri, old in storage.load(Concept.objects.filter(pk__in=batch)).items():
            if uri in gone:
                successors = {"isReplacedBy": scheme.successors[uri]} if uri in scheme.successors else {}
                plan.before[uri] = old
                plan.after[uri] = replace(old, status=REMOVED, details=old.details | successors)
                plan.digests[uri] = ""
                continue
            new = plan.after[uri]
            new = replace(new, key=old.key or new.key, added_in_portal=old.added_in_portal)
            if new == old:
                del plan.after[uri]
                continue
            plan.before[uri], plan.after[uri] = old, new
            if scheme.edited is None and rows[uri].digest not in ("", _digest(old)):
                overwritten.append(f"{uri} was edited in the portal; this version replaces that edit.")
    plan.warnings += abridged(overwritten, "edits replaced")
    return plan


def _keep_merges(vocabulary: Vocabulary, plan: VersionPlan, members: set[str]) -> set[str]:
    """A file never takes back a merge that curators made. Returns the URIs of the merged concepts."""
    answers: Any = merges_wanted.send(Vocabulary, vocabulary=vocabulary) if vocabulary.pk else ()
    merged = {uri: goals for _, answer in answers for uri, goals in answer.items()}
    kept = []
    for uri, concept in list(plan.after.items()) if merged else ():
        if uri in merged and not (concept.deprecated and "isReplacedBy" in concept.details):
            del plan.after[uri], plan.digests[uri]
            kept.append(f"{uri} stays merged into {' and '.join(merged[uri])}. To revive it, undo the merge.")
        elif not merged.keys().isdisjoint(concept.broader):
            parents = {goal for parent in concept.broader for goal in merged.get(parent, [parent])} - {uri}
            plan.after[uri] = storage.with_parents_split(replace(concept, broader=sorted(parents)), members)
    plan.warnings += abridged(kept, "merges kept")
    return set(merged)


def _admitted(
    vocabulary: Vocabulary, name: str, scheme: Scheme, plan: VersionPlan, holders: dict[str, str]
) -> dict[str, ConceptData]:
    """The file's concepts, without candidates that the vocabulary already has or may not have."""
    admitted, refused = {}, 0
    for uri, concept in scheme.concepts.items():
        if concept.status == CANDIDATE:
            # A file never takes back a decision that was made here.
            if uri in plan.ids or concept.key in holders:
                continue
            if vocabulary.closed:
                refused += 1
                continue
        if concept.key and (holder := holders.setdefault(concept.key, uri)) != uri:
            raise PortalError(f"{name}: {uri} has the key '{concept.key}', which belongs to {holder}.")
        admitted[uri] = concept
    if refused:
        plan.warnings.append(f"Candidates left out, because the vocabulary is closed: {refused:,}.")
    return admitted
