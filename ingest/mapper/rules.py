"""`rules`: what a value must be."""

import operator
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np

from ingest.mapper.series import Texts, each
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


def comparison(
    relation: Callable[[Any, Any], bool], bound: str, settings: Settings
) -> Callable[[str], bool | None]:
    """Whether a text stands in that relation to the bound; None if it is not of the bound's kind."""
    limit = orderable(bound)

    def compare(text: str) -> bool | None:
        by_day = isinstance(limit, date)
        amount = as_day(text, settings.date_order) if by_day else as_number(text, settings.decimal)
        return None if amount is None else relation(amount, limit)

    return compare


def breaches(values: Texts, rules: Rules, settings: Settings) -> np.ndarray:
    """For each value, the reason why it breaks a rule, or empty text."""
    allowed = None if rules.one_of is None else dict.fromkeys(map(clean, rules.one_of))
    refused = set(map(clean, rules.none_of or ()))
    bounds = [
        (comparison(relation, bound, settings), f"It must be {words} {bound}.")
        for name, (relation, words) in _RANGE.items()
        if (bound := getattr(rules, name)) is not None
    ]

    def breach(text: str) -> str:
        if rules.pattern is not None and not compiled(rules.pattern).covers(text):
            return f"It does not fit the pattern '{rules.pattern}'."
        if allowed is not None and text not in allowed:
            if len(allowed) > 10:
                return f"It is none of the {len(allowed):,} allowed values."
            return f"It is not one of {', '.join(allowed)}.{did_you_mean(text[:100], allowed)}"
        if text in refused:
            return "It is one of the values that none_of refuses."
        return next((reason for holds, reason in bounds if not holds(text)), "")

    return each(values, breach)
