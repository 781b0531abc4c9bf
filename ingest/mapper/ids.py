"""Ids that identify nothing. Rows whose id is `n/a` would all fuse into one node."""

import re

import numpy as np

from ingest.mapper.output import FieldValues
from ingest.mapper.scope import Scope
from ingest.mapper.series import Mask, Texts, each, slots_of
from kgportal.formats.placeholders import is_placeholder
from mappings.language.values import Value

PLACEHOLDER_REASON = (
    "It is a placeholder, not an id, so it gives no node. List it under missing, and use first to fall back "
    "on another id. If it is a real id, give it another text with the step translate."
)


def placeholder_ids(found: FieldValues, value: Value, scope: Scope) -> Mask:
    """The ids that are made of placeholders and of nothing else from their row."""
    placeholder = _are_placeholders(found.raw)
    if value.column is None:
        empty, filled = np.zeros(len(scope), dtype=bool), np.zeros(len(scope), dtype=bool)
        for values in map(scope.values, value.columns()):
            hits = _are_placeholders(values)
            empty[slots_of(values)[hits]] = filled[slots_of(values)[~hits]] = True
        placeholder |= (empty & ~filled)[slots_of(found.values)]
    pairs = zip(found.raw[placeholder], found.values[placeholder], strict=True)
    placeholder[placeholder] = [raw.casefold() in id.casefold() for raw, id in pairs]
    return placeholder


def _are_placeholders(values: Texts) -> Mask:
    # Most ids have a digit, and are ruled out without a call for each.
    mask = ~values.str.contains("[1-9]").to_numpy(dtype=bool)
    mask[mask] = each(values[mask], _is_no_code)
    return mask


def _is_no_code(text: str) -> bool:
    """A word such as `unknown`, `NA` or `not-applicable` is a proper id in many a list of codes."""
    wordy = text.isalnum() or re.search(r"[^\W\d_]{4}", text)
    # In capitals it is what a database writes for none. Other spellings are ordinary text.
    return text == "NULL" or (not wordy and is_placeholder(text))
