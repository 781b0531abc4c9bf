"""Any number of edits to concepts, which together make one decision."""

from collections.abc import Iterable, Sequence

from kgportal.errors import ConflictError, PortalError
from kgportal.text import clean, key_of
from mappings.decisions.candidates import undecided
from mappings.history import references
from mappings.history.log import Edits, combined
from mappings.own_concepts.leaving_values import rules_for_values
from mappings.own_concepts.working_copy import WorkingCopy
from vocabularies.concept_states import State, with_label, with_list, with_own_label, with_texts
from vocabularies.skos.codes import stand_in_label
from vocabularies.skos.data import ACTIVE, CANDIDATE, LABELS, LINKS, LOOSE_SYNONYMS, MATCHES, TEXTS


class Draft(WorkingCopy):
    """Use it under `Project.lock()`, and give `edits()` to `decide`. Concepts are named by URI."""

    def __init__(self, uris: Iterable[str] = ()) -> None:
        super().__init__(uris)
        self.moves: dict[str, list[str]] = {}
        """What takes the place of each concept that is merged, replaced or deleted."""
        self._ruled: set[str] = set()

    def edits(self, note: str = "") -> Edits:
        """The concepts' new states, with the rules and corrections that follow. New rules get the note."""
        moves = {uri: self.survivors([uri]) for uri in self.moves}
        # Values follow a replacement by themselves, but only to a concept that is no candidate.
        ruled = {
            self.concepts[uri]: goals
            for uri, goals in moves.items()
            if uri in self.concepts
            and (uri in self._ruled or any(self.state(goal)["status"] == CANDIDATE for goal in goals))
        }
        following = references.redirected(moves, note, merging=True)
        return combined(following, {"rule": rules_for_values(ruled, note), "concept": self.changed})

    def survivors(self, uris: Iterable[str]) -> list[str]:
        """These URIs, or what this draft has put in their place."""
        found: set[str] = set()
        level = set(uris)
        while level:
            found |= level - self.moves.keys()
            level = {goal for uri in level for goal in self.moves.get(uri, ())}
        return sorted(found)

    def put(self, uri: str, state: State) -> None:
        """Add a concept or give it a new state, with what follows for others."""
        old = self.editable(uri) if self.find(uri) else state | {"broader": [], "details": {}}
        for name in LINKS:
            if uri in _added(old, state, name):
                raise PortalError("A concept cannot link to itself.")
        parents = self.survivors(state["broader"])
        if (new := set(parents) - set(old["broader"])) and uri in new | self.ancestors(new):
            raise PortalError(f"'{state['label']}' cannot go under itself or one of its narrower concepts.")
        if not state["key"] and "prefLabel" not in state["details"]:
            state = state | {"label": stand_in_label(uri, _listed(state, "notation"))}
        self.store(uri, state | {"broader": parents})
        # skos:related holds both ways, and a file is read so.
        for other in _added(old, state, "related") | _added(state, old, "related"):
            if (
                (theirs := self.find(other))
                and theirs["vocabulary"] == state["vocabulary"]
                and not self.why_fixed(other)
            ):
                mutual = {uri} if other in _listed(state, "related") else set()
                self.store(other, with_list(theirs, "related", _listed(theirs, "related") - {uri} | mutual))
        if state["deprecated"] and (not old["deprecated"] or _added(old, state, "isReplacedBy")):
            named = self.survivors(_listed(state, "isReplacedBy"))
            if goals := [each for each in named if _in_use(self.find(each))]:
                self._hand_over(uri, goals)

    def relabel(self, uri: str, text: str, language: str = "en") -> None:
        """Values in use keep matching the old label, which becomes a hidden one."""
        old = with_own_label(self.editable(uri))
        state = with_label(old, text, language)
        concept = self.concepts.get(uri)
        former = _texts(old, "prefLabel", language) if concept and concept.uses else []
        for name in ("altLabel", "hiddenLabel"):
            kept = [each for each in former if name == "hiddenLabel" and key_of(each) != key_of(text)]
            state = with_texts(state, name, {*_texts(state, name, language), *kept} - {clean(text)}, language)
        self.put(uri, state)

    def move(self, uri: str, parents: Iterable[str]) -> None:
        """These replace its parents. With none, it becomes a top concept."""
        self.put(uri, self.editable(uri) | {"broader": list(parents)})

    def deprecate(self, uri: str) -> None:
        self.put(uri, self.editable(uri) | {"deprecated": True})

    def add(self, uri: str, name: str, texts: Iterable[str], language: str = "en") -> None:
        """Add labels, notes, codes or links. `name` is `broader` or a key of a concept's `details`."""
        texts = self.survivors(texts) if name in LINKS else texts
        self.assign(uri, name, {*self.values(uri, name, language), *texts}, language)

    def remove(self, uri: str, name: str, texts: Iterable[str], language: str = "en") -> None:
        self.assign(uri, name, {*self.values(uri, name, language)}.difference(texts), language)

    def delete(self, uri: str, *, reject: bool = True) -> None:
        """Its narrower concepts go to its parents. With `reject`, rules ignore its values from now on."""
        if uri in self.moves:
            return
        state = self._leaving(uri)
        self._hand_over(uri, [])
        if state["status"] != CANDIDATE:
            self.store(uri, None)
        if reject:
            self._ruled.add(uri)

    def merge(self, uris: Iterable[str], into: str) -> None:
        """Each stays, as deprecated and replaced. If the survivor can be changed, it gains what they say."""
        into = min(self.survivors([into]), default=into)
        survivor = self.state(into)
        if survivor["deprecated"]:
            raise PortalError(f"'{survivor['label']}' is deprecated. Merge into {self._instead(survivor)}.")
        if survivor["status"] == CANDIDATE:
            undecided([into])
        leaving = {}
        for uri in self.survivors(uris):
            state = self.state(uri)
            if not (state["deprecated"] and _listed(state, "isReplacedBy")):
                leaving[uri] = self._leaving(uri)
            elif _listed(state, "isReplacedBy") != {into}:
                raise ConflictError(f"'{state['label']}' is already replaced by {self._instead(state)}.")
        leaving.pop(into, None)
        for uri in leaving:
            self._hand_over(uri, [into])
            state = self.state(uri)
            if not self.why_fixed(into):
                self._absorb(into, state)
            # A candidate that joins another was never part of the vocabulary.
            if state["status"] != CANDIDATE or survivor["status"] != CANDIDATE:
                self.assign(uri, "related", ())
                retired = with_list(self.state(uri), "isReplacedBy", [into])
                self.store(uri, retired | {"status": ACTIVE, "deprecated": True, "broader": []})

    def _leaving(self, uri: str) -> State:
        state = self.editable(uri)
        if state["status"] == CANDIDATE:
            undecided([uri])
            self._ruled.add(uri)
        return state

    def _instead(self, state: State) -> str:
        goals = self.labels(sorted(_listed(state, "isReplacedBy")))
        return " or ".join(f"'{goal}'" for goal in goals) or "a concept that is in use"

    def _hand_over(self, uri: str, goals: Sequence[str]) -> None:
        """Point the concepts that point at this one at the goals, where that makes no cycle."""
        above, parents = {*goals, *self.ancestors(goals)}, {*self.state(uri)["broader"]} - {uri}
        for other in self.linking_to(uri):
            state = self.state(other)
            if uri in state["broader"]:
                heirs = goals if goals and other not in above else parents
                state = self._under(other, state | {"broader": sorted({*state["broader"]} - {uri})}, heirs)
            self.store(other, state)
            for name in LINKS:
                if uri in (linked := _listed(state, name)):
                    self.assign(other, name, linked - {uri} | self._linkable(other, name, goals))
        self.moves[uri] = list(goals)

    def _absorb(self, into: str, old: State) -> None:
        state = self.state(into)
        for name in ("prefLabel", "altLabel", "hiddenLabel", *LOOSE_SYNONYMS):
            kept_as = "altLabel" if name == "prefLabel" else name
            by_language = _labels(old) if name == "prefLabel" else old["details"].get(name, {})
            for language, texts in by_language.items():
                known = {text for each in LABELS for text in _texts(state, each, language)}
                new = set(texts) - known - {state["label"]}
                state = with_texts(state, kept_as, {*_texts(state, kept_as, language), *new}, language)
        for language, texts in old["details"].get("definition", {}).items():
            state = with_texts(state, "definition", _texts(state, "definition", language) or texts, language)
        if old["vocabulary"] == state["vocabulary"]:
            state = self._under(into, state, self.survivors(old["broader"]))
        self.store(into, state)
        for name in ("related", *MATCHES):
            if linked := self._linkable(into, name, _listed(old, name)):
                self.add(into, name, linked)

    def _under(self, uri: str, state: State, parents: Iterable[str]) -> State:
        """With further parents, but for those that would make a cycle. Links that they imply are dropped."""
        old = {*state["broader"]}
        new = {each for each in parents if uri not in {each, *self.ancestors([each])}} - self.ancestors(old)
        return state | {"broader": sorted((old | new) - (self.ancestors(new) - new))}

    def _linkable(self, uri: str, name: str, targets: Iterable[str]) -> set[str]:
        """A concept is not linked to itself, nor related to one above or below it."""
        others = {*self.survivors(targets)} - {uri}
        if name != "related":
            return others
        return {each for each in others - self.ancestors([uri]) if uri not in self.ancestors([each])}

    def values(self, uri: str, name: str, language: str = "en") -> list[str]:
        state = self.state(uri)
        return _texts(state, name, language) if name in TEXTS else sorted(_listed(state, name))

    def assign(self, uri: str, name: str, texts: Iterable[str], language: str = "en") -> None:
        state = self.editable(uri)
        if name == "broader":
            self.move(uri, texts)
        elif name in TEXTS:
            self.put(uri, with_texts(state, name, texts, language))
        else:
            self.put(uri, with_list(state, name, texts))


def _in_use(state: State | None) -> bool:
    return bool(state and state["status"] == ACTIVE and not state["deprecated"])


def _listed(state: State, name: str) -> set[str]:
    return set(state["broader"] if name == "broader" else state["details"].get(name, ()))


def _added(old: State, new: State, name: str) -> set[str]:
    return _listed(new, name) - _listed(old, name)


def _texts(state: State, name: str, language: str) -> list[str]:
    return state["details"].get(name, {}).get(language, [])


def _labels(state: State) -> dict[str, list[str]]:
    """The preferred labels. What a candidate or an unlabelled concept shows counts as English."""
    return state["details"].get("prefLabel") or {"en": [state["label"]]}
