"""What follows `migrate`, since a migration's historical models cannot resolve terms or count rows."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Count

from kgportal.models import Project
from mappings.models import Link, Term
from mappings.resolution.decoded_codes import decode_stored_codes
from mappings.resolution.refresh import refresh_candidate_matches
from mappings.resolution.terms import resolve_terms
from mappings.resolution.usage import recount
from vocabularies.models import Concept


def resolve_pending() -> None:
    """Runs after `migrate`. At any other time, a run resolves its values before they come into use."""
    if Term._meta.db_table not in connection.introspection.table_names():
        return
    pending = Term.objects.used().filter(state=Term.State.PENDING).order_by("id").values_list("id", flat=True)
    if not ((pending.exists() or Concept.objects.exists()) and _is_up_to_date()):
        return
    with Project.lock():
        decode_stored_codes()
        if pending.exists():
            resolve_terms(list(pending))
            refresh_candidate_matches()
        # Version 0.1.0 counted a row once for each of its spellings.
        links = Link.objects.filter(term__uses__gt=0).values("concept").annotate(terms=Count("pk"))
        recount(list(links.filter(terms__gt=1).values_list("concept", flat=True)))


def _is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
