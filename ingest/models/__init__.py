from ingest.models.datasets import Dataset, Source
from ingest.models.logs import FileProfile, LogEntry, Note, NoteData, Placement, Revision, TermCountChange
from ingest.models.overrides import EdgeOverride, MergeOverride, NodeOverride
from ingest.models.runs import RowCounter, Run
from ingest.models.search import (
    Conflict,
    DuplicateGroup,
    IndexState,
    Membership,
    MergeKey,
    SearchEntry,
    SharedValue,
    StaleNode,
)

__all__ = [
    "Conflict",
    "Dataset",
    "DuplicateGroup",
    "EdgeOverride",
    "FileProfile",
    "IndexState",
    "LogEntry",
    "Membership",
    "MergeKey",
    "MergeOverride",
    "NodeOverride",
    "Note",
    "NoteData",
    "Placement",
    "Revision",
    "RowCounter",
    "Run",
    "SearchEntry",
    "SharedValue",
    "Source",
    "StaleNode",
    "TermCountChange",
]
