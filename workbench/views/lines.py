"""The lines of parallel coordinates as one image, at a cost that barely grows with the rows.

Rows are counted by their pair of levels on neighbouring axes, and each pair is drawn once.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from workbench.compute import kernel, map_threads
from workbench.views.axes import LEVELS

SHADES = 64


def draw_lines(
    levels: Sequence[np.ndarray], positions: np.ndarray, width: int, height: int
) -> np.ndarray:
    """Palette numbers under SHADES, 0 where no line passes, from the first axis to the last."""
    gap = max(2, width // (len(levels) - 1))
    most = np.log(max(len(positions), 8))

    def draw_gap(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        counts, ink = np.zeros((LEVELS, LEVELS), np.int32), np.zeros((gap, height + 1), np.int32)
        _add_lines(*pair, positions, counts, ink)
        with np.errstate(divide="ignore"):
            darkness = np.log(ink[:, :height].astype(np.float32)) * np.float32((SHADES - 2) / most)
        return np.clip(darkness + 1, 0, SHADES - 1).astype(np.uint8)

    return np.ascontiguousarray(np.vstack(map_threads(draw_gap, pairwise(levels))).T)


@kernel
def _add_lines(
    left: np.ndarray, right: np.ndarray, positions: np.ndarray, counts: np.ndarray, ink: np.ndarray
) -> None:
    """Count the lines through each pixel of `ink`, which is (across, up) with one spare row."""
    for row in positions:
        counts[left[row], right[row]] += 1
    width, height = ink.shape[0], ink.shape[1] - 1
    step = height / LEVELS
    for start in range(LEVELS):
        for end in range(LEVELS):
            count = counts[start, end]
            if count == 0:
                continue
            # A line covers a run of each column. Only the run's ends are marked, and summed below.
            first, slope = (start + 0.5) * step, (end - start) * step / (width - 1)
            before = int(first)
            for across in range(width):
                after = int(first + slope * min(across + 0.5, width - 1))
                ink[across, min(before, after)] += count
                ink[across, max(max(before, after), min(before, after) + 1)] -= count
                before = after
    for across in range(width):
        for up in range(1, height):
            ink[across, up] += ink[across, up - 1]
