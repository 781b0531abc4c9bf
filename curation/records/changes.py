"""What the three kinds of override share as kinds of change, which have history, undo, dump and load."""

import json
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, repeat
from typing import Any, ClassVar

from django.db.models import QuerySet
from pydantic_core import from_json

from kgportal.db.bulk import IN_SIZE, each_of, insert
from mappings.history.kinds import Kind, Reference, State, subject_of
from mappings.models import Decision

Keys = dict[tuple[str, ...], str]
"""Each subject, by its parts."""


def parsed(subjects: Iterable[str]) -> list[list[str]]:
    """The parts of each subject. One call parses 100,000 several times as fast as a call for each."""
    return from_json(f"[{','.join(subjects)}]")


class OverrideKind(Kind):
    """A subject is a JSON list of the `key` columns of `model`. Its state is read from `state_column`."""

    model: ClassVar[Any]
    key: ClassVar[tuple[str, ...]]
    state_column: ClassVar[Any]

    @abstractmethod
    def columns(self, states: Mapping[str, State]) -> dict[str, list[Any]]:
        """The database values for states other than None. Raises `ValueError` if one is invalid."""

    def key_of(self, subject: str) -> dict[str, str]:
        return dict(zip(self.key, map(str, json.loads(subject)), strict=True))

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        keys = self._keys(subjects)
        rows = self._around(keys).values_list(*self.key, self.state_column)
        return {keys[key]: row[-1] for row in rows if (key := row[:-1]) in keys}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        self.store(self._keys(states), states, decision)

    def store(self, keys: Keys, states: Mapping[str, State], decision: Decision | None) -> None:
        old = [row[-1] for row in self._around(keys).values_list(*self.key, "pk") if row[:-1] in keys]
        self.model.objects.filter(pk__in=each_of(old)).delete()
        if new := {key: subject for key, subject in keys.items() if states[subject] is not None}:
            columns = self.columns({subject: states[subject] for subject in new.values()})
            rows = zip(*zip(*new, strict=True), repeat(decision and decision.pk), *columns.values())
            insert(self.model, (*self.key, "decision", *columns), rows)

    def _keys(self, subjects: Collection[str]) -> Keys:
        keys = dict(zip(map(tuple, parsed(subjects)), subjects, strict=True))
        if set(map(len, keys)) - {len(self.key)} or set(map(type, chain.from_iterable(keys))) - {str}:
            raise ValueError(f"A subject needs these parts: {', '.join(self.key)}")
        return keys

    def _around(self, keys: Collection[tuple[str, ...]]) -> QuerySet[Any]:
        """The overrides with these keys, and perhaps others."""
        if len(keys) > IN_SIZE and not self.model.objects.all()[len(keys) :].exists():
            return self.model.objects.all()
        return self.model.objects.filter(**{f"{self.key[0]}__in": each_of({key[0] for key in keys})})

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        return self.states(self.model.objects.all())

    def states(self, overrides: QuerySet[Any]) -> dict[str, State]:
        return {
            subject_of(*key): state for *key, state in overrides.values_list(*self.key, self.state_column)
        }
