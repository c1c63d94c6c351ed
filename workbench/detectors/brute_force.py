"""Exact neighbours by brute force: the search for small references and for wide ones.

A matrix product gives a lower bound of every squared distance. Only the few rows that the bounds
cannot rule out are measured exactly, so the rounding of BLAS never reaches the result.
"""

import math

import numpy as np

from workbench.compute import kernel, one_blas_thread, subkernel
from workbench.detectors.nearest import keep_nearest, shortlist

TILE_ROWS = 4096
TILE_PAIRS = 2**19


class BruteForce:
    def __init__(self, reference: np.ndarray, positions: np.ndarray) -> None:
        """Search among `reference[positions]`. They should come in no order of value."""
        self._reference = reference
        self._parts = np.array_split(positions, math.ceil(len(positions) / TILE_ROWS))
        sample = reference[positions[:64]]
        self._centre = np.sort(sample, axis=0)[len(sample) // 2]
        sizes = np.sort(np.abs(sample - self._centre).max(axis=1))
        self._scale = 1 / max(sizes[len(sizes) // 2], 1e-100)
        self._tiles = self._make_tiles(np.float32)

    def search(self, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        squares, found = np.full((len(rows), k), np.inf), np.zeros((len(rows), k), np.int32)
        tiles, size = self._tiles, len(self._parts[0])
        dtype = tiles[0].dtype
        factors = self._factors(rows, dtype)
        step = max(TILE_PAIRS // size, min(rows.shape[1], 512))
        room = np.empty(min(step, len(rows)) * size, dtype)
        minima = np.empty(max(2 * k, math.isqrt(k * size) // 2) // 32 * 32 + 32, dtype)
        scratch = (minima, np.empty(len(minima) + 1, np.uint32), *shortlist(size + k + 1))
        measured = 0
        with one_blas_thread():
            for start in range(0, len(rows), step):
                block = slice(start, start + step)
                for tile, positions in zip(tiles, self._parts, strict=True):
                    bounds = room[: len(rows[block]) * len(positions)].reshape(-1, len(positions))
                    np.matmul(factors[block], tile, out=bounds)
                    measured += _sift(
                        rows[block],
                        self._reference,
                        positions,
                        bounds,
                        self._scale**2,
                        *scratch,
                        squares[block],
                        found[block],
                    )
        # Tight clusters far from the centre are too fine for single precision to tell apart.
        too_many = max(len(rows), 256) * len(tiles) * (4 * k + size / 16)
        if dtype == np.float32 and measured > too_many:
            self._tiles = self._make_tiles(np.float64)
        return squares, found

    def _factors(self, rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """[x, 1, |x|^2] for each row x, with |x|^2 lowered by more than rounding can add."""
        factors = np.ones((len(rows), rows.shape[1] + 2), dtype)
        offsets = rows - self._centre
        offsets *= self._scale
        # Clipping brings rows closer, so the bounds stay bounds.
        values = factors[:, :-2] = offsets.clip(-1e15, 1e15, out=offsets)
        slack = (rows.shape[1] + 12) * float(np.finfo(dtype).eps) * 2
        factors[:, -1] = np.einsum("ij,ij->i", values, values) * (1 - slack) - 1e-30
        return factors

    def _make_tiles(self, dtype: type) -> list[np.ndarray]:
        """[-2r, |r|^2, 1] for each reference row r: its product with the factors is |x - r|^2."""
        tiles = []
        for positions in self._parts:
            factors = self._factors(self._reference[positions], np.dtype(dtype))
            factors[:, :-2] *= -2
            factors[:, [-2, -1]] = factors[:, [-1, -2]]
            tiles.append(factors.T)
        return tiles


@kernel
def _sift(
    rows: np.ndarray,
    reference: np.ndarray,
    positions: np.ndarray,
    bounds: np.ndarray,
    scale: float,
    minima: np.ndarray,
    open_groups: np.ndarray,
    sums: np.ndarray,
    picks: np.ndarray,
    squares: np.ndarray,
    found: np.ndarray,
) -> int:
    """Merge one tile into each row's nearest so far, and return how many pairs were measured.

    The tile is dealt into groups. A limit that covers k group minima covers k rows, so only groups
    under it are opened. If the k-th exact distance turns out above the limit, that is the next one.
    """
    size, k = len(positions), squares.shape[1]
    groups = len(minima) if len(minima) < size else size
    measured = 0
    for row in range(len(rows)):
        for group in range(groups):
            minima[group] = bounds[row, group]
        start = groups
        while start < size:
            # Two runs a pass: one alone compiles to masked stores, which are slow.
            second = start + groups if start + 2 * groups <= size else 0
            for group in range(groups if start + groups <= size else size - start):
                least, bound = minima[group], bounds[row, np.uint64(start + group)]
                least = bound if bound < least else least
                bound = bounds[row, np.uint64(second + group)]
                minima[group] = bound if bound < least else least
            start += 2 * groups if second else groups
        kept = 0
        while kept < k and squares[row, kept] < np.inf:
            sums[0, kept], picks[0, kept] = squares[row, kept], found[row, kept]
            kept += 1
        done, limit = -np.inf, squares[row, k - 1] * scale
        if kept < k <= groups:
            limit = _cover(minima, groups, k)
        while done < limit:
            opened, count = 0, kept
            for group in range(groups):
                open_groups[np.uint64(opened)] = group
                opened += minima[group] <= limit
            for group in range(opened):
                place = np.uint64(open_groups[group])
                while place < np.uint64(size):
                    picks[0, np.uint64(count)] = positions[place]
                    count += (bounds[row, place] <= limit) & (bounds[row, place] > done)
                    place += np.uint64(groups)
            _measure(rows, row, reference, picks, kept, count, sums)
            measured += count - kept
            if count > kept:
                kept = keep_nearest(sums, picks, count, k)
            done, limit = limit, sums[0, k - 1] * scale if kept == k else np.inf
        for pick in range(kept):
            squares[row, pick], found[row, pick] = sums[0, pick], picks[0, pick]
    return measured


@subkernel
def _measure(
    rows: np.ndarray,
    row: int,
    reference: np.ndarray,
    picks: np.ndarray,
    start: int,
    stop: int,
    sums: np.ndarray,
) -> None:
    """Exact squared distances, three at a time: one sum alone would wait on each addition."""
    while start < stop:
        one = np.uint64(start)
        two = np.uint64(start + (start + 1 < stop))
        three = np.uint64(stop - 1 if start + 2 >= stop else start + 2)
        first = second = third = 0.0
        for column in range(rows.shape[1]):
            value = rows[row, column]
            x = reference[picks[0, one], column] - value
            y = reference[picks[0, two], column] - value
            z = reference[picks[0, three], column] - value
            first, second, third = first + x * x, second + y * y, third + z * z
        sums[0, one], sums[0, two], sums[0, three] = first, second, third
        start += 3


@subkernel
def _cover(minima: np.ndarray, groups: int, k: int) -> np.float32:
    """Return a value with k of the minima at or under it, and few more, by bisection."""
    low = high = np.float32(0)
    for group in range(k):
        high = np.float32(minima[group]) if minima[group] > high else high
    for _ in range(16 if groups > 16 else groups):  # the compiler would unroll a fixed count
        middle = (low + high) * np.float32(0.5)
        count = np.int32(0)
        for group in range(groups):
            count = np.int32(count + (minima[group] <= middle))
        low, high = (middle, high) if count < k else (low, middle)
        if np.uint32(count - k) <= 1:
            break
    return high
