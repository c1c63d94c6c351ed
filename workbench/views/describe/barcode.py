"""The barcode plot: each column as a strip, with a thin line for each row's value."""

from typing import Any, ClassVar

import holoviews as hv
import numpy as np
from markupsafe import Markup

from workbench.views import theme
from workbench.views.axes import BOTTOM, LEVELS, Axis, CategoryAxis
from workbench.views.describe.attention import HIGHLIGHTED, HOVERED, Attention
from workbench.views.figures import hover, marks
from workbench.views.lines import SHADES
from workbench.views.link import Link
from workbench.views.parallel import ParallelCoordinates
from workbench.views.region import Window

WIDTH = 0.3
"""Of a strip, in gaps between axes. It stands left of its axis, clear of the tick labels."""
STEPS = 10  # image columns to a gap
_TIPS = hover(("column", "@column"), ("line", "@place"), point_policy="follow_mouse")


class Barcode(ParallelCoordinates):
    title = "Values"
    how_to_read = "A thin line for each row's value. Drag along a strip to keep a range."
    most_columns = 9  # a date must fit between two strips
    brush_style: ClassVar = {"fill_alpha": 0, "line_color": theme.INK}  # orange means a rule here

    def __init__(self, link: Link, attention: Attention) -> None:
        self._attention = attention
        super().__init__(link, "barcode", link.bench.rules, attention)

    def key(self) -> list[Markup]:
        density, unselected, *_, tails = super().key()
        lines = (
            theme.swatch(HOVERED, "pointed at", "━"),
            theme.swatch(HIGHLIGHTED, "highlighted rule", "━"),
        )
        return [density, unselected, *lines, theme.swatch(theme.INK, "brush", "▯"), tails]

    def picture(self, positions: np.ndarray) -> tuple[np.ndarray, Window]:
        everything = len(positions) == len(self.table.frame)
        counts = np.column_stack(
            [axis.counts if everything else _counts(axis, positions) for axis in self.axes]
        )
        shades = np.ceil((SHADES - 1) * np.log1p(counts) / np.log1p(counts.max()))
        # No more lines than the screen has pixels, or the browser would drop some.
        lines = min(LEVELS, int(0.9 * self.figure.pixels[1]))
        shades = np.maximum.reduceat(shades, np.arange(lines) * LEVELS // lines)
        image = np.zeros((lines, len(self.axes), STEPS), np.uint8)
        image[:, :, : round(WIDTH * STEPS)] = shades[:, :, None]
        return image.reshape(lines, -1), Window(-WIDTH, len(self.axes) - WIDTH, 0, 1)

    def row_marks(self) -> list[hv.Element]:
        keep, attention = self.figure.keep, self._attention
        rules = (self.bench.rules.version, *attention.highlighted)
        row = attention.hovered
        levels = np.array([] if row is None else [axis.levels[row] for axis in self.axes])
        at = np.arange(len(levels))
        return [
            keep("highlighted", self._highlighted, *self.axes, *rules),
            keep("tips", self._tips, *self.axes),
            _dashes("hovered", at - WIDTH - 0.04, at + 0.02, levels, color=HOVERED, line_width=2.5),
        ]

    def _highlighted(self) -> hv.Element:
        rows = self._attention.highlighted_rows()
        at, levels = np.nonzero([_counts(axis, rows) for axis in self.axes])
        return _dashes("highlighted", at - WIDTH, at, levels, color=HIGHLIGHTED, line_width=1.5)

    def _tips(self) -> hv.Element:
        """Return unseen boxes, each over the heights that are nearest to one line."""
        tips: dict[str, list[Any]] = {x: [] for x in ("x0", "y0", "x1", "y1", "column", "place")}
        for at, axis in enumerate(self.axes):
            levels = np.flatnonzero(axis.counts)
            edges = [0.0, *_height((levels[1:] + levels[:-1]) / 2), 1.0]
            tips["x0"] += [at - WIDTH] * len(levels)
            tips["x1"] += [at] * len(levels)
            tips["y0"] += edges[:-1]
            tips["y1"] += edges[1:]
            tips["column"] += [axis.name] * len(levels)
            tips["place"] += _places(axis, levels, axis.counts[levels])
        return marks(hv.Rectangles, "tips", tips, alpha=0, tools=[_TIPS])


def _dashes(group: str, left: Any, right: Any, levels: np.ndarray, **style: object) -> hv.Element:
    ends = {"x0": left, "y0": _height(levels), "x1": right, "y1": _height(levels)}
    return marks(hv.Segments, group, ends, **style)


def _counts(axis: Axis, rows: np.ndarray) -> np.ndarray:
    return np.bincount(axis.levels[rows], minlength=LEVELS)


def _height(level: Any) -> Any:
    return (level + 0.5) / LEVELS


def _places(axis: Axis, levels: np.ndarray, counts: np.ndarray) -> list[str]:
    """Where each line stands among the rows, in words."""
    shares, gap = counts / counts.sum(), _height(levels) < BOTTOM / 2
    if isinstance(axis, CategoryAxis):
        texts = [f"{share:.1%} of rows" for share in shares]
    else:
        below = np.cumsum(counts * ~gap) / max(1, counts[~gap].sum())
        texts = [f"percentile {100 * share:.1f}" for share in below]
    return [f"missing in {shares[0]:.1%} of rows", *texts[1:]] if gap[0] else texts
