"""The glyph matrix, tied to the selection."""

from dataclasses import dataclass

import numpy as np
from bokeh import events
from markupsafe import Markup

from workbench.ensembles import Agreement, agreement
from workbench.state.selection import COMPONENTS, PICK
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.frame_size import FrameSize
from workbench.views.glyph_matrix import geometry
from workbench.views.glyph_matrix.figure import MatrixFigure, key
from workbench.views.glyph_matrix.lineup import Lineup
from workbench.views.html import Action, Html, button, menu
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.region import Window, in_box

LEAST_GLYPH_PIXELS = 18
_LAYOUT_ROWS = 2_000
_MODES = {"ensemble": "Ensemble", "detector": "Detector"}


@dataclass(frozen=True, eq=False)
class LineupAgreement:
    """How a lineup agrees on some rows; None stands for all of them."""

    lineup: Lineup
    rows: np.ndarray | None
    agreement: Agreement
    overview: geometry.Overview

    @classmethod
    def of(
        cls, lineup: Lineup, rows: np.ndarray | None, *, exact: bool = False
    ) -> "LineupAgreement":
        found = agreement(lineup.scores, rows, top=geometry.TOP, exact=exact, seed=lineup.fit.seed)
        step = -(-len(lineup.scores if rows is None else rows) // _LAYOUT_ROWS)
        sample = lineup.scores[::step] if rows is None else lineup.scores[rows[::step]]
        return cls(lineup, rows, found, geometry.overview(geometry.similarities(sample), found))

    @property
    def count(self) -> int:
        return len(self.lineup.scores if self.rows is None else self.rows)


class GlyphMatrix(Pane):
    """Shows agreement on the rows that other panes selected. Tap and box select components."""

    def __init__(self, link: Link, name: str = "glyph-matrix") -> None:
        super().__init__(link)
        self._by_detector = False
        self._making_exact: LineupAgreement | None = None
        self._zoom: Window | None = None
        actions = {"mode": self._set_mode, "exact": self._make_exact, "open": self._open_rankings}
        self._top = self.form("matrix-controls", actions)
        self.figure = MatrixFigure(name)
        plot = self.figure.plot
        theme.on_box(plot, link.gesture(self._boxed))
        plot.on_event(events.Tap, link.gesture(self._tapped))
        plot.on_event(events.RangesUpdate, self._zoomed)
        plot.on_event(events.Reset, lambda: self._look_at(None))
        self._size = FrameSize(plot, (520, 380), link, "matrix")
        self._pixels = self._size.pixels
        bottom = Html().show(theme.legend(*key()))
        self.layout = theme.card(self._top, plot, bottom)
        link.on(self._paint, "ranking", "selection", "matrix")

    def _paint(self) -> None:
        ranking, selection, figure = self.link.ranking, self.bench.selection, self.figure
        if self.changed("lineup", ranking.fit, self._by_detector):
            self._whole = LineupAgreement.of(
                Lineup.of(ranking.fit, by_detector=self._by_detector), None
            )
        lineup = self._whole.lineup
        if self.changed("names", *lineup.names):
            figure.draw_names(lineup.names)
        if self.changed("rows", lineup, *selection.signature(COMPONENTS, PICK)):
            mask = selection.mask(COMPONENTS, PICK)
            rows = np.arange(0) if mask is None else np.flatnonzero(mask)
            self._reading = LineupAgreement.of(lineup, rows) if len(rows) > 1 else self._whole
        reading = self._reading
        if self.changed("agreement", reading):
            figure.draw_agreement(lineup.names, reading.agreement, reading.overview)
        if self.changed("weights", lineup, *ranking.weights):
            figure.draw_weights(lineup.names, lineup.members @ ranking.weights)
        if self.changed("chosen", lineup, *selection.components):
            figure.draw_chosen(lineup.within(selection.components))
        pairs = geometry.recommended(reading.agreement.tau, lineup.healthy())
        if self.changed("recommended", *pairs):
            figure.draw_recommended(pairs)
        self._top.show(self._heading(detailed=self._paint_detail()))

    def _paint_detail(self) -> bool:
        """Draw the bars and chords of the glyphs in view, if they are large enough to read."""
        reading, view = self._reading, self._zoom
        # A page that is loading has its figures flat for a moment, which must not wipe the glyphs.
        if self._size.pixels[1] > self.figure.plot.min_height:
            self._pixels = self._size.pixels
        spans = self.figure.extent if view is None else (view.x1 - view.x0, view.y1 - view.y0)
        cell = min(pixels / span for pixels, span in zip(self._pixels, spans, strict=True))
        detailed = cell >= LEAST_GLYPH_PIXELS
        left, right = geometry.pairs(len(reading.lineup.names))
        shown = np.full(len(left), detailed)
        if view is not None:
            pad = max(spans) / 2  # so that a pan does not bring bare discs into view
            near = Window(view.x0 - pad, view.x1 + pad, view.y0 - pad, view.y1 + pad)
            shown &= in_box(left, -right, near)
        if self.changed("edges", view):
            corner = (-np.inf, -np.inf) if view is None else (view.x0, view.y0)
            self.figure.draw_edges(reading.lineup.names, *corner)
        if self.changed("strokes", shown.any() and reading, shown.tobytes()):
            ranks = reading.agreement.top_ranks
            self.figure.draw_strokes(
                geometry.strokes(ranks, reading.count, left[shown], right[shown])
            )
        if self.changed("scale", round(cell), detailed):
            self.figure.set_scale(cell, detailed=detailed)
        return detailed

    def _heading(self, *, detailed: bool) -> Markup:
        reading, selection = self._reading, self.bench.selection
        rows = counted(reading.count, "row" if reading.rows is None else "selected row")
        controls = []
        if reading.agreement.sampled:
            rows = f"a sample of {reading.agreement.rows_used:,} of {rows}"
            busy = reading is self._making_exact
            text, title = "Working…" if busy else "Exact", "Work out τ on every one of the rows"
            controls.append(button(text, "exact", title=title, disabled=busy))
        elif reading.rows is None:
            rows = f"all {rows}"
        how = f"τ on {rows}. " + (
            "A glyph sets a pair's top 20 rows side by side; tap one."
            if detailed
            else "Scroll to zoom in on the glyphs."
        )
        if len(selection.components) > 1 and self.link.tab.page == "Explore":
            controls.append(button("Rankings ›", "open", title="Open the pair's rankings"))
        mode = "detector" if self._by_detector else "ensemble"
        modes = menu(_MODES, mode, "mode", aria_label="Compare components or detectors")
        return theme.heading("Agreement", how, *controls, modes)

    def _set_mode(self, action: Action) -> None:
        self._by_detector = action.input == "detector"
        self.link.touch("matrix")

    def _make_exact(self, _action: Action) -> None:
        asked = self._making_exact = self._reading
        self.link.touch("matrix")

        def show(exact: LineupAgreement) -> None:
            if self._whole is asked:
                self._whole = exact
            if self._reading is asked:
                self._reading = exact
                self.link.touch("matrix")

        self.link.background(lambda: LineupAgreement.of(asked.lineup, asked.rows, exact=True), show)

    def _open_rankings(self, _action: Action) -> None:
        self.link.tab.page = "Compare"

    def _tapped(self, event: events.Tap) -> None:
        places, radii, _ = self._reading.overview
        under = np.flatnonzero(np.abs(places - complex(event.x, event.y)) <= radii)[-1:].tolist()
        column, row = round(event.x), round(-event.y)
        self._choose(under or ([column, row] if 0 <= column <= row < len(places) else []))

    def _boxed(self, box: Window) -> None:
        places = self._reading.overview.places
        rows, columns = np.tril_indices(len(places))
        cells = in_box(columns, -rows, box)
        circles = np.flatnonzero(in_box(places.real, places.imag, box))
        self._choose([*columns[cells], *rows[cells], *circles])

    def _choose(self, places: list[int]) -> None:
        self.bench.selection.select_components(self._reading.lineup.ids(places))

    def _zoomed(self, event: events.RangesUpdate) -> None:
        self._look_at(Window(event.x0, event.x1, event.y0, event.y1))

    def _look_at(self, view: Window | None) -> None:
        self._zoom = view
        self.link.touch("matrix")
