"""Rows on the map, as small images of palette numbers that the browser colours."""

import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
from bokeh.palettes import interp_palette

from workbench.compute import import_with_numba_cache
from workbench.views import theme
from workbench.views.region import Window

SCORE_COLOURS = interp_palette(("#6fb9b4", "#3f86b8", "#5b46a0", "#3b0b45"), 24)
OPACITIES = ("8c", "a0", "b4", "c8", "dc", "ee", "ff")
_CLEAR = "#00000000"
warm = threading.Event()
GREYS = (theme.UNSELECTED,) * len(SCORE_COLOURS)


def palette(colours: tuple[str, ...]) -> list[str]:
    """Return the palette for `shade`: nothing, then each colour from sparse to dense."""
    return [_CLEAR, *(colour[:7] + opacity for colour in colours for opacity in OPACITIES)]


@dataclass(frozen=True, eq=False)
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
    """Return `palette` numbers: a pixel has its top score's colour, denser with more rows."""
    ds = import_with_numba_cache("datashader")  # slow, and the export needs only the colours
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
    density = np.minimum(np.log2(counts).astype(int), len(OPACITIES) - 1)
    sparse = counts.sum() < 2_000
    levels = scale.levels(pixels["top"].to_numpy()[lit])
    # An anomaly is alone in its pixel, and must not fade for that.
    density = np.maximum(density, np.maximum(levels // 3, 4 * sparse).clip(max=len(OPACITIES) - 1))
    image[lit] = 1 + levels * len(OPACITIES) + density
    return _spread(image, 3 if sparse else 2 if len(counts) < 10_000 else 1)


def warm_up() -> None:
    """Datashader takes seconds to import and compile, at its first use in each process."""
    point = np.zeros(1, np.float32)
    shade(point, point, point, ColourScale.of(point), Window(-1, 1, -1, 1), 1)
    warm.set()


def _spread(image: np.ndarray, radius: int) -> np.ndarray:
    """Grow pixels into discs, the higher score on top. Datashader's own takes 3 s to compile."""
    padded, grown = np.pad(image, radius), image.copy()
    height, width = image.shape
    for down, right in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if (down - radius) ** 2 + (right - radius) ** 2 <= radius**2 + radius - 1:
            np.maximum(grown, padded[down : down + height, right : right + width], out=grown)
    return grown
