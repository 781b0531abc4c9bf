"""Entries that give nothing."""

from collections.abc import Collection

from ingest.models import Edge, Run, Statement
from kgportal.formats.documents import Problem
from kgportal.wording import counted
from mappings.language.spec import MappingSpec


def idle(spec: MappingSpec, fruitful: Collection[str], records: int) -> list[Problem]:
    return [
        Problem(
            path,
            f"'{name}' gives nothing from {counted(records, 'record')}. "
            f"Check its {'id' if name in spec.nodes else 'ends'} and its conditions.",
        )
        for name, path in spec.entry_paths().items()
        if name not in fruitful
    ]


def idle_entries(run: Run, spec: MappingSpec) -> list[Problem]:
    """The warnings for a staged run. It maps only what is new, so this asks what is stored."""
    if not run.records:
        return []
    nodes, edges = Statement.objects.after(run), Edge.objects.after(run)
    fruitful = [name for name in spec.nodes if nodes.filter(entry__name=name).exists()]
    fruitful += [name for name in spec.named_edges() if edges.filter(entry__name=name).exists()]
    return idle(spec, fruitful, run.records)
