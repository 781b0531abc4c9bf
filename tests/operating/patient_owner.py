"""Imported by workers. Batches are tiny, and a run leaves all its parts' jobs to other workers."""

from ingest.readers import delimited, files, tables
from ingest.runs.sharing import Sharing

Sharing._take_back = lambda self: False
delimited.BLOCK_CHARACTERS = 500
files.BATCH_SIZE = tables.BATCH_SIZE = 10
