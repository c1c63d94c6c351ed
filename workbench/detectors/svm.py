"""One-class SVM (Schölkopf et al. 2001) with a Gaussian kernel."""

import warnings
from numbers import Real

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
        weights, self.offset_ = _solve(rows, counts, nu, self.gamma_, tol)
        self.support_vectors_, self.dual_coef_ = rows[weights > 0], weights[weights > 0]
        scores = np.empty(len(firsts))
        scores[distinct] = self._score(rows)
        return scores[firsts]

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
        if not self.as_distance:
            return self.offset_ - sums
        exponents = -np.log(sums / self.dual_coef_.sum() + np.exp(-FAR - 10))
        squares = np.maximum(exponents, 0) / self.gamma_
        if len(far := np.flatnonzero(exponents > FAR)):
            nearest = NeighbourIndex(self.support_vectors_).query(rows[far], 1).distances[:, 0]
            squares[far] += np.maximum(nearest**2 - FAR / self.gamma_, 0)
        return np.sqrt(squares)


def _solve(
    rows: np.ndarray, counts: np.ndarray, nu: float, gamma: float, tol: float
) -> tuple[np.ndarray, float]:
    """The weights w that minimise w'Kw, with 0 <= w <= counts and sum(w) = nu * sum(counts).

    Returns them with the offset. Each round optimises the rows that most break the optimality
    conditions, so memory is linear in the rows.
    """
    weights = _first_guess(rows, counts, nu, gamma)
    sums = gaussian_sums(rows, rows[weights > 0], weights[weights > 0], gamma)
    tol = max(tol, 1e-10 * weights.sum())  # the precision of the sums
    work = np.empty(0, int)
    for _ in range(100 + len(rows)):
        # Weight should move from rows with high sums to rows with low ones.
        takers = np.where(weights < counts, sums, np.inf)
        givers = np.where(weights > 0, sums, -np.inf)
        gap = givers.max() - takers.min()
        free = (weights > 0) & (weights < counts)
        if gap < tol:
            break
        work = _working_set(takers, givers, work[free[work]])
        moved = weights[work]
        goal = tol / 2 if len(work) == len(rows) else max(tol / 2, gap / 1000)
        _optimise(gaussian_matrix(rows[work], gamma), counts[work], goal, moved, sums[work])
        change = moved - weights[work]
        sums += gaussian_sums(rows, rows[work[change != 0]], change[change != 0], gamma)
        weights[work] = moved
    else:
        warnings.warn(f"The one-class SVM stopped {gap:.1g} short of its optimum.", stacklevel=4)
    if free.any():
        return weights, float(sums[free].mean())
    return weights, float(givers.max() - (gap / 2 if np.isfinite(gap) else 0))


def _first_guess(rows: np.ndarray, counts: np.ndarray, nu: float, gamma: float) -> np.ndarray:
    """Full weight on the rows that a rough fit to a quarter of them finds most outlying."""
    some, weights = rows[: max(WORKING_ROWS, len(rows) // 4)], counts
    if len(some) < len(rows):
        weights, _ = _solve(some, counts[: len(some)], nu, gamma, tol=1e-4 * nu * len(some))
    order = np.argsort(
        gaussian_sums(rows, some[weights > 0], weights[weights > 0], gamma), stable=True
    )
    guess = np.empty(len(rows))
    before = np.cumsum(counts[order]) - counts[order]
    guess[order] = np.clip(nu * counts.sum() - before, 0, counts[order])
    return guess


def _working_set(takers: np.ndarray, givers: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """The keenest takers and givers, and last round's free rows, without which rounds zigzag."""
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
