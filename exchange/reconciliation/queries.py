"""A batch of queries, as a client sends it."""

import json
from typing import Any, NamedTuple

from kgportal.errors import PortalError
from kgportal.formats.text import storable
from kgportal.text import clean

DEFAULT_LIMIT = 5
HIGHEST_LIMIT = 100


class ReconciliationQuery(NamedTuple):
    text: str
    limit: int = DEFAULT_LIMIT


def parse_batch(data: str | bytes) -> dict[str, ReconciliationQuery]:
    """All concepts have one type and are found by name, so `type` and `properties` narrow nothing."""
    try:
        batch = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise PortalError(f"`queries` is not valid JSON: {error}.") from None
    if not isinstance(batch, dict):
        raise PortalError('`queries` must be an object, such as {"q0": {"query": "text"}}.')
    return {key: _query(key, given) for key, given in batch.items()}


def _query(key: str, given: Any) -> ReconciliationQuery:
    if not isinstance(given, dict) or not given.keys() & {"query", "properties"}:
        raise PortalError(f"The query '{key}' must be an object with `query` or `properties`.")
    text, limit = given.get("query"), given.get("limit") or DEFAULT_LIMIT
    if isinstance(text, dict | list):
        raise PortalError(f"In '{key}', `query` must be text.")
    if not isinstance(limit, int | float) or not limit >= 1:
        raise PortalError(f"In '{key}', `limit` must be a positive number.")
    return ReconciliationQuery(
        clean(storable("" if text is None else str(text))), int(min(limit, HIGHEST_LIMIT))
    )
