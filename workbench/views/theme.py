"""Colours, legends, and the frame that every pane sits in."""

from collections.abc import Sequence
from typing import Any

import panel as pn
from bokeh import models
from bokeh.palettes import Category20b
from markupsafe import Markup

from workbench.views.markup import hint, line, tag

# Orange against blue, and ramps that darken steadily, read under every kind of colour blindness.
ANOMALY = "#c2410c"
NORMAL = "#0072b2"
INK = "#1d2430"
MUTED = "#566071"
RULE = "#d9dde4"
BACKDROP = "#f1f3f6"
UNSELECTED = "#d5d9e0"
CATEGORIES = (
    *("#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933"),
    *Category20b[20][1::2],
)


def card(*parts: Any, **options: Any) -> pn.Column:
    """A pane's white frame. It fills the room that `row` or `column` gives it."""
    styles = {
        "background": "white",
        "border": f"1px solid {RULE}",
        "border-radius": "6px",
        "padding": "6px 8px",
        "min-width": "0",
        "min-height": "0",
        "overflow": "hidden",
    }
    return pn.Column(
        *(_laid_out_alone(part) if isinstance(part, models.Plot) else part for part in parts),
        **{"sizing_mode": "stretch_both", "margin": 3, "styles": styles, **options},
    )


def _laid_out_alone(plot: models.Plot) -> pn.pane.Bokeh:
    """A Pane ends Bokeh's layout tree, in which any box that resizes has every figure measured."""
    pane = models.Pane(elements=[plot], styles={"position": "absolute", "inset": "0"})
    box = models.Column(pane, sizing_mode="stretch_both", min_height=plot.min_height)
    return pn.pane.Bokeh(box, margin=0)


def row(*parts: tuple[float, Any]) -> pn.Row:
    """Panes side by side, each given as (its share of the width, pane)."""
    return pn.Row(*_shared(parts), sizing_mode="stretch_both", margin=0)


def column(*parts: tuple[float, Any]) -> pn.Column:
    """Panes one over another, each as (its share of the height, pane); 0 is its own height."""
    return pn.Column(*_shared(parts), sizing_mode="stretch_both", margin=0)


def _shared(parts: Sequence[tuple[float, Any]]) -> list[pn.viewable.Viewable]:
    panes = [pane.layout if isinstance(pane, pn.viewable.Viewer) else pane for _, pane in parts]
    for (share, _), pane in zip(parts, panes, strict=True):
        flex = f"{share} 1 0" if share else "none"
        pane.styles = {**pane.styles, "flex": flex, "min-width": "0", "min-height": "0"}
    return panes


def heading(title: str, how_to_read: str, *controls: object) -> Markup:
    return line(tag("h2", title), hint(how_to_read), *controls, class_="heading")


def legend(*entries: object) -> Markup:
    return line(*entries, class_="legend wrap")


def swatch(colour: str, text: str, symbol: str = "") -> Markup:
    """A legend entry: a square of `colour`, or a `symbol` such as ▲ drawn in it."""
    paint = f"color:{colour}" if symbol else f"background:{colour}"
    return tag("span", tag("i", symbol, style=paint), text)


def ramp(colours: Sequence[str], low: str, high: str) -> Markup:
    stops = [colours[round(step * (len(colours) - 1) / 6)] for step in range(7)]
    gradient = f"background:linear-gradient(90deg,{','.join(stops)})"
    return tag("span", low, tag("i", class_="ramp", style=gradient), high)
