"""Rank against rank for the pair in focus: which rows does one find that the other does not?"""

from typing import NamedTuple

import numpy as np
from bokeh import events, models

from workbench.state.selection import COMPONENTS, PICK
from workbench.views import theme
from workbench.views.compare import barcodes
from workbench.views.compare.comparison import Comparison, ComparisonPane, Side
from workbench.views.compare.interactive import Interactive
from workbench.views.compare.rankings import LISTED, NO_PAIR
from workbench.views.formats import cell_text
from workbench.views.frame_size import FrameSize
from workbench.views.html import Action, Html, button, line
from workbench.views.raster import GREYS, SCORE_COLOURS, ColourScale, Layer, shade
from workbench.views.region import Window, in_box
from workbench.views.scatter import LABEL_MARKS

OWNER = "rank-scatter"
_MARGIN = 0.06
_EDGE = -np.log10(LISTED + 0.5)  # between the listed rows and the rest


class Brush(NamedTuple):
    """The box, and the pair that it was drawn on. Its rows stay selected for any other pair."""

    names: list[str]
    box: Window


def place(ranks: np.ndarray) -> np.ndarray:
    """Ranks from 0 on a log axis that ends, at 0, with the most anomalous row."""
    return -np.log10(ranks + 1, dtype=np.float32)


