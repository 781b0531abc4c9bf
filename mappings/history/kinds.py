"""The kinds of thing that decisions change. Undo, dump and load work on any kind alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from django.db.models import QuerySet
from django.utils.module_loading import import_string

from kgportal.errors import PortalError
from kgportal.models import Role
from mappings.models import Change, Decision
from vocabularies.models import Concept

State = Any
"""JSON that describes a subject completely; None if there is no such thing."""

Moves = Mapping[str, Sequence[str]]
"""By a concept's URI, the URIs of the concepts that take its place."""


class RefType(StrEnum):
    """What a state can refer to."""

    CONCEPT = "concept"
    """Named by its URI."""
    VOCABULARY = "vocabulary"
    """Named by its code."""
    FIELD = "field"
    """Named as its own table is: `@SOURCE:FIELD`."""
    PROPERTY = "property"
    TYPE = "type"
    RECORD = "record"
    """Named by an id."""
    MERGE = "merge"
    """That the record with this id is merged with others."""


class Reference(NamedTuple):
    sort: RefType
    name: str


def names_of(sort: RefType, references: Iterable[Reference]) -> set[str]:
    return {reference.name for reference in references if reference.sort == sort}


class Kind(ABC):
    """A kind reads, writes and describes states. If those refer to other things, it declares that too."""

    dumped_elsewhere: ClassVar[bool] = False
    """Whether other files of a project folder hold the subjects too, and so may have a later state."""
    replayed: ClassVar[bool] = True
    """Whether loading a history writes its states. If not, other files of the folder have the last word."""
    role: ClassVar[Role] = Role.CURATOR
    """Who may change it, by a decision or by undoing one."""
    reversible: ClassVar[bool] = True
    """Whether a change of it can be undone."""
    comes_back: ClassVar[bool] = False
    """Whether a subject that a decision took away may return by itself. That is no obstacle to undoing it."""
    depends_on: ClassVar[frozenset[RefType]] = frozenset()
    """The sorts that `references` can give."""

    @abstractmethod
    def read(self, subjects: Collection[str]) -> dict[str, State]:
        """The present state of those that exist."""

    @abstractmethod
    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        """Put subjects in these states, which `decision` gave them."""

    @abstractmethod
    def name(self, subject: str) -> str:
        """The subject, for a person to read."""

    @abstractmethod
    def describe(self, state: State) -> str:
        """A state, for a person to read."""

    def references(self, states: Mapping[str, State]) -> Iterable[tuple[str, Reference]]:
        """Each subject with each thing that its state needs. None of the states is None."""
        return ()

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        """The present states that refer to any of these. It may give others too."""
        return {}

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        """Leave out those that a present state refers to, in a fixed number of queries."""
        return concepts

    def introduces(self, change: Change) -> Iterable[Reference]:
        """What undoing this change would take away from those who refer to it."""
        return ()

    def gone(self, references: Collection[Reference]) -> Iterable[str]:
        """A sentence for each of these that is this kind's to provide, and is no longer there."""
        return ()

    def misfits(self, states: Mapping[str, State]) -> Iterable[str]:
        """A sentence for each of these states that was valid once and cannot be written now."""
        return ()

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        """These present states, with other concepts in place of those that move."""
        return {}

    def with_fields_renamed(self, subject: str, names: Mapping[str, str]) -> str:
        """The subject, once each field among the keys has the name that goes with it."""
        return subject

    def example(self, subject: str, state: State) -> tuple[str, str]:
        """For a list of users: what such things are called, and a short name for this one."""
        return "decisions", self.name(subject)

    def usage(self, subject: str, state: State, thing: str) -> str:
        """What a decision did with a thing that it refers to, to follow the decision in a sentence."""
        return f"relies on {thing} for {self.name(subject)}"


_classes: dict[str, str] = {}


def register(name: str, path: str) -> None:
    """Kinds are written in the order of registration, so register one after those that it refers to."""
    _classes[name] = path


def names() -> list[str]:
    return list(_classes)


def kind(name: str) -> Kind:
    if name not in _classes:
        raise PortalError(f"'{name}' is no kind of change. The kinds are: {', '.join(_classes)}.")
    return import_string(_classes[name])()
