from ingest.models.chunks import Chunk
from ingest.models.curation import EdgeRuling, MergeRuling, Ruling
from ingest.models.exports import Export, PipelineRun, Step
from ingest.models.graph import Edge, Record, Statement, Use
from ingest.models.logs import FileProfile, LogEntry, Note, Placement, Revision, Tally
from ingest.models.notices import Notice, Subscription
from ingest.models.pushes import Delivery, Line, Posting, SharedKeyword, Target, Transfer
from ingest.models.rdf import CachedContext, Due, NamedGraph, SparqlState, Submission, TiedLiteral
from ingest.models.runs import Bronze, Measurement, Run
from ingest.models.search import Bond, Conflict, IndexState, Listing, Lookalike, SharedValue, Stale
from ingest.models.sources import Draft, Source
from ingest.models.turns import Turn

__all__ = [
    "Bond",
    "Bronze",
    "CachedContext",
    "Chunk",
    "Conflict",
    "Delivery",
    "Draft",
    "Due",
    "Edge",
    "EdgeRuling",
    "Export",
    "FileProfile",
    "IndexState",
    "Line",
    "Listing",
    "LogEntry",
    "Lookalike",
    "Measurement",
    "MergeRuling",
    "NamedGraph",
    "Note",
    "Notice",
    "PipelineRun",
    "Placement",
    "Posting",
    "Record",
    "Revision",
    "Ruling",
    "Run",
    "SharedKeyword",
    "SharedValue",
    "Source",
    "SparqlState",
    "Stale",
    "Statement",
    "Step",
    "Submission",
    "Subscription",
    "Tally",
    "Target",
    "TiedLiteral",
    "Transfer",
    "Turn",
    "Use",
]
