"""Celery looks here for the package's tasks."""

from mappings.suggestions.tasks import embed_concepts

__all__ = ["embed_concepts"]
