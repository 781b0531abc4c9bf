"""`rules`: what a value must be."""

import operator
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from ingest.mapper.cells import Cells
from ingest.mapper.notation import Key
from ingest.mapper.series import each
from ingest.mapper.settings import Settings
from kgportal.errors import did_you_mean
from kgportal.text import clean
from mappings.language.ordering import as_day, as_number, orderable
from mappings.language.patterns import compiled
from mappings.language.values import Rules

_RANGE = {
    "min": (operator.ge, "at least"),
    "max": (operator.le, "at most"),
    "above": (operator.gt, "above"),
    "below": (operator.lt, "below"),
}


def compared(
    cells: Cells, relation: Callable[[Any, Any], bool], bound: str, key: Key, settings: Settings
) -> np.ndarray:
    """Whether each cell stands in that relation to the bound; None if it is not of the bound's kind."""
    limit = orderable(bound)

    def holds(amount: date | Decimal | None) -> bool | None:
        return None if amount is None else relation(amount, limit)

    if isinstance(limit, date):
        return each(cells.values, lambda text: holds(as_day(text, settings.date_order)))
    return cells.each_number(key, settings, lambda text, mark: holds(as_number(text, mark)))


def breaches(cells: Cells, rules: Rules, key: Key, settings: Settings) -> np.ndarray:
    """For each value, the reason why it breaks a rule, or empty text."""
    allowed = None if rules.one_of is None else dict.fromkeys(map(clean, rules.one_of))
    refused = set(map(clean, rules.none_of or ()))

    def breach(text: str) -> str:
        if rules.pattern is not None and not compiled(rules.pattern).covers(text):
            return f"It does not fit the pattern '{rules.pattern}'."
        if allowed is not None and text not in allowed:
            if len(allowed) > 10:
                return f"It is none of the {len(allowed):,} allowed values."
            return f"It is not one of {', '.join(allowed)}.{did_you_mean(text[:100], allowed)}"
        if text in refused:
            return "It is one of the values that none_of refuses."
        return ""

    reasons = each(cells.values, breach)
    for name, (relation, words) in _RANGE.items():
        if (bound := getattr(rules, name)) is not None:
            holds = compared(cells, relation, bound, key, settings).astype(bool)
            reasons[~holds & ~reasons.astype(bool)] = f"It must be {words} {bound}."
    return reasons
