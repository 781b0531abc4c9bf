from ingest.models.chunks import Chunk
from ingest.models.datasets import Dataset
from ingest.models.graph import Edge, SourceRow, Statement, TermUse
from ingest.models.logs import FileProfile, LogEntry, Note, Placement, Revision, TermCountChange
from ingest.models.overrides import EdgeOverride, MergeOverride, NodeOverride
from ingest.models.runs import Run
from ingest.models.search import (
    Conflict,
    DuplicateGroup,
    IndexState,
    MergeKey,
    SearchEntry,
    SharedValue,
    StaleNode,
)
from ingest.models.sources import Source

__all__ = [
    "Chunk",
    "Conflict",
    "Dataset",
    "DuplicateGroup",
    "Edge",
    "EdgeOverride",
    "FileProfile",
    "IndexState",
    "LogEntry",
    "MergeKey",
    "MergeOverride",
    "NodeOverride",
    "Note",
    "Placement",
    "Revision",
    "Run",
    "SearchEntry",
    "SharedValue",
    "Source",
    "SourceRow",
    "StaleNode",
    "Statement",
    "TermCountChange",
    "TermUse",
]
