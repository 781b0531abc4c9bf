"""Checking the whole project: each source, and what only shows between them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ingest.definitions.checks import check_definition, document_of
from ingest.definitions.storage import fetch_context
from ingest.models import Source
from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.documents import Problem, ProblemsError
from kgportal.wording import counted
from mappings.definitions.versions import spec_of
from mappings.language.spec import MappingSpec
from mappings.models import Table
from mappings.models.schema import Schema
from projects.validation.report import Report
from projects.validation.sources import validate_document


def validate_project(
    names: Sequence[str] = (),
    *,
    download: bool = True,
    limit: int | None = None,
    tick: Callable[[str], None] = lambda doing: None,
) -> Report:
    """Check the named sources, or all. Of one that is disabled and not named, all problems are warnings."""
    sources = {source.name: source for source in Source.objects.select_related("mapping", "published")}
    if not sources:
        raise PortalError("There is no source yet. Load a project with `kgportal load DIR`.")
    specs = {}
    for name, source in sources.items():
        with suppress(ProblemsError):  # The source's own check reports it.
            specs[name] = spec_of(source.mapping.current())
    report, schema = Report(), Schema.read()
    made = {type for spec in specs.values() for node in spec.nodes.values() for type in node.types()}
    made = {above for type in made for above in schema.lineage.get(type, ())}
    for name in dict.fromkeys(names or sources):
        if name not in sources:
            report.errors.append(Problem((), f"There is no source '{name}'.{did_you_mean(name, sources)}"))
            continue
        source = sources[name]
        tick(name)
        if source.enabled or names:
            context = fetch_context(source, source.published, tick)
            report.include(
                validate_document(name, document_of(source), context, download=download, limit=limit)
            )
        else:
            try:
                check_definition(source)
            except ProblemsError as error:
                report.warnings += error.problems
        if name in specs:
            unmade = schema.types.keys() - made
            report.add(document_of(source), warnings=_waiting(source, specs[name], unmade))
    if not names:
        report.warnings += _unused_tables(list(specs.values()))
    return report


def _waiting(source: Source, spec: MappingSpec, unmade: set[str]) -> Iterator[Problem]:
    for index, edge in enumerate(spec.edges):
        for side, end in edge.ends().items():
            if end.type in unmade:
                message = f"No source makes nodes of the type {end.type}, so these edges would wait."
                yield Problem(("edges", index, side), message)
    if (run := source.published) and run.waiting_edges:
        edges = counted(run.waiting_edges, "edge")
        yield Problem(("edges",), f"{edges} lacked an end when run {run.pk} ended. Its page lists them.")


def _unused_tables(specs: list[MappingSpec]) -> Iterator[Problem]:
    used = {table for spec in specs for table in spec.lookups()}
    used |= {field.value.table for spec in specs for field in spec.field_specs() if field.value.table}
    for table in Table.objects.filter(property=None).exclude(name__in=used):
        yield Problem((), "No mapping names this table, so its rules have no effect.", f"Table {table}")
