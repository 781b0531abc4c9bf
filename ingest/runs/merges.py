"""A run's notes on `merge_on`: which values merge its new rows, and which are kept from merging."""

from collections import defaultdict

from ingest.graph.distinctions import told_apart
from ingest.graph.fusion import Fusion
from ingest.graph.merges import merge_rules, shared_values
from ingest.graph.places import first_places
from ingest.graph.shared_values import MergeValue, Shared, State, abridged
from ingest.models import Note, NoteData, Run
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
    withheld, merged = _stated(run)
    noted = withheld + merged[:MOST_MERGES_NOTED]
    places = first_places(run, [row_ids for *_, row_ids in noted])
    notes, distinct = [], {id for pair in told_apart() for id in pair}
    for (shared, field, _), (_, file, row) in zip(noted, places, strict=True):
        kind = Note.Kind.MERGED if shared.joins else Note.Kind.UNMERGED
        notes.append(NoteData(kind, file, row, field, shared.value.value, _reason(shared, distinct)))
    replace_notes(
        run, Note.Kind.UNMERGED, (n for n in notes if n.kind == Note.Kind.UNMERGED), attempt.writing
    )
    save_notes(attempt, (note for note in notes if note.kind == Note.Kind.MERGED))
    attempt.save(merges=len(merged), waiting_merges=sum(each.state == State.WAITING for each, *_ in withheld))


Stated = tuple[Shared, str, set[int]]
"""A shared value, with a field and the rows of the source that state it."""


def _stated(run: Run) -> tuple[list[Stated], list[Stated]]:
    """The shared values to tell of: those that are kept from merging, and those that merge its new rows."""
    fusion = Fusion(Store.with_staged(run))
    properties = {name for rules in merge_rules(fusion).values() for _, name in rules}
    own = run.source.mapping.fields.filter(property__name__in=properties)
    fields = {id: rest for id, *rest in own.values_list("id", "name", "property__name")}
    apart = fusion.overrides.apart
    by_holder: dict[tuple[str, str, str], list[Shared]] = defaultdict(list)
    for shared in shared_values(fusion) if fields else ():
        if apart and not apart.isdisjoint(shared.ids):
            shared = shared._replace(ids=[id for id in shared.ids if id not in apart])
        if shared.state != State.DISMISSED and len(shared.ids) > 1:
            for id in shared.ids:
                by_holder[id, shared.value.property, shared.value.value].append(shared)
    if not by_holder:
        return [], []
    store = Store.after(run)
    ids, wanted = store.db.among("node", {id for id, _, _ in by_holder}), store.db.among("fact.field", fields)
    facts = f"SELECT row_id, node, unnest(facts) AS fact FROM {store.statements} WHERE {ids}"
    rows = store.db.all(
        f"""SELECT row_id, run, node, fact.field, coalesce(fact.value, fact.term::TEXT)
        FROM ({facts}) JOIN {store.rows} USING (row_id) WHERE {wanted} ORDER BY ALL"""
    )
    withheld: dict[MergeValue, Stated] = {}
    merged: dict[MergeValue, Stated] = {}
    for row_id, brought_by, id, field_id, value in rows:
        field, property = fields[field_id]
        for shared in by_holder.get((id, property, abridged(value)), ()):
            if not (joins := shared.joins) or brought_by == run.pk:
                (merged if joins else withheld).setdefault(shared.value, (shared, field, set()))[2].add(
                    row_id
                )
    return list(withheld.values()), list(merged.values())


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
