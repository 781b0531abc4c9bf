from ingest.models.changes import Consumer, GraphChange
from ingest.models.datasets import Dataset, Source
from ingest.models.ends import EndOverride
from ingest.models.identity import Distinction, FormerId
from ingest.models.logs import FileProfile, LogEntry, Note, NoteData, Placement, Revision, TermCountChange
from ingest.models.overrides import EdgeOverride, MergeOverride, NodeOverride
from ingest.models.runs import PartJob, RowCounter, Run
from ingest.models.search import (
    IndexState,
    Membership,
    MergeKey,
    SharedValue,
)

__all__ = [
    "Consumer",
    "Dataset",
    "Distinction",
    "EdgeOverride",
    "EndOverride",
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
    "PartJob",
    "Placement",
    "Revision",
    "RowCounter",
    "Run",
    "SharedValue",
    "Source",
    "TermCountChange",
]
