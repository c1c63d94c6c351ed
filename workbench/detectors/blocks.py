"""Scoring a block of rows at a time.

Kernels take a block column by column and loop over its rows innermost. Each row is then one lane
of a vector: the loop is fast, and a row's arithmetic is the same in any batch, unlike in BLAS.
"""

from collections.abc import Callable

import numpy as np

from workbench.compute import kernel, map_blocks

LANES = 256
"""Rows that a kernel works on at once: their running sums stay in the first-level cache."""


def map_columns(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """`function` of each block of `rows`, given as float64 (columns, rows), joined by row."""
    # Odd multiples of 8: a power of two would put every column in the same cache set.
    size = int(np.clip(len(rows) // 8, 248, 4000)) // 16 * 16 + 8

    def run(block: slice) -> np.ndarray:
        return function(np.array(rows[block].T, np.float64, order="C"))

    return np.concatenate(map_blocks(run, len(rows), size) or [run(slice(0))])


def multiply(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix @ columns`, summed in a fixed order."""
    product = np.zeros((len(matrix), columns.shape[1]))
    _add_product(np.array(matrix, np.float64, order="C"), columns, product)
    return product


@kernel
def _add_product(matrix: np.ndarray, columns: np.ndarray, product: np.ndarray) -> None:
    width, size = columns.shape
    start = 0
    while start < size:
        lanes = LANES if start + LANES < size else size - start
        for output in range(len(matrix)):
            column = 0
            while column < width:
                one = np.uint64(column)
                two = np.uint64(column + (column + 1 < width))
                three = np.uint64(column + 2 * (column + 2 < width))
                a = matrix[output, one]
                b = matrix[output, two] if two > one else 0.0
                c = matrix[output, three] if three > one else 0.0
                column += 3  # three a pass save loads and stores
                if a == 0 and b == 0 and c == 0:
                    continue
                for lane in range(lanes):
                    row = np.uint64(start + lane)
                    total = product[output, row] + a * columns[one, row]
                    product[output, row] = total + b * columns[two, row] + c * columns[three, row]
        start += LANES
