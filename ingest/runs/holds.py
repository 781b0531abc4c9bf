"""Whether a staged run removes so much from the graph that it is held for a curator to confirm."""

from collections.abc import Iterator
from typing import NamedTuple

from ingest.models import Run
from ingest.runs.fill import field_key, fill_of
from ingest.store.reading import Store
from kgportal.formats.documents import ProblemsError
from kgportal.wording import counted
from mappings.definitions.versions import spec_of
from mappings.language.spec import EdgeSpec, MappingSpec, NodeSpec

HOLD_FROM_NODES = 100
"""A smaller source may lose half of its nodes in the ordinary course of things."""
MANY_VALUES = 100
"""So many values make a field well filled, whatever their share."""
FEW_VALUES = 5
"""Fewer values than this say nothing about a source that has many rows."""
EMPTIED_BELOW = 0.1
"""Of the share that a field had."""
MOST_NAMED = 5


class Share(NamedTuple):
    filled: int
    of: int


def reason_to_hold(run: Run) -> str | None:
    """Why the run waits for a curator, for its page, its notice, the command and the API."""
    previous = run.previous
    if previous is None or not run.records_withdrawn:
        return None
    if previous.nodes >= HOLD_FROM_NODES and run.nodes_withdrawn > previous.nodes / 2:
        loss = f"It would remove {run.nodes_withdrawn:,} of the source's {previous.nodes:,} nodes"
        loss += "" if run.fill else ", and no row would be left"
    elif not run.fill:
        loss = f"It would withdraw {counted(run.records_withdrawn, 'row')}, and no row would be left"
    elif run.records_withdrawn > run.records_added and not Store.kept(previous):
        missing = counted(run.records_withdrawn - run.records_added, "row")
        loss = f"It rebuilds the source's damaged parts from its files, which lack {missing}"
    elif emptied := list(_emptied(run, previous)):
        more = [f"so have {len(emptied) - MOST_NAMED} more"] if len(emptied) > MOST_NAMED else []
        loss = f"Since run {previous.pk}, {'; '.join(emptied[:MOST_NAMED] + more)}"
    else:
        return None
    return f"{loss}. So it waits for a curator to confirm it."


def _emptied(run: Run, previous: Run) -> Iterator[str]:
    """The entries and fields that the input no longer fills, although the mapping reads them as before."""
    if run.version is None or previous.version is None or _checksums(run) == _checksums(previous):
        return
    try:
        spec, earlier = spec_of(run.version), spec_of(previous.version)
    except ProblemsError:  # A mapping that today's language refuses had to change.
        return
    if spec.missing != earlier.missing:
        return
    before, after = fill_of(previous), fill_of(run)
    rows, entries, earlier_entries = previous.records, _entries(spec), _entries(earlier)
    alike = {name for name, entry in entries.items() if _selects_alike(entry, earlier_entries.get(name))}
    same = [name for name, entry in entries.items() if alike >= {name, *_builds_on(entry)}]
    for name in same:
        if _has_emptied(Share(before[name], rows), Share(after[name], run.records), rows):
            things = counted(before[name], "node" if name in spec.nodes else "edge")
            yield f"the entry '{name}' has emptied: it gave {things}, and would give {after[name] or 'none'}"
    values = {field.name: field.value for field in earlier.field_specs()}
    stored = run.version.fields_by_name()
    for field in spec.field_specs():
        key = field_key(stored[field.name, field.property].pk)
        was, now = (Share(fill[key], fill[field.entry]) for fill in (before, after))
        if field.entry in same and values.get(field.name) == field.value and _has_emptied(was, now, rows):
            yield (
                f"{field.name} (from {field.value.in_words()}) has emptied: {was.filled:,} of {was.of:,} "
                f"had a value, and {now.filled:,} of {now.of:,} would"
            )


def _checksums(run: Run) -> list[str]:
    return [file.checksum for file in run.fetched.files] if run.fetched else []


def _has_emptied(was: Share, now: Share, rows: int) -> bool:
    telling = was.filled >= FEW_VALUES or was.filled > rows / 2
    well_filled = was.filled >= MANY_VALUES or (was.filled > was.of / 2 and telling)
    if now.of < min(FEW_VALUES, was.of / 2):
        return False  # Most rows have gone, and too few are left to tell.
    # The share falls when empty rows are added, and the count when rows go: both must fall.
    return (
        well_filled
        and now.filled < EMPTIED_BELOW * was.filled
        and now.filled * was.of < EMPTIED_BELOW * was.filled * now.of
    )


def _entries(spec: MappingSpec) -> dict[str, NodeSpec | EdgeSpec]:
    return {**spec.nodes, **spec.named_edges()}


def _builds_on(entry: NodeSpec | EdgeSpec) -> list[str]:
    if isinstance(entry, NodeSpec):
        return entry.needs
    return [end.entry for end in entry.ends().values() if end.entry]


def _selects_alike(entry: NodeSpec | EdgeSpec, earlier: NodeSpec | EdgeSpec | None) -> bool:
    """Whether two versions of an entry make a node or an edge of the same rows."""
    values = {"name", "properties", "type", "type_by"}
    return earlier is not None and entry.model_dump(exclude=values) == earlier.model_dump(exclude=values)
