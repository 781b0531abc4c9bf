"""Celery looks here for the package's tasks."""

from ingest.exports import tasks as exports
from ingest.marketplace import tasks as marketplace
from ingest.pipeline import tasks as pipeline
from ingest.rdf import tasks as rdf
from ingest.records import tasks as records
from ingest.runs import helping
from ingest.runs import tasks as runs

__all__ = ["exports", "helping", "marketplace", "pipeline", "rdf", "records", "runs"]
