"""A run: block, compare, score, learn from answers, group and explain."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from linkage.matching import blocking, feedback
from linkage.matching.arrays import Array, distinct, ends, find, hashes, pair_keys, ranks
from linkage.matching.comparison import Comparisons, Level, compare
from linkage.matching.context import Context, Estimates
from linkage.matching.grouping import POSSIBLE, cluster
from linkage.matching.profiles import Profiles
from linkage.matching.reasons import reasons
from linkage.matching.records import Answers, Records, Table, keys_of, positions
from linkage.matching.scoring import score, verdicts
from linkage.matching.state import Scored, Seen, State

HOPELESS = logit(0.003)
"""Pairs with lower odds are forgotten."""
STALE = 0.1
"""When this share of the records has changed, all is counted and compared anew."""


@dataclass(frozen=True)
class Matches:
    pairs: pa.Table
    """`left`, `right`, `probability`, `group` (or -1), `gain` and `reasons`: the unanswered, surest first."""
    groups: pa.Table
    """`group`, `members`, `confidence` and `reasons`, surest first."""
    distinct_sources: list[str]
    """Those found to have no duplicates of their own."""
    compared: int


def match(
    records: Records,
    answers: Answers = Answers(),  # noqa: B008
    state: Path | None = None,
    tick: Callable[[], None] | None = None,
) -> Matches:
    """Find the records that stand for the same thing.

    Among very many records, the file `state` lets the next run compare only around those that changed.
    `tick` is called between the steps.
    """
    run = _Run(Table(records), answers, tick or (lambda: None))
    del records  # Which frees them, unless the caller holds on to them.
    path = state if run.table.size > blocking.FEW else None
    before = State.load(path, run.table) if path else None
    after = (before and run.changes(before)) or run.everything()
    del before
    if path:
        after.save(path, run.table)
    return run.report(after)


def best_matches(records: Records, ids: Collection[str], limit: int = 3) -> pa.Table:
    """For each of some records, its likeliest among the others: `id`, `match`, `probability` and `reasons`.

    They compete, as the records of two sources without duplicates do.
    """
    every = records.sources["id"]
    asked = positions(every, pa.array(list(ids), pa.string())) >= 0
    table = Table(replace(records, sources=pa.table({"id": every, "source": np.where(asked, "asked", "")})))
    is_asked = positions(table.ids, pa.array(list(ids), pa.string())) >= 0
    profiles = Profiles(table)
    compared = compare(profiles, blocking.candidates(profiles, blocking.signatures(profiles), is_asked))
    chance = expit(score(Context(table, compared), np.zeros(len(compared.keys), np.int8), distinct=True)[0])
    left, right = ends(compared.keys)
    one, other = np.where(is_asked[left], left, right), np.where(is_asked[left], right, left)
    at = np.flatnonzero(~is_asked[other] & (chance >= POSSIBLE))
    at = at[ranks(one[at], chance[at]) < limit]
    at = at[np.lexsort((-chance[at], one[at]))]
    return pa.table(
        {
            "id": table.ids.take(one[at]),
            "match": table.ids.take(other[at]),
            "probability": _rounded(chance[at]),
            "reasons": reasons(table, other[at], compared.levels[at], profiles.frequencies.spreads > 0),
        }
    )


def _rounded(chance: Array) -> Array:
    return np.minimum(chance.astype(np.float64).round(4), 0.9999)


def _ends_of(keys: Array, size: int) -> Array:
    """A mask of the records of some pairs."""
    return np.bincount(np.concatenate(ends(keys)), minlength=size) > 0


def _partners(keys: Array, chosen: Array) -> Array:
    """A mask of the records outside a mask that are paired with one inside it."""
    left, right = ends(keys)
    return _ends_of(keys[chosen[left] | chosen[right]], len(chosen)) & ~chosen


class _Run:
    def __init__(self, table: Table, answers: Answers, tick: Callable[[], None]) -> None:
        self.table, self.tick, self.compared = table, tick, 0
        self.same, self.different = keys_of(answers.same, table.ids), keys_of(answers.different, table.ids)
        self.answered = distinct(np.concatenate([self.same, self.different]))

    def everything(self) -> State:
        table = self.table
        profiles = Profiles(table)
        self.tick()
        signatures = blocking.signatures(profiles)
        compared = self._compare(
            profiles, blocking.candidates(profiles, signatures, np.ones(table.size, bool))
        )
        frequencies = profiles.frequencies
        del profiles
        scored, estimates = self._score(compared)
        seen = Seen(hashes(table.ids), table.digests(), signatures, np.zeros((), int))
        return State(seen, frequencies, scored, estimates)

    def _compare(self, profiles: Profiles, keys: Array) -> Comparisons:
        keys = distinct(np.concatenate([keys, self.answered]))
        self.compared += len(keys)
        return compare(profiles, keys, self.tick)

    def _score(
        self, compared: Comparisons, known: Sequence[Estimates] = ()
    ) -> tuple[Scored, list[Estimates]]:
        answered = verdicts(compared.keys, self.same, self.different)
        odds, estimates = score(Context(self.table, compared), answered, known, tick=self.tick)
        return Scored(compared.keys, odds, compared.levels)[(odds > HOPELESS) | (answered != 0)], estimates

    def changes(self, before: State) -> State | None:
        """Scores anew the pairs of the records that changed and of their rivals. None if too many did."""
        table, known = self.table, before.frequencies
        ids, digests = hashes(table.ids), table.digests()
        _, old, new = np.intersect1d(before.seen.ids, ids, assume_unique=True, return_indices=True)
        gone = len(before.seen.ids) - len(old)
        unchanged = before.seen.digests[old] == digests[new]
        old, new = old[unchanged], new[unchanged]
        stale = before.seen.stale + gone + table.size - len(new)
        if stale > STALE * known.size:
            return None
        changed = np.ones(table.size, bool)
        changed[new] = False
        signatures = blocking.signatures(Profiles(table, changed, known))
        signatures[new] = before.seen.signatures[old]

        now = np.full(len(before.seen.ids), -1)
        now[old] = new
        left, right = (now[each] for each in ends(before.scored.keys))
        intact = (left >= 0) & (right >= 0)
        kept = replace(before.scored, keys=pair_keys(left, right))[intact]
        focus = changed.copy()
        bereft = np.maximum(left, right)[~intact]
        focus[bereft[bereft >= 0]] = True
        focus |= _ends_of(self.answered[~find(kept.keys, self.answered)[1]], table.size)

        def around(asked: Array) -> Comparisons:
            rows = np.flatnonzero(asked)
            blocks = blocking.signature_blocks(signatures, known.size, rows)
            keys = blocking.nearest(blocks, table, rows, blocking.NEAREST)
            profiles = Profiles(table, _ends_of(np.concatenate([keys, self.answered]), table.size), known)
            return self._compare(profiles, blocking.likeliest(profiles, keys, asked))

        # A pair's odds depend on the rivals of both its records, so the partners are compared anew too.
        compared = around(focus)
        partners = _partners(self._score(compared, before.estimates)[0].keys, focus)
        partners |= _partners(kept.keys, focus | partners)
        fresh, _ = self._score(compared + around(partners), before.estimates)
        focus |= partners
        fresh = fresh[np.logical_and(*(focus[each] for each in ends(fresh.keys)))]
        return State(Seen(ids, digests, signatures, stale), known, kept + fresh, before.estimates)

    def report(self, state: State) -> Matches:
        self.tick()
        table, scored, numeric = self.table, state.scored, state.frequencies.spreads > 0
        answered = verdicts(scored.keys, self.same, self.different)
        chance = _rounded(expit(feedback.corrected(scored.odds, scored.levels, answered)))
        is_distinct = state.estimates[-1].distinct
        exclusive = np.where(is_distinct[table.origin], table.origin, -1)
        groups = cluster(table.size, scored.keys, chance, self.same, self.different, exclusive)
        left, right = ends(scored.keys)
        group = np.where(groups.of[left] == groups.of[right], groups.of[left], -1)

        at = np.flatnonzero((chance >= POSSIBLE) & (answered == 0))
        at = at[np.argsort(-chance[at], kind="stable")]
        pairs = {
            "left": table.ids.take(left[at]),
            "right": table.ids.take(right[at]),
            "probability": chance[at],
            "group": group[at],
            "gain": feedback.gains(chance[at], scored.levels[at]),
            "reasons": reasons(table, left[at], scored.levels[at], numeric),
        }
        # A group agrees in a property as well as its worst pair does.
        inside, count = np.flatnonzero(group >= 0), len(groups.confidence)
        levels = np.full((count, scored.levels.shape[1]), len(Level), np.int8)
        for worst, level in zip(levels.T, scored.levels[inside].T, strict=True):
            np.minimum.at(worst, group[inside][level > 0], level[level > 0])
        examples = np.full(count, table.size, np.int32)
        np.minimum.at(examples, group[inside], left[inside])
        explained = reasons(table, examples, levels % len(Level), numeric)
        alone = np.diff(table.origin_sources.indptr) == 1
        sources = table.origin_sources[np.flatnonzero(is_distinct & alone)].indices
        return Matches(
            pa.table(pairs),
            groups.table(table.ids).append_column("reasons", explained),
            sorted(table.sources[each] for each in sources),
            self.compared,
        )
