from ingest.models import chunks, curation, exports, notices, pushes, rdf, search  # noqa: F401
from ingest.models.graph import Edge, Record, Statement, Use
from ingest.models.logs import LogEntry, Note, Tally
from ingest.models.runs import Run
from ingest.models.sources import Source

__all__ = ["Edge", "LogEntry", "Note", "Record", "Run", "Source", "Statement", "Tally", "Use"]
