"""Colours, legends, and the frame that every pane sits in."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from bokeh import events, models
from bokeh.plotting import figure
from markupsafe import Markup

from workbench.views.html import asset, hint, line, tag
from workbench.views.region import Window

# Orange against blue, and ramps that darken steadily, read under every kind of colour blindness.
ANOMALY = "#c2410c"
NORMAL = "#0072b2"
INK = "#1d2430"
MUTED = "#566071"
RULE = "#d9dde4"
BACKDROP = "#f1f3f6"
UNSELECTED = "#d5d9e0"
CATEGORIES = (
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#332288",
    "#882255",
    "#999933",
)
TAPS_TOGGLE = "taps toggle"
_TAPS = asset(__file__, "taps.js")


def plot(name: str | None = None, **options: Any) -> figure:
    """A Bokeh figure that fills its pane, with no tools but those asked for.

    Every click on it is a `Tap`, however quick or slow. If `tags` holds `TAPS_TOGGLE`, a
    double click on one spot is a single tap.
    """
    plot = figure(**{"name": name, "tools": "", "sizing_mode": "stretch_both", **options})
    plot.toolbar.logo = None
    plot.update(outline_line_color=None, min_border=2, min_width=60, min_height=60)
    plot.lod_timeout = 120  # a zoom is reported this many milliseconds after the wheel stops
    plot.grid.visible = False
    for axis in plot.axis:
        axis.update(axis_line_color=RULE, major_tick_line_color=RULE, minor_tick_line_color=None)
        axis.update(major_label_text_color=MUTED, axis_label_text_font_style="normal")
    send_taps = models.CustomJS(
        code=_TAPS, args={"last": {"sx": 0, "sy": 0}, "tapsToggle": TAPS_TOGGLE in plot.tags}
    )
    for event in (events.Tap, events.DoubleTap, events.Press, events.PressUp):
        plot.js_on_event(event, send_taps)
    return plot


def on_box(plot: figure, brushed: Callable[[Window], object]) -> None:
    """Call `brushed` when a box has been dragged out and let go."""

    def dragged(event: events.SelectionGeometry) -> None:
        if event.final and event.geometry["type"] == "rect":
            brushed(Window.of([event.geometry[side] for side in ("x0", "y0", "x1", "y1")]))

    plot.on_event(events.SelectionGeometry, dragged)


def source(name: str, *columns: str) -> models.ColumnDataSource:
    """An empty source, for a repaint to fill. If it could sync, a notebook would send all back."""
    return models.ColumnDataSource({column: [] for column in columns}, name=name, syncable=False)


class TickLabels:
    """Users' text at 0, 1, 2... on an axis. It is never read as TeX, and makes no new model."""

    def __init__(self, axis: models.Axis, most: int) -> None:
        self._ticker = models.FixedTicker()
        self._labels = [models.PlainText("") for _ in range(most)]
        axis.update(ticker=self._ticker, major_label_overrides=dict(enumerate(self._labels)))

    def show(self, texts: Sequence[str]) -> None:
        for label, text in zip(self._labels, texts, strict=False):
            label.text = text
        self._ticker.ticks = list(range(len(texts)))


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
