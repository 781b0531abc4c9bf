"""What the other pairs say about a pair. One round of expectation-maximisation estimates it from the last."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from linkage.matching.arrays import Array, dots, ends, find, highest, highest_other, matrix
from linkage.matching.comparison import Comparisons, Level
from linkage.matching.records import Table

SIGNALS = {
    "last round": 1,
    "least lead": 1,
    "most lead": 1,
    "least lead over strangers": 1,
    "most lead over strangers": 1,
    "lead over the usual": 1,
    "behind another": 1,
    "behind for both": 1,
    "free": 1,
    "lead in distinct sources": 1,
    "in one distinct source": -1,
    "across sources": 0,
    "rate": 1,
    "common matches": 1,
    "other matches": 0,
    "weight for": 1,
    "weight against": 1,
    "least usual level": 1,
    "usual similarity": 1,
    "above strangers": 1,
    "strangers as close": -1,
    "beyond a valley": 1,
    "rising density": 1,
    "matches elsewhere": -1,
}
BINS = 20
"""Of similarity."""
USUAL = np.array([[0, 30, 20, 15, 10, 5, 20], [0, 7, 6, 8, 12, 12, 55]]) / 100
"""The shares of the levels among close strangers and among matches, until the data say otherwise."""
TRUST = 8
"""As so many pairs."""


@dataclass
class Estimates:
    """What a round learns about the data as a whole."""

    levels: Array
    """Fellegi and Sunter's u and m, as counts: by non-match or match, property and level."""
    similarities: Array
    """Matches by bin."""
    strangers: Array
    """Records by the bin of their closest non-match."""
    density: Array
    """Pairs within a source, and across sources, by bin."""
    origins: Array
    """Sorted keys of pairs of origins."""
    rates: Array
    """For each, the share of the first's records that have a match in the second."""
    distinct: Array
    """By origin, whether it has no duplicates of its own."""


