"""The exact neighbour search that KNN, LOF and ABOD share."""

import hashlib
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from workbench.compute import map_blocks
from workbench.detectors.base import as_rows, check_count
from workbench.detectors.brute_force import BruteForce
from workbench.detectors.copies import first_copies
from workbench.detectors.kdtree import KDTree
from workbench.errors import WorkbenchError

BLOCK_ROWS = 1024
TREE_FROM_ROWS = 5000
TREE_UP_TO_SHARE = 0.18
"""The tree pays about five times what the sieve does for each reference row that it reads."""


class Neighbours(NamedTuple):
    """The nearest distinct reference rows that differ from each row, nearest first."""

    distances: np.ndarray
    """(rows, k)"""
    indices: np.ndarray
    """(rows, k) positions in the reference; of equal rows, the first."""
    copies: np.ndarray
    """(rows,) reference rows equal to the row, less one: that one may be the row itself."""


class NeighbourIndex:
    """Exact Euclidean search among the rows of `reference`.

    Equal rows are searched once. `distinct` holds the position of the first of each, `inverse` each
    row's place in `distinct`, and `counts` how often each row occurs. Without `tree`,
    no k-d tree is tried: for some thousands of rows, its first compile costs more than it saves.
    """

    def __init__(self, reference: ArrayLike, *, tree: bool = True) -> None:
        rows = as_rows(reference)
        if not len(rows):
            raise WorkbenchError("A neighbour search needs at least one reference row.")
        self.reference, distinct, firsts = first_copies(rows)
        self._search: KDTree | BruteForce
        if tree and (faster := _tree_if_faster(self.reference, distinct)):
            self._search, self.distinct = faster, faster.positions
        else:
            self._search, self.distinct = BruteForce(self.reference, distinct), distinct
        places = np.empty(len(firsts), np.int32)
        places[self.distinct] = np.arange(len(distinct))
        self.inverse = places[firsts]
        self.counts = np.bincount(firsts)[firsts]
        self._own: Neighbours | None = None

    @cached_property
    def fingerprint(self) -> tuple[tuple[int, ...], bytes]:
        """Equal for indexes of the same rows."""
        return self.reference.shape, hashlib.sha256(self.reference.data).digest()

    def query(self, X: ArrayLike, k: int) -> Neighbours:
        """Return the neighbours of each row of `X`. The first columns answer a smaller k.

        There are at most as many columns as distinct rows. A row that equals one of those then
        lacks a last neighbour, and repeats the one before.
        """
        rows = as_rows(X, self.reference.shape[1])
        k = min(check_count("n_neighbors", k), len(self.distinct))
        searched = min(k + 1, len(self.distinct))
        distances, indices = np.empty((len(rows), k)), np.empty((len(rows), k), np.int32)
        copies = np.empty(len(rows), np.int64)

        def fill(block: slice) -> None:
            squares, found = self._search.search(np.array(rows[block], float, order="C"), searched)
            matched = squares[:, 0] == 0
            copies[block] = (self.counts[found[:, 0]] - 1) * matched
            np.sqrt(_drop_first(squares, matched, k), out=distances[block])
            indices[block] = _drop_first(found, matched, k)

        map_blocks(fill, len(rows), BLOCK_ROWS)
        return Neighbours(distances, indices, copies)

    def own_neighbours(self, k: int) -> Neighbours:
        """Return at least k neighbours of each of `reference[distinct]`, from one kept search."""
        own = self._own
        if own is None or own.distances.shape[1] < min(k, len(self.distinct)):
            own = self._own = self.query(self.reference.take(self.distinct, axis=0), k)
        return own


def _drop_first(values: np.ndarray, dropped: np.ndarray, k: int) -> np.ndarray:
    """k columns of `values`, which start from the second in the `dropped` rows."""
    if not dropped.any():
        return values[:, :k]
    if values.shape[1] == k:
        values = np.column_stack([values, values[:, -1]])
    if dropped.all():
        return values[:, 1:]
    return np.where(dropped[:, None], values[:, 1:], values[:, :k])


def _tree_if_faster(reference: np.ndarray, distinct: np.ndarray) -> KDTree | None:
    """Both searches give the same answer; a few trial queries tell which gives it sooner."""
    if len(distinct) < TREE_FROM_ROWS:
        return None
    tree = KDTree(reference, distinct)
    return tree if tree.share_scanned(reference[distinct[:16]], 20) < TREE_UP_TO_SHARE else None
