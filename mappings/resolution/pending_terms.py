"""Resolving the terms that a migration left pending. A migration's historical models cannot do that."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from kgportal.models import Project
from mappings.models import Term
from mappings.resolution.refresh import refresh_candidate_matches
from mappings.resolution.terms import resolve_terms


def resolve_pending(**signal: Any) -> None:
    """Runs after `migrate`. At any other time, a run resolves its values before they come into use."""
    if Term._meta.db_table not in connection.introspection.table_names():
        return
    pending = Term.objects.used().filter(state=Term.State.PENDING).order_by("id").values_list("id", flat=True)
    if pending.exists() and _is_up_to_date():
        with Project.lock():
            resolve_terms(list(pending))
            refresh_candidate_matches()


def _is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