class RankScatter(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._far = float(place(np.array(len(self.table.frame)))) - _MARGIN
        self._pair: tuple[Side, Side] | None = None
        self._x = self._y = np.zeros(0, np.float32)
        self._top = Interactive(
            self.link, "rank-scatter", {"only": self._select_only}, sizing_mode="stretch_width"
        )
        self._plot = self._build()
        self._size = FrameSize(self._plot, (480, 420), self.link, "tabs")
        key = theme.legend(
            theme.ramp(SCORE_COLOURS, "combined score: low", "high"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            *barcodes.label_key(),
            theme.swatch(theme.MUTED, f"in a top {LISTED}", "○"),
        )
        self.layout = theme.card(self._top, self._plot, Html().show(key))
        comparison.on(self._paint, "selection", "ranking", "labels", "tabs")

    def _build(self) -> models.Plot:
        box = models.BoxSelectTool(renderers=[])
        span = (self._far, _MARGIN)
        plot = theme.plot(OWNER, tools=[box], x_range=span, y_range=span, toolbar_location=None)
        plot.toolbar.active_drag = box
        powers = range(int(-self._far) + 1)
        for axis in plot.axis:
            axis.ticker = [-power for power in powers]
            axis.major_label_overrides = {-power: f"{10**power:,}" for power in powers}
            axis.axis_label = models.PlainText(text="")
        self._all = Layer(plot, f"{OWNER}-all", SCORE_COLOURS)
        self._selected = Layer(plot, f"{OWNER}-selected", SCORE_COLOURS)
        far, edge = self._far, _EDGE
        plot.segment(
            x0=[far, far, edge],
            y0=[far, edge, far],
            x1=[0, _MARGIN, edge],
            y1=[0, edge, _MARGIN],
            color=theme.MUTED,
            line_dash="dotted",
        )
        self._outline = theme.source(f"{OWNER}-brush", "x", "y")
        plot.patch("x", "y", source=self._outline, fill_color=None, line_color=theme.INK)
        columns = ("x", "y", "row", "ranks")
        self._top_rows = theme.source(f"{OWNER}-top", *columns)
        self._labelled = theme.source(f"{OWNER}-labels", *columns, "marker", "colour")
        marks = [
            plot.scatter("x", "y", source=self._top_rows, size=7, fill_alpha=0, color=theme.MUTED),
            plot.scatter("x", "y", source=self._labelled, size=10, marker="marker", color="colour"),
        ]
        tips = [("row", "@row"), ("ranks", "@ranks")]
        plot.add_tools(models.HoverTool(renderers=marks, tooltips=tips, limit=3))
        theme.on_box(plot, self.link.gesture(self._select))
        plot.on_event(events.Tap, self.link.gesture(lambda _: self.bench.selection.clear(OWNER)))
        return plot

    def _paint(self) -> None:
        pair, selection = self.comparison.pair, self.bench.selection
        if not self.layout.visible:
            return
        self._plot.visible = pair is not None
        if pair is None:
            self._top.show(theme.heading("Rank against rank", NO_PAIR))
            return
        if pair != self._pair:
            self._take(pair)
        mask = selection.mask(COMPONENTS, PICK)
        if self.changed("all", pair, self.comparison.ranking, self._size.pixels):
            self._shade(self._all, slice(None))
        self._all.recolour(SCORE_COLOURS if mask is None else GREYS)
        self._shade(self._selected, np.arange(0) if mask is None else mask)
        self._paint_marks(*pair, mask)
        clause = selection.clauses.get(OWNER)
        brush = clause.shape if clause else None
        ours = isinstance(brush, Brush) and brush.names == [side.name for side in pair]
        xs, ys = brush.box.outline if brush and ours else ([], [])
        self._outline.data = {"x": xs, "y": ys}

    def _take(self, pair: tuple[Side, Side]) -> None:
        self._pair = pair
        self._x, self._y = (place(side.ranks) for side in pair)
        for axis, side in zip((self._plot.xaxis[0], self._plot.yaxis[0]), pair, strict=True):
            axis.axis_label.text = f"rank in {side.name}"
        count = np.count_nonzero(in_box(self._x, self._y, self._only("0")))
        self._top.show(
            theme.heading(
                "Rank against rank", "Both find the rows at top right. Drag to select rows."
            ),
            line(
                f"In the top {LISTED} of",
                *(
                    button(f"{side.name} only ({count})", "only", at, disabled=not count)
                    for at, side in enumerate(pair)
                ),
            ),
        )

    def _paint_marks(self, left: Side, right: Side, mask: np.ndarray | None) -> None:
        """Rings on the selected ones among either side's top rows, and the labels over them."""
        labels = self.bench.labels.judgements
        top = np.flatnonzero(np.minimum(left.ranks, right.ranks) < LISTED)
        top = top if mask is None else top[mask[top]]
        anomalous = labels.anomalous[-LABEL_MARKS:]
        self._top_rows.data = self._marks(top, left, right)
        self._labelled.data = self._marks(labels.positions[-LABEL_MARKS:], left, right) | {
            "marker": np.where(anomalous, "triangle", "square").tolist(),
            "colour": np.where(anomalous, theme.ANOMALY, theme.NORMAL).tolist(),
        }

    def _marks(self, rows: np.ndarray, left: Side, right: Side) -> dict[str, object]:
        return {
            "x": self._x[rows],
            "y": self._y[rows],
            "row": [cell_text(name) for name in self.table.frame.index[rows]],
            "ranks": [f"{left.ranks[row] + 1:,} and {right.ranks[row] + 1:,}" for row in rows],
        }

    def _shade(self, layer: Layer, rows: slice | np.ndarray) -> None:
        far, scores = self._far, self.comparison.ranking.base
        side = _MARGIN - far
        # `shade` takes square pixels, so the heights are stretched to the frame's shape first.
        width, height = self._size.pixels
        window = Window(far, _MARGIN, far * height / width, _MARGIN * height / width)
        x, y = self._x[rows], self._y[rows] * (height / width)
        image = shade(x, y, scores[rows], ColourScale.of(scores), window, side / width)
        layer.show(image, Window(far, _MARGIN, far, _MARGIN))

    def _only(self, side: str) -> Window:
        """The rows in the top of one side, "0" or "1", and not of the other."""
        inside, outside = (_EDGE, _MARGIN), (self._far, _EDGE)
        return Window(*inside, *outside) if side == "0" else Window(*outside, *inside)

    def _select_only(self, action: Action) -> None:
        self._select(self._only(action.value))

    def _select(self, box: Window) -> None:
        if self._pair is not None:
            brush = Brush([side.name for side in self._pair], box)
            # Selected components would cut the answer down to their top rows. The pair stays.
            self.bench.selection.clear(COMPONENTS)
            self.bench.selection.brush(OWNER, in_box(self._x, self._y, box), brush)
