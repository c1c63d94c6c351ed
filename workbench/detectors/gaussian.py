"""The Gaussian kernel exp(-gamma * distance^2), between many rows and many centres."""

import numpy as np

from workbench.compute import kernel, subkernel
from workbench.detectors.blocks import LANES, map_columns


def gaussian_sums(
    rows: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float
) -> np.ndarray:
    """Return each row's weighted sum of the kernel over the centres."""
    return _gaussians(rows, centres, weights, gamma, summed=True)[:, 0]


def gaussian_matrix(rows: np.ndarray, gamma: float) -> np.ndarray:
    """Return the kernel between each pair of rows."""
    matrix = _gaussians(rows, rows, np.ones(len(rows)), gamma, summed=False)
    return np.ascontiguousarray(matrix.T[: len(rows)])


def _gaussians(
    rows: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float, *, summed: bool
) -> np.ndarray:
    centres, weights = _even(centres, axes=(0, 1)), _even(weights)

    def add_up(columns: np.ndarray) -> np.ndarray:
        sums = np.zeros((1 if summed else len(centres), columns.shape[1]))
        _add_gaussians(_even(columns), centres, weights, gamma, np.zeros((2, LANES)), sums)
        return sums.T

    return map_columns(add_up, rows)


def _even(values: np.ndarray, axes: tuple[int, ...] = (0,)) -> np.ndarray:
    """`values`, padded with zeros to an even length along `axes`."""
    extra = [(0, size % 2 * (axis in axes)) for axis, size in enumerate(values.shape)]
    return np.pad(values, extra) if np.any(extra) else values


@kernel
def _add_gaussians(
    columns: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    gamma: float,
    squares: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each centre's kernel to its own row of `sums`, or to the only one.

    A pass takes two columns and two centres, which halves the loads and stores.
    """
    width, size = columns.shape
    start = 0
    while start < size:
        lanes = LANES if start + LANES < size else size - start
        for pair in range(len(centres) // 2):
            for step in range(width // 2):
                one, two = np.uint64(2 * step), np.uint64(2 * step + 1)
                a, b = centres[2 * pair, one], centres[2 * pair, two]
                c, d = centres[2 * pair + 1, one], centres[2 * pair + 1, two]
                for lane in range(lanes):
                    row = np.uint64(start + lane)
                    x, y = columns[one, row], columns[two, row]
                    squares[0, lane] += (x - a) * (x - a) + (y - b) * (y - b)
                    squares[1, lane] += (x - c) * (x - c) + (y - d) * (y - d)
            for side in range(len(squares)):
                weight, output = weights[2 * pair + side], np.uint64((2 * pair + side) % len(sums))
                for lane in range(lanes):
                    decayed = _decay(gamma * squares[side, lane])
                    sums[output, np.uint64(start + lane)] += weight * decayed
                    squares[side, lane] = 0.0
        start += LANES


@subkernel
def _decay(exponent: float) -> float:
    """exp(-exponent) to within 1e-10, as the 256th power of a Taylor series.

    Unlike a call to `exp`, this vectorises. It levels off at about 1e-56.
    """
    t = exponent / 256 if exponent < 128 else 0.5
    root = (1 - t) + t * t * (1 / 2 - t * (1 / 6) + t * t * (1 / 24))
    for _ in range(8):
        root *= root
    return root
