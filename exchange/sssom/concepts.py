"""The concepts that a file brings along: approved candidates, and those that a portal made or edited."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.text import key_of, spelling_of
from mappings.history.kinds import State
from vocabularies.concept_states import why_read_only
from vocabularies.models import Concept, Vocabulary, candidate_uri
from vocabularies.skos.data import IDENTIFIERS, LABELS, LINKS, TEXTS, indexable, is_language, is_uri

_TEXTS = TypeAdapter(dict[str, list[str]])
_LIST = TypeAdapter(list[str])


class _State(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    vocabulary: str
    status: Literal["active", "candidate"]
    deprecated: bool
    label: str
    key: str
    details: dict[str, object]
    broader: list[str]


def parse_state(uri: str, text: str) -> State:
    try:
        state = _State.model_validate_json(text).model_dump()
        valid = "\\u0000" not in text and _is_valid(uri, state)
    except ValidationError:
        valid = False
    if not valid:
        raise PortalError("Its ext_concept is not as an export writes it.")
    return state


def _is_valid(uri: str, state: State) -> bool:
    uris, labels = [uri, *state["broader"]], [state["label"]]
    for name, value in state["details"].items():
        if name in TEXTS:
            if not all(texts and is_language(tag) for tag, texts in _TEXTS.validate_python(value).items()):
                return False
            labels += [text for texts in value.values() for text in texts] if name in LABELS else []
        elif name in (*IDENTIFIERS, *LINKS):
            (uris if name in LINKS else labels).extend(_LIST.validate_python(value))
        else:
            return False
    keyed = spelling_of(state["key"]) == state["key"] and (state["key"] or state["status"] == "active")
    indexed = all(map(indexable, [*uris, *labels, state["key"]]))
    return bool(keyed and indexed and all(labels) and all(map(is_uri, uris)))


class IncomingConcepts:
    """Judges the states in a file against the concepts that the portal has."""

    def __init__(self, states: Mapping[str, State]) -> None:
        self._vocabularies = Vocabulary.objects.in_bulk(field_name="code")
        self._namespaces = {each: each.own_namespace() for each in self._vocabularies.values()}
        concepts = Concept.objects.select_related("vocabulary")
        self.here = {each.uri: each for some in batched(states) for each in concepts.filter(uri__in=some)}
        self._keyed = {
            (each.vocabulary.code, each.key): each.uri
            for some in batched({state["key"] for state in states.values()})
            for each in concepts.keyed(some)
        }

    def check(self, uri: str, state: State) -> None:
        """Raises unless a curator could give the concept this state by hand."""
        if (vocabulary := self._vocabularies.get(state["vocabulary"])) is None:
            raise PortalError(f"There is no vocabulary '{state['vocabulary']}'.")
        if vocabulary.closed:
            raise PortalError(f"{vocabulary.code} is closed: its concepts change only with a new version.")
        here = self.here.get(uri)
        if here and here.vocabulary.closed and not here.candidate:
            raise PortalError(why_read_only(here) or f"{here.vocabulary.code} is closed.")
        if here and here.key != state["key"]:
            raise PortalError(f"Another concept, '{here}', has the URI {uri}.")
        for code in {vocabulary.code, self.as_candidate(uri, state).vocabulary.code} if state["key"] else ():
            if (rival := self._keyed.setdefault((code, state["key"]), uri)) != uri:
                raise PortalError(f"{code} already has a concept for '{state['key']}': {rival}.")

    def as_candidate(self, uri: str, state: State) -> Concept:
        """The unsaved candidate that a run would have made, and that an undo is to leave."""
        homes = (
            each for each, start in self._namespaces.items() if candidate_uri(start, state["key"]) == uri
        )
        return Concept(
            vocabulary=next(homes, self._vocabularies[state["vocabulary"]]),
            uri=uri,
            key=state["key"],
            label=state["label"] if key_of(state["label"]) == key_of(state["key"]) else state["key"],
            status=Concept.Status.CANDIDATE,
        )


def parents_first(states: Mapping[str, State]) -> dict[str, State]:
    try:
        order = list(
            TopologicalSorter({uri: state["broader"] for uri, state in states.items()}).static_order()
        )
    except CycleError as error:
        raise PortalError(f"The file puts {error.args[1][0]} under itself.") from None
    return {uri: states[uri] for uri in order if uri in states}
