"""What the table shows of a selection: its columns, its order and the facets that are open."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import QueryDict

from curation.table.facets import TITLES
from curation.table.filters import SOURCE, TYPE, Filter
from curation.table.rows import Rows
from curation.table.selection import Selection
from mappings.models import NAME

COLUMNS, FACETS = 3, 3
"""How many properties are shown of each, until they are chosen."""


class Heading(NamedTuple):
    name: str
    title: str
    kind: str
    order: str
    """As `aria-sort` has it."""
    query: str
    """To sort by it, or the other way round."""


class Layout:
    def __init__(self, query: QueryDict) -> None:
        self.filter = Filter.parse(query)
        self.selection = Selection(self.filter)
        self._asked = {key: query.getlist(key) for key in ("column", "facet", "sort") if key in query}
        self.rows = Rows(self.selection, self._columns(), query.get("sort", ""))

    def pairs(self, **changes: Sequence[str]) -> list[tuple[str, str]]:
        """Its own parameters. An empty value stands for a choice of nothing."""
        return [(key, value) for key, values in (self._asked | changes).items() for value in values or [""]]

    def query(self, **changes: Sequence[str]) -> str:
        return "&".join(filter(None, [self.filter.query(), urlencode(self.pairs(**changes), safe="@")]))

    @cached_property
    def rest(self) -> str:
        """What to put after another filter's query string, to show that in this layout."""
        return f"&{urlencode(self.pairs(), safe='@')}" if self._asked else ""

    @cached_property
    def headings(self) -> list[Heading]:
        rows, properties, found = self.rows, self.filter.properties, []
        current = rows.sort or ("" if self.filter.get("q") else NAME)
        for name in (NAME, *rows.columns):
            order = "" if name != current else "descending" if rows.descending else "ascending"
            query = self.query(sort=[f"-{name}" if order == "ascending" else name])
            kind = properties[name].kind if name in properties else name.removeprefix("@")
            found.append(Heading(name, TITLES.get(name, name), kind, order, query))
        return found

    def column_choices(self) -> list[tuple[str, str, bool]]:
        shown = self.rows.columns
        names = dict.fromkeys([*shown, TYPE, SOURCE, *self.filter.properties])
        return [(name, TITLES.get(name, name), name in shown) for name in names if name != NAME]

    @cached_property
    def open_facets(self) -> list[str]:
        """Of properties. One that the filter uses cannot be closed."""
        asked = self._asked.get("facet")
        if asked is None:
            asked = [name for name in self._usual if self.filter.properties[name].takes_concepts][:FACETS]
        names = {*map(self.filter.check_subject, filter(None, asked)), *self.filtered}
        return [name for name in self.filter.properties if name in names]

    def closed_facets(self) -> list[tuple[str, int, str]]:
        """Each with how many of the records have it, and the query string that opens it."""
        selection = self.selection
        closed = [name for name in self.filter.properties if name not in self.open_facets]
        filled = {name: selection.filled(selection.records, name) for name in closed}
        names = [name for name in closed if filled[name] or selection.filled(selection.by(), name)]
        return [(name, filled[name], self.query(facet=[*self.open_facets, name])) for name in names]

    @cached_property
    def filtered(self) -> list[str]:
        return [each.subject for each in self.filter.pairs if each.subject in self.filter.properties]

    def _columns(self) -> list[str]:
        names = self._asked.get("column")
        if names is None:
            sort = self._asked.get("sort", [""])[-1].removeprefix("-")
            wanted = [*self.filtered, *([sort] if sort in self.filter.properties else [])]
            names = [TYPE, *wanted, *self._usual[:COLUMNS], SOURCE]
        return [name for name in names if name not in ("", NAME)]

    @cached_property
    def _usual(self) -> list[str]:
        """The properties that most records of the chosen types and sources have."""
        records, names = self.selection.by(TYPE, SOURCE), self.filter.properties
        filled = {name: self.selection.filled(records, name) for name in names if name != NAME}
        return sorted(filter(filled.get, filled), key=lambda name: -filled[name])
