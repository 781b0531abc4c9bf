"""A run's notes on `merge_on`: which values merge its new rows, and which are kept from merging."""

from collections import defaultdict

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
    withheld = run.previous and Note.objects.of(run.previous).filter(kind=Note.Kind.UNMERGED).exists()
    if not (run.records_added or withheld) or not NodeType.objects.exclude(merge_on=[]).exists():
        return
    found = _stated(run)
    merged = [each for each in found if each[0].joins]
    noted = [each for each in found if not each[0].joins] + merged[:MOST_MERGES_NOTED]
    places = first_places(run, [row_ids for *_, row_ids in noted])
    notes = []
    for (shared, field, _), (_, file, row) in zip(noted, places, strict=True):
        kind = Note.Kind.MERGED if shared.joins else Note.Kind.UNMERGED
        notes.append(NoteData(kind, file, row, field, shared.value.value, _reason(shared)))
    replace_notes(
        run, Note.Kind.UNMERGED, (n for n in notes if n.kind == Note.Kind.UNMERGED), attempt.writing
    )
    save_notes(attempt, (note for note in notes if note.kind == Note.Kind.MERGED))
    attempt.save(merges=len(merged), waiting_merges=sum(each.state == State.WAITING for each, *_ in found))


def _stated(run: Run) -> list[tuple[Shared, str, set[int]]]:
    """The shared values to tell of, each with a field and the rows of the source that state it."""
    fusion = Fusion(Store.with_staged(run))
    properties = {name for rules in merge_rules(fusion).values() for _, name in rules}
    own = run.source.mapping.fields.filter(property__name__in=properties)
    fields = {id: rest for id, *rest in own.values_list("id", "name", "property__name")}
    if not fields:
        return []
    by_holder: dict[tuple[str, str, str], list[Shared]] = defaultdict(list)
    for shared in shared_values(fusion):
        mergeable = [id for id in shared.ids if id not in fusion.overrides.apart]
        if shared.state != State.DISMISSED and len(mergeable) > 1:
            shared = shared._replace(ids=mergeable)
            for id in mergeable:
                by_holder[id, shared.value.property, shared.value.value].append(shared)
    store = Store.after(run)
    ids, wanted = store.db.among("node", {id for id, _, _ in by_holder}), store.db.among("fact.field", fields)
    facts = f"SELECT row_id, node, unnest(facts) AS fact FROM {store.statements} WHERE {ids}"
    rows = store.db.all(
        f"""SELECT row_id, run, node, fact.field, coalesce(fact.value, fact.term::TEXT)
        FROM ({facts}) JOIN {store.rows} USING (row_id) WHERE {wanted} ORDER BY ALL"""
    )
    found: dict[MergeValue, tuple[Shared, str, set[int]]] = {}
    for row_id, brought_by, id, field_id, value in rows:
        field, property = fields[field_id]
        for shared in by_holder.get((id, property, abridged(value)), ()):
            if brought_by == run.pk or not shared.joins:
                found.setdefault(shared.value, (shared, field, set()))[2].add(row_id)
    return list(found.values())


def _reason(shared: Shared) -> str:
    ids, property = listing(shared.ids), shared.value.property
    if shared.joins:
        return f"{ids} have this {property}, so they are merged."
    if shared.state == State.PLACEHOLDER:
        return f"{ids} have this {property}, but it is a placeholder, so they are not merged."
    return (
        f"{ids} have this {property}. That is unusually many, so the run did not merge them: "
        "a curator decides that under Review → Merges."
    )
