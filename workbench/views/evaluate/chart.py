"""A line chart whose lines are replaced as results come in."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from bokeh.models import HoverTool, Range1d
from markupsafe import Markup

from workbench.views import theme
from workbench.views.html import tag


class Stroke(NamedTuple):
    colour: str
    width: float = 1.5
    dash: str = "solid"


class LineChart:
    def __init__(self, name: str, x_label: str, y_label: str) -> None:
        self.source = theme.source(f"{name}-lines", "name", "x", "y", *Stroke._fields)
        self.figure = theme.plot(
            name,
            x_axis_label=x_label,
            y_axis_label=y_label,
            x_range=Range1d(0, 1),
            y_range=Range1d(0, 1),
        )
        self.figure.update(toolbar_location=None, min_border_right=12)
        self.figure.grid.visible, self.figure.grid.grid_line_color = True, theme.BACKDROP
        self.figure.multi_line(
            "x", "y", line_color="colour", line_width="width", line_dash="dash", source=self.source
        )
        tips = [("", "@name"), (x_label, "$snap_x{0.[000]}"), (y_label, "$snap_y{0.[000]}")]
        self.figure.add_tools(HoverTool(tooltips=tips, line_policy="nearest"))

    def show(
        self, lines: Mapping[str, tuple[np.ndarray, np.ndarray]], strokes: Mapping[str, Stroke]
    ) -> None:
        x, y = ([np.asarray(line[axis], float) for line in lines.values()] for axis in (0, 1))
        styles = {
            field: [getattr(strokes[name], field) for name in lines] for field in Stroke._fields
        }
        self.source.data = {"name": list(lines), "x": x, "y": y, **styles}
        for extent, values in ((self.figure.x_range, x), (self.figure.y_range, y)):
            top = max((each.max() for each in values), default=1) or 1
            extent.update(start=-0.01 * top, end=1.01 * top)


def key(stroke: Stroke, text: str) -> Markup:
    """A legend entry for a line."""
    border = f"border-top:{stroke.width + 1:g}px {stroke.dash} {stroke.colour}"
    sample = tag("b", style=f"display:inline-block;width:22px;margin:0 6px 3px 0;{border}")
    return tag("span", sample, text)
