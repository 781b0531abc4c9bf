"""Keeping a private property's values out of ids, keys and public properties in what is published.

A mapping is checked when it is saved, but the graph shows what the mapping of its published run made.
"""

from collections.abc import Collection

from ingest.models import Run, Source
from kgportal.errors import ConflictError
from kgportal.formats.documents import Problem
from mappings.definitions.exposures import exposures
from mappings.definitions.versions import spec_of
from mappings.models import Property


def _published() -> list[Run]:
    return list(Run.objects.filter(pk__in=Source.objects.values("published")).select_related("version"))


def _exposure(run: Run, private: Collection[str]) -> Problem | None:
    return next(exposures(spec_of(run.version), private), None) if private and run.version else None


def legible() -> list[str]:
    """The properties whose values the graph would still show if they were left out."""
    runs, private = _published(), Property.private_names()
    names = Property.objects.values_list("name", flat=True)
    return sorted(name for name in names if any(_exposure(run, {name, *private}) for run in runs))


def require_discreet(run: Run) -> None:
    """Before the graph comes to show a run."""
    if problem := _exposure(run, Property.private_names()):
        raise ConflictError(f"Source {run.dataset}, as run {run.pk} mapped it, {problem}")


def require_all_discreet() -> None:
    """After properties have been made private."""
    private = Property.private_names()
    for run in _published():
        if problem := _exposure(run, private):
            raise ConflictError(
                f"Source {run.dataset}, {problem} Run the source with that change, and then make it private."
            )
