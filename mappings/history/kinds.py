"""The kinds of thing that decisions change. Undo, dump and load work on any kind alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from json.encoder import encode_basestring
from typing import Any, ClassVar, NamedTuple, TypeVar

from django.db.models import QuerySet
from django.utils.module_loading import import_string

from kgportal.errors import PortalError
from kgportal.models import Role
from mappings.models import Change, Decision
from vocabularies.models import Concept

State = Any
"""JSON that describes a subject completely; None if there is no such thing.

A bulk edit hands its corrections to `decide` as `JsonText`, which spares an object for each.
"""


class NewChange(NamedTuple):
    """A `Change` before it is saved. A decision may have 250,000, for which model instances are too slow."""

    kind: str
    subject: str
    before: State
    after: State


AnyChange = Change | NewChange
C = TypeVar("C", bound=AnyChange)

Moves = Mapping[str, Sequence[str]]
"""By a concept's URI, the URIs of the concepts that take its place."""


class RefType(StrEnum):
    """The types of thing that a state can refer to."""

    CONCEPT = "concept"
    """Named by its URI."""
    VOCABULARY = "vocabulary"
    """Named by its code."""
    FIELD = "field"
    """Named as its own table is: `@SOURCE:FIELD`."""
    TABLE = "table"
    PROPERTY = "property"
    TYPE = "type"
    RELATION = "relation"
    RECORD = "record"
    """Named by an id."""
    MERGE = "merge"
    """That the record with this id is merged with others."""


class Reference(NamedTuple):
    """Something that a state depends on, such as a concept or a property."""

    type: RefType
    name: str


def names_of(type: RefType, references: Iterable[Reference]) -> set[str]:
    return {reference.name for reference in references if reference.type == type}


def subject_of(*key: str) -> str:
    """The subject of a thing that several strings identify, as a JSON list."""
    return f"[{', '.join(map(encode_basestring, key))}]"


class Kind(ABC):
    """One kind of thing that decisions change, such as rules or concepts.

    A subject is a string that identifies one such thing across portals, and a state is its JSON snapshot.
    A subclass reads, writes and describes states, and declares what else they refer to.
    """

    dumped_elsewhere: ClassVar[bool] = False
    """Whether other files of a project folder hold the subjects too, and so may have a later state."""
    replayed: ClassVar[bool] = True
    """Whether importing a history applies its changes. If not, the folder's other files set the state."""
    role: ClassVar[Role] = Role.CURATOR
    """Who may change it, by a decision or by undoing one."""
    reversible: ClassVar[bool] = True
    """Whether a change of it can be undone."""
    comes_back: ClassVar[bool] = False
    """Whether a run may recreate a subject that a decision deleted, which then does not block an undo."""
    depends_on: ClassVar[frozenset[RefType]] = frozenset()
    """The types that `references` can give."""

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
        """The current states that refer to any of these. Extra states do no harm."""
        return {}

    def mentioning(self, changes: QuerySet[Change], references: Collection[Reference]) -> QuerySet[Change]:
        """Those that may leave a state which refers to any of these. A kind with very many narrows them."""
        return changes

    def introducing(self, changes: QuerySet[Change]) -> QuerySet[Change]:
        """Likewise, those for which `introduces` may give something."""
        return changes

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        """Exclude the concepts that a current state refers to, in a fixed number of queries."""
        return concepts

    def introduces(self, change: Change) -> Iterable[Reference]:
        """What this change created, and what undoing it would therefore take from those who refer to it."""
        return ()

    def gone(self, references: Collection[Reference]) -> Iterable[str]:
        """An error message for each of these that is of this kind and no longer exists."""
        return ()

    def misfits(self, states: Mapping[str, State]) -> Iterable[str]:
        """An error message for each of these states that was valid once and cannot be written now."""
        return ()

    def contradictions(self, changes: Sequence[Change]) -> Iterable[str]:
        """An error message for each way in which a proposal's changes, of any kind, defy present states."""
        return ()

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        """These current states, with each concept that `moves` lists replaced by its successors."""
        return {}

    def keep_links(self, edits: Mapping[str, State], moves: Moves) -> Mapping[str, State]:
        """What `redirect` gave for a merge, amended so that no record loses its link to the survivor."""
        return edits

    def with_fields_renamed(self, subject: str, names: Mapping[str, str]) -> str:
        """The subject after fields are renamed. `names` gives the new name for each old one."""
        return subject

    def example(self, subject: str, state: State) -> tuple[str, str]:
        """For "it is used by rules (ocr, gis)": the plural noun for the kind, and a name for this subject."""
        return "decisions", self.name(subject)

    def usage(self, subject: str, state: State, thing: str) -> str:
        """A phrase that follows a decision's name in a message, and says how it uses `thing`."""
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


def by_kind(changes: Iterable[C]) -> dict[str, list[C]]:
    grouped: dict[str, list[C]] = {}
    for change in changes:
        grouped.setdefault(change.kind, []).append(change)
    return grouped
