from ingest.models.changes import Consumer, GraphChange
from ingest.models.datasets import Dataset, Source
from ingest.models.identity import Distinction, FormerId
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
)

__all__ = [
    "Conflict",
    "Consumer",
    "Dataset",
    "Distinction",
    "DuplicateGroup",
    "EdgeOverride",
    "FileProfile",
    "FormerId",
    "GraphChange",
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
    "TermCountChange",
]
