"""HoloViews figures in our style, redrawn from the state and brushed through streams."""

import inspect
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import holoviews as hv
import numpy as np
import param
from bokeh import events, models
from holoviews import streams
from holoviews.core.data import disable_pipeline

from workbench.views import theme
from workbench.views.link import Change, Dependency, Link
from workbench.views.markup import asset
from workbench.views.region import Window

Kept = TypeVar("Kept")
ElementPlot = Any  # importing it would choose HoloViews' backend for the whole process
# HoloViews sends a layer's other columns only if it has a hover tool.
NO_TIPS = models.HoverTool(tooltips=None, visible=False)
_dimension = cache(hv.Dimension)  # making them anew is a fifth of the cost of a layer
_TAPS = asset(__file__, "taps.js")
_TEX_OPENING = re.compile(r"\$(?=\$)|\\(?=[\[(])")
_BY_COLUMN = ("marker", "size", "color", "fill_color", "angle", "line_width", "line_dash")
_LEAST_PIXELS, _MOST_PIXELS = 50, 2_000
_STYLE = {
    "title": "",
    "xlabel": "",
    "ylabel": "",
    "border": 2,
    "min_width": 60,
    "min_height": 60,
    "margin": 0,
    "padding": 0,
    "show_frame": False,
    "lod": {"timeout": 120},  # a zoom is reported this many milliseconds after the wheel stops
}


def plain(text: str) -> str:
    """Return text that Bokeh will not read as TeX in a tick, an axis label or a title."""
    return _TEX_OPENING.sub("\\g<0>\N{WORD JOINER}", text)


def hover(*tips: tuple[str, str], **options: Any) -> models.HoverTool:
    """Return a tooltip of (label, "@column") lines, for a layer's `tools`."""
    return models.HoverTool(tooltips=list(tips), **{"visible": False, "limit": 1, **options})


def layer(element: hv.Element, **options: Any) -> hv.Element:
    """Style an element as one layer of a Figure. Its `group` names it within the figure."""
    hooks = [_name_source, *map(_weak, options.pop("hooks", ()))]
    bare = {"apply_ranges": False, "show_legend": False, "default_tools": []}
    # HoloViews makes a column of equal values a constant and drops it, on which the browser trips.
    if isinstance(element, hv.Points | hv.Segments | hv.Labels) and "cmap" not in options:
        for style in _BY_COLUMN:
            if options.get(style) in [each.name for each in element.vdims]:
                options = {"tools": [NO_TIPS], **options, style: {"field": options[style]}}
    return element.opts(backend="bokeh", hooks=hooks, **bare | options)


def marks(
    kind: type[hv.Element], group: str, columns: Mapping[str, Any], **options: Any
) -> hv.Element:
    """Return a layer made from columns, of which the coordinates come first."""
    dimensions, keys = list(map(_dimension, columns)), len(kind.kdims)
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    # HoloViews would send a column of NumPy's strings twice.
    arrays = {name: x.astype(object) if x.dtype.kind == "U" else x for name, x in arrays.items()}
    return layer(kind(arrays, dimensions[:keys], dimensions[keys:], group=group), **options)


def image(
    group: str, pixels: np.ndarray | None, window: Window, palette: Sequence[str] = ()
) -> hv.Element:
    """Return a layer of palette numbers, bottom row first, which the browser colours.

    The palette's first colour should be clear: None shows nothing.
    """
    if pixels is None:
        pixels, window = np.zeros((2, 2), np.uint8), Window(0, 1, 0, 1)
    bounds = tuple(map(float, (window.x0, window.y0, window.x1, window.y1)))
    dimensions = [_dimension("x"), _dimension("y")], [_dimension("shade", range=(0, 255))]
    picture = hv.Image(pixels[::-1], *dimensions, bounds=bounds, group=group)
    return layer(picture, **_palette_options(palette))


def recolour(picture: hv.Element, palette: Sequence[str]) -> hv.Element:
    """Give an `image` another palette, which costs less than sending it again."""
    return picture.opts(backend="bokeh", **_palette_options(palette))


