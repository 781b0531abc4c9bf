"""Which rows a curator is looking at, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from curation.sheet.drafts import Marks, answer_of, is_ticked
from curation.sheet.kinds import Row, Selector, Sheet
from kgportal.errors import PortalError
from kgportal.text import key_of, without_accents
from mappings.suggestions.confidence import BANDS, strength_of

NO_FAMILY = "-"
_MOST_FAMILIES = 200
_BANDS = {
    name: f"{name.capitalize()}, from {least:.0%}" if least else name.capitalize()
    for name, least in BANDS.items()
}
_STATES: dict[str, tuple[str, Callable[[Row, Marks], bool]]] = {
    "unticked": ("Not ticked", lambda row, marks: not is_ticked(row, marks)),
    "ticked": ("Ticked", is_ticked),
    "changed": ("Changed by you", lambda row, marks: row.key in marks and marks[row.key].changed),
}
_ORDERS: dict[str, tuple[str, Callable[[Row], Any], Callable[[list[Any]], Any]]] = {
    "": ("Surest first", lambda row: -row.confidence, fmean),
    "uses": ("Most used first", lambda row: -(row.uses or 0), sum),
    "name": ("Alphabetical", lambda row: row.subject.casefold(), min),
    "gain": ("Most to learn first", lambda row: -row.gain, min),
}
"""A label, a row's rank, and what makes a family's rank of its rows'."""


def selectors(sheet: Sheet, rows: Sequence[Row], marks: Marks, query: Mapping[str, str]) -> list[Selector]:
    """The filters and the order. An empty value is the default."""
    actions = Counter(answer_of(row, marks).action for row in rows)
    sizes = Counter(row.family for row in rows if row.family)
    families = {name: f"{name} ({size:,})" for name, size in sizes.most_common(_MOST_FAMILIES)}
    if (chosen := query.get("family")) and chosen != NO_FAMILY:
        families.setdefault(chosen, chosen)
    named = {each.name: f"{each.name.capitalize()} ({actions[each.name]:,})" for each in sheet.actions}
    orders = _labels(_ORDERS)
    for name, offered in (("gain", any(row.gain for row in rows)), ("uses", not sheet.wide)):
        if not offered:
            del orders[name]
    found = [
        *sheet.filters(),
        Selector("action", "Action", {"": "Any action", **named}),
        Selector("band", "Confidence", {"": "Any confidence", **_BANDS}),
        Selector("family", "Family", {"": "Any family", NO_FAMILY: "In no family", **families}),
        Selector("state", "Ticks", {"": "Ticked or not", **_labels(_STATES)}),
        Selector("order", "Order", orders),
    ]
    return [each for each in found if families or each.name != "family"]


def narrowed(sheet: Sheet, rows: list[Row], marks: Marks, query: Mapping[str, str]) -> list[Row]:
    rows = sheet.narrow(rows, query)
    if text := _folded(query.get("q", "")):
        rows = [row for row in rows if text in _folded(row.subject) or text in _folded(row.family)]
    if action := query.get("action"):
        rows = [row for row in rows if answer_of(row, marks).action == action]
    if band := query.get("band"):
        _chosen(_BANDS, query, "band")
        rows = [row for row in rows if strength_of(row.confidence) == band]
    if family := query.get("family"):
        rows = [row for row in rows if (row.family or NO_FAMILY) == family]
    if query.get("state"):
        _, test = _chosen(_STATES, query, "state")
        rows = [row for row in rows if test(row, marks)]
    return rows


def ordered(rows: Sequence[Row], query: Mapping[str, str]) -> list[Row]:
    """A family stays together, at the place that its rows earn together."""
    _, rank, together = _chosen(_ORDERS, query, "order")
    places = {name: together([rank(row) for row in some]) for name, some in by_family(rows).items()}

    def place(row: Row) -> tuple[Any, ...]:
        own = rank(row)
        return places.get(row.family, own), row.family, own, -(row.uses or 0), row.subject, row.key

    return sorted(rows, key=place)


def by_family(rows: Sequence[Row]) -> dict[str, list[Row]]:
    families = defaultdict(list)
    for row in rows:
        if row.family:
            families[row.family].append(row)
    return families


def _folded(text: str) -> str:
    return without_accents(key_of(text))


def _labels(choices: Mapping[str, tuple[Any, ...]]) -> dict[str, str]:
    return {value: choice[0] for value, choice in choices.items()}


def _chosen(choices: Mapping[str, Any], query: Mapping[str, str], name: str) -> Any:
    if (value := query.get(name, "")) not in choices:
        raise PortalError(f"The {name} '{value}' is none of {', '.join(filter(None, choices))}.")
    return choices[value]
