"""Celery looks here for the package's tasks."""

import ingest.exports.tasks
import ingest.marketplace.tasks
import ingest.pipeline.tasks
import ingest.rdf.tasks
import ingest.records.tasks
import ingest.runs.helping
import ingest.runs.tasks  # noqa: F401
