from ingest.models.datasets import Dataset, Source
from ingest.models.graph import Edge, SourceRow, Statement, TermUse
from ingest.models.logs import FileProfile, LogEntry, Note, NoteData, Placement, Revision, TermCountChange
from ingest.models.overrides import EdgeOverride, MergeOverride, NodeOverride
from ingest.models.runs import Chunk, Run
from ingest.models.search import (
    Conflict,
    DuplicateGroup,
    IndexState,
    MergeKey,
    SearchEntry,
    SharedValue,
    StaleNode,
)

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
    "NoteData",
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
