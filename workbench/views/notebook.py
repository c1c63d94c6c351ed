"""Single panes for a user's own layout."""

from typing import Any

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.state.workspace import Workspace
from workbench.views.app import PAGES, view_class
from workbench.views.single_pane import SinglePane
from workbench.views.timeline import time_columns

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


def pane(bench: Workspace, name: str, **layout: Any) -> SinglePane:
    """`layout` takes Panel's sizing keywords, such as `width` and `height`."""
    if name not in PANES:
        raise UnknownNameError(f"There is no pane called {name!r}: choose {', '.join(PANES)}.")
    if name == "timeline" and not time_columns(bench.table):
        raise WorkbenchError(f"{bench.table.name} has no date column to draw a timeline of.")
    path, height = PANES[name]
    if "sizing_mode" not in layout:
        mode = "fixed" if "width" in layout else "stretch_width"
        layout = {"sizing_mode": mode, "height": height, **layout}
    return SinglePane(bench, view_class(path), **layout)
