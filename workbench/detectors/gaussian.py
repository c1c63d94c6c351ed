"""The Gaussian kernel exp(-gamma * distance^2), between many rows and many centres."""

import numpy as np

from workbench.compute import kernel
from workbench.detectors.blocks import LANES, map_columns


def gaussian_sums(
    rows: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float
) -> np.ndarray:
    """Each row's weighted sum of the kernel over the centres."""
    return _gaussians(rows, centres, weights, gamma, outputs=1)[:, 0]


def gaussian_matrix(rows: np.ndarray, gamma: float) -> np.ndarray:
    """The kernel between each pair of rows."""
    matrix = _gaussians(rows, rows, np.ones(len(rows)), gamma, outputs=len(rows))
    return np.ascontiguousarray(matrix.T)


def _gaussians(
    rows: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float, outputs: int
) -> np.ndarray:
    def add_up(columns: np.ndarray) -> np.ndarray:
        sums = np.zeros((outputs, columns.shape[1]))
        _add_gaussians(columns, centres, weights, gamma, np.zeros(LANES), sums)
        return sums.T

    return map_columns(add_up, rows)


@kernel
def _add_gaussians(
    columns: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    gamma: float,
    squares: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each centre's kernel to its own row of `sums`, or to the only one."""
    width, size = columns.shape
    start = 0
    while start < size:
        lanes = LANES if start + LANES < size else size - start
        for centre in range(len(centres)):
            column = np.uint64(0)
            while column < np.uint64(width - width % 2):  # two a pass save loads and stores
                second = column + np.uint64(1)
                a, b = centres[centre, column], centres[centre, second]
                for lane in range(lanes):
                    row = np.uint64(start + lane)
                    x, y = columns[column, row] - a, columns[second, row] - b
                    squares[lane] += x * x + y * y
                column += np.uint64(2)
            if width % 2:
                a = centres[centre, column]
                for lane in range(lanes):
                    x = columns[column, np.uint64(start + lane)] - a
                    squares[lane] += x * x
            weight, output = weights[centre], np.uint64(centre % len(sums))
            for lane in range(lanes):
                sums[output, np.uint64(start + lane)] += weight * _decay(gamma * squares[lane])
                squares[lane] = 0.0
        start += LANES


@kernel
def _decay(exponent: float) -> float:
    """exp(-exponent) to within 1e-10, as the 256th power of a Taylor series.

    Unlike a call to `exp`, this vectorises. It levels off at about 1e-56.
    """
    t = exponent / 256 if exponent < 128 else 0.5
    root = (1 - t) + t * t * (1 / 2 - t * (1 / 6) + t * t * (1 / 24))
    for _ in range(8):
        root *= root
    return root
