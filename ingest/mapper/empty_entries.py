"""Warnings about the entries of a mapping that give no node or edge."""

from collections.abc import Collection

from kgportal.formats.documents import Problem
from kgportal.wording import counted
from mappings.language.spec import MappingSpec


def empty_entries(spec: MappingSpec, used: Collection[str], rows: int) -> list[Problem]:
    return [
        Problem(
            path,
            f"'{name}' gives nothing from {counted(rows, 'row')}. "
            f"Check its {'id' if name in spec.nodes else 'ends'} and its conditions.",
        )
        for name, path in spec.entry_paths().items()
        if name not in used
    ]
