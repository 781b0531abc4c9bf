"""Concepts' states in memory, so that many edits can build on each other before any is stored."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from kgportal.db.bulk import each_of
from kgportal.errors import PortalError
from vocabularies.concept_states import State, editable, states_of, why_read_only
from vocabularies.models import Concept
from vocabularies.skos.data import LINKS
from vocabularies.storage import Parent


def links_in(state: State) -> set[str]:
    """The URIs that a state points at, its parents included."""
    return {*state["broader"], *(uri for name in LINKS for uri in state["details"].get(name, ()))}


class WorkingCopy:
    """It reads a concept when that is first needed. Naming many at the start saves a query for each."""

    def __init__(self, uris: Iterable[str] = ()) -> None:
        self.concepts: dict[str, Concept] = {}
        """Those that were read, as they are stored."""
        self.changed: dict[str, State | None] = {}
        self._stored: dict[str, State | None] = {}
        self._new_links: dict[str, set[str]] = defaultdict(set)
        self.load(uris)

    def load(self, uris: Iterable[str]) -> None:
        """Read these concepts, and all above them."""
        level = set(uris)
        while level := {uri for uri in level if uri not in self._stored}:
            rows = Concept.objects.filter(uri__in=each_of([uri for uri in level if "\0" not in uri]))
            self.concepts |= {concept.uri: concept for concept in rows.select_related("vocabulary")}
            states = states_of(rows.exclude(status=Concept.Status.REMOVED))
            self._stored |= dict.fromkeys(level) | states
            level = {parent for state in states.values() for parent in state["broader"]}

    def find(self, uri: str) -> State | None:
        if uri in self.changed:
            return self.changed[uri]
        self.load([uri])
        return self._stored[uri]

    def state(self, uri: str) -> State:
        """The concept with the edits so far."""
        if state := self.find(uri):
            return state
        if concept := self.concepts.get(uri):
            raise PortalError(f"'{concept}' is no longer in {concept.vocabulary.code}.")
        raise PortalError(f"There is no concept {uri}.")

    def labels(self, uris: Iterable[str]) -> list[str]:
        """For messages. A URI that is no concept's stands for itself."""
        return [state["label"] if (state := self.find(uri) or self._stored.get(uri)) else uri for uri in uris]

    def why_fixed(self, uri: str) -> str:
        """Why a concept cannot be changed; or nothing."""
        self.state(uri)
        concept = self.concepts[uri] if self._stored.get(uri) else None
        return why_read_only(concept) if concept and not concept.candidate else ""

    def editable(self, uri: str) -> State:
        if reason := self.why_fixed(uri):
            raise PortalError(reason)
        return self.state(uri)

    def store(self, uri: str, state: State | None) -> None:
        """Take a state unchecked."""
        self.changed[uri] = state
        for target in links_in(state) if state else ():
            self._new_links[target].add(uri)

    def ancestors(self, uris: Iterable[str]) -> set[str]:
        """All that lie above any of these."""
        found: set[str] = set()
        level = set(uris)
        while level:
            level = {parent for uri in level if (state := self.find(uri)) for parent in state["broader"]}
            level -= found
            found |= level
        return found

    def linking_to(self, uri: str) -> list[str]:
        """The concepts that point at this one and can be changed."""
        others = sorted((self._old_links[uri] | self._new_links[uri]) - {uri})
        self.load(others)
        return [other for other in others if (state := self.find(other)) and uri in links_in(state)]

    @cached_property
    def _old_links(self) -> dict[str, set[str]]:
        concepts = editable(Concept.objects.all())
        found = defaultdict(set)
        parents = Parent.objects.filter(from_concept__in=concepts)
        for child, parent in parents.values_list("from_concept__uri", "to_concept__uri"):
            found[parent].add(child)
        linked = concepts.filter(details__has_any_keys=["broader", *LINKS])
        for uri, details in linked.values_list("uri", "details").iterator(2000):
            for target in (each for name in ("broader", *LINKS) for each in details.get(name, ())):
                found[target].add(uri)
        return found
