"""The terms of a run's values: finding those that exist, and storing the new ones."""

from collections import defaultdict, deque
from datetime import timedelta
from functools import cache
from typing import Any

from django.utils import timezone

from ingest.mapper.series import Texts, arrow
from ingest.models import Run
from ingest.readers.base import Positions
from ingest.runs.term_ids import KnownTerms, TermIds
from kgportal.db import bulk
from kgportal.jobs.claims import Claim
from kgportal.text import key_of
from mappings.models import Decision, Field, Link, Term
from mappings.resolution.terms import store_terms, stored_ids, term_ids
from vocabularies.models import Concept

MANY = 500
"""Once a run has brought so many, new terms are resolved as they are stored, and so written only once."""
AMONG_CURATORS = 500
"""Terms in one transaction while curators decide. A worker gets little of a busy processor meanwhile."""
LATELY = timedelta(minutes=5)
FEWEST_PER_TRANSACTION, MOST_PER_TRANSACTION = 5000, 20_000
"""Otherwise. The most take about a second, which a curator's first decision may have to wait."""
GROWTH = 8
"""New terms wait until they are this share of the run's, and go in the order of their keys.

A transaction then changes few pages of each index, where otherwise it would write most of a large one again.
"""


class RunTerms:
    """A worker that has the run to itself gives out ids first, and stores their terms when it has time.

    Workers that share a run store each term at once, since another may meet the same value.
    """

    def __init__(self, claim: Claim[Any], run: Run, known: KnownTerms | None = None, *, shared: bool) -> None:
        self._claim, self._run, self.shared = claim, run, shared
        self._known: KnownTerms = defaultdict(TermIds) if known is None else known
        self._may_have_others = cache(lambda field: shared or field.terms.exists())
        """Than those that it knows. It is first asked before any is stored."""
        self._unstored: dict[Field, dict[str, int]] = defaultdict(dict)
        self._line: deque[tuple[str, int]] = deque()
        """Those of `_field` whose turn has come."""
        self._field: Field
        self._new = self._stored = 0
        self._analyse_at = FEWEST_PER_TRANSACTION

    def ids(self, field: Field, values: Texts) -> Positions:
        coded = arrow(values).dictionary_encode()
        ids = self._known[field].of(coded.dictionary)
        if unmet := coded.dictionary.filter(ids == 0).to_numpy(zero_copy_only=False).tolist():
            found = stored_ids(field, unmet) if self._may_have_others(field) else {}
            found |= self._add(field, [text for text in unmet if text not in found])
            self._known[field].add(found)
            ids[ids == 0] = [found[text] for text in unmet]
        return ids[coded.indices.to_numpy()]

    def store_some(self, *, at_end: bool = False) -> bool:
        """Store a transaction's worth of terms, if enough wait. Says whether it did."""
        enough = 1 if at_end else max(FEWEST_PER_TRANSACTION, self._new // GROWTH)
        for field, unstored in self._unstored.items():
            if not self._line and len(unstored) >= enough:
                self._field = field
                self._line += sorted(unstored.items(), key=lambda term: key_of(term[0]))
                unstored.clear()
        if not self._line:
            return False
        some = dict(self._line.popleft() for _ in range(min(self._transaction_size(), len(self._line))))
        with self._claim.writing(lock=True):
            store_terms(self._field, some, resolved=self._may_resolve())
        if not at_end or self._waiting():  # After the last, the run analyses the tables anyway.
            self._count(len(some))
        return True

    def keep_up(self) -> None:
        """For a worker that is never idle. Terms that piled up would each change pages all over the table."""
        while self._waiting() > max(MOST_PER_TRANSACTION, 2 * self._new // GROWTH) and self.store_some():
            pass

    def store_all(self) -> None:
        while self.store_some(at_end=True):
            pass

    def _waiting(self) -> int:
        return len(self._line) + sum(map(len, self._unstored.values()))

    def _add(self, field: Field, texts: list[str]) -> dict[str, int]:
        self._new += len(texts)
        if not self.shared:
            ids = dict(zip(texts, bulk.reserve_ids(Term, len(texts)), strict=True))
            self._unstored[field] |= ids
            return ids
        ids = {}
        for some in bulk.batched(sorted(texts, key=key_of), self._transaction_size()):
            with self._claim.writing(lock=True):
                ids |= term_ids(field, some, resolved=self._may_resolve())
            self._count(len(some))
        return ids

    def _transaction_size(self) -> int:
        """Each commit writes pages all over the indexes, so a large run needs few."""
        latest = Decision.objects.exclude(user=None).order_by("-pk").values_list("created", flat=True).first()
        if latest and latest > timezone.now() - LATELY:
            return AMONG_CURATORS
        return max(FEWEST_PER_TRANSACTION, min(self._new // 50, MOST_PER_TRANSACTION))

    def _count(self, stored: int) -> None:
        """The database would take the tables for as small as they were, and read them whole each time."""
        self._stored += stored
        if self._stored >= self._analyse_at:
            bulk.analyse(Term, Link, Concept)
            self._analyse_at = 3 * self._stored

    def _may_resolve(self) -> bool:
        """Not if a field can fail the run, which must then have made no candidate."""
        strict = self._run.dataset.mapping.fields.filter(unmatched=Field.Unmatched.FAIL)
        return self._new >= MANY and not strict.exists()
