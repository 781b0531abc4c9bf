"""What every step takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from kgportal.formats.documents import Section
from kgportal.text import key_of, spelling_of
from mappings.language.patterns import RulePatterns, rule_patterns


@dataclass(frozen=True)
class Replacements:
    """A table for `lookup` steps: by match type, each value's replacements. An ignored one has none."""

    exact: dict[str, list[str]] = field(default_factory=dict)
    key: dict[str, list[str]] = field(default_factory=dict)
    pattern: dict[str, list[str]] = field(default_factory=dict)

    def find(self, text: str) -> list[str] | None:
        if text in self.exact:
            return self.exact[text]
        if self.key and (key := key_of(text)) in self._by_key:
            return self.key.get(spelling_of(text), self._by_key[key])
        pattern = self._patterns.first(text) if self.pattern else None
        return None if pattern is None else self.pattern[pattern]

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        """Where several lookups have one key, that of the plainest."""
        order = sorted(self.key, key=lambda lookup: (lookup != key_of(lookup), lookup), reverse=True)
        return {key_of(lookup): self.key[lookup] for lookup in order}

    @cached_property
    def _patterns(self) -> RulePatterns:
        return rule_patterns(tuple(self.pattern))


@dataclass(frozen=True)
class Context:
    tables: Mapping[str, Replacements] = field(default_factory=dict)
    decimal: str | None = None


class Step(Section):
    """Its fields are its options. Other packages name subclasses as entry points in `kgportal.steps`."""

    title: ClassVar[str] = ""
    """What the wizard calls it, if not by its name. The first line of its docstring is shown beside that."""
    reads_number: ClassVar[bool] = False
    """Whether it reads its text as a number, and so is given the true value of a spreadsheet's cell."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if cls.main and isinstance(data, list | int | float):
            return {cls.main: data}
        return super().expand(data)

    def apply(self, text: str, context: Context) -> str | list[str]:
        """What a text becomes. It must depend on nothing else, since each distinct text is asked once.

        A ValueError drops the text and logs the message; a PortalError fails the run.
        """
        raise NotImplementedError
