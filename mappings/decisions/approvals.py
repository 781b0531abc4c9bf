"""Approving one candidate with a corrected label, and with its variants merged in as synonyms."""

from collections.abc import Collection, Sequence

from kgportal.errors import PortalError
from kgportal.models import Project, User
from kgportal.text import clean, key_of
from mappings.decisions.candidates import (
    approved_states,
    redirections,
    require_others,
    undecided,
    vocabulary_coded,
)
from mappings.decisions.wording import listing
from mappings.history.kinds import State
from mappings.history.log import combined, decide
from mappings.models import Decision
from vocabularies import concept_states
from vocabularies.matching import hits_by_key
from vocabularies.models import Concept, MatchKey, Vocabulary


def approve_as_one(
    user: User | None,
    candidates: Sequence[str],
    *,
    label: str = "",
    definition: str = "",
    broader: Sequence[str] = (),
    vocabulary: str = "",
    note: str = "",
) -> Decision:
    """Make the first candidate a concept, with the same URI. The others go to it, and become its synonyms."""
    with Project.lock():
        head, *variants = undecided(candidates)
        require_others(variants, [head])
        state = approved_states([head], broader, vocabulary)[head.uri]
        summary = f"Approve {listing([head])}"
        if clean(label) not in ("", head.label):
            state = concept_states.with_label(state, label)
            if taken := taken_labels([state["label"]], vocabulary_coded(state["vocabulary"])):
                raise PortalError(taken[state["label"]])
            summary += f" as {listing([state['label']])}"
        if state["vocabulary"] != head.vocabulary.code:
            summary += f" into {vocabulary}"
        if clean(definition):
            state = concept_states.with_definition(state, definition)
        if variants:
            state = with_variants(state, variants)
            summary += f", merged with {listing(variants)}"
        edits = combined(
            redirections(dict.fromkeys(variants, (head.uri,)), note), {"concept": {head.uri: state}}
        )
        return decide(user, "approve", summary, edits, note)


def with_variants(state: State, variants: Sequence[Concept]) -> State:
    known = state["details"].get("altLabel", {}).get("en", [])
    synonyms = {*known, *(variant.label for variant in variants)} - {state["label"]}
    return concept_states.with_synonyms(state, synonyms)


def taken_labels(labels: Collection[str], home: Vocabulary) -> dict[str, str]:
    """Why each that is taken cannot be had: it would make every value that has it ambiguous."""
    hits = hits_by_key(map(key_of, labels), [home.pk])
    naming = (MatchKey.Kind.PREFERRED, MatchKey.Kind.CANDIDATE_KEY, MatchKey.Kind.DECODED)
    return {
        label: f"{home.code} already has '{label}'. Map to it, or choose another label."
        for label in labels
        if any(hit.kind in naming for hit in hits[key_of(label)])
    }
