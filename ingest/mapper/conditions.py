"""`where`: which rows an entry or an edge applies to."""

import operator
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ingest.mapper.output import Mapped
from ingest.mapper.scope import Scope
from ingest.mapper.series import Mask, Texts, counts, rows_of
from kgportal.text import clean
from mappings.language.ordering import orderable
from mappings.language.patterns import Pattern
from mappings.language.spec import Condition

ORDERINGS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def passing(scope: Scope, where: dict[str, Condition], entry: str, out: Mapped) -> Mask:
    mask = np.ones(len(scope), dtype=bool)
    for column, condition in where.items():
        for passes in _tests(scope, column, condition, f"{entry}.where", out):
            mask &= passes
    return mask


def _tests(scope: Scope, column: str, condition: Condition, name: str, out: Mapped) -> Iterator[Mask]:
    values = scope.values(column)

    def any_value(hits: Mask) -> Mask:
        return counts(values[hits], len(scope)) > 0

    def one_of(operands: list[str]) -> Mask:
        wanted = [clean(operand) for operand in operands]
        passes = any_value(values.isin(wanted).to_numpy())
        # Empty text is no value, so to equal it is to have none.
        return passes | (counts(values, len(scope)) == 0) if "" in wanted else passes

    if condition.eq is not None:
        yield one_of([condition.eq])
    if condition.ne is not None:
        yield ~one_of([condition.ne])
    if condition.among is not None:
        yield one_of(condition.among)
    if condition.matches is not None:
        yield any_value(_each(values, Pattern(condition.matches).found_in).astype(bool))
    bounds = {word: orderable(bound) for word in ORDERINGS if (bound := getattr(condition, word))}
    if bounds:
        amounts = _each(values, orderable)
        unfit = np.zeros(len(values), dtype=bool)
        for word, bound in bounds.items():
            comparable = np.array([type(amount) is type(bound) for amount in amounts], dtype=bool)
            unfit |= ~comparable
            hits = comparable.copy()
            hits[comparable] = ORDERINGS[word](amounts[comparable], bound)
            yield any_value(hits)
        operands = " and ".join(getattr(condition, word) for word in bounds)
        reason = (
            f"The value of '{column}' cannot be compared with {operands}, so the condition does not hold."
        )
        out.lose(scope.records[rows_of(values[unfit])], name, values[unfit].tolist(), reason)


def _each(values: Texts, function: Callable[[str], object]) -> np.ndarray:
    """The function's result for each value, worked out once for each distinct one."""
    codes, uniques = pd.factorize(values)
    return np.array([function(text) for text in uniques.tolist()], dtype=object)[codes]
