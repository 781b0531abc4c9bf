"""Adding, editing and deprecating the concepts that a portal keeps itself."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Any
from urllib.parse import quote

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.text import clean, key_of
from mappings.decisions.wording import listing
from mappings.history import references
from mappings.history.log import decide, decide_if_changed
from mappings.history.optimistic_lock import as_seen
from mappings.models import Decision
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
        state = _changed(concept_states.new_state(vocabulary, parts["label"], language), uri, parts, language)
        same = MatchKey.objects.filter(key=key_of(state["label"]), kind=MatchKey.Kind.PREFERRED)
        if not clean(code) and (twin := same.filter(concept__vocabulary=vocabulary).first()):
            raise ConflictError(
                f"{vocabulary.code} already has '{twin}'. If this is another concept, give it a code."
            )
        summary = f"Add {listing([state['label']])} to {vocabulary.code}"
        return decide(user, "concept", summary, {"concept": {uri: state}}, note)


def edit_concept(
    user: User | None, concept: Concept, parts: Mapping[str, Any], language: str, seen: str, note: str = ""
) -> Decision | None:
    """The parts are any of label, definition, synonyms, broader, notation, deprecated and the links."""
    with Project.lock():
        concept.refresh_from_db()
        if reason := concept_states.why_read_only(concept):
            raise PortalError(reason)
        old = as_seen("concept", concept.uri, seen)
        state = _changed(old, concept.uri, parts, language)
        verb = "Edit"
        if state["deprecated"] != old["deprecated"]:
            verb = "Deprecate" if state["deprecated"] else "Restore"
        summary = f"{verb} {listing([concept])} in {concept.vocabulary.code}"
        edits: dict[str, dict[str, concept_states.State]] = {}
        if (goals := _replacements(state)) and goals != _replacements(old):
            edits = references.redirected({concept.uri: [goal.uri for goal in goals]})
            summary += f", replaced by {listing(goals)}"
        edits.setdefault("concept", {})[concept.uri] = state
        return decide_if_changed(user, "concept", summary, edits, note)


def _replacements(state: concept_states.State) -> list[Concept]:
    uris = state["details"].get("isReplacedBy", ()) if state["deprecated"] else ()
    return list(Concept.objects.active().filter(uri__in=uris, deprecated=False).order_by("uri"))


def _changed(
    state: concept_states.State, uri: str, parts: Mapping[str, Any], language: str
) -> concept_states.State:
    if "label" in parts:
        if "prefLabel" not in state["details"]:  # It began as a candidate, and keeps that label in English.
            state = concept_states.with_label(state, state["label"])
        state = concept_states.with_label(state, parts["label"], language)
    if "definition" in parts:
        state = concept_states.with_definition(state, parts["definition"], language)
    if "synonyms" in parts:
        state = concept_states.with_synonyms(state, parts["synonyms"], language)
    if "broader" in parts:
        state = concept_states.with_broader(state, parts["broader"], uri=uri)
    for name in parts.keys() & {"notation", *LINKS}:
        if uri in parts[name]:
            raise PortalError("A concept cannot link to itself.")
        state = concept_states.with_list(state, name, parts[name])
    return state | {"deprecated": parts.get("deprecated", state["deprecated"])}
