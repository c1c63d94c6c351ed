"""The barcode plot: each column as a strip, with a thin line for each row's value."""

from typing import Any

import numpy as np
from bokeh import models
from markupsafe import Markup

from workbench.views import theme
from workbench.views.axes import BOTTOM, LEVELS, Axis, CategoryAxis
from workbench.views.describe.attention import HIGHLIGHTED, HOVERED, Attention
from workbench.views.lines import SHADES
from workbench.views.link import Link
from workbench.views.parallel import ParallelCoordinates

WIDTH = 0.3
"""Of a strip, in gaps between axes. It stands left of its axis, clear of the tick labels."""
STEPS = 10  # image columns to a gap


class Barcode(ParallelCoordinates):
    title = "Values"
    how_to_read = "A thin line for each row's value. Drag along a strip to keep a range."
    most_columns = 9  # a date must fit between two strips

    def __init__(self, link: Link, attention: Attention) -> None:
        self._attention = attention
        self._highlighted = theme.source("barcode-highlighted", "left", "right", "y")
        self._tips = theme.source("barcode-tips", "x", "bottom", "top", "column", "place")
        super().__init__(link, name="barcode")
        plot, drawn = self.figure, list(self.figure.renderers)
        brushes = next(each for each in drawn if each.data_source.name == "barcode-brushes")
        brushes.glyph.update(fill_color=None, line_color=theme.INK)  # orange means a rule here
        lit = plot.segment(
            "left", "y", "right", "y", source=self._highlighted, color=HIGHLIGHTED, line_width=1.5
        )
        tips = plot.vbar("x", WIDTH, "top", "bottom", source=self._tips, color=None)
        plot.renderers = [*drawn[:2], lit, tips, *drawn[2:]]  # over the images, under the red line
        plot.add_tools(
            models.HoverTool(
                renderers=[tips], tooltips="@column: @place", point_policy="follow_mouse", limit=1
            )
        )
        link.on(self._paint_hovered, "hover")
        link.on(self._paint_highlighted, "highlight", "rules")

    def key(self) -> list[Markup]:
        density, unselected, *_, tails = super().key()
        marks = (
            theme.swatch(HOVERED, "pointed at", "━"),
            theme.swatch(HIGHLIGHTED, "highlighted rule", "━"),
        )
        return [density, unselected, *marks, theme.swatch(theme.INK, "brush", "▯"), tails]

    def image(self, positions: np.ndarray) -> dict[str, list[Any]]:
        if not len(positions):
            return {"image": [], "x": [], "dw": []}
        everything = len(positions) == len(self.table.frame)
        counts = np.column_stack(
            [axis.counts if everything else _counts(axis, positions) for axis in self.axes]
        )
        shades = np.ceil((SHADES - 1) * np.log1p(counts) / np.log1p(counts.max()))
        # No more lines than the screen has pixels, or the browser would drop some.
        lines = min(LEVELS, int(0.9 * self._size.pixels[1]))
        shades = np.maximum.reduceat(shades, np.arange(lines) * LEVELS // lines)
        image = np.zeros((lines, len(self.axes), STEPS), np.uint8)
        image[:, :, : round(WIDTH * STEPS)] = shades[:, :, None]
        return {"image": [image.reshape(lines, -1)], "x": [-WIDTH], "dw": [len(self.axes)]}

    def paint_rows(self) -> None:
        if self.changed("tips", *self.axes):
            self._paint_tips()
            self._paint_hovered()
            self._paint_highlighted()

    def _paint_hovered(self) -> None:
        row = self._attention.hovered
        heights = [] if row is None else [_height(axis.levels[row]) for axis in self.axes]
        self.row_lines.data = {
            "xs": [[at - WIDTH - 0.04, at + 0.02] for at in range(len(heights))],
            "ys": [[height] * 2 for height in heights],
            "colour": [HOVERED] * len(heights),
            "width": [2.5] * len(heights),
            "alpha": [1.0] * len(heights),
        }

    def _paint_highlighted(self) -> None:
        rows = self._attention.highlighted_rows()
        at, levels = np.nonzero([_counts(axis, rows) for axis in self.axes])
        self._highlighted.data = {"left": at - WIDTH, "right": at, "y": _height(levels)}

    def _paint_tips(self) -> None:
        """Each line owns the heights that are nearer to it than to the next."""
        tips: dict[str, list[Any]] = {name: [] for name in self._tips.data}
        for at, axis in enumerate(self.axes):
            levels = np.flatnonzero(axis.counts)
            edges = [0.0, *_height((levels[1:] + levels[:-1]) / 2), 1.0]
            tips["x"] += [at - WIDTH / 2] * len(levels)
            tips["bottom"] += edges[:-1]
            tips["top"] += edges[1:]
            tips["column"] += [axis.name] * len(levels)
            tips["place"] += _places(axis, levels, axis.counts[levels])
        self._tips.data = tips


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
