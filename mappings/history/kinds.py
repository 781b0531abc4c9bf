"""The kinds of thing that decisions change. Undo, dump and load work on any kind alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from django.utils.module_loading import import_string

from kgportal.errors import PortalError
from kgportal.models import Role
from mappings.models import Decision

State = Any
"""JSON that describes a subject completely; None if there is no such thing."""


class Kind(ABC):
    dumped_elsewhere: ClassVar[bool] = False
    """Whether other files of a project folder hold the subjects too, and so may have a later state."""
    replayed: ClassVar[bool] = True
    """Whether loading a history writes its states. If not, other files of the folder have the last word."""
    role: ClassVar[Role] = Role.CURATOR
    """Who may change it, by a decision or by undoing one."""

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
