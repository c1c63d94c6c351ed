"""The exact neighbour search that KNN, LOF and ABOD share."""

import hashlib
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from workbench.detectors.base import as_rows, check_count


class Neighbours(NamedTuple):
    """The nearest distinct reference rows that differ from each row, nearest first."""

    distances: np.ndarray
    """(rows, k)"""
    indices: np.ndarray
    """(rows, k) positions in the reference; of equal rows, the first."""
    copies: np.ndarray
    """(rows,) reference rows equal to the row, less one: that one may be the row itself."""


class NeighbourIndex:
    def __init__(self, reference: ArrayLike) -> None:
        from scipy.spatial import cKDTree

        self.reference = np.array(as_rows(reference), np.float64, order="C") + 0.0
        _, first, inverse, counts = np.unique(
            self.reference, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        self.distinct, self.counts = np.sort(first), counts[inverse]
        self._tree = cKDTree(self.reference[self.distinct])
        self._own: Neighbours | None = None

    @cached_property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(self.reference.data).digest()

    def own_neighbours(self, k: int) -> Neighbours:
        own = self._own
        if own is None or own.distances.shape[1] < min(k, len(self.distinct)):
            own = self._own = self.query(self.reference, k)
        return own

    def query(self, X: ArrayLike, k: int) -> Neighbours:
        rows = as_rows(X, self.reference.shape[1])
        size = len(self.distinct)
        k = min(check_count("n_neighbors", k), size)
        distances, found = self._tree.query(rows, list(range(1, min(k + 1, size) + 1)))
        found = self.distinct[found]
        matched = distances[:, 0] == 0
        kept = np.minimum(np.arange(k) + matched[:, None], found.shape[1] - 1)
        return Neighbours(
            np.take_along_axis(distances, kept, 1),
            np.take_along_axis(found, kept, 1).astype(np.int32),
            (self.counts[found[:, 0]] - 1) * matched,
        )
