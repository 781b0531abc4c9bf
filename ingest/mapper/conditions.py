"""`where`: which slots an entry or an edge applies to."""

import operator
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ingest.mapper.output import Mapped
from ingest.mapper.rules import compared
from ingest.mapper.scope import Scope
from ingest.mapper.series import Mask, counts, each, slots_of
from ingest.mapper.settings import Settings
from kgportal.text import clean
from mappings.language.patterns import compiled
from mappings.language.values import Condition

ORDERINGS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def passing(scope: Scope, where: dict[str, Condition], entry: str, settings: Settings, out: Mapped) -> Mask:
    mask = np.ones(len(scope), dtype=bool)
    for column, condition in where.items():
        for passes in _tests(scope, column, condition, f"{entry}.where", settings, out):
            mask &= passes
    return mask


def _tests(
    scope: Scope, column: str, condition: Condition, name: str, settings: Settings, out: Mapped
) -> Iterator[Mask]:
    values = scope.values(column)

    def any_value(hits: np.ndarray) -> Mask:
        return counts(values[hits.astype(bool)], len(scope)) > 0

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
        yield any_value(each(values, compiled(condition.matches).found_in))
    for pattern in condition.unlike or ():
        yield ~any_value(each(values, compiled(pattern).found_in))
    if bounds := {word: bound for word in ORDERINGS if (bound := getattr(condition, word))}:
        unfit = np.zeros(len(values), dtype=bool)
        for word, bound in bounds.items():
            hits = compared(scope.cells(column), ORDERINGS[word], bound, (column,), settings)
            unfit |= pd.isna(hits)
            yield any_value(hits)
        operands = " and ".join(bounds.values())
        reason = (
            f"The value of '{column}' cannot be compared with {operands}, so the condition does not hold."
        )
        out.lose(scope.rows[slots_of(values[unfit])], name, values[unfit].tolist(), reason)
