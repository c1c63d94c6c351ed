"""The regions that people drag on a figure, and which points lie in them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench.compute import kernel, map_blocks


class Window(NamedTuple):
    x0: float
    x1: float
    y0: float
    y1: float

    @classmethod
    def of(cls, bounds: Sequence[Any]) -> "Window":
        """Return the window of a box (x0, y0, x1, y1), dragged in any direction."""
        return cls(*sorted(bounds[::2]), *sorted(bounds[1::2]))

    @classmethod
    def around(cls, x: np.ndarray, y: np.ndarray) -> "Window":
        """Return a window that holds all the points, with a margin."""
        (x0, x1), (y0, y1) = ((float(axis.min()), float(axis.max())) for axis in (x, y))
        margin = 0.04 * max(x1 - x0, y1 - y0) or 1.0
        return cls(x0 - margin, x1 + margin, y0 - margin, y1 + margin)

    @property
    def outline(self) -> tuple[list[float], list[float]]:
        return [self.x0, self.x1, self.x1, self.x0], [self.y0, self.y0, self.y1, self.y1]

    def cut_to(self, other: "Window") -> "Window":
        return Window(
            max(self.x0, other.x0),
            min(self.x1, other.x1),
            max(self.y0, other.y0),
            min(self.y1, other.y1),
        )


def in_box(x: np.ndarray, y: np.ndarray, box: Window) -> np.ndarray:
    return (x >= box.x0) & (x <= box.x1) & (y >= box.y0) & (y <= box.y1)


def in_polygon(x: np.ndarray, y: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    mask = in_box(x, y, Window(xs.min(), xs.max(), ys.min(), ys.max()))
    map_blocks(lambda rows: _keep_inside(x[rows], y[rows], xs, ys, mask[rows]), len(x), 100_000)
    return mask


@kernel
def _keep_inside(
    x: np.ndarray, y: np.ndarray, xs: np.ndarray, ys: np.ndarray, mask: np.ndarray
) -> None:
    """A point is inside if a ray to its right crosses the outline an odd number of times."""
    for row in range(len(mask)):
        if mask[row]:
            inside = False
            for end in range(len(xs)):
                start = end - 1
                if (ys[start] > y[row]) != (ys[end] > y[row]):
                    along = (y[row] - ys[start]) / (ys[end] - ys[start])
                    inside ^= x[row] < xs[start] + along * (xs[end] - xs[start])
            mask[row] = inside
