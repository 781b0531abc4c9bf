"""How many items each choice of a filter would leave, given the other filters.

The queue is read once and counted in memory, so the cost does not grow with each filter that is set.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import inf
from typing import NamedTuple

from curation.review.filters import KINDS, SCORES, USES, Band, Filter
from curation.review.origins import value_origins
from ingest.models import LogEntry, Run, TermCountChange
from kgportal.db.bulk import batched
from mappings.models import Field, Link

Members = defaultdict[str, set[int]]
"""The items that have each value of a facet. Waiting values have negative ids, candidates positive."""


class Option(NamedTuple):
    value: str
    label: str
    items: int


class Facet(NamedTuple):
    name: str
    chosen: str
    options: list[Option]


class FacetCounts:
    def __init__(self, chosen: Filter) -> None:
        self.chosen = chosen
        self.fields = list(Field.objects.values_list("id", "mapping__dataset__name", "property__name"))
        self.by_field: defaultdict[int, set[int]] = defaultdict(set)
        self.members: dict[str, Members] = {
            name: defaultdict(set) for name in ("kind", "run", "use", "score")
        }
        self.everything: set[int] = set()
        self._read_candidates()
        self._read_values()

    def facets(self) -> list[Facet]:
        runs = Run.objects.filter(pk__in=list(self.members["run"])).values_list("id", "dataset__name")
        labels = {
            "kind": KINDS,
            "source": {name: name for name in sorted({source for _, source, _ in self.fields if source})},
            "property": {name: name for name in sorted({property for _, _, property in self.fields})},
            "run": {str(id): f"Run {id}, {source}" for id, source in runs},
            "use": {name: band.label for name, band in USES.items()},
            "score": {name: band.label for name, band in SCORES.items()},
        }
        return [self._facet(name, each) for name, each in labels.items()]

    def exact_matches(self) -> int:
        return len(self._found() & self.members["kind"]["exact"])

    def _facet(self, name: str, labels: Mapping[str, str]) -> Facet:
        chosen = str(getattr(self.chosen, name) or "")
        if name in self.members:
            found = self._found(without=name)
            counts = {value: len(found & self.members[name][value]) for value in labels}
        else:
            found = self._found(without="field")
            wanted = {"source": self.chosen.source, "property": self.chosen.property}
            counts = {value: len(found & self._held(**wanted | {name: value})) for value in labels}
        options = [Option(value, labels[value], n) for value, n in counts.items() if n or value == chosen]
        return Facet(name, chosen, options + [Option(chosen, chosen, 0)] * (chosen not in ("", *labels)))

    def _found(self, without: str = "") -> set[int]:
        sets = [
            members[str(value)]
            for name, members in self.members.items()
            if name != without and (value := getattr(self.chosen, name))
        ]
        if without != "field" and (self.chosen.source or self.chosen.property):
            sets.append(self._held(self.chosen.source, self.chosen.property))
        return self.everything.intersection(*sets)

    def _held(self, source: str, property: str) -> set[int]:
        fields = [id for id, of, aim in self.fields if source in ("", of) and property in ("", aim)]
        return set().union(*(self.by_field[id] for id in fields))

    def _read_candidates(self) -> None:
        columns = ("id", "uses", "recommendation__score", "recommendation__exact", "uri")
        rows = list(Filter(q=self.chosen.q).candidates().values_list(*columns))
        self._place([row[:3] for row in rows])
        kinds = self.members["kind"]
        kinds["candidate"] = {row[0] for row in rows}
        kinds["exact"] = {id for id, _, _, exact, _ in rows if exact}
        kinds["variants"] = set(Filter(kind="variants").candidates().values_list("id", flat=True))
        for field, id in Link.objects.filter(term__uses__gt=0).values_list("term__field", "concept"):
            self.by_field[field].add(id)
        ids = {row[4]: row[0] for row in rows}
        for run, uri in LogEntry.objects.order_by().values_list("run", "concept"):
            if uri in ids:
                self.members["run"][str(run)].add(ids[uri])

    def _read_values(self) -> None:
        values = Filter(q=self.chosen.q).values()
        self._place(
            [(-id, *rest) for id, *rest in values.values_list("id", "total", "recommendation__score")]
        )
        item_of = {}
        for some in batched(values.select_related("field")):
            origins = value_origins(some)
            for value in some:
                self.members["kind"][value.state].add(-value.pk)
                for term, _ in origins[value.pk]:
                    self.by_field[term.field_id].add(-value.pk)
                    item_of[term.pk] = -value.pk
        for terms in batched(item_of):
            added = TermCountChange.objects.filter(
                run__in=Run.objects.values("id"), term__in=terms, change__gt=0
            )
            for run, id in added.values_list("run", "term"):
                self.members["run"][str(run)].add(item_of[id])

    def _place(self, rows: list[tuple[int, int, float | None]]) -> None:
        """Sort (item, uses, score) triples into the bands of use and score."""
        self.everything.update(id for id, _, _ in rows)
        scored = [(id, score) for id, _, score in rows if score is not None]
        for name, band in USES.items():
            self.members["use"][name].update(_within(band, ((id, uses) for id, uses, _ in rows)))
        for name, band in SCORES.items():
            self.members["score"][name].update(_within(band, scored))


def _within(band: Band, figures: Iterable[tuple[int, float]]) -> list[int]:
    least, below = band.least, band.below or inf
    return [id for id, figure in figures if least <= figure < below]
