"""Learning from curators' answers, and choosing what to ask them."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from linkage.matching.arrays import Array, matrix, mixed, ranks
from linkage.matching.comparison import Level


def corrected(odds: Array, levels: Array, answered: Array) -> Array:
    """Adds what a logistic regression on each property's level finds the answered pairs' odds to lack."""
    if not (asked := answered != 0).any():
        return odds
    terms, base, truth = _terms(levels[asked]), np.clip(odds[asked], -5, 5), answered[asked] > 0

    def loss(weights: Array) -> tuple[float, Array]:
        total = base + terms @ weights
        cost = np.logaddexp(0, np.where(truth, -total, total)).sum() + weights @ weights
        return cost, terms.T @ (expit(total) - truth) + 2 * weights

    weights = minimize(loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x
    return odds + _terms(levels) @ weights.astype(np.float32)


def _terms(levels: Array) -> sparse.csr_array:
    pair, property = np.nonzero(levels)
    shape = len(levels), levels.shape[1] * len(Level)
    terms = matrix(pair, property * len(Level) + levels[pair, property], np.ones(len(pair)), shape)
    return sparse.hstack([terms, np.ones((len(levels), 1), np.float32)], format="csr")


def gains(chance: Array, levels: Array) -> Array:
    """What an answer would teach: most for a doubtful pair that agrees and differs as many doubtful ones do.

    The second pair of such a pattern teaches half as much as the first, so that the questions vary.
    """
    doubt = 4 * chance * (1 - chance)
    hashed = np.zeros(len(levels), np.uint64)
    for column in levels.T:
        hashed = mixed(hashed + column.astype(np.uint64))
    pattern = np.unique(hashed, return_inverse=True)[1]
    return doubt * (1 + np.log1p(np.bincount(pattern, doubt)))[pattern] / (1 + ranks(pattern, doubt))
