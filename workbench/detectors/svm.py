"""One-class SVM (Schölkopf et al. 2001) with a Gaussian kernel."""

import warnings
from numbers import Real
from typing import NamedTuple

import numpy as np

from workbench.compute import kernel
from workbench.detectors.base import Detector, check_share
from workbench.detectors.copies import first_copies
from workbench.detectors.gaussian import gaussian_matrix, gaussian_sums
from workbench.detectors.neighbours import NeighbourIndex
from workbench.errors import WorkbenchError

WORKING_ROWS = 512
FAR = 50.0
"""Beyond this exponent, a row's distance is measured from its nearest support vector."""


class OCSVM(Detector):
    """The score is `offset_` minus the row's weighted similarity to the support vectors.

    About the share `nu` of the fitted rows score above 0. `gamma` is a number, "auto" (1 / columns)
    or "scale" (that over the variance). Far rows all score `offset_`; `as_distance` gives the same
    ranking in units of distance, and goes on growing.
    """

    _stored = ("gamma_", "support_vectors_", "dual_coef_", "offset_")

    def __init__(
        self,
        *,
        gamma: float | str = "auto",
        nu: float = 0.5,
        tol: float = 1e-6,
        as_distance: bool = False,
        contamination: float = 0.1,
    ) -> None:
        self.gamma = gamma
        self.nu = nu
        self.tol = tol
        self.as_distance = as_distance
        self.contamination = contamination

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        nu, tol = check_share("nu", self.nu), check_share("tol", self.tol)
        self.gamma_ = self._gamma(rows)
        rows, distinct, firsts = first_copies(rows)
        # The hash that shuffles the distinct rows changes with any rounding; their places do not.
        distinct = np.random.default_rng(0).permutation(np.sort(distinct))
        rows, counts = rows[distinct], np.bincount(firsts)[distinct].astype(float)
        problem = _Problem(rows, counts, self.gamma_)
        weights = problem.rough_weights(nu, tol)
        sums = problem.sums(rows, weights)
        if problem.refine(weights, sums, tol):
            sums = problem.sums(rows, weights)  # afresh, to round as they will for new rows
        self.support_vectors_, self.dual_coef_ = rows[weights > 0], weights[weights > 0]
        self.offset_ = problem.offset(weights, sums)
        scores = np.empty(len(firsts))
        scores[distinct] = self._from_sums(rows, sums)
        return scores[firsts]

    def _is_complete(self) -> bool:
        return self.support_vectors_.shape == (len(self.dual_coef_), self.n_features_in_)

    def _gamma(self, rows: np.ndarray) -> float:
        if self.gamma == "auto":
            return 1 / rows.shape[1]
        if self.gamma == "scale":
            variance = float(rows.var(dtype=float))
            return 1 / (rows.shape[1] * variance) if variance > 1e-100 else 1.0
        if isinstance(self.gamma, Real) and 0 < float(self.gamma) < np.inf:
            return float(self.gamma)
        raise WorkbenchError(f"gamma must be above 0, 'auto' or 'scale', not {self.gamma!r}.")

    def _score(self, rows: np.ndarray) -> np.ndarray:
        sums = gaussian_sums(rows, self.support_vectors_, self.dual_coef_, self.gamma_)
        return self._from_sums(rows, sums)

    def _from_sums(self, rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
        if not self.as_distance:
            return self.offset_ - sums
        exponents = -np.log(sums / self.dual_coef_.sum() + np.exp(-FAR - 10))
        squares = np.maximum(exponents, 0) / self.gamma_
        if len(far := np.flatnonzero(exponents > FAR)):
            nearest = NeighbourIndex(self.support_vectors_).query(rows[far], 1).distances[:, 0]
            squares[far] += np.maximum(nearest**2 - FAR / self.gamma_, 0)
        return np.sqrt(squares)


class _Problem(NamedTuple):
    """Find the weights w, from 0 to `counts` and with a fixed total, that minimise w'Kw.

    At the optimum, no row that could give weight has a higher sum Kw than one that could take it.
    """

    rows: np.ndarray
    counts: np.ndarray
    gamma: float

    def part(self, places: np.ndarray | slice) -> "_Problem":
        return _Problem(self.rows[places], self.counts[places], self.gamma)

    def sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return gaussian_sums(rows, self.rows[weights != 0], weights[weights != 0], self.gamma)

    def rough_weights(self, nu: float, tol: float) -> np.ndarray:
        """Return weights that are often optimal already, for a fraction of the work.

        A fit to a few rows ranks them all. The most outlying get full weight, and only those near
        the cut are optimised.
        """
        size = len(self.rows)
        few = self.part(slice(max(WORKING_ROWS, size // 8)))
        guide = few.counts if size <= WORKING_ROWS else few.rough_weights(nu, tol=1e-5 * size)
        if np.mean((guide > 0) & (guide < few.counts)) > 0.9:
            return nu * self.counts  # the kernel is so narrow that no row stands out
        # Added up as in libsvm: where the offset could lie anywhere in a gap, rounding decides.
        total = np.full(int(self.counts.sum()), nu).cumsum()[-1]
        order = np.argsort(few.sums(self.rows, guide), stable=True)
        before = np.cumsum(self.counts[order]) - self.counts[order]
        weights = np.empty(size)
        weights[order] = np.clip(total - before, 0, self.counts[order])
        cut, reach = np.count_nonzero(weights), max(WORKING_ROWS, size // 8)
        band = order[max(0, cut - reach) : cut + reach]
        moved = weights[band]
        self.part(band).refine(moved, self.sums(self.rows[band], weights), tol / 2)
        weights[band] = moved
        return weights

    def refine(self, weights: np.ndarray, sums: np.ndarray, tol: float) -> bool:
        """Optimise in place, a few rows a round, in linear memory. Tell if anything changed."""
        work = np.empty(0, int)
        for _ in range(100 + len(weights)):
            takers = np.where(weights < self.counts, sums, np.inf)
            givers = np.where(weights > 0, sums, -np.inf)
            gap = givers.max() - takers.min()
            if gap < max(tol, 1e-11 * weights.sum()):  # the sums are no more precise than that
                return len(work) > 0
            work = _working_set(takers, givers, work[takers[work] == givers[work]])
            part, moved = self.part(work), weights[work]
            goal = tol / 2 if len(work) == len(weights) else max(tol / 2, gap / 1000)
            _optimise(gaussian_matrix(part.rows, self.gamma), part.counts, goal, moved, sums[work])
            sums += part.sums(self.rows, moved - weights[work])
            weights[work] = moved
        warnings.warn(f"The one-class SVM stopped {gap:.1g} short of its optimum.", stacklevel=2)
        return True

    def offset(self, weights: np.ndarray, sums: np.ndarray) -> float:
        """Return the sum on the boundary between rows with weight and rows with room for it."""
        takers, highest = sums[weights < self.counts], sums[weights > 0].max()
        return float((highest + takers.min()) / 2 if len(takers) else highest)


def _working_set(takers: np.ndarray, givers: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """Choose the keenest takers and givers, and last round's free rows, which stop zigzags."""
    if len(takers) <= WORKING_ROWS:
        return np.arange(len(takers))
    keenest = [np.argsort(keys, stable=True)[: WORKING_ROWS // 3] for keys in (takers, -givers)]
    return np.unique(np.concatenate([*keenest, recent[:WORKING_ROWS]]))


@kernel
def _optimise(
    matrix: np.ndarray, counts: np.ndarray, goal: float, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Move weight between pairs of rows, chosen as by Fan et al. (2005), until within `goal`."""
    for _ in range(100 * len(sums)):
        taker, lowest = 0, np.inf
        for row in range(len(sums)):
            value = sums[row] if weights[row] < counts[row] else np.inf
            if value < lowest:
                taker, lowest = row, value
        giver, gap, best_rise, best_curve = 0, 0.0, 0.0, 1.0
        for row in range(len(sums)):
            rise = sums[row] - lowest if (weights[row] > 0) & (sums[row] > lowest) else 0.0
            curve = 2 - 2 * matrix[taker, row] + 1e-12
            gap = rise if rise > gap else gap
            if rise * rise * best_curve > best_rise * best_rise * curve:
                giver, best_rise, best_curve = row, rise, curve
        if gap < goal:
            return
        room = counts[taker] - weights[taker]
        step = best_rise / best_curve
        step = room if room < step else step
        step = weights[giver] if weights[giver] < step else step
        weights[taker] = counts[taker] if step == room else weights[taker] + step
        weights[giver] -= step
        for row in range(len(sums)):
            sums[row] += step * (matrix[taker, row] - matrix[giver, row])
