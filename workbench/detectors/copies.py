"""Finding the rows of a table that are equal."""

import numpy as np

from workbench.compute import map_blocks


def first_copies(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows as float64, the distinct ones' positions (shuffled), and each row's first.

    Sorting by a hash brings equal rows together many times faster than `np.unique(axis=0)`.
    """
    rows = np.add(values, 0.0, dtype=float, order="C")  # -0.0 becomes 0.0
    step = max(1, 2**15 // rows.shape[1])
    hashes = np.concatenate(map_blocks(lambda block: _hashes(rows[block]), len(rows), step))
    order = np.argsort(hashes).astype(np.int32)
    starts = np.concatenate([[True], np.diff(hashes[order]) != 0])
    repeats = np.flatnonzero(~starts)
    unequal = rows.take(order[repeats], axis=0) != rows.take(order[repeats - 1], axis=0)
    starts[repeats[np.flatnonzero(unequal) // rows.shape[1]]] = True
    distinct = np.minimum.reduceat(order, np.flatnonzero(starts))
    firsts = np.empty(len(rows), np.int32)
    firsts[order] = distinct[np.cumsum(starts) - 1]
    return rows, distinct, firsts


def _hashes(rows: np.ndarray) -> np.ndarray:
    """Hash each row: SplitMix64 mixes each cell with its column number, and the row is summed."""
    mixed = rows.view(np.uint64) + np.arange(rows.shape[1], dtype=np.uint64) * 0x9E3779B97F4A7C15
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> shift
        mixed *= factor
    return np.einsum("ij->i", mixed ^ (mixed >> 31))
