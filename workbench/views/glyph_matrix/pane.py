"""The glyph matrix, tied to the selection."""

from dataclasses import dataclass
from functools import cached_property, partial

import holoviews as hv
import numpy as np
import panel as pn
import param

from workbench.ensembles import Agreement, agreement
from workbench.state.selection import COMPONENTS, PICK
from workbench.tables.notes import counted
from workbench.views import theme, widgets
from workbench.views.figures import Figure
from workbench.views.glyph_matrix import figure as layers
from workbench.views.glyph_matrix import geometry
from workbench.views.glyph_matrix.lineup import Lineup
from workbench.views.link import Link
from workbench.views.markup import Html, button, line
from workbench.views.pane import Pane
from workbench.views.region import Window, in_box

LEAST_GLYPH_PIXELS = 18
_LAYOUT_ROWS = 2_000
_FLAT_PIXELS = 60
_MODES = {"Ensemble": "ensemble", "Detector": "detector"}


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

    mode = param.Selector(objects=_MODES, doc="Whether to compare components or detectors.")
    exact = param.Dict(
        {}, doc="Sampled agreements, each with its exact one, or None until it ends."
    )

    def __init__(self, link: Link, name: str = "glyph-matrix") -> None:
        super().__init__(link)
        self._state = (link.param.ranking, self.bench.selection, self.param.mode, self.param.exact)
        self.figure = Figure(
            link,
            name,
            self._draw,
            *self._state,
            extent=lambda: layers.extent(self._reading.lineup.names),
            on_box=self._boxed,
            on_tap=self._tapped,
            zoom=True,
            pixels=(520, 380),
            xaxis=None,
            yaxis=None,
        )
        self._pixels = self.figure.pixels

    @cached_property
    def layout(self) -> pn.Column:  # type: ignore[override]
        buttons = self.markup("matrix-controls", sizing_mode=None)
        label = "Compare components or detectors"
        modes = widgets.Select.from_param(self.param.mode, label=label, css_classes=["small"])
        heading = widgets.Heading("Agreement", "", buttons, modes)
        paint = partial(self._paint_heading, heading, buttons)
        self.link.on(paint, *self._state, self.figure.param.view, self.figure.param.pixels)
        return theme.card(heading, self.figure.render(), Html().show(theme.legend(*layers.key())))

    @property
    def whole(self) -> LineupAgreement:
        """The agreement on all the rows."""
        fit, by_detector = self.link.ranking.fit, self.mode == "detector"

        def measure() -> LineupAgreement:
            return LineupAgreement.of(Lineup.of(fit, by_detector=by_detector), None)

        return self.figure.keep("whole", measure, fit, by_detector)

    @property
    def _reading(self) -> LineupAgreement:
        """The agreement on show: on the rows that other panes selected, if two or more."""
        whole, selection = self.whole, self.bench.selection

        def measure() -> LineupAgreement:
            mask = selection.mask(COMPONENTS, PICK)
            rows = np.arange(0) if mask is None else np.flatnonzero(mask)
            return LineupAgreement.of(whole.lineup, rows) if len(rows) > 1 else whole

        found = self.figure.keep("reading", measure, whole, *selection.signature(COMPONENTS, PICK))
        return self.exact.get(found) or found

    def cell_pixels(self) -> int:
        """Return the side of a cell on the screen."""
        # A page that is loading has its figures flat for a moment, which must not wipe the glyphs.
        if self.figure.pixels[1] > _FLAT_PIXELS:
            self._pixels = self.figure.pixels
        x0, x1, y0, y1 = self.figure.view or layers.extent(self.whole.lineup.names)
        return round(min(self._pixels[0] / (x1 - x0), self._pixels[1] / (y1 - y0)))

    def _draw(self) -> list[hv.Element]:
        reading, view, cell = self._reading, self.figure.view, self.cell_pixels()
        lineup, found, overview = reading.lineup, reading.agreement, reading.overview
        names, weights = lineup.names, lineup.members @ self.link.ranking.weights
        chosen, detailed = self.bench.selection.components, cell >= LEAST_GLYPH_PIXELS
        pairs = geometry.recommended(found.tau, lineup.healthy())

        # Bars and chords are drawn for the glyphs in view, if they are large enough to read.
        left, right = geometry.pairs(len(names))
        shown = np.full(len(left), detailed)
        if view is not None:
            pad = max(view.x1 - view.x0, view.y1 - view.y0) / 2  # or a pan would show bare discs
            near = Window(view.x0 - pad, view.x1 + pad, view.y0 - pad, view.y1 + pad)
            shown &= in_box(left, -right, near)

        def strokes() -> list[hv.Element]:
            lines = geometry.strokes(found.top_ranks, reading.count, left[shown], right[shown])
            return layers.strokes(lines, cell)

        keep = self.figure.keep
        return [
            keep("chosen", lambda: layers.chosen(lineup.within(chosen)), lineup, chosen),
            keep("links", lambda: layers.links(overview), reading),
            keep("discs", lambda: layers.discs(names, found, detailed=detailed), reading, detailed),
            *keep("strokes", strokes, detailed and reading, shown.tobytes(), cell),
            keep("recommended", lambda: layers.recommended(pairs), pairs),
            keep("diagonal", lambda: layers.diagonal(names, weights), names, *weights),
            keep("overview", lambda: layers.circles(names, found, overview), reading),
            keep(
                "numbers", lambda: layers.numbers(weights, overview, cell), reading, cell, *weights
            ),
            keep("names", lambda: layers.row_names(names, cell), names, cell),
            keep("edges", lambda: layers.edges(names, view, cell), names, view, cell),
        ]

    def _paint_heading(self, heading: widgets.Heading, buttons: Html) -> None:
        reading, selection = self._reading, self.bench.selection
        rows = counted(reading.count, "row" if reading.rows is None else "selected row")
        controls = []
        if reading.agreement.sampled:
            rows = f"a sample of {reading.agreement.rows_used:,} of {rows}"
            busy, click = reading in self.exact, buttons.bind(self._make_exact)
            text, title = "Working…" if busy else "Exact", "Work out τ on every one of the rows"
            controls.append(button(text, click, title=title, disabled=busy, class_="small"))
        elif reading.rows is None:
            rows = f"all {rows}"
        if len(selection.components) > 1 and self.link.tab.page == "Explore":
            click, title = buttons.bind(self._open_rankings), "Open the pair's rankings"
            controls.append(button("Rankings ›", click, title=title, class_="small"))
        buttons.show(line(*controls))
        heading.show(
            f"τ on {rows}. A glyph sets a pair's top 20 rows side by side; tap one."
            if self.cell_pixels() >= LEAST_GLYPH_PIXELS
            else f"τ on {rows}. Scroll to zoom in on the glyphs."
        )

    def _make_exact(self) -> None:
        asked = self._reading
        if asked in self.exact or not asked.agreement.sampled:
            return
        whole = {each: exact for each, exact in self.exact.items() if each is self.whole}
        self.exact = whole | {asked: None}
        self.link.background(
            lambda: LineupAgreement.of(asked.lineup, asked.rows, exact=True),
            lambda exact: self.param.update(exact=self.exact | {asked: exact}),
        )

    def _open_rankings(self) -> None:
        self.link.tab.page = "Compare"

    def _tapped(self, x: float, y: float) -> None:
        places, radii, _ = self._reading.overview
        under = np.flatnonzero(np.abs(places - complex(x, y)) <= radii)[-1:].tolist()
        column, row = round(x), round(-y)
        self._choose(under or ([column, row] if 0 <= column <= row < len(places) else []))

    def _boxed(self, box: Window) -> None:
        places = self._reading.overview.places
        rows, columns = np.tril_indices(len(places))
        cells = in_box(columns, -rows, box)
        circles = np.flatnonzero(in_box(places.real, places.imag, box))
        self._choose([*columns[cells], *rows[cells], *circles])

    def _choose(self, places: list[int]) -> None:
        self.bench.selection.select_components(self._reading.lineup.ids(places))
