"""Finding where a mapping would show a private property's values as an id, or as another property."""

from collections.abc import Collection, Iterator

from kgportal.formats.documents import Problem
from mappings.language.spec import MappingSpec
from mappings.language.steps import pieces, text
from mappings.language.steps.base import Step
from mappings.language.steps.registry import read_step
from mappings.language.values import Value

_LEGIBLE = (
    text.Lower, text.Upper, text.Capitalize, text.Squeeze, text.StripHtml, text.Format,
    pieces.Split, pieces.SplitOutsideBrackets, pieces.Skip,
)  # fmt: skip
"""After these steps, a text can still be read."""


def exposures(spec: MappingSpec, private: Collection[str]) -> Iterator[Problem]:
    placed = list(spec.placed_values())
    secrets = [
        (each.property, columns, steps)
        for each in placed
        if each.property in private
        for columns, steps in _alternatives(each.value)
        if columns
    ]
    for each in placed:
        if each.role not in ("id", "key", "end", "field") or each.property in private:
            continue
        for name, columns, steps in secrets:
            if any(
                columns <= read and all(isinstance(step, _LEGIBLE) or step in steps for step in applied)
                for read, applied in _alternatives(each.value)
            ):
                remedy = (
                    f"Read '{each.property}' from another column."
                    if each.property
                    else f"Make the {each.role} from another column, or add the step 'digest'."
                )
                yield Problem(
                    each.path, f"This would show what the private property '{name}' holds. {remedy}"
                )


def _alternatives(value: Value) -> Iterator[tuple[set[str], list[Step]]]:
    """The columns and steps of a value, or of each choice of its `first`."""
    if not value.first:
        yield {column.strip().casefold() for column in value.columns()}, list(value.all_steps())
    for choice in value.first or ():
        for columns, steps in _alternatives(choice):
            yield columns, [*steps, *map(read_step, value.steps)]
