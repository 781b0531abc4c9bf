"""The end of staging: withdrawing the rows that the source has lost, and counting the changes."""

from collections import Counter
from collections.abc import Set

from ingest.graph.disagreements import DisagreementFinder, unequal
from ingest.models import Edge, Note, Run, SourceRow, Statement, TermCountChange, TermUse
from ingest.models.graph import BLOCK_BITS, parse_facts
from ingest.runs.attempts import Attempt
from ingest.runs.fill import FillCounter, fill_of
from ingest.runs.notes import save_notes
from ingest.runs.totals import Totals
from kgportal.db import bulk
from mappings.models import Term

MANY_ROWS = 5000
PROBES_PER_BLOCK = 20_000
"""To look for more nodes than this in a block, it is quicker to read all of the block's."""


def finish_staging(attempt: Attempt, totals: Totals, gone: list[int]) -> None:
    attempt.report("Counting")
    _count_nodes(attempt, totals.nodes.keys(), _withdraw(attempt, totals, gone))
    first = totals.first_rows
    rows = ((attempt.run.pk, term, n, first.get(term)) for term, n in sorted(totals.uses.items()) if n)
    for some in bulk.batched(rows, 50_000):
        with attempt.writing():
            bulk.insert(TermCountChange, ("run", "term", "change", "first_row"), some)
    if totals.counts["records_added"] >= MANY_ROWS:
        bulk.analyse(SourceRow, Statement, Edge, TermUse, Term, TermCountChange)
    finder = DisagreementFinder(attempt.run)
    found = [*(finder.of_nodes() if _may_disagree(attempt.run, totals) else ()), *finder.of_edges()]
    save_notes(attempt, found)


def _may_disagree(run: Run, totals: Totals) -> bool:
    """A cheap test that is false only if no two rows with one id disagree."""
    if totals.uneven or run.previous is None:
        return totals.uneven
    warned = Note.objects.of(run.previous).filter(kind=Note.Kind.WARNING).exclude(field="")
    if warned.exists() or len(totals.nodes) > run.nodes / 10:
        return True
    stated = Statement.objects.after(run).about(bulk.each_of(totals.nodes))
    return unequal(stated, "node").exists()


def _withdraw(attempt: Attempt, totals: Totals, gone: list[int]) -> set[str]:
    """Gives the nodes that the rows spoke of."""
    nodes, lost, previous = set(), FillCounter(attempt.run), attempt.run.previous
    for ids in bulk.batched(gone):
        held: set[tuple[int, int]] = set()
        statements = Statement.objects.filter(source_row__in=ids)
        for row_id, entry, node, text in statements.values_list("source_row", "entry", "node", "facts"):
            facts = parse_facts(text)
            nodes.add(node)
            held.update((row_id, fact.value) for fact in facts if isinstance(fact.value, int))
            lost.add_node(entry, (fact.field for fact in facts))
        lost.add_edges(Edge.objects.of_rows(ids))
        totals.uses.subtract(term for _, term in held)
        with attempt.writing():
            SourceRow.objects.filter(id__in=ids).update(withdrawn=attempt.run)
    fill = (fill_of(previous) if previous else Counter()) + totals.fill - lost.counts()
    attempt.save(records_withdrawn=len(gone), fill=dict(fill))
    return nodes


def _count_nodes(attempt: Attempt, new: Set[str], old: set[str]) -> None:
    previous = attempt.run.previous
    if previous is None:
        attempt.save(nodes=len(new), nodes_added=len(new), nodes_withdrawn=0)
        return
    alone = _not_in_kept_rows(attempt.run, old.symmetric_difference(new))
    added, withdrawn = len(alone - old), len(alone & old)
    attempt.save(nodes=previous.nodes + added - withdrawn, nodes_added=added, nodes_withdrawn=withdrawn)


def _not_in_kept_rows(run: Run, nodes: set[str]) -> set[str]:
    first_new = SourceRow.objects.filter(run=run).order_by("id").values_list("id", flat=True).first()
    last = first_new or SourceRow.objects.order_by("id").values_list("id", flat=True).last() or 0
    kept = Statement.objects.after(run).exclude(source_row__run=run).values_list("node", flat=True)
    for block in range((last >> BLOCK_BITS) + 1):
        if len(nodes) > PROBES_PER_BLOCK:
            nodes.difference_update(kept.filter(block=block))
        elif nodes:
            nodes.difference_update(kept.filter(block=block, node__in=bulk.each_of(nodes)))
    return nodes
