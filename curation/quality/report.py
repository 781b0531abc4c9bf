"""Missing values and dead links, as lines of the report for a source's provider."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from curation.models import CheckedLink
from curation.quality.schedule import is_anything_expected
from curation.table.filters import Filter
from curation.table.selection import Selection
from ingest.graph.index.upkeep import catch_up
from ingest.models import Membership, Run
from ingest.store.parts import StoredPart
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from mappings.models import Field, NodeEntry, Term


def findings(run: Run, columns: Mapping[str, str]) -> Iterator[tuple[object, ...]]:
    """Of the records as they are now, so what a curator or another source has supplied is not asked for."""
    if not (is_anything_expected() or CheckedLink.objects.dead().exists()):
        return
    catch_up()
    selection = Selection(Filter.parse(Filter.parse().query(("source", run.dataset.name))))
    db = selection.db
    store = Store(map(StoredPart.from_json, run.parts or ()), db)
    leads = db.table({"node": "TEXT", "lead": "TEXT"}, Membership.objects.values_list("node", "lead"))
    stated = f"""(SELECT coalesce(lead, node) AS id, entry, facts, file, number, row_id
        FROM {store.statements} LEFT JOIN {leads} USING (node) JOIN {store.rows} USING (row_id))"""
    fields = list(
        Field.objects.filter(mapping__dataset=run.dataset_id, active=True).select_related("property")
    )
    yield from _missing(selection, stated, fields, columns)
    if selection.arrays.with_dead_link().any():
        names = {field.pk: columns.get(field.name, field.name) for field in fields}
        dead = f"(FROM {selection.arrays.dead_links()} JOIN {selection.relation} USING (n))"
        facts = f"(SELECT id, file, number, unnest(facts) AS fact FROM {stated})"
        for file, row, field, url, problem in db.stream(
            f"""SELECT DISTINCT file, number, fact.field, coalesce(fact.raw, value), problem
            FROM {facts} given JOIN {dead} dead ON dead.id = given.id AND value = fact.value ORDER BY ALL"""
        ):
            yield file, row, names.get(field, ""), url, "The link is dead", problem


def _missing(
    selection: Selection, stated: str, fields: list[Field], columns: Mapping[str, str]
) -> Iterator[tuple[object, ...]]:
    """A line for each record that a column could have given the value, and one for all the others."""
    arrays, db = selection.arrays, selection.db
    for level in ("required", "recommended"):
        for name, expecting in sorted(arrays.expecting(required=level == "required").items()):
            if not (lacking := expecting & selection.mask & ~arrays.having(name)).any():
                continue
            problem, unusable = (f"A {level} value is {fault}" for fault in ("missing", "not recognised"))
            others = int(lacking.sum())
            own = [each for each in fields if each.property.name == name]
            giving = _columns_by_entry(own, columns)
            given = f"fact.term > 0 AND list_contains({[each.pk for each in own]}::INT[], fact.field)"
            lines = db.stream(
                f"""SELECT file, number, id, entry,
                    list_transform(list_filter(facts, lambda fact: {given}), lambda fact: fact.term) AS terms
                FROM {stated} SEMI JOIN {arrays.relation(lacking)} USING (id)
                WHERE {db.among("entry", giving)}
                QUALIFY row_number() OVER (PARTITION BY id ORDER BY len(terms) = 0, file, number, entry) = 1
                ORDER BY ALL"""
            )
            for (file, row, id, entry, _), terms in _with_terms(lines):
                fault = problem if all(term.state == Term.State.IGNORED for term in terms) else unusable
                reason = f"The record {id} has no {name} that the portal can use."
                yield file, row, giving[entry], " | ".join(term.text for term in terms), fault, reason
                others -= 1
            if others:
                yield "", None, "", "", problem, f"No column gives {name}. Records without it: {others:,}."


def _with_terms(lines: Iterable[Any]) -> Iterator[tuple[Any, list[Term]]]:
    """Each line ends with their ids."""
    for some in batched(lines):
        terms = Term.objects.only("text", "state").in_bulk({id for line in some for id in line[-1]})
        yield from ((line, [terms[id] for id in line[-1]]) for line in some)


def _columns_by_entry(fields: list[Field], columns: Mapping[str, str]) -> dict[int, str]:
    """For the id of each node entry that has any of these fields."""
    found = {}
    for entry in NodeEntry.objects.filter(mapping__in={each.mapping_id for each in fields}):
        own = (each.name for each in fields if each.name.startswith(f"{entry.name}.{each.property.name}"))
        if names := [columns.get(name, name) for name in own]:
            found[entry.pk] = ", ".join(dict.fromkeys(filter(None, names)))
    return found
