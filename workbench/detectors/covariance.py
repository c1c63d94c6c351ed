"""Robust covariance: the minimum covariance determinant (Rousseeuw and Van Driessen 1999)."""

from typing import NamedTuple

import numpy as np

from workbench.compute import one_blas_thread
from workbench.detectors.base import Detector, check_share, generator
from workbench.detectors.blocks import map_columns, multiply

FLAT = 1e-10
"""A variance under this, in standardised units, counts as none."""
INLIER_SHARE = 0.975


class RobustCovariance(Detector):
    """Squared Mahalanobis distance from the tightest `support_fraction` of the rows.

    The estimate is corrected and reweighted as in scikit-learn's `MinCovDet`. Along a direction in
    which the tightest rows do not vary, the spread of the whole table stands in, so it is watched.
    `shrinkage` mixes in that share of the identity matrix, which suits standardised columns.
    `raw_support_` marks the tightest rows.
    """

    _stored = ("location_", "whitening_", "raw_support_")

    def __init__(
        self,
        *,
        support_fraction: float | None = None,
        shrinkage: float = 0.0,
        random_state: int | None = 0,
        contamination: float = 0.1,
    ) -> None:
        self.support_fraction = support_fraction
        self.shrinkage = shrinkage
        self.random_state = random_state
        self.contamination = contamination

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        from scipy.special import chdtri

        size, width = rows.shape
        kept = min((size + width + 2) // 2, size)
        if self.support_fraction is not None:
            kept = max(2, int(check_share("support_fraction", self.support_fraction) * size))
        shrinkage = check_share("shrinkage", self.shrinkage) if self.shrinkage else 0.0
        values, centre, scale = _standardise(rows)
        table = _Table(values, 1 - shrinkage, shrinkage / scale**2)
        with one_blas_thread():
            raw = _tightest(table, kept, generator(self.random_state))
            location, whitening = table.ellipsoid(raw, _consistency(width, kept / size))
            near = _distances(values, location, whitening) < chdtri(width, 1 - INLIER_SHARE)
            inliers = np.flatnonzero(near) if near.sum() > 1 else raw
            location, whitening = table.ellipsoid(inliers, _consistency(width, INLIER_SHARE))
        self.raw_support_ = np.isin(np.arange(size), raw)
        self.location_, self.whitening_ = centre + location * scale, whitening / scale
        return self._score(rows)

    def _is_complete(self) -> bool:
        return self.whitening_.shape == (len(self.location_), self.n_features_in_)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        def distances(columns: np.ndarray) -> np.ndarray:
            columns -= self.location_[:, None]
            white = multiply(self.whitening_, columns).clip(-1e150, 1e150)
            return multiply(np.ones((1, len(white))), white * white)[0]

        return map_columns(distances, rows)


class _Candidate(NamedTuple):
    log_determinant: float
    location: np.ndarray
    whitening: np.ndarray
    support: np.ndarray


class _Table(NamedTuple):
    """Standardised rows, and how covariances of them are shrunk."""

    values: np.ndarray
    trust: float
    ridge: np.ndarray

    def moments(self, support: np.ndarray, factor: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        rows = self.values.take(support, axis=0)
        location = np.full(len(rows), 1 / len(rows)) @ rows
        rows -= location
        return location, rows.T @ rows * (self.trust * factor / len(rows)) + np.diag(self.ridge)

    def candidate(self, support: np.ndarray) -> _Candidate:
        location, covariance = self.moments(support)
        root = _root(covariance)
        return _Candidate(
            2 * np.log(root.diagonal()).sum(), location, _invert_triangle(root), support
        )

    def concentrate(self, start: _Candidate, kept: int, steps: int) -> _Candidate:
        """Refit to the `kept` nearest rows, again and again: each step shrinks the determinant."""
        best = start._replace(log_determinant=np.inf)
        for _ in range(steps):
            distances = _distances(self.values, best.location, best.whitening)
            previous, best = best, self.candidate(_smallest(distances, kept))
            if best.log_determinant > previous.log_determinant - 1e-9:
                break
        return best

    def ellipsoid(self, support: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the supporting rows' location, and the matrix that whitens offsets from it."""
        location, covariance = self.moments(support, factor)
        units = np.sqrt(np.maximum(covariance.diagonal(), 1))
        root = _root(covariance)
        if (root.diagonal() / units).min() ** 2 > 1e-3:  # far from flat: no need for eigenvectors
            return location, _invert_triangle(root)
        variances, axes = np.linalg.eigh(covariance / np.outer(units, units))
        axes, flat = axes.T / units, variances < FLAT
        if flat.any():
            offsets = (self.values - location) @ axes[flat].T
            lengths = np.linalg.norm(offsets, axis=1)
            # One huge value must not hide the other rows that leave the flat.
            if (off := lengths > 10 * FLAT**0.5).any():
                offsets[off] *= np.minimum(1, 3 * np.median(lengths[off]) / lengths[off])[:, None]
            variances[flat], turn = np.linalg.eigh(offsets.T @ offsets / len(offsets))
            axes[flat] = turn.T @ axes[flat]
        return location, axes / np.sqrt(np.maximum(variances, FLAT))[:, None]


def _tightest(table: _Table, kept: int, random: np.random.Generator) -> np.ndarray:
    """Return the `kept` rows with the least covariance determinant that the search finds.

    Many starts run on a few rows, and the best of them go on with more. A step costs the square of
    the width, so wide tables get fewer of both.
    """
    size, width = table.values.shape
    if kept == size:
        return np.arange(size)
    starts = min(30, 8000 // width**2)
    steps = int(np.clip(3e9 / (size * width**2), 1, 30))
    central = _smallest(np.einsum("ij,ij->i", table.values, table.values), kept)
    candidates = [table.candidate(central)]
    if starts:
        draws = [random.choice(size, min(width + 1, size), replace=False) for _ in range(starts)]
        candidates += map(table.candidate, [np.arange(size), *draws])
        order = random.permutation(size)
        for rows, few_steps, survivors in ((500, 2, 1 + starts // 4), (1500, 10, 3)):
            part = table._replace(values=table.values[order[: max(rows, 10 * width)]])
            share = -(-kept * len(part.values) // size)
            candidates = [part.concentrate(start, share, few_steps) for start in candidates]
            candidates = sorted(candidates, key=lambda found: found.log_determinant)[:survivors]
    candidates = [table.concentrate(start, kept, steps) for start in candidates]
    return min(candidates, key=lambda found: found.log_determinant).support


def _root(covariance: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor, with just enough added to the diagonal that it always exists."""
    return np.linalg.cholesky(covariance + np.diag(FLAT * (1 + covariance.diagonal())))


def _invert_triangle(lower: np.ndarray) -> np.ndarray:
    """Invert a triangular matrix by halves, several times faster than `np.linalg.inv`."""
    half = len(lower) // 2
    if half < 32:
        return np.linalg.inv(lower.T).T
    inverse = np.zeros_like(lower)
    top = inverse[:half, :half] = _invert_triangle(lower[:half, :half])
    bottom = inverse[half:, half:] = _invert_triangle(lower[half:, half:])
    inverse[half:, :half] = -bottom @ lower[half:, :half] @ top
    return inverse


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the smallest values; the earliest of equal ones, on any processor."""
    limit = np.partition(values, count - 1)[count - 1]
    under = np.flatnonzero(values < limit)
    return np.concatenate([under, np.flatnonzero(values == limit)[: count - len(under)]])


def _distances(values: np.ndarray, location: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    white = values @ whitening.T
    white -= whitening @ location
    return np.einsum("ij,ij->i", white, white)


def _standardise(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows in well-conditioned units, with their centre and scale."""
    centre = np.median(rows, axis=0).astype(float)
    values = np.subtract(rows, centre, order="C")
    sizes = np.sort(np.abs(values), axis=0)
    zeros = (sizes < 1e-50).sum(axis=0)
    scale = sizes[(zeros + len(rows) - 1) // 2, np.arange(len(centre))]  # the median that is not 0
    scale[zeros == len(rows)] = 1.0
    return np.clip(values / scale, -1e15, 1e15), centre, scale


def _consistency(width: int, share: float) -> float:
    """Return by how much a Gaussian's covariance exceeds that of its central `share`."""
    from scipy.special import chdtr, chdtri

    return share / chdtr(width + 2, chdtri(width, 1 - share))
