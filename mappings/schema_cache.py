"""The schema in memory, for code that asks much of it."""

from dataclasses import dataclass
from typing import Self

from mappings.models import NodeType, Property, Relation


@dataclass(frozen=True)
class Schema:
    types: dict[str, NodeType]
    properties: dict[str, Property]
    relations: dict[str, Relation]
    lineage: dict[str, tuple[str, ...]]
    """Each type's name, then those of the types above it."""

    @classmethod
    def read(cls) -> Self:
        by_id = NodeType.objects.in_bulk()
        lineage = {}
        for type in by_id.values():
            line = [type]
            while (above := line[-1].is_a_id) and by_id[above] not in line:
                line.append(by_id[above])
            lineage[type.name] = tuple(each.name for each in line)
        return cls(
            {type.name: type for type in by_id.values()},
            {property.name: property for property in Property.objects.all()},
            {each.name: each for each in Relation.objects.select_related("from_type", "to_type")},
            lineage,
        )

    def is_a(self, type: str, other: str) -> bool:
        return other in self.lineage[type]
