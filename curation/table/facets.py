"""The values by which a selection can be narrowed, each with the number of records that it would leave."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from curation.table.filters import BOUNDS, FAULTS, QUALITY, SOURCE, TYPE, Condition
from curation.table.postings import ValueCounts
from curation.table.selection import Selection
from curation.table.subsets import Numbers
from kgportal.columnar.engine import literal
from vocabularies.models import Concept

TITLES = {TYPE: "Type", SOURCE: "Source", QUALITY: "Quality"}


class Option(NamedTuple):
    value: str
    label: str
    count: int  # type: ignore[assignment]
    chosen: bool
    query: str
    """The filter with this option chosen or, if it is, without it."""
    nested: bool = False
    """It is right below the chosen option before it."""
    candidate: bool = False


@dataclass
class Facet:
    name: str
    options: list[Option] = field(default_factory=list)
    more: int = 0
    """How many further options there are at the levels shown."""
    missing: Option | None = None
    present: Option | None = None
    is_tree: bool = False
    range: tuple[str, str] | None = None
    """For numbers and dates, the least and the greatest value."""

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)


def facet(selection: Selection, name: str, search: str = "", limit: int = 8) -> Facet:
    """The chosen values, then the commonest. Of concepts, the top ones, unless they are searched for."""
    filter, arrays = selection.filter, selection.arrays
    postings, records = arrays.postings(filter.check_subject(name)), selection.besides(name)
    tally, property = ValueCounts(postings, records), filter.properties.get(name)
    of_concepts = bool(property and property.takes_concepts)
    key = f"is.{name}" if property else name.removeprefix("@")
    asked = {each: selection.code_of(each) for each in filter.pairs if each.key == key}
    chosen = {int(codes[0]): each for each, codes in asked.items() if len(codes)}
    if filter.scope.public:  # A line for a value that no record shows would give away a hidden one's.
        chosen = {code: each for code, each in chosen.items() if tally.count(code)}
    found = Facet(name, is_tree=of_concepts and len(postings.lower) > 0)

    lines: list[tuple[int, int, bool]] = []

    def add(codes: Numbers, *, nested: bool = False) -> None:
        codes = codes[~np.isin(codes, [*chosen, *(line[0] for line in lines)])]
        lines.extend((code, count, nested) for code, count in tally.commonest(codes, limit))
        found.more += max(len(codes) - limit, 0)

    for code in chosen:
        lines.append((code, tally.count(code), False))
        if found.is_tree and not search:
            add(tally.in_use(postings.children(code)), nested=True)
    if search:
        text, sought = (
            f"lower(strip_accents({each}))" for each in ("label" if of_concepts else "value", literal(search))
        )
        listed = tally.in_use(arrays.codes(name, f"contains({text}, {sought})"))
    else:
        listed = tally.in_use(postings.tops if found.is_tree else np.arange(len(postings.values)))
        passed = set()
        # A lone top concept narrows nothing.
        while len(listed) == 1 and not tally.own[code := int(listed[0])] and code not in passed:
            passed.add(code)
            listed = tally.in_use(postings.children(code))
    add(listed)

    values = {code: postings.value(code) for code, *_ in lines}
    concepts = Concept.objects.only("uri", "label", "status").in_bulk(values.values()) if of_concepts else {}
    for code, count, nested in lines:
        concept = concepts.get(values[code])
        value, label = (concept.uri, concept.label) if concept else (str(values[code]),) * 2
        # Beside one above it, a choice would change nothing. So it takes the place of its relatives.
        line = {code, *postings.lower[postings.upper == code], *postings.upper[postings.lower == code]}
        added = [] if code in chosen else [(key, value)]
        replaced = [("has", name), *(each for other, each in chosen.items() if other in line)]
        query = filter.query(*added, without=replaced)
        found.options.append(
            Option(value, label, count, not added, query, nested, bool(concept and concept.candidate))
        )
    if property:
        found.missing = _option(selection, Condition("missing", name), "Missing")
        found.present = _option(selection, Condition("has", name), "Any value")
        if property.kind in BOUNDS:
            held = np.flatnonzero(tally.own)
            found.range = (
                (str(postings.value(held[0])), str(postings.value(held[-1]))) if len(held) else ("", "")
            )
    return found


def quality_facet(selection: Selection) -> Facet:
    options = (_option(selection, Condition(*each), label) for each, label in FAULTS.items())
    return Facet(QUALITY, [each for each in options if each.count or each.chosen])


def _option(selection: Selection, condition: Condition, label: str) -> Option:
    filter = selection.filter
    records = selection.besides(condition.subject)
    if condition.key in ("has", "missing"):
        filled = selection.filled(records, condition.value)
        count = filled if condition.key == "has" else records.size - filled
    else:
        count = records.count(selection.meeting(condition))
    if condition in filter.pairs:
        return Option(condition.value, label, count, True, filter.query(without=[condition]))
    others = [each for each in filter.pairs if each.is_option and each.subject == condition.subject]
    # "Any value" covers every other option but "Missing", and the two together are no filter at all.
    replaced = [each for each in others if "has" in (each.key, condition.key)]
    return Option(condition.value, label, count, False, filter.query(condition, without=replaced))
