"""A selection's records in order, with their values."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from curation.table.filters import SOURCE, TYPE
from curation.table.selection import Selection
from curation.table.subsets import Numbers
from ingest.graph.links import record_url
from ingest.graph.segments import Segment, probed
from ingest.models import Dataset
from kgportal.columnar.engine import Session
from kgportal.db.bulk import each_of
from kgportal.threads import in_thread
from mappings.models import NAME
from vocabularies.models import Concept

BATCH = 50_000


@dataclass(slots=True)
class Row:
    id: str
    name: str
    type: str
    sources: list[str]
    cells: dict[str, Sequence[str | Concept]]
    """By column."""

    @property
    def url(self) -> str:
        return record_url(self.id)


class Rows:
    """Sliceable, for a paginator. `sort` is a column, with - before it to descend.

    Without one, a search's best hits come first, and other records are sorted by name.
    """

    def __init__(self, selection: Selection, columns: Sequence[str] = (), sort: str = "") -> None:
        self.selection, filter = selection, selection.filter
        self.columns = [filter.check_subject(name) for name in dict.fromkeys(columns)]
        self.descending = sort.startswith("-") and sort not in filter.properties
        self.sort = sort and filter.check_subject(sort[self.descending :])

    def count(self) -> int:
        return self.selection.count()

    def __getitem__(self, part: slice) -> list[Row]:
        return self.begin(part)()

    def __iter__(self) -> Iterator[Row]:
        order = self._order()
        for first in range(0, len(order), BATCH):
            yield from self._begin(order[first : first + BATCH])()

    def _order(self, most: int | None = None) -> Numbers:
        """With `most`, it may end after so many."""
        selection, arrays = self.selection, self.selection.arrays
        if selection.filter.get("q") and not self.sort:
            return selection.best_first(most)
        return arrays.sorted(selection.records, self.sort or NAME, descending=self.descending, most=most)

    def begin(self, part: slice) -> Callable[[], list[Row]]:
        """Start to read some rows. Arrow does most of that, so the caller can count facets meanwhile."""
        return self._begin(self._order(part.stop)[part])

    def _begin(self, positions: Numbers) -> Callable[[], list[Row]]:
        if not len(positions):
            return list
        arrays, filter = self.selection.arrays, self.selection.filter
        keys = arrays.keys[positions].tolist()
        properties = [filter.properties[name] for name in self.columns if name not in (TYPE, SOURCE)]
        plain = [each.name for each in properties if not each.takes_concepts]
        reading = in_thread(partial(_stored, arrays.graph.only(keys).segments, keys, plain))

        def end() -> list[Row]:
            cells: dict[str, Mapping[int, Sequence[str | Concept]]] = {
                each.name: self._concepts(each.name, positions) for each in properties if each.takes_concepts
            }
            names = {} if filter.scope.public else dict(Dataset.objects.values_list("pk", "name"))
            records, texts = reading.result()
            cells |= texts
            rows = {}
            for n, id, name, type, ids in records:
                sources = sorted(names[each] for each in ids if each in names)
                own = {TYPE: [type], SOURCE: sources}
                values = {each: own[each] if each in own else cells[each].get(n, ()) for each in self.columns}
                rows[n] = Row(id, name, type, sources, values)
            return [rows[n] for n in keys]

        return end

    def _concepts(self, name: str, positions: Numbers) -> dict[int, list[Concept]]:
        arrays = self.selection.arrays
        postings = arrays.postings(name)
        held = list(postings.held_by(positions))
        ids = {code: int(postings.value(code)) for code in {code for _, code in held}}
        stored = Concept.objects.filter(pk__in=each_of(ids.values())).only(
            "uri", "label", "status", "deprecated"
        )
        concepts = {each.pk: each for each in stored}
        found = defaultdict(list)
        for position, code in held:
            if concept := concepts.get(ids[code]):
                found[int(arrays.keys[position])].append(concept)
        return found


def _stored(
    segments: list[Segment], keys: list[int], properties: list[str]
) -> tuple[list[Any], dict[str, dict[int, list[str]]]]:
    """The records, and their texts by property and key. It needs no database."""
    from kgportal.columnar.probes import Among

    db, among = Session(), Among(keys)
    texts: dict[str, dict[int, list[str]]] = {name: defaultdict(list) for name in properties}
    if properties:
        values = probed(db, segments, "values", "shown", property=Among(properties), n=among)
        found = f"FROM (SELECT property, n, unnest(shown) AS value FROM {values})"
        for name, n, value in db.all(f"{found} ORDER BY TRY_CAST(value AS DOUBLE), value"):
            texts[name][n].append(value)
    records = probed(db, segments, "records", "id", "name", "type", "sources", n=among)
    return db.all(f"SELECT n, id, name, type, sources FROM {records}"), texts
