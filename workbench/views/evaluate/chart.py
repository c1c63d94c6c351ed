"""A line chart whose lines are replaced as results come in."""

from collections.abc import Mapping
from typing import NamedTuple

import holoviews as hv
import numpy as np
import param
from markupsafe import Markup

from workbench.views import theme
from workbench.views.figures import Figure, hover, layer
from workbench.views.link import Link
from workbench.views.markup import tag
from workbench.views.region import Window


class Stroke(NamedTuple):
    colour: str
    width: float = 1.5
    dash: str = "solid"


class LineChart(param.Parameterized):
    lines = param.List([], doc="For each line: its name, x and y, and the fields of its Stroke.")

    def __init__(self, link: Link, name: str, x_label: str, y_label: str) -> None:
        super().__init__()
        tips = [("", "@title"), (x_label, "$snap_x{0.[000]}"), (y_label, "$snap_y{0.[000]}")]
        self._tips = hover(*tips, line_policy="nearest")
        self.figure = Figure(
            link,
            name,
            self._draw,
            self.param.lines,
            extent=self._extent,
            setup=lambda figure: figure.update(min_border_right=12),
            xlabel=x_label,
            ylabel=y_label,
            show_grid=True,
            gridstyle={"grid_line_color": theme.BACKDROP},
        )

    def show(
        self, lines: Mapping[str, tuple[np.ndarray, np.ndarray]], strokes: Mapping[str, Stroke]
    ) -> None:
        """Replace the lines, each given by name as its x and y."""
        self.lines = [
            {"title": name, "x": np.asarray(x, float), "y": np.asarray(y, float)}
            | strokes[name]._asdict()
            for name, (x, y) in lines.items()
        ]

    def _extent(self) -> Window:
        x, y = (max((line[axis].max() for line in self.lines), default=1) or 1 for axis in "xy")
        return Window(-0.01 * x, 1.01 * x, -0.01 * y, 1.01 * y)

    def _draw(self) -> list[hv.Element]:
        lines = hv.Contours(self.lines, vdims=["title", *Stroke._fields], group="lines")
        stroke = {"color": "colour", "line_width": "width", "line_dash": "dash"}
        return [layer(lines, tools=[self._tips], **stroke)]


def key(stroke: Stroke, text: str) -> Markup:
    """Return a legend entry for a line."""
    border = f"border-top:{stroke.width + 1:g}px {stroke.dash} {stroke.colour}"
    sample = tag("b", style=f"display:inline-block;width:22px;margin:0 6px 3px 0;{border}")
    return tag("span", sample, text)
