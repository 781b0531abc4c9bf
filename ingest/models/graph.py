"""What source rows state. These tables are very large, and are laid out for appending.

Nothing is rewritten: a `SourceRow` names the run that added it and the run that withdrew it, and its source's
`published` run decides whether it is in the graph. A block is a range of consecutive row ids. Indexes begin
with it, so that a write touches only their end, and a look-up must probe every block: use the querysets'
methods. Most foreign keys have neither a constraint nor an index.
"""

import json
from collections.abc import Collection
from typing import Any, NamedTuple, Self, TypeVar

from django.db import models
from django.db.models import F, Q
from django.db.models.expressions import RawSQL

from ingest.models.datasets import Dataset
from ingest.models.runs import Run
from mappings.models import EdgeEntry, NodeEntry, Term

BLOCK_BITS = 14
LONGEST_ID = 2000
"""In bytes of UTF-8, to fit a PostgreSQL index entry."""

M = TypeVar("M", bound=models.Model)
UNCHECKED: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}


def every_block() -> RawSQL:
    last = f"(SELECT max(id) >> {BLOCK_BITS} FROM ingest_record)"
    return RawSQL(
        f"WITH RECURSIVE b(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM b WHERE n < {last}) SELECT n FROM b",
        (),
    )


class VersionedQuerySet(models.QuerySet[M]):
    """Filters by the runs that added and withdrew each source row."""

    via = "source_row__"

    def live(self, staged: Run | None = None) -> Self:
        """What the graph shows, or would show if the `staged` run were published."""
        condition = self._after(F(f"{self.via}dataset__published"))
        if staged is not None:
            own = Q(**{f"{self.via}dataset": staged.dataset_id})
            condition = (own & self._after(staged.pk)) | (~own & condition)
        return self.filter(condition)

    def after(self, run: Run) -> Self:
        """What a run's source states as of that run."""
        return self.filter(self._after(run.pk), **{f"{self.via}dataset": run.dataset_id})

    def _after(self, run: F | int) -> Q:
        standing = Q(**{f"{self.via}withdrawn": None}) | Q(**{f"{self.via}withdrawn__gt": run})
        return Q(**{f"{self.via}run__lte": run}) & standing


class SourceRowQuerySet(VersionedQuerySet["SourceRow"]):
    via = ""


class SourceRow(models.Model):
    """A row of a source, stored once by the first run that read this content."""

    dataset = models.ForeignKey(Dataset, models.DO_NOTHING, **UNCHECKED)
    run = models.ForeignKey(Run, models.DO_NOTHING, **UNCHECKED)
    withdrawn = models.ForeignKey(Run, models.DO_NOTHING, null=True, blank=True, **UNCHECKED)
    digest = models.BigIntegerField(help_text="Of its content and of the run's recipe.")
    file = models.TextField()
    row = models.PositiveIntegerField()
    flawed = models.BooleanField(help_text="It lost something, so each run maps it again to report that.")

    objects = SourceRowQuerySet.as_manager()

    class Meta:
        db_table = "ingest_record"
        indexes = [
            models.Index(fields=["run"], name="record_by_run"),
            models.Index(
                fields=["withdrawn"], name="record_by_withdrawal", condition=Q(withdrawn__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.file}:{self.row}"


class Fact(NamedTuple):
    """One value in a statement or an edge."""

    field: int
    value: str | int
    """Canonical text, or the id of a term."""
    raw: str | None = None
    """The text in the file, where that differs."""


def parse_facts(text: str) -> list[Fact]:
    return [Fact(*fact) for fact in json.loads(text)]


class StatementQuerySet(VersionedQuerySet["Statement"]):
    def about(self, nodes: Collection[str] | RawSQL) -> Self:
        return self.filter(block__in=every_block(), node__in=nodes)


class Statement(models.Model):
    """What one row says of one node."""

    source_row = models.ForeignKey(
        SourceRow, models.DO_NOTHING, db_column="record_id", db_constraint=False, related_name="statements"
    )
    block = models.IntegerField()
    entry = models.ForeignKey(NodeEntry, models.DO_NOTHING, **UNCHECKED)
    node = models.TextField()
    facts = models.TextField(help_text="A JSON list of `Fact`s.")

    objects = StatementQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["block", "node"], name="statement_by_node")]

    def __str__(self) -> str:
        return self.node


class BlockQuerySet(VersionedQuerySet[M]):
    """For the tables that have no index on their source row."""

    def of_rows(self, ids: Collection[int]) -> Self:
        return self.filter(block__in={id >> BLOCK_BITS for id in ids}, source_row__in=ids)


class EdgeQuerySet(BlockQuerySet["Edge"]):
    def starting_at(self, ends: Collection[str]) -> Self:
        return self.filter(block__in=every_block(), start__in=ends)

    def ending_at(self, ends: Collection[str]) -> Self:
        return self.filter(block__in=every_block(), end__in=ends)


class Edge(models.Model):
    """An edge as one row states it. Whether its ends exist is found out when the graph is read."""

    source_row = models.ForeignKey(SourceRow, models.DO_NOTHING, db_column="record_id", **UNCHECKED)
    block = models.IntegerField()
    entry = models.ForeignKey(EdgeEntry, models.DO_NOTHING, **UNCHECKED)
    start = models.TextField(help_text="A node's id or, if the entry finds this end by `match`, JSON.")
    end = models.TextField()
    key = models.TextField(
        db_default="", blank=True, help_text="Keeps edges with the same ends and relation apart."
    )
    facts = models.TextField(help_text="A JSON list of `Fact`s.")

    objects = EdgeQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["block", "start"], name="edge_by_start"),
            models.Index(fields=["block", "end"], name="edge_by_end"),
        ]

    def __str__(self) -> str:
        return f"{self.start} → {self.end}"


class TermUseQuerySet(BlockQuerySet["TermUse"]):
    def of(self, terms: "Collection[int] | models.QuerySet[Any, Any]") -> Self:
        return self.filter(block__in=every_block(), term__in=terms)


class TermUse(models.Model):
    """That a row holds a term. It is the index from concepts back to rows."""

    pk = models.CompositePrimaryKey("block", "term", "source_row")
    block = models.IntegerField()
    term = models.ForeignKey(Term, models.DO_NOTHING, **UNCHECKED)
    source_row = models.ForeignKey(SourceRow, models.DO_NOTHING, db_column="record_id", **UNCHECKED)

    objects = TermUseQuerySet.as_manager()

    class Meta:
        db_table = "ingest_use"

    def __str__(self) -> str:
        return f"Term {self.term_id} in row {self.source_row_id}"
