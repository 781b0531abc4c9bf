"""The survey that stores a proposal for each record that has no concept under a property."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from django.db.models import Count, Max

from curation.cleaning.similar import by_meaning
from curation.cleaning.surveys import Surveyed, digest, revisions
from curation.proposed_concepts.evidence import Embed, Examples
from curation.proposed_concepts.proposer import Proposer
from curation.proposed_concepts.records import PropertyRecords
from ingest.graph.index.upkeep import catch_up
from ingest.graph.stored import StoredGraph
from kgportal.errors import NotReadyError
from mappings.models import NodeType, Property, Rule
from vocabularies.models import Dismissal, Vocabulary

MOST_RECORDS = 5000
_QUICK, _QUICK_WITH_MODEL = 2500, 50
"""A request surveys a graph of up to so many records itself."""


def embedding() -> Embed | None:
    """The model, if it is in use. Its vectors are kept, so only new texts take time."""
    if not by_meaning():
        return None
    from mappings.suggestions.catalogue import CATALOGUE

    meanings = CATALOGUE.embeddings.open()
    return lambda texts: meanings.of_texts(texts, keep=True).at(slice(None))


class MissingConcepts(Surveyed):
    """`other` is the property's id. A finding's `fix` has the record, and how many `concepts` it gets."""

    name = "concepts"

    @classmethod
    def of(cls, property: Property) -> "MissingConcepts":
        return cls(property.vocabularies.order_by("pk")[0], str(property.pk))

    @cached_property
    def property(self) -> Property:
        return Property.objects.get(pk=int(self.other))

    def rests_on(self) -> object:
        if not catch_up(2):
            raise NotReadyError("The latest changes are being indexed.")
        graph = StoredGraph()
        # Records that were left make room for others, where there are more than a survey takes.
        left = Dismissal.objects.count() if self._size > MOST_RECORDS else 0
        rules = Rule.objects.aggregate(Count("pk"), Max("pk"))
        declared = list(NodeType.objects.values_list()), list(Property.objects.values_list())
        own = list(self.property.vocabularies.values_list("pk"))
        return graph.version, revisions(Vocabulary.objects.all()), rules, declared, own, left, by_meaning()

    def is_quick(self) -> bool:
        return self._size <= (_QUICK_WITH_MODEL if by_meaning() else _QUICK)

    @cached_property
    def _size(self) -> int:
        return sum(StoredGraph().counts.types.values())

    def rows(self) -> Iterator[tuple[object, ...]]:
        return islice(self._rows(), MOST_RECORDS)

    def _rows(self) -> Iterator[tuple[object, ...]]:
        records, proposer = PropertyRecords(self.property), None
        left = set(Dismissal.objects.values_list("key", flat=True)) if self._size > MOST_RECORDS else set()
        for some in records.lacking(lambda id: self._key(id) not in left):
            proposer = proposer or Proposer(
                Examples(list(records.examples().values()), records.labels(), embedding())
            )
            for (id, record), found in zip(
                some.items(), proposer.proposals(list(some.values())), strict=True
            ):
                if found:
                    ranked = json.dumps(found.concepts + found.alternatives)
                    fix = json.dumps({"record": id, "type": record.type, "concepts": len(found.concepts)})
                    yield self._key(id), "missing", record.name, ranked, fix, found.reason, found.confidence

    def _key(self, id: str) -> str:
        return digest(self.name, self.property.name, id)
