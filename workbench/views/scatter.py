"""The MDS map of the rows, datashaded and aggregated again on each zoom."""

from typing import Any

import numpy as np
from bokeh import events, models
from markupsafe import Markup

from workbench.ensembles.projection import Projection
from workbench.feedback import highest
from workbench.views import theme
from workbench.views.formats import cell_text
from workbench.views.frame_size import FrameSize
from workbench.views.html import Html, tag
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.raster import GREYS, SCORE_COLOURS, Layer, shade, warm, warm_up
from workbench.views.region import Window, in_box, in_polygon

OWNER = "scatter"
TOP_MARKS = 20
LABEL_MARKS = 2_000  # more would bury the map; those labelled one by one go first
TAP_PIXELS = 10
MAPPED_INLINE_ROWS = 20_000


class Scatter(Pane):
    """Box, lasso and tap select rows. Subclasses may override `tapped`, `paint_marks` and `key`."""

    how_to_read = "Alike rows lie close together. Drag to select, scroll to zoom."
    colours = SCORE_COLOURS

    def __init__(self, link: Link, name: str = "scatter") -> None:
        super().__init__(link)
        self.x = self.y = np.zeros(0, np.float32)
        self._stress = 0.0
        self._extent = Window(-1, 1, -1, 1)
        self._zoom: Window | None = None
        self._top, self._bottom = Html(), Html()
        self.figure = self._build(name)
        self._size = FrameSize(self.figure, (520, 380), link, "viewport")
        self.layout = theme.card(self._top, self.figure, self._bottom)
        self._top.show(theme.heading("Map of the rows", "Placing the rows…"))
        quick = self.bench.ensemble.mapped or len(self.table.frame) <= MAPPED_INLINE_ROWS
        if quick and (warm.is_set() or not link.tab.served):
            self._place(self._prepare())
        else:  # the rest of the page need not wait
            link.background(self._prepare, self._place)

    def tapped(self, position: int | None) -> None:
        if position is None:
            self.bench.selection.clear(OWNER)
        else:
            on_top = (self.x == self.x[position]) & (self.y == self.y[position])
            self.bench.selection.brush(OWNER, on_top)

    def key(self) -> list[Markup]:
        chosen = self.bench.selection.components
        by = (" + ".join(chosen) or "score") if len(chosen) < 3 else f"{len(chosen)} components"
        return [
            theme.ramp(self.colours, f"{by}: low", "high"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            theme.swatch(theme.INK, f"top {TOP_MARKS}", "○"),
            theme.swatch(theme.ANOMALY, "anomaly", "▲"),
            theme.swatch(theme.NORMAL, "normal", "■"),
            theme.swatch(theme.INK, "in review", "✛"),
        ]

    def paint_marks(self) -> None:
        labels = self.bench.labels.judgements
        shown = np.argsort(labels.single, kind="stable")[-LABEL_MARKS:]
        anomalous = labels.anomalous[shown]
        self.labelled.data = self.marks(labels.positions[shown]) | {
            "marker": np.where(anomalous, "triangle", "square").tolist(),
            "colour": np.where(anomalous, theme.ANOMALY, theme.NORMAL).tolist(),
            "size": np.where(anomalous, 11, 7).astype(np.uint8),
        }

    def marks(self, positions: np.ndarray) -> dict[str, Any]:
        """Source columns for rows drawn as marks, with what their tooltips say."""
        return {
            "x": self.x[positions],
            "y": self.y[positions],
            "row": [cell_text(name) for name in self.table.frame.index[positions]],
            "score": self.link.ranking.scores[positions].astype(np.float32),
        }

    def nearest(self, x: float, y: float) -> int | None:
        """The position of the row under the pointer, if there is one."""
        reach = TAP_PIXELS * self._pixel()
        near = np.flatnonzero(
            in_box(self.x, self.y, Window(x - reach, x + reach, y - reach, y + reach))
        )
        distances = np.hypot(self.x[near] - x, self.y[near] - y)
        return int(near[distances.argmin()]) if len(near) else None

    def _build(self, name: str) -> Any:
        box, wheel = models.BoxSelectTool(renderers=[]), models.WheelZoomTool(zoom_on_axis=False)
        lasso = models.LassoSelectTool(renderers=[], continuous=False)
        tools = [box, lasso, models.PanTool(), wheel, models.ResetTool()]
        no_axes = {"x_axis_type": None, "y_axis_type": None}
        # On Describe, a second tap on a row takes its label off.
        plot = theme.plot(name, tags=[theme.TAPS_TOGGLE], tools=tools, match_aspect=True, **no_axes)
        plot.toolbar.update(active_drag=box, active_scroll=wheel)

        self._corners = theme.source(f"{name}-corners", "x", "y")
        corners = plot.scatter("x", "y", source=self._corners, fill_color=None, line_color=None)
        for axis in (plot.x_range, plot.y_range):
            axis.update(renderers=[corners], range_padding=0)

        self._all = Layer(plot, f"{name}-all", self.colours)
        self._selected = Layer(plot, f"{name}-selected", self.colours)
        self._outline = theme.source(f"{name}-brush", "x", "y")
        plot.patch(
            "x",
            "y",
            source=self._outline,
            fill_color=None,
            line_color=theme.INK,
            line_dash="dashed",
        )
        marks = ("x", "y", "row", "score")
        self._top_rows, self._focus = (
            theme.source(f"{name}-top", *marks),
            theme.source(f"{name}-focus", *marks),
        )
        self.labelled = theme.source(f"{name}-labels", *marks, "marker", "colour", "size")
        top = plot.scatter(
            "x", "y", source=self._top_rows, size=11, fill_alpha=0, line_color=theme.INK
        )
        labelled = plot.scatter(
            "x",
            "y",
            source=self.labelled,
            size="size",
            marker="marker",
            fill_color="colour",
            line_color="white",
        )
        plot.scatter(
            "x", "y", source=self._focus, size=26, marker="cross", line_width=1.5, color=theme.INK
        )
        tips = [("row", "@row"), ("score", "@score{0.000}")]
        plot.add_tools(
            models.HoverTool(renderers=[top, labelled], tooltips=tips, visible=False, limit=3)
        )

        theme.on_box(plot, self.link.gesture(self._boxed))
        plot.on_event(events.SelectionGeometry, self.link.gesture(self._lassoed))
        plot.on_event(events.Tap, self.link.gesture(self._tapped))
        plot.on_event(events.RangesUpdate, self._zoomed)
        return plot

    def _prepare(self) -> tuple[Projection, np.ndarray]:
        placed = self.bench.ensemble.map()
        warm_up()
        return placed

    def _place(self, placed: tuple[Projection, np.ndarray]) -> None:
        projection, places = placed
        self.x, self.y = np.ascontiguousarray(places.T)
        self._stress = projection.stress
        (x0, x1), (y0, y1) = ((float(axis.min()), float(axis.max())) for axis in (self.x, self.y))
        margin = 0.04 * max(x1 - x0, y1 - y0) or 1.0
        self._extent = Window(x0 - margin, x1 + margin, y0 - margin, y1 + margin)
        self._corners.data = {"x": self._extent[:2], "y": self._extent[2:]}
        self._top.show(theme.heading("Map of the rows", self.how_to_read))
        self.link.on(self._paint_rows, "ranking", "selection", "viewport")
        self.link.on(self.paint_marks, "labels", "ranking", "rules")
        self.link.on(self._paint_focus, "review", "ranking")

    def _boxed(self, box: Window) -> None:
        if len(self.x):
            self.bench.selection.brush(OWNER, in_box(self.x, self.y, box), box.outline)

    def _lassoed(self, event: events.SelectionGeometry) -> None:
        shape = event.geometry
        if event.final and shape["type"] == "poly" and len(shape["x"]) > 2 and len(self.x):
            xs, ys = np.array(shape["x"], float), np.array(shape["y"], float)
            self.bench.selection.brush(OWNER, in_polygon(self.x, self.y, xs, ys), (xs, ys))

    def _tapped(self, event: events.Tap) -> None:
        self.tapped(self.nearest(event.x, event.y))

    def _zoomed(self, event: events.RangesUpdate) -> None:
        self._zoom = Window(event.x0, event.x1, event.y0, event.y1)
        self.link.touch("viewport")

    def _pixel(self) -> float:
        """The side of one screen pixel on the map."""
        view, (width, height) = self._zoom or self._extent, self._size.pixels
        return max((view.x1 - view.x0) / width, (view.y1 - view.y0) / height)

    def _paint_rows(self) -> None:
        selection, (scores, scale) = self.bench.selection, self.link.colouring()
        if self.changed("legend", *selection.components):
            self._paint_legend()
        if self.changed("all", scale, self._zoom, self._size.pixels):
            self._shade(self._all, slice(None))
        mask, clause = selection.mask(), selection.clauses.get(OWNER)
        self._all.recolour(self.colours if mask is None else GREYS)
        self._shade(self._selected, None if mask is None else np.flatnonzero(mask))
        self._top_rows.data = self.marks(highest(scores, TOP_MARKS, mask))
        xs, ys = clause.shape if clause and clause.shape else ([], [])
        self._outline.data = {"x": xs, "y": ys}

    def _paint_focus(self) -> None:
        focus = self.bench.review.focus
        self._focus.data = self.marks(np.array([] if focus is None else [focus], int))

    def _paint_legend(self) -> None:
        stress = (
            "How far the map's distances are from the true ones: 0 is exact, over 0.3 is rough."
        )
        self._bottom.show(
            theme.legend(
                *self.key(),
                tag("span", f"stress {self._stress:.2f}", title=stress),
            )
        )

    def _shade(self, layer: Layer, rows: slice | np.ndarray | None) -> None:
        window = (self._zoom or self._extent).cut_to(self._extent)
        if rows is None or window.x0 >= window.x1 or window.y0 >= window.y1:
            layer.clear()
        else:
            (scores, scale), x, y = self.link.colouring(), self.x[rows], self.y[rows]
            layer.show(shade(x, y, scores[rows], scale, window, self._pixel()), window)