class Context:
    """Each pair is seen from both its records: arrays that are twice as long as the pairs hold both views."""

    def __init__(self, table: Table, compared: Comparisons) -> None:
        self.table, self.compared = table, compared
        self.left, self.right = ends(compared.keys)
        self.record = np.concatenate([self.left, self.right])
        self.target = table.origin[np.concatenate([self.right, self.left])]
        self.across = ~table.share_a_source(self.left, self.right)
        keys, rivals = np.unique(self.record.astype(np.int64) << 32 | self.target, return_inverse=True)
        self.rivals = rivals.astype(np.int32)
        """The same for the pairs of one record with those of one origin."""
        record, target = ends(keys)
        self.origin_keys = table.origin[record].astype(np.int64) << 32 | target
        self.similarity = np.tile(compared.similarity, 2)
        self.lead = (self.similarity - highest_other(self.rivals, self.similarity, 0.15)).reshape(2, -1)
        self.bins = _bins(compared.similarity)

    def estimate(self, odds: Array, weights: Array) -> Estimates:
        """`odds` are logarithms, here as everywhere."""
        chance, table = expit(odds), self.table
        levels = [
            [np.bincount(column, share * weights, len(Level)) for column in self.compared.levels.T]
            for share in (1 - chance, chance)
        ]
        best = highest(self.rivals, np.tile(chance, 2), len(self.origin_keys))
        origins, which = np.unique(self.origin_keys, return_inverse=True)
        source, target = ends(origins)
        count = len(table.origin_hashes)
        sizes = np.bincount(table.origin, minlength=count)
        matched = np.bincount(which, best, len(origins))
        rates = (matched + 0.5) / (sizes[source] + 5)
        # A source is distinct if its records match far less often in it than in some other.
        sure = np.bincount(which, best * (best > 0.5), len(origins)) / sizes[source]
        own = highest(source[source == target], sure[source == target], count)
        foreign = highest(source[source != target], sure[source != target], count)
        distinct = own < np.maximum(0.3 * foreign, np.minimum(foreign, 0.12))
        closest = highest(self.record, self._as_stranger(chance), table.size, -1)
        strangers = np.bincount(_bins(closest[closest >= 0]), minlength=BINS)
        density = np.array([np.bincount(self.bins[self.across == side], minlength=BINS) for side in (0, 1)])
        similarities = np.bincount(self.bins, chance, BINS)
        return Estimates(np.array(levels), similarities, strangers, density, origins, rates, distinct)

    def _as_stranger(self, chance: Array) -> Array:
        """The similarity of a pair, or less as far as it is a match."""
        return np.tile(self.compared.similarity * np.minimum(2 * (1 - chance), 1), 2)

    def signals(self, odds: Array, known: Estimates) -> Array:
        result = np.empty((len(odds), len(SIGNALS)), np.float16)
        columns = dict(zip(SIGNALS, result.T, strict=True))
        for find_some in (self._rivalry, self._company, self._agreement, self._standing):
            for name, values in find_some(odds, known).items():
                columns[name][:] = values
        return result

    def in_distinct(self, known: Estimates) -> Array:
        """Whether both records come from one source that has no duplicates."""
        return known.distinct[self.target].reshape(2, -1).any(axis=0) & ~self.across

    def _rivalry(self, odds: Array, known: Estimates) -> dict[str, Array]:
        twice = np.tile(odds, 2)
        behind = np.clip(twice - highest_other(self.rivals, twice, -12), -8, 0).reshape(2, -1) / 4
        exclusive = known.distinct[self.target] & np.tile(self.across, 2)
        # Belief propagation for one-to-one matching: how free each record is for this pair.
        free, weight = np.ones(len(twice)), np.exp(np.clip(twice, -12, 12), dtype=np.float64)
        for _ in range(8 if exclusive.any() else 0):
            claim = weight * np.roll(free, len(odds))
            others = np.maximum(np.bincount(self.rivals, claim)[self.rivals] - claim, 0)
            free = np.where(exclusive, 1 / (1 + others), 1)
        at, there = find(known.origins, self.origin_keys)
        rate = np.where(there, known.rates[at], 0.01)[self.rivals].reshape(2, -1)
        source, target = ends(known.origins)
        foreign = highest(source[source != target], known.rates[source != target], len(known.distinct))
        return {
            "last round": np.clip(odds, -8, 8) / 4,
            "least lead": self.lead.min(axis=0) * 3,
            "most lead": self.lead.max(axis=0) * 3,
            "behind another": behind.min(axis=0),
            "behind for both": behind.max(axis=0),
            "free": np.maximum(np.log(free).reshape(2, -1).sum(axis=0), -10) / 4,
            "lead in distinct sources": np.tanh(self.lead * 12 * exclusive.reshape(2, -1)).mean(axis=0),
            "in one distinct source": self.in_distinct(known),
            "across sources": self.across,
            "matches elsewhere": np.sqrt(foreign[self.target[: len(odds)]]) * ~self.across,
            "rate": logit(np.clip(rate.max(axis=0), 0.01, 0.97)) / 3,
        }

    def _company(self, odds: Array, known: Estimates) -> dict[str, Array]:
        chance, record, similarity = np.tile(expit(odds), 2), self.record, self.similarity
        doubt = 1 - chance
        stranger = highest_other(record, self._as_stranger(expit(odds)), 0.15)
        lead = (similarity - stranger).reshape(2, -1) * 3

        def others(values: Array) -> Array:
            return np.maximum(np.bincount(record, values).astype(np.float32)[record] - values, 0)

        usual = (others(similarity * doubt) + 0.15) / (others(doubt) + 1)
        likely, size = chance > 0.05, self.table.size
        links = matrix(record[likely], np.roll(record, len(odds))[likely], chance[likely], (size, size))
        common = dots(links, self.left, self.right)
        matches = others(chance).reshape(2, -1)
        return {
            "least lead over strangers": lead.min(axis=0),
            "most lead over strangers": lead.max(axis=0),
            "lead over the usual": (similarity - usual).reshape(2, -1).mean(axis=0) * 3,
            "common matches": 2 * common / (matches.min(axis=0) + 0.5),
            "other matches": np.log1p(np.clip(matches.sum(axis=0) - 2 * common, 0, 10)),
        }

    def _agreement(self, odds: Array, known: Estimates) -> dict[str, Array]:
        """A pair's own part is taken out of the counts, or a lone pair would vouch for itself."""
        chance = expit(odds)
        pro, contra, least = np.zeros((3, len(odds)), np.float32)
        for number, level in enumerate(self.compared.levels.T):
            at = np.flatnonzero(level)
            level, own = level[at], (1 - chance[at], chance[at])
            counts = known.levels[:, number].astype(np.float32)
            counts[:, Level.MISSING] = 0
            u, m = (_share(counts[k], USUAL[k], level, own[k], counts[k].sum()) for k in (0, 1))
            weight = np.log(m / u)
            pro[at] += np.clip(weight, 0, 4)
            contra[at] += np.clip(-weight, 0, 7)
            as_low = _share(counts[1].cumsum(), USUAL[1].cumsum(), level, own[1], counts[1].sum())
            least[at] = np.minimum(least[at], np.log(as_low))
        total = known.similarities.cumsum()
        usual = _share(total, np.linspace(0.05, 1, BINS) ** 3, self.bins, chance, total[-1])
        return {
            "weight for": np.log1p(pro),
            "weight against": -np.log1p(contra),
            "least usual level": np.maximum(least, -8) / 3,
            "usual similarity": np.maximum(np.log(usual), -8) / 3,
        }

    def _standing(self, odds: Array, known: Estimates) -> dict[str, Array]:
        """Where the pair's similarity lies among those of the whole data."""
        similarity, edges = self.compared.similarity, np.linspace(0, 1, BINS + 1)
        strangers = known.strangers + TRUST * np.diff(1 - (1 - edges) ** 2)
        below = np.append(0, strangers.cumsum()) / strangers.sum()
        usual, high = np.interp([0.5, 0.8], below, edges)
        as_close = 1 - np.interp(similarity - 0.05, edges, below) - 4 * expit(-odds) / strangers.sum()
        # Strangers grow rarer as similarity rises. Where pairs grow more common again, matches begin.
        padded = np.pad(known.density, [(0, 0), (1, 1)], "edge")
        density = np.log((padded[:, :-2] + 2 * known.density + padded[:, 2:]) / 4 + 3)
        past_peak = np.arange(BINS) >= usual * BINS
        valley = np.maximum(density - np.minimum.accumulate(np.where(past_peak, density, np.inf), axis=1), 0)
        rise = density - density[:, np.maximum(np.arange(BINS) - 3, 0)]
        at = self.across.astype(np.int8), self.bins
        return {
            "above strangers": np.arcsinh((similarity - usual) / (high - usual + 0.04)),
            "strangers as close": np.log(np.maximum(as_close, 0) + 0.004) / 3,
            "beyond a valley": np.minimum(valley, 2)[at],
            "rising density": (np.clip(rise, -2, 1) - 2 * ~past_peak)[at] / 2,
        }


def _bins(similarity: Array) -> Array:
    return np.minimum(similarity * BINS, BINS - 1).astype(np.int8)


def _share(counts: Array, usual: Array, which: Array, own: Array, total: float) -> Array:
    seen = np.maximum(counts.astype(np.float32)[which] - own, 0)
    return (seen + TRUST * usual.astype(np.float32)[which]) / (np.maximum(float(total) - own, 0) + TRUST)
