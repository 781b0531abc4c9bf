"""What decides how a source's files are read and mapped."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, Self

from ingest.definitions.spec import SourceSpec
from ingest.fetchers.base import Fetched
from ingest.models import Run
from ingest.readers.spec import ReadSpec
from mappings.definitions.lookup_tables import read_replacements
from mappings.definitions.versions import spec_of
from mappings.language.spec import MappingSpec
from mappings.language.steps.base import Replacements
from mappings.language.steps.registry import code_digest
from mappings.models import Property

REVISION = 2
"""Raise it when a release reads or maps the same input differently, so that each source is mapped anew."""


@dataclass(frozen=True)
class Recipe:
    """All that decides what a row states, apart from the row. While it is the same, runs skip known rows."""

    spec: MappingSpec
    read: ReadSpec
    exclude: list[str]
    kinds: dict[str, str]
    """The type of each property that the mapping uses."""
    tables: dict[str, Replacements]
    """The content of each table that a step looks values up in."""
    source: str
    """The name of the source, to which the relative IRIs in its files belong. It never changes."""

    @classmethod
    def of(cls, spec: MappingSpec, read: dict[str, Any], fetch: dict[str, Any], source: str) -> Self:
        names = {each.property for each in spec.field_specs()}
        names.update(name for edge in spec.edges for end in edge.ends().values() for name in end.match)
        kinds = dict(Property.objects.filter(name__in=names).values_list("name", "kind"))
        tables = read_replacements(spec.lookups())
        return cls(spec, ReadSpec.model_validate(read), fetch.get("exclude", []), kinds, tables, source)

    @classmethod
    def of_run(cls, run: Run) -> Self:
        """With today's schema and lookup tables, so its digest can differ from `run.recipe`."""
        assert run.version is not None
        return cls.of(spec_of(run.version), run.read, run.fetch, run.source.name)

    @classmethod
    def of_definition(cls, spec: SourceSpec, fetched: Fetched | None, source: str) -> Self:
        """What a run would use once the definition was saved."""
        read = (fetched.read if fetched else {}) | spec.read.model_dump(exclude_defaults=True)
        return cls.of(spec, read, {"exclude": spec.fetch.exclude}, source)

    @cached_property
    def digest(self) -> str:
        parts: list[Any] = [each.model_dump(exclude_defaults=True) for each in (self.spec, self.read)]
        # Among patterns the first that fits decides, so their order counts.
        ordered = [list(node.type_by.patterns) for node in self.spec.nodes.values() if node.type_by]
        tables = [
            [name, each.exact, each.key, list(each.pattern.items())] for name, each in self.tables.items()
        ]
        steps = [step for each in self.spec.placed_values() for step in each.value.all_steps()]
        parts += sorted({code_digest(type(step)) for step in steps} - {""})
        text = json.dumps([REVISION, *parts, self.exclude, self.kinds, *ordered, *tables], sort_keys=True)
        return blake2b(text.encode(), digest_size=16).hexdigest()
