"""The three Bokeh figures. The page's script fills their sources, which it finds by name."""

from typing import Any

import numpy as np
from bokeh import events, models

from workbench.state.ranking import Ranking
from workbench.views import theme
from workbench.views.axes import BOTTOM, TOP
from workbench.views.glyph_matrix import geometry
from workbench.views.glyph_matrix.figure import MatrixFigure
from workbench.views.glyph_matrix.pane import LEAST_GLYPH_PIXELS, LineupAgreement
from workbench.views.parallel import BRUSH_COLOUR
from workbench.views.raster import IMAGE_COLUMNS

_TITLES = {"text_font_size": "11px", "text_align": "center", "text_line_height": 1}
_MATRIX_PIXELS = 380


def figures(ranking: Ranking, whole: LineupAgreement, xy: np.ndarray) -> list[Any]:
    plots = [_scatter(xy), _matrix(ranking, whole), _parallel()]
    for plot in plots:
        tell = models.CustomJS(
            code=f"dispatchEvent(new CustomEvent('{plot.name}', {{detail: cb_obj}}))"
        )
        for event in (events.SelectionGeometry, events.Tap, events.RangesUpdate):
            plot.js_on_event(event, tell)
    return plots


def _scatter(xy: np.ndarray) -> Any:
    box, wheel = models.BoxSelectTool(renderers=[]), models.WheelZoomTool(zoom_on_axis=False)
    lasso = models.LassoSelectTool(renderers=[], continuous=False)
    plot = theme.plot("scatter", match_aspect=True, x_axis_type=None, y_axis_type=None)
    plot.add_tools(box, lasso, models.PanTool(), wheel, models.ResetTool())
    plot.toolbar.update(active_drag=box, active_scroll=wheel)
    corners = plot.scatter(*np.transpose([xy.min(axis=0), xy.max(axis=0)]), color=None)
    plot.x_range.renderers = plot.y_range.renderers = [corners]
    plot.image_rgba(*IMAGE_COLUMNS, source=theme.source("scatter-rows", *IMAGE_COLUMNS))
    outline = theme.source("scatter-brush", "x", "y")
    plot.patch(source=outline, fill_color=None, line_color=theme.INK, line_dash="dashed")
    style = ("size", "marker", "fill_color", "line_color")
    marks = theme.source("scatter-marks", "x", "y", *style)
    plot.scatter(source=marks, **{name: name for name in style})
    return plot


def _matrix(ranking: Ranking, whole: LineupAgreement) -> Any:
    matrix, names = MatrixFigure("glyph-matrix"), whole.lineup.names
    matrix.draw_names(names)
    matrix.draw_agreement(names, whole.agreement, whole.overview)
    matrix.draw_weights(names, ranking.weights)
    matrix.draw_recommended(geometry.recommended(whole.agreement.tau, whole.lineup.healthy()))
    matrix.set_scale(max(_MATRIX_PIXELS / np.max(matrix.extent), LEAST_GLYPH_PIXELS), detailed=True)
    return matrix.plot


def _parallel() -> Any:
    box = models.BoxSelectTool(renderers=[])
    hidden = {"toolbar_location": None, "x_axis_type": None, "y_axis_type": None}
    plot = theme.plot("parallel-coordinates", x_range=(0, 1), y_range=(-0.03, 1.16), **hidden)
    plot.add_tools(box)
    plot.toolbar.active_drag = box
    plot.image_rgba(*IMAGE_COLUMNS, source=theme.source("parallel-lines", *IMAGE_COLUMNS))
    rows = theme.source("parallel-rows", "xs", "ys", "colour", "width")
    plot.multi_line(source=rows, color="colour", line_width="width")
    axes = theme.source("parallel-axes", "x", "text")
    plot.segment("x", BOTTOM, "x", TOP, source=axes, color=theme.MUTED)
    words = {"text": "text", "text_color": theme.INK}
    plot.text(y=TOP, y_offset=-5, source=axes, anchor="bottom", **words, **_TITLES)
    brushes = theme.source("parallel-brushes", "x", "bottom", "top")
    plot.vbar("x", 0.12, "top", "bottom", source=brushes, color=BRUSH_COLOUR, fill_alpha=0.4)
    ticks = theme.source("parallel-ticks", "x", "y", "text")
    label = plot.text(source=ticks, x_offset=3, anchor="center_left", **words).glyph
    label.update(text_font_size="10px", background_fill_color="#ffffffd8", padding=(1, 0))
    return plot
