"""What the three kinds of override share as kinds of change, which have history, undo, dump and load."""

import json
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from mappings.history.kinds import Kind, Reference, State, subject_of
from mappings.models import Decision


class OverrideKind(Kind):
    """A subject is a JSON list of the `key` columns of `model`. Its state is read from `state_column`."""

    model: ClassVar[Any]
    key: ClassVar[tuple[str, ...]]
    state_column: ClassVar[Any]

    @abstractmethod
    def columns_of(self, subject: str, state: State) -> dict[str, Any]:
        """What to store for a state other than None. Raises `ValueError` if it is invalid."""

    def key_of(self, subject: str) -> dict[str, str]:
        return dict(zip(self.key, map(str, json.loads(subject)), strict=True))

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        keys = {subject: list(self.key_of(subject).values()) for subject in subjects}
        found: dict[str, State] = {}
        for some in batched({key[0] for key in keys.values()}):
            found |= self.states(self.model.objects.filter(**{f"{self.key[0]}__in": some}))
        return {each: found[stored] for each, key in keys.items() if (stored := subject_of(*key)) in found}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        for subject, state in states.items():
            key = self.key_of(subject)
            self.model.objects.filter(**key).delete()
            if state is not None:
                self.model.objects.create(**key, **self.columns_of(subject, state), decision=decision)

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        return self.states(self.model.objects.all())

    def states(self, overrides: QuerySet[Any]) -> dict[str, State]:
        return {
            subject_of(*key): state for *key, state in overrides.values_list(*self.key, self.state_column)
        }
