"""Rows on the map, as small images of palette numbers that the browser colours."""

from dataclasses import dataclass
from typing import NamedTuple

import datashader as ds
import numpy as np
import pandas as pd
from bokeh.palettes import interp_palette

from workbench.compute import kernel, map_blocks

SCORE_COLOURS = interp_palette(("#6fb9b4", "#3f86b8", "#5b46a0", "#3b0b45"), 24)
_OPACITIES = ("8c", "a0", "b4", "c8", "dc", "ee", "ff")
_CLEAR = "#00000000"


def shades(colours: tuple[str, ...]) -> list[str]:
    """The palette of `shade`: nothing, then each colour from sparse to dense."""
    return [_CLEAR, *(colour[:7] + opacity for colour in colours for opacity in _OPACITIES)]


class Window(NamedTuple):
    x0: float
    x1: float
    y0: float
    y1: float

    def cut_to(self, other: "Window") -> "Window":
        return Window(
            max(self.x0, other.x0),
            min(self.x1, other.x1),
            max(self.y0, other.y0),
            min(self.y1, other.y1),
        )


@dataclass(frozen=True)
class ColourScale:
    """Spends the colours on the top of the ranking, where the anomalies are."""

    edges: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> "ColourScale":
        sample = scores[:: max(1, len(scores) // 50_000)]
        above = np.geomspace(0.6, max(0.001, min(0.1, 3 / len(scores))), len(SCORE_COLOURS) - 1)
        return cls(np.quantile(sample, 1 - above))

    def levels(self, scores: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, scores)


def shade(
    x: np.ndarray,
    y: np.ndarray,
    scores: np.ndarray,
    scale: ColourScale,
    window: Window,
    pixel: float,
) -> np.ndarray:
    """An image for `shades`. A pixel has its top score's colour, and is denser with more rows."""
    width = int(np.clip(round((window.x1 - window.x0) / pixel), 2, 2000))
    height = int(np.clip(round((window.y1 - window.y0) / pixel), 2, 2000))
    image = np.zeros((height, width), np.uint8)
    if not len(x):
        return image
    # One dtype throughout: Datashader compiles again for each, and cannot cache the result.
    points = pd.DataFrame({"x": x, "y": y, "score": scores}, dtype=np.float32, copy=False)
    canvas = ds.Canvas(width, height, x_range=window[:2], y_range=window[2:])
    pixels = canvas.points(points, "x", "y", ds.summary(rows=ds.count(), top=ds.max("score")))
    rows = pixels["rows"].to_numpy()
    lit = rows > 0
    counts = rows[lit]
    density = np.minimum(np.log2(counts).astype(int), len(_OPACITIES) - 1)
    sparse = counts.sum() < 2_000
    levels = scale.levels(pixels["top"].to_numpy()[lit])
    # An anomaly is alone in its pixel, and must not fade for that.
    density = np.maximum(density, np.maximum(levels // 3, 4 * sparse).clip(max=len(_OPACITIES) - 1))
    image[lit] = 1 + levels * len(_OPACITIES) + density
    return _spread(image, 3 if sparse else 2 if len(counts) < 10_000 else 1)


def _spread(image: np.ndarray, radius: int) -> np.ndarray:
    """Grow pixels into discs, the higher score on top. Datashader's own takes 3 s to compile."""
    padded, grown = np.pad(image, radius), image.copy()
    height, width = image.shape
    for down, right in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if (down - radius) ** 2 + (right - radius) ** 2 <= radius**2 + radius - 1:
            np.maximum(grown, padded[down : down + height, right : right + width], out=grown)
    return grown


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
