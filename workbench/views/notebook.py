"""Single panes and plots for a user's own layout."""

from typing import Any

import holoviews as hv

from workbench.errors import UnknownNameError
from workbench.state.workspace import Workspace
from workbench.views.app import PAGES, view_class
from workbench.views.single_pane import SinglePane
from workbench.views.single_plot import SinglePlot

# Each pane's class, and a height that suits it.
PANES = {
    "scatter": ("scatter.Scatter", 440),
    "glyph-matrix": ("glyph_matrix.GlyphMatrix", 440),
    "parallel-coordinates": ("parallel.ParallelCoordinates", 300),
    "timeline": ("timeline.Timeline", 140),
    "table": ("table.RowTable", 280),
    "review": ("review.ReviewPane", 470),
    "weights": ("review.WeightsPane", 280),
    **{name: (path, 860) for name, path in PAGES.items()},
}
PLOTS = ("scatter", "glyph-matrix", "parallel-coordinates", "timeline")


def pane(bench: Workspace, name: str, **layout: Any) -> SinglePane:
    """Return one pane. `layout` takes Panel's sizing keywords, such as `width` and `height`."""
    path, height = _look_up(name, "pane", list(PANES))
    if "sizing_mode" not in layout:
        mode = "fixed" if "width" in layout else "stretch_width"
        layout = {"sizing_mode": mode, "height": height, **layout}
    return SinglePane(bench, view_class(path), **layout)


def plot(bench: Workspace, name: str) -> hv.DynamicMap:
    """Return the figure of one pane."""
    path, height = _look_up(name, "plot", list(PLOTS))
    figure = SinglePlot(bench, view_class(path)).figure
    figure.options |= {"width": 520 if name in PLOTS[:2] else 900, "height": height}
    return figure.plot


def _look_up(name: str, sort: str, names: list[str]) -> tuple[str, int]:
    if name not in names:
        raise UnknownNameError(f"There is no {sort} called {name!r}: choose {', '.join(names)}.")
    return PANES[name]
