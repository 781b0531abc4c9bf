"""A run's notes on `merge_on`: which values merge its new rows, and which are kept from merging."""

from collections.abc import Collection, Iterator

from ingest.graph.distinctions import told_apart
from ingest.graph.fusion import Fusion
from ingest.graph.merge_values import SharedValues, merge_rules
from ingest.graph.places import first_places
from ingest.graph.shared_values import MergeValue, Shared, State, abridged
from ingest.models import Note, NoteData, Run, SharedValue
from ingest.runs.attempts import Attempt
from ingest.runs.notes import replace_notes, save_notes
from ingest.store.reading import Store
from mappings.decisions.wording import listing
from mappings.models import NodeType

MOST_MERGES_NOTED = 1000
"""The count is exact, and the Merges page lists them all."""


def note_merges(attempt: Attempt) -> None:
    run = attempt.run
    # Without a new row nothing merges, but what was withheld before is still worth telling.
    earlier = run.previous and Note.objects.of(run.previous).filter(kind=Note.Kind.UNMERGED).exists()
    if not (run.records_added or earlier) or not NodeType.objects.exclude(merge_on=[]).exists():
        return
    withheld, merged, merges = _stated(run)
    noted = withheld + merged
    places = first_places(run, [row_ids for *_, row_ids in noted])
    notes, distinct = [], {id for pair in told_apart() for id in pair}
    for (shared, field, _), (_, file, row) in zip(noted, places, strict=True):
        kind = Note.Kind.MERGED if shared.joins else Note.Kind.UNMERGED
        notes.append(NoteData(kind, file, row, field, shared.value.value, _reason(shared, distinct)))
    replace_notes(
        run, Note.Kind.UNMERGED, (n for n in notes if n.kind == Note.Kind.UNMERGED), attempt.writing
    )
    save_notes(attempt, (note for note in notes if note.kind == Note.Kind.MERGED))
    attempt.save(merges=merges, waiting_merges=sum(each.state == State.WAITING for each, *_ in withheld))


Stated = tuple[Shared, str, set[int]]
"""A shared value, with a field and the rows of the source that state it."""


def _stated(run: Run) -> tuple[list[Stated], list[Stated], int]:
    """The shared values that are kept from merging; the first that merge its new rows, and how many do."""
    fusion = Fusion(Store.with_staged(run))
    properties = {name for rules in merge_rules(fusion).values() for _, name in rules}
    fields = dict(run.source.mapping.fields.filter(property__name__in=properties).values_list("id", "name"))
    if not (fields and (found := SharedValues(fusion)).exist()):
        return [], [], 0
    db, apart = found.db, fusion.overrides.apart
    stating = db.keep(_stating(run, found, fields))

    def listed(which: str) -> Iterator[Stated]:
        rows = f"FROM {stating} WHERE {which}"
        columns = "type, property, value, ids, state, field, row_ids"
        for type, name, value, ids, state, field, row_ids in db.all(
            f"SELECT {columns} FROM ({rows}) JOIN {found.relation} USING (number) ORDER BY first, 1, 2, 3"
        ):
            kept = [id for id in ids if id not in apart]
            yield (
                Shared(MergeValue(type, name, abridged(value)), kept, State(state)),
                fields[field],
                {*row_ids},
            )

    first = f"joins ORDER BY first, number LIMIT {MOST_MERGES_NOTED}"
    return [*listed("NOT joins")], [*listed(first)], db.value(f"SELECT count(*) FROM {stating} WHERE joins")


def _stating(run: Run, found: SharedValues, fields: Collection[int]) -> str:
    """The query for each value to tell of: whether it `joins`, and the rows of the source that state it."""
    db, apart = found.db, found.db.among("node", found.fusion.overrides.apart)
    shared = f"(FROM {found.relation} WHERE state <> '{State.DISMISSED}')"
    if found.fusion.overrides.apart:
        holders = f"SELECT number FROM (SELECT number, unnest(ids) AS node FROM {shared}) WHERE NOT {apart}"
        shared = f"(FROM {shared} SEMI JOIN ({holders} GROUP BY 1 HAVING count(*) > 1) USING (number))"
    joins = db.among("state", [each.value for each in SharedValue.JOINING])
    new = f"SELECT row_id FROM {Store.after(run).rows} WHERE run = {run.pk}"
    return f"""SELECT number, {joins} AS joins, min(row_id) AS first,
            arg_min(field, (row_id, field)) AS field, list(row_id) AS row_ids
        FROM {found.stated} JOIN {shared} USING (type, property, value)
        WHERE {db.among("field", fields)} AND NOT {apart} AND (NOT {joins} OR row_id IN ({new}))
        GROUP BY ALL"""


def _reason(shared: Shared, distinct: set[str]) -> str:
    ids, property = listing(shared.ids), shared.value.property
    if shared.joins:
        unless = "" if distinct.isdisjoint(shared.ids) else ", unless a curator has told them apart"
        return f"{ids} have this {property}, so they are merged{unless}."
    if shared.state == State.PLACEHOLDER:
        return f"{ids} have this {property}, but it is a placeholder, so they are not merged."
    return (
        f"{ids} have this {property}. That is unusually many, so the run did not merge them: "
        "a curator decides that under Review → Merges."
    )
