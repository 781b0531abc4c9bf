"""The records that a filter finds."""

from collections.abc import Hashable
from functools import cached_property, reduce

import numpy as np

from curation.table.arrays import Arrays, with_size
from curation.table.filters import Condition, Filter
from curation.table.subsets import Mask, Numbers, Subset
from ingest.graph.concept_edges import starts_of_edges_to
from ingest.graph.tokens import sort_name
from kgportal.columnar.engine import literal
from kgportal.garbage import seldom_collecting
from mappings.models import NAME, Property

SAME_ID, SAME_NAME = -101, -100


class Selection:
    """The index must be current."""

    def __init__(self, filter: Filter) -> None:
        self.filter = filter
        self.arrays = Arrays(filter.schema, public=filter.scope.public)
        self.db = self.arrays.db
        self._subsets: dict[tuple[Hashable, ...], Subset] = {}
        self._filled: dict[tuple[Subset, str], int] = {}

    @property
    def records(self) -> Subset:
        return self.besides("")

    @property
    def mask(self) -> Mask:
        return self.records.mask

    def count(self) -> int:
        return self.records.size

    @cached_property
    def relation(self) -> str:
        """`n`, `id` and the other columns of the stored graph's records, for `db`."""
        return self.arrays.relation(self.mask)

    @seldom_collecting()
    def ids(self) -> list[str]:
        return self.db.column(f"SELECT id FROM {self.relation} ORDER BY id")

    def besides(self, facet: str) -> Subset:
        """What it would find if none of a facet's options were chosen."""
        return self._within(*(name for name in self._masks if name != facet))

    def by(self, *facets: str) -> Subset:
        """What it would find by these facets' options alone."""
        return self._within(*(name for name in (None, *facets) if name in self._masks))

    def filled(self, records: Subset, name: str) -> int:
        """How many of these records, from `besides` or `by`, have a property. A page asks several times."""
        if (records, name) not in self._filled:
            self._filled[records, name] = records.count(self.arrays.having(name))
        return self._filled[records, name]

    def _within(self, *names: Hashable) -> Subset:
        if names not in self._subsets:
            self._subsets[names] = Subset(reduce(np.logical_and, (self._masks[name] for name in names)))
        return self._subsets[names]

    def code_of(self, condition: Condition) -> Numbers:
        """Of the value that an option names. It is empty if no record has that."""
        property = self.filter.properties.get(condition.subject)
        concept = property and property.takes_concepts and self.filter.concepts[condition.value]
        return self.arrays.codes(
            condition.subject, f"value = {literal(concept.pk if concept else condition.value)}"
        )

    def meeting(self, condition: Condition) -> Mask:
        arrays, filter, (key, value) = self.arrays, self.filter, condition
        if key == "q":
            return self._search[0]
        if key == "concept":
            concept, narrower = filter.concepts[value], bool(filter.get("narrower"))
            found = arrays.among(starts_of_edges_to(arrays.graph, concept, narrower=narrower))
            for name in (name for name, each in filter.properties.items() if each.takes_concepts):
                postings, codes = arrays.postings(name), self.code_of(Condition(f"is.{name}", value))
                found |= postings.holders(postings.below(codes) if narrower else codes)
            return found
        if key in ("has", "missing"):
            return arrays.having(value) if key == "has" else ~arrays.having(value)
        if key == "incomplete":
            return arrays.incomplete(required=value == "required")
        if key == "links":
            return arrays.with_dead_link()
        postings = arrays.postings(name := condition.subject)
        if condition.is_option:
            return postings.holders(postings.below(self.code_of(condition)))
        return postings.holders(arrays.codes(name, self._within_range(name)))

    def best_first(self, most: int | None = None) -> Numbers:
        """The positions of a search's records, by relevance and then by name. It may end after `most`."""
        if self.records.is_sparse:
            order = self.arrays.sorted(self.records, NAME)
            return order[np.argsort(self._relevance(order), kind="stable")]
        ranks, found = self._relevance(slice(None)), []
        for rank in (SAME_ID, SAME_NAME, *range(-int(self._search[1].max(initial=0)), 1)):
            found.append(self.arrays.sorted(Subset((ranks == rank) & self.mask), NAME, most=most))
            if most is not None and sum(map(len, found)) >= most:
                break
        return np.concatenate(found)

    def _relevance(self, positions: Numbers | slice) -> Numbers:
        """The lower, the better a record fits the search: by its id, its whole name, or words in its name."""
        q, (_, in_name) = self.filter.get("q"), self._search
        ranks = -in_name[positions]
        ranks[self.arrays.equal("sort_name", sort_name(q), positions)] = SAME_NAME
        ranks[self.arrays.equal("id", q, positions)] = SAME_ID
        return ranks

    @cached_property
    def _search(self) -> tuple[Mask, Numbers]:
        withheld = self.filter.schema.properties.keys() - self.filter.properties.keys()
        return self.arrays.search(self.filter.get("q"), withheld)

    def _within_range(self, name: str) -> str:
        """One value must meet both ends. A date as an end takes in its whole year or month."""
        is_date = self.filter.properties[name].kind == Property.Kind.DATE
        return " AND ".join(
            f"value[:{len(end)}] {sign} {literal(end)}"
            if is_date
            else f"size {sign} (SELECT size FROM {with_size(f'(SELECT {literal(end)} AS value)')})"
            for test, sign in (("min", ">="), ("max", "<="))
            for key, end in self.filter.pairs
            if key == f"{test}.{name}"
        )

    @cached_property
    def _masks(self) -> dict[Hashable, Mask]:
        """A record must be in each. The options of a facet share one, under its name."""
        arrays = self.arrays
        masks: dict[Hashable, Mask] = {None: arrays.hidden if self.filter.get("hidden") else arrays.shown}
        for each in self.filter.pairs:
            if each.key not in ("hidden", "narrower"):
                name = each.subject if each.is_option else each
                masks[name] = self.meeting(each) | masks[name] if name in masks else self.meeting(each)
        return masks
