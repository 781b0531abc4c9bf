"""The names of the graphs that the portal itself fills."""

from urllib.parse import quote

OWN = "urn:kgportal:"
CURATED = f"{OWN}curated"
SCHEMA = f"{OWN}schema"
SOURCES = f"{OWN}source:"
"""A source's graph holds what the source says, outvoted or not, and so is no part of the default graph."""
IDENTITIES = f"{OWN}identities"
"""Which ids are merged, and which node each `match` finds. No part of the default graph either."""
DEFAULT_IS_WHOLE = f"{OWN}default-is-whole"
"""An empty graph that is there while a rebuild has only named graphs left to fill."""


def source_graph(name: str) -> str:
    return SOURCES + quote(name, safe="")


def vocabulary_graph(code: str) -> str:
    return f"{OWN}vocabulary:{quote(code, safe='')}"


def concepts_graph(named_graph: int) -> str:
    """Where the concepts go that a named graph's literals resolve to."""
    return f"{OWN}concepts:{named_graph}"
