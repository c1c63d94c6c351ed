"""The MDS map of the rows, datashaded and aggregated again on each zoom."""

from functools import cached_property
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn
import param
from markupsafe import Markup

from workbench.ensembles.projection import Projection
from workbench.feedback import highest
from workbench.views import theme
from workbench.views.figures import Figure, hover, image, marks, recolour
from workbench.views.formats import cell_text
from workbench.views.link import Dependency, Link
from workbench.views.markup import Html, tag
from workbench.views.pane import Pane
from workbench.views.raster import GREYS, SCORE_COLOURS, palette, shade, warm, warm_up
from workbench.views.region import Window, in_box, in_polygon

OWNER = "scatter"
TOP_MARKS = 20
LABEL_MARKS = 2_000  # more would bury the map; those labelled one by one go first
TAP_PIXELS = 10
MAPPED_INLINE_ROWS = 20_000
LABEL_STYLE = {"marker": "marker", "size": "size", "fill_color": "colour", "line_color": "white"}
_TIPS = hover(("row", "@row"), ("score", "@score{0.000}"), limit=3)
_STRESS = "How far the map's distances are from the true ones: 0 is exact, over 0.3 is rough."


class Scatter(Pane):
    """Box, lasso and tap select rows. Subclasses may override `tapped`, `row_marks` and `key`."""

    stress = param.Number(None, doc="The map's stress, once the rows have been placed.")
    how_to_read = "Alike rows lie close together. Drag to select, scroll to zoom."
    colours = SCORE_COLOURS

    def __init__(
        self, link: Link, name: str = "scatter", *dependencies: Dependency, **options: Any
    ) -> None:
        super().__init__(link)
        self.x = self.y = np.zeros(0, np.float32)
        self.extent = Window(*[np.nan] * 4)
        state = (link.param.ranking, self.bench.selection, self.bench.labels, self.bench.review)
        self.figure = Figure(
            link,
            name,
            self._draw,
            *state,
            self.param.stress,
            *dependencies,
            extent=lambda: self.extent,
            on_box=lambda box: self._brush(in_box(self.x, self.y, box), box.outline),
            on_lasso=lambda xs, ys: self._brush(in_polygon(self.x, self.y, xs, ys), (xs, ys)),
            on_tap=lambda x, y: self.tapped(self.nearest(x, y)),
            taps_toggle=True,  # on Describe, a second tap on a row takes its label off
            zoom=True,
            pixels=(520, 380),
            xaxis=None,
            yaxis=None,
            **options,
        )
        self.place_rows()

    @cached_property
    def layout(self) -> pn.Column:  # type: ignore[override]
        top, bottom = Html(), Html()

        def paint() -> None:
            placed = self.stress is not None
            how = self.how_to_read if placed else "Placing the rows…"
            top.show(theme.heading("Map of the rows", how))
            stress = tag("span", f"stress {self.stress:.2f}", title=_STRESS) if placed else ""
            bottom.show(theme.legend(*self.key(), stress))

        self.link.on(paint, self.param.stress, self.bench.selection)
        return theme.card(top, self.figure.render(), bottom)

    def place_rows(self) -> None:
        """Put the rows on the map, on a worker if the rest of the page would have to wait."""
        quick = self.bench.ensemble.mapped or len(self.table.frame) <= MAPPED_INLINE_ROWS
        if not self.link.tab.live or (quick and (warm.is_set() or not self.link.tab.served)):
            self._place(self._prepare())
        else:
            self.link.background(self._prepare, self._place)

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

    def row_marks(self) -> list[hv.Element]:
        """Return the layers that mark single rows, over the images."""
        selection, (scores, scale) = self.bench.selection, self.link.colouring()
        inputs = (self.stress, self.link.ranking)

        def top() -> hv.Element:
            rows = self.columns_of(highest(scores, TOP_MARKS, selection.mask()))
            ring = {"size": 11, "fill_alpha": 0, "line_color": theme.INK}
            return marks(hv.Points, "top", rows, tools=[_TIPS], **ring)

        return [
            self.figure.keep("top", top, *inputs, scale, *selection.signature()),
            self.figure.keep("labels", self._labelled, *inputs, self.bench.labels.version),
        ]

    def places(self, positions: np.ndarray | int | None) -> dict[str, Any]:
        """Return the x and y of some rows, or of one. There are none until the map is ready."""
        rows = np.arange(0) if positions is None or not len(self.x) else np.atleast_1d(positions)
        return {"x": self.x[rows], "y": self.y[rows]}

    def columns_of(self, positions: np.ndarray, **more: np.ndarray) -> dict[str, Any]:
        """Return the places of some rows, what their tooltips say, and `more` about each."""
        columns = self.places(positions) | more
        columns["row"] = [cell_text(name) for name in self.table.frame.index[positions]]
        columns["score"] = self.link.ranking.scores[positions].astype(np.float32)
        return {name: values[: len(columns["x"])] for name, values in columns.items()}

    def nearest(self, x: float, y: float) -> int | None:
        """Return the position of the row under the pointer, if there is one."""
        reach = TAP_PIXELS * self._pixel()
        near = np.flatnonzero(
            in_box(self.x, self.y, Window(x - reach, x + reach, y - reach, y + reach))
        )
        distances = np.hypot(self.x[near] - x, self.y[near] - y)
        return int(near[distances.argmin()]) if len(near) else None

    def _prepare(self) -> tuple[Projection, np.ndarray]:
        placed = self.bench.ensemble.map()
        warm_up()
        return placed

    def _place(self, placed: tuple[Projection, np.ndarray]) -> None:
        projection, places = placed
        self.x, self.y = np.ascontiguousarray(places.T)
        self.extent = Window.around(self.x, self.y)
        self.stress = projection.stress

    def _brush(self, mask: np.ndarray, outline: object) -> None:
        if len(self.x):
            self.bench.selection.brush(OWNER, mask, outline)

    def _pixel(self) -> float:
        """Return the side of one screen pixel on the map."""
        view, (width, height) = self.figure.view or self.extent, self.figure.pixels
        return max((view.x1 - view.x0) / width, (view.y1 - view.y0) / height)

    def _draw(self) -> list[hv.Element]:
        keep, selection, focus = self.figure.keep, self.bench.selection, self.bench.review.focus
        mask, clause = selection.mask(), selection.clauses.get(OWNER)
        inputs = (self.stress, self.link.colouring()[1], self.figure.view, self.figure.pixels)
        window = (self.figure.view or self.extent).cut_to(self.extent)

        def selected() -> hv.Element:
            pixels = None if mask is None else self._shade(np.flatnonzero(mask), window)
            return image("selected", pixels, window, palette(self.colours))

        def outline() -> hv.Element:
            xs, ys = clause.shape if clause and clause.shape else ([], [])
            closed = {"x": np.append(xs, xs[:1]), "y": np.append(ys, ys[:1])}
            style = {"color": theme.INK, "line_dash": "dashed", "line_width": 1}
            return marks(hv.Curve, "brush", closed, **style)

        def cross() -> hv.Element:
            style = {"size": 26, "marker": "cross", "line_width": 1.5, "color": theme.INK}
            return marks(hv.Points, "focus", self.places(focus), **style)

        every = keep("all", lambda: image("all", self._shade(slice(None), window), window), *inputs)
        return [
            recolour(every, palette(self.colours if mask is None else GREYS)),
            keep("selected", selected, *inputs, *selection.signature()),
            keep("brush", outline, clause),
            *self.row_marks(),
            keep("focus", cross, self.stress, focus),
        ]

    def _labelled(self) -> hv.Element:
        labels = self.bench.labels.judgements
        shown = np.argsort(labels.single, kind="stable")[-LABEL_MARKS:]
        anomalous = labels.anomalous[shown]
        columns = self.columns_of(
            labels.positions[shown],
            marker=np.where(anomalous, "triangle", "square"),
            colour=np.where(anomalous, theme.ANOMALY, theme.NORMAL),
            size=np.where(anomalous, 11, 7).astype(np.uint8),
        )
        return marks(hv.Points, "labels", columns, tools=[_TIPS], **LABEL_STYLE)

    def _shade(self, rows: slice | np.ndarray, window: Window) -> np.ndarray | None:
        if not len(self.x) or window.x0 >= window.x1 or window.y0 >= window.y1:
            return None
        scores, scale = self.link.colouring()
        return shade(self.x[rows], self.y[rows], scores[rows], scale, window, self._pixel())
