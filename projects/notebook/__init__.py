"""The process that serves `ingest.notebook`, the Python API."""
