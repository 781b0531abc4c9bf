"""Steps that look a text up."""

from typing import Any, Literal

from pydantic import Field

from kgportal.errors import PortalError
from mappings.language.scalars import Name
from mappings.language.steps.base import Context, Step


class _Looking(Step):
    unknown: Literal["keep", "drop", "fail"] = Field("keep", title="Other texts")

    def _not_in(self, place: str, text: str) -> str:
        if self.unknown == "keep":
            return text
        raise (ValueError if self.unknown == "drop" else PortalError)(f"'{text[:80]}' is not in {place}.")


class Translate(_Looking):
    """Replaces whole texts, compared exactly."""

    values: dict[str, str | None]

    @classmethod
    def expand(cls, data: Any) -> Any:
        whole = isinstance(data, dict) and isinstance(data.get("values"), dict)
        return data if whole else {"values": data}

    def apply(self, text: str, context: Context) -> str:
        return (self.values[text] or "") if text in self.values else self._not_in("the translations", text)


class Lookup(_Looking):
    """Replaces whole texts as a value table says."""

    title = "Look up in a table"
    main = "table"
    table: Name

    def apply(self, text: str, context: Context) -> str | list[str]:
        if self.table not in context.tables:
            raise PortalError(f"There is no table '{self.table}'.")
        found = context.tables[self.table].find(text)
        return self._not_in(f"the table {self.table}", text) if found is None else found
