"""The app's own figures, for the standalone page. Its script fills their sources by name."""

import numpy as np
from bokeh import events, models

from workbench.views.glyph_matrix import GlyphMatrix
from workbench.views.glyph_matrix.pane import LEAST_GLYPH_PIXELS
from workbench.views.link import Link
from workbench.views.parallel import ParallelCoordinates
from workbench.views.region import Window
from workbench.views.scatter import Scatter


class _EmptyMap(Scatter):
    def place_rows(self) -> None:
        """The page draws the rows that it holds, which may be a sample."""


class _EmptyAxes(ParallelCoordinates):
    def picture(self, positions: np.ndarray) -> tuple[np.ndarray, Window]:
        return np.zeros((2, 2), np.uint8), Window(0, 1, 0, 1)


class DetailedMatrix(GlyphMatrix):
    """Always draws the bars and chords, since no Python will add them after a zoom."""

    def cell_pixels(self) -> int:
        return max(super().cell_pixels(), LEAST_GLYPH_PIXELS)


def figures(link: Link, matrix: DetailedMatrix, xy: np.ndarray) -> list[models.Plot]:
    """Return the map, the matrix and the axes, each of which passes its gestures to the page."""
    scatter = _EmptyMap(link)
    scatter.extent = Window.around(*xy.T)
    plots = [pane.figure.render(live=False) for pane in (scatter, matrix, _EmptyAxes(link))]
    for group in ("top", "ticks"):  # they are of the whole table
        source = plots[2].select_one({"name": f"parallel-coordinates-{group}"})
        source.data = {column: [] for column in source.data}
    for plot in plots:
        tell = models.CustomJS(
            code=f"dispatchEvent(new CustomEvent('{plot.name}', {{detail: cb_obj}}))"
        )
        for event in (events.SelectionGeometry, events.Tap, events.RangesUpdate):
            plot.js_on_event(event, tell)
    return plots