def _palette_options(palette: Sequence[str]) -> dict[str, Any]:
    return {"cmap": list(palette), "clim": (-0.5, len(palette) - 0.5)}


def _weak(hook: Callable[..., object]) -> Callable[..., object]:
    """HoloViews keeps options in a global store, from which a method would keep its pane alive."""
    if not inspect.ismethod(hook):
        return hook
    method = weakref.WeakMethod(hook)
    return lambda *args: (alive := method()) and alive(*args)


def _name_source(plot: ElementPlot, element: hv.Element) -> None:
    if not plot.drawn and (renderer := plot.handles.get("glyph_renderer")):
        # If the source could sync, a notebook would send all of it back.
        renderer.data_source.update(name=f"{plot.state.name}-{element.group}", syncable=False)
        # Bokeh selects nothing here, and each spare glyph would be restyled at every repaint.
        renderer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
        renderer.hover_glyph = None


class Figure(param.Parameterized):
    """A `DynamicMap`, `plot`, of the layers that `draw` returns, and the streams of its gestures.

    Parameters
    ----------
    link, name
        The page's link, and the name of the Bokeh figure.
    draw
        Returns the same layers, bottom first, each time. One with nothing to show is empty.
    *dependencies
        What to draw again after, as for `Link.stream`.
    extent
        Returns the region to show. A zoom is kept for as long as this stays the same.
    on_box, on_lasso, on_tap, on_move
        Called with a Window; with arrays of x and y; and with x and y. Each adds its tool.
    box
        "width" or "height", for a box that is dragged in one direction.
    taps_toggle
        Take a double click on one spot as a single tap.
    zoom
        Add pan and zoom at an equal scale in x and y, and draw again as `view` changes.
    pixels
        A guess at the frame's size. If given, draw again as the browser reports the real one.
    setup
        Called with each new Bokeh figure, for what HoloViews has no option for.
    **options
        HoloViews' options for the whole plot, such as `xaxis` and `ylabel`.
    """

    view: Window | None = param.Parameter(doc="The region zoomed in on, if any.")  # type: ignore[assignment]
    pixels: tuple[int, int] = param.Parameter(doc="The width and height of the frame.")  # type: ignore[assignment]
    _live = True

    def __init__(
        self,
        link: Link,
        name: str,
        draw: Callable[[], Sequence[hv.Element]],
        *dependencies: Dependency,
        extent: Callable[[], Window],
        on_box: Callable[[Window], object] | None = None,
        on_lasso: Callable[[np.ndarray, np.ndarray], object] | None = None,
        on_tap: Callable[[float, float], object] | None = None,
        on_move: Callable[[float, float], object] | None = None,
        box: str = "both",
        taps_toggle: bool = False,
        zoom: bool = False,
        pixels: tuple[int, int] | None = None,
        setup: Callable[[models.Plot], object] = lambda _: None,
        **options: Any,
    ) -> None:
        super().__init__(name=name, pixels=pixels)
        import holoviews.plotting.bokeh  # noqa: F401

        self._draw, self._extent, self._setup = draw, extent, setup
        self._on_move, self._taps_toggle, self._zoom = on_move, taps_toggle, zoom
        self._link, self._dependencies = link, dependencies
        self._kept: dict[str, tuple[tuple[object, ...], Any]] = {}
        self._when_drawn: list[Callable[[object], object]] = []
        self.on_show: Callable[[ElementPlot], None] = lambda _: None

        tools: list[models.Tool] = []
        self._actions: dict[type[streams.Stream], Callable[..., object]] = {}
        if on_box:
            tools.append(models.BoxSelectTool(renderers=[], dimensions=box))
            self._actions[streams.BoundsXY] = lambda bounds: on_box(Window.of(bounds))
        if on_lasso:
            tools.append(models.LassoSelectTool(renderers=[], continuous=False))
            self._actions[streams.Lasso] = lambda geometry: on_lasso(*geometry.T)
        if on_tap:
            self._actions[streams.Tap] = lambda x, y: on_tap(x, y)
        listeners: dict[Any, Any] = {kind: partial(self._act, kind) for kind in self._actions}
        if zoom:
            tools += [models.PanTool(), models.WheelZoomTool(zoom_on_axis=False)]
            tools.append(models.ResetTool())
            listeners[streams.RangeXY] = self._zoomed
        if pixels:
            listeners[streams.PlotSize] = self._resized
        active = ["box_select"] * bool(on_box) + ["wheel_zoom"] * zoom
        toolbar = {"tools": tools, "active_tools": active, "toolbar": "right" if zoom else None}
        self.options = _STYLE | toolbar | options

        self._gestures = {
            kind: kind(linked=False, subscribers=[listener]) for kind, listener in listeners.items()
        }
        self._change = Change()
        self.plot = hv.DynamicMap(
            self._overlay, streams=[self._change, *self._gestures.values()], cache_size=1
        )
        self._follow_link()

    def keep(self, key: str, make: Callable[[], Kept], *inputs: object) -> Kept:
        """Return what `make` last returned, while `inputs` stay equal. A kept layer is not sent."""
        if key not in self._kept or self._kept[key][0] != inputs:
            self._kept[key] = inputs, make()
        return self._kept[key][1]

    def render(self, *, live: bool = True) -> models.Plot:
        """Return a Bokeh figure that fills its room. Unless `live`, it never calls Python."""
        from workbench.views.layers_plot import LayersPlot

        self.options["responsive"], self._live = True, live
        plot = LayersPlot.of(self.plot)
        for stream in self._gestures.values():
            stream.clear("internal")  # a gesture changes the state, and only that redraws
        plot.state.match_aspect = self._zoom
        return plot.state

    def when_drawn(self, callback: Callable[[object], object]) -> None:
        """Call `callback` when a browser next lays the figure out."""
        self._when_drawn.append(callback)

    def take_over(self, other: "Figure") -> None:
        """Draw and act as `other` would, wherever `plot` is already on show."""
        self._draw, self._extent, self._actions = other._draw, other._extent, other._actions
        self._link, self._dependencies = other._link, other._dependencies
        self._kept, self.view = {}, None
        self._follow_link()
        self._redraw()

    def _follow_link(self) -> None:
        dependencies = *self._dependencies, self.param.view, self.param.pixels
        self._link.stream(*dependencies, slow=True).add_subscriber(self._redraw)

    def _redraw(self, **_: object) -> None:
        if not self._change.subscribers:
            self.plot.reset()  # or its first display would start from the frame that it has cached
        self._change.event(version=self._change.version + 1)

    def _act(self, kind: type[streams.Stream], **values: Any) -> None:
        if kind in self._actions and all(value is not None for value in values.values()):
            self._link.gesture(self._actions[kind])(**values)

    def _overlay(self, **_: object) -> hv.Overlay:
        with disable_pipeline():  # a record of each call, which nothing here replays
            layers, extent = self._draw(), self._extent()
        frame = self.keep("frame", partial(self._frame, extent), extent, *self.options.items())
        return hv.Overlay([frame, *layers])

    def _frame(self, extent: Window) -> hv.Element:
        """Return two unseen corners with the plot's options, which `*` takes off an Overlay."""
        # Named apart from the layers' x and y, or a Layout would share its axes with other plots.
        corners = {f"{self.name} x": extent[:2], f"{self.name} y": extent[2:]}
        options = {"apply_ranges": True, "alpha": 0, **self.options}
        return marks(hv.Scatter, "corners", corners, hooks=[self._prepare], **options)

    def _prepare(self, plot: ElementPlot, corners: hv.Element) -> None:
        figure, extent = plot.state, Window(*corners.range(0), *corners.range(1))
        if not plot.drawn:
            self.on_show(plot)
            figure.name = self.name
            plot.handles["source"].name = f"{self.name}-corners"
            self._style(figure, plot.handles["glyph_renderer"])
            if self._live:
                self._connect(figure)
            self._setup(figure)
        elif not self._zoom and plot.handles["extent"] != extent:
            figure.x_range.update(start=extent.x0, end=extent.x1)
            figure.y_range.update(start=extent.y0, end=extent.y1)
        plot.handles["extent"] = extent

    def _style(self, figure: models.Plot, corners: models.GlyphRenderer) -> None:
        figure.toolbar.logo = None
        figure.output_backend = "canvas"  # without a GPU, WebGL is slower
        for axis in figure.axis:
            axis.update(axis_line_color=theme.RULE, major_tick_line_color=theme.RULE)
            axis.update(minor_tick_line_color=None, major_label_text_color=theme.MUTED)
            axis.axis_label_text_font_style = "normal"
        if self._zoom:  # HoloViews' `data_aspect` would shape the frame, which has to fill its card
            x, y = (models.DataRange1d(renderers=[corners], range_padding=0) for _ in "xy")
            figure.update(x_range=x, y_range=y, match_aspect=True)
            reset = models.CustomJS(code="figure.reset.emit()", args={"figure": figure})
            corners.data_source.js_on_change("data", reset)
            # HoloViews turns it off at a redraw, when Panel may skip Python's callbacks.
            for changed in ("match_aspect", "inner_width"):
                figure.js_on_change(changed, models.CustomJS(code="cb_obj.match_aspect = true"))
        if streams.Tap in self._gestures:
            memory = {"last": {"sx": 0, "sy": 0}, "tapsToggle": self._taps_toggle}
            send_taps = models.CustomJS(code=_TAPS, args=memory)
            for event in (events.Tap, events.DoubleTap, events.Press, events.PressUp):
                figure.js_on_event(event, send_taps)

    def _connect(self, figure: models.Plot) -> None:
        """Pass the browser's events to the streams, every one and in order.

        HoloViews' own link keeps only the last of those that arrive while Python is busy, and takes
        a double click as two taps. Either would lose a label or a brush.
        """
        gestures = self._gestures

        def dragged(event: events.SelectionGeometry) -> None:
            shape = event.geometry
            if event.final and shape["type"] == "rect":
                bounds = tuple(shape[side] for side in ("x0", "y0", "x1", "y1"))
                gestures[streams.BoundsXY].event(bounds=bounds)
            elif event.final and shape["type"] == "poly" and len(shape["x"]) > 2:
                gestures[streams.Lasso].event(geometry=np.array([shape["x"], shape["y"]], float).T)

        def zoomed(event: events.RangesUpdate) -> None:
            ranges = {"x_range": (event.x0, event.x1), "y_range": (event.y0, event.y1)}
            gestures[streams.RangeXY].event(**ranges)

        def resized(side: str, attr: str, old: int, new: int) -> None:
            if new > 0:  # else its page has been hidden, and will come back at the same size
                gestures[streams.PlotSize].event(**{side: new})

        def drawn(attr: str, old: int, new: int) -> None:
            while self._when_drawn:
                self._when_drawn.pop()(new)

        figure.on_change("inner_width", drawn)
        if streams.BoundsXY in gestures or streams.Lasso in gestures:
            figure.on_event(events.SelectionGeometry, dragged)
        if tap := gestures.get(streams.Tap):
            figure.on_event(events.Tap, lambda event: tap.event(x=event.x, y=event.y))
        if moved := self._on_move:
            figure.on_event(events.MouseMove, lambda at: at.x is None or moved(at.x, at.y))
        if ranges := gestures.get(streams.RangeXY):
            figure.on_event(events.RangesUpdate, zoomed)
            # HoloViews turns this off after our hook has run.
            figure.on_change(
                "match_aspect", lambda attr, old, new: figure.update(match_aspect=True)
            )
            figure.on_event(events.Reset, lambda: ranges.event(x_range=None, y_range=None))
        if streams.PlotSize in gestures:
            figure.on_change("inner_width", partial(resized, "width"))
            figure.on_change("inner_height", partial(resized, "height"))

    def _zoomed(self, x_range: Any, y_range: Any) -> None:
        self.view = Window(*x_range, *y_range) if x_range and y_range else None

    def _resized(self, width: int | None, height: int | None, scale: float) -> None:
        sides = np.clip(
            (width or self.pixels[0], height or self.pixels[1]), _LEAST_PIXELS, _MOST_PIXELS
        )
        self.pixels = int(sides[0]), int(sides[1])
