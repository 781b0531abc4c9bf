"""Adding, editing and deprecating the concepts that a portal keeps itself."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Any
from urllib.parse import quote

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.text import clean, key_of
from mappings.decisions.wording import listing
from mappings.history.log import decide, decide_if_changed
from mappings.history.optimistic_lock import as_seen
from mappings.models import Decision
from mappings.own_concepts.draft import Draft
from vocabularies import concept_states
from vocabularies.models import Concept, MatchKey, Vocabulary
from vocabularies.skos.data import LINKS


def add_concept(
    user: User | None,
    vocabulary: Vocabulary,
    parts: Mapping[str, Any],
    language: str,
    code: str = "",
    note: str = "",
) -> Decision:
    """`parts` are those of `edit_concept`. Without a code, the URI gets one that no value will spell."""
    with Project.lock():
        vocabulary.refresh_from_db()
        if vocabulary.closed:
            raise PortalError(f"{vocabulary.code} is closed: it gains concepts only from a new version.")
        uri = vocabulary.own_namespace() + (quote(clean(code), safe="") or f"c{token_hex(5)}")
        holders = Concept.objects.filter(uri=uri).exclude(
            status=Concept.Status.REMOVED, vocabulary=vocabulary
        )
        if holder := holders.first():
            raise ConflictError(f"'{holder}' already has the URI {uri}. Choose another code.")
        state = _changed(concept_states.new_state(vocabulary, parts["label"], language), parts, language)
        same = MatchKey.objects.filter(key=key_of(state["label"]), kind=MatchKey.Kind.PREFERRED)
        if not clean(code) and (twin := same.filter(concept__vocabulary=vocabulary).first()):
            raise ConflictError(
                f"{vocabulary.code} already has '{twin}'. If this is another concept, give it a code."
            )
        summary = f"Add {listing([state['label']])} to {vocabulary.code}"
        draft = Draft()
        draft.put(uri, state)
        return decide(user, "concept", summary, draft.edits(note), note)


def added_concept(decision: Decision) -> Concept | None:
    """What `add_concept` made; None while it is a proposal."""
    return None if decision.proposed else Concept.objects.get(uri=decision.changes.all()[0].subject)


def edit_concept(
    user: User | None,
    concept: Concept,
    parts: Mapping[str, Any],
    language: str,
    seen: str | None,
    note: str = "",
) -> Decision | None:
    """The parts are any of label, definition, synonyms, broader, notation, deprecated and the links.

    `seen` is the version of the concept that the user edited; None if any will do.
    """
    with Project.lock():
        concept.refresh_from_db()
        if reason := concept_states.why_read_only(concept):
            raise PortalError(reason)
        draft = Draft()
        old = draft.state(concept.uri) if seen is None else as_seen("concept", concept.uri, seen)
        state = _changed(old, parts, language)
        draft.put(concept.uri, state)
        verb = "Edit"
        if state["deprecated"] != old["deprecated"]:
            verb = "Deprecate" if state["deprecated"] else "Restore"
        summary = f"{verb} {listing([concept])} in {concept.vocabulary.code}"
        if goals := draft.moves.get(concept.uri):
            summary += f", replaced by {listing(draft.labels(goals))}"
        return decide_if_changed(user, "concept", summary, draft.edits(note), note)


def _changed(state: concept_states.State, parts: Mapping[str, Any], language: str) -> concept_states.State:
    if "label" in parts:
        state = concept_states.with_label(concept_states.with_own_label(state), parts["label"], language)
    if "definition" in parts:
        state = concept_states.with_definition(state, parts["definition"], language)
    if "synonyms" in parts:
        state = concept_states.with_synonyms(state, parts["synonyms"], language)
    if "broader" in parts:
        state = state | {"broader": sorted(set(parts["broader"]))}
    for name in parts.keys() & {"notation", *LINKS}:
        state = concept_states.with_list(state, name, parts[name])
    return state | {"deprecated": parts.get("deprecated", state["deprecated"])}
