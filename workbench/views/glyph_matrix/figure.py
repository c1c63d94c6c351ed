"""The layers of the matrix, as HoloViews elements. They know nothing of state or of a server."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh import events, models
from bokeh.palettes import interp_palette
from bokeh.transform import dodge
from markupsafe import Markup

from workbench.ensembles import Agreement
from workbench.views import theme
from workbench.views.figures import NO_TIPS, ElementPlot, hover, marks
from workbench.views.formats import shorten
from workbench.views.glyph_matrix import geometry
from workbench.views.markup import asset
from workbench.views.region import Window

TAU_COLOURS = interp_palette(("#ffffff", "#fffef4", "#fffad8", "#ffe866", "#eeab00"), 101)
WEIGHT_COLOURS = interp_palette(("#fff0ea", "#fb8f6f", "#8f0d14"), 101)
RISING, FALLING = "#d7301f", "#2b74b8"
CHOSEN = "#c9ece2"
LIT = "#00795f"
DIAGONAL = 0.42
_HOVER = asset(__file__, "hover.js")
_LEAST_LABELLED_CELL = 9  # pixels
_NAME_LENGTH = 14
_BY_TAU = {"fill_color": "tau", "cmap": list(TAU_COLOURS), "clim": (-1, 1)}
_PAIR_TIPS = (
    ("pair", "@pair"),
    ("Kendall's τ", "@tau{0.00}"),
    ("top rows in common", "@shared{0}"),
)
_WEIGHT_TIPS = hover(("name", "@name"), ("weight", "@weight{0.0%}"))
_OVERVIEW_TIPS = hover(("name", "@name"), ("average τ", "@tau{0.00}"))


def key() -> list[Markup]:
    return [
        theme.ramp(TAU_COLOURS, "τ −1", "1"),
        theme.ramp(WEIGHT_COLOURS, "weight low", "high"),
        theme.swatch(RISING, "rises", "❙"),
        theme.swatch(FALLING, "falls", "❙"),
        theme.swatch(theme.MUTED, "same row", "╲"),
        theme.swatch("black", "suggested", "○"),
        theme.swatch(CHOSEN, "selected"),
        theme.swatch(TAU_COLOURS[-1], "top right: close if alike", "●"),
    ]


def extent(names: Sequence[str]) -> Window:
    """Return the region of the whole matrix, with room for the names on its left."""
    count = len(names)
    margin = count * 0.019 * (min(max(map(len, names)), _NAME_LENGTH) + 1)
    return Window(-0.6 - margin, count - 0.4, 0.4 - count, 0.6)


def chosen(within: np.ndarray) -> hv.Element:
    """Return a shade over the cells that lie wholly within the chosen components."""
    rows, columns = np.nonzero(np.tril(np.outer(within, within)))
    sides = {"x0": columns - 0.5, "y0": -rows - 0.5, "x1": columns + 0.5, "y1": 0.5 - rows}
    cells = sides | {"x": columns, "y": -rows}
    return marks(hv.Rectangles, "chosen", cells, color=CHOSEN, line_color=LIT, tools=[NO_TIPS])


def links(overview: geometry.Overview) -> hv.Element:
    """Return the overview's triangle, and a line from each component to its circle."""
    order = np.arange(len(overview.places))
    starts = np.append(order - 1j * order, overview.triangle)
    x, y = geometry.segments(starts, np.append(overview.places, np.roll(overview.triangle, 1)))
    return marks(hv.Curve, "links", {"x": x, "y": y}, color=theme.RULE, line_width=1)


def discs(names: Sequence[str], agreement: Agreement, *, detailed: bool) -> hv.Element:
    """Return a disc for each pair. Without detail, they fill their cells."""
    left, right = geometry.pairs(len(names))
    columns = {
        "x": left,
        "y": -right,
        "tau": agreement.tau[left, right],
        "shared": agreement.overlap[left, right] * agreement.top_rows.shape[1],
        "pair": [f"{names[a]} and {names[b]}" for a, b in zip(left, right, strict=True)],
    }
    radius = geometry.DISC if detailed else geometry.REACH
    style = {"radius": radius, "line_color": "#c9ced6", "line_width": 0.5, **_BY_TAU}
    return marks(hv.Points, "discs", columns, tools=[NO_TIPS], hooks=[_tip_cells], **style)


def strokes(lines: geometry.Strokes, cell: float) -> list[hv.Element]:
    """Return the chords and bars, at widths that suit cells of `cell` pixels."""
    bar = {"line_width": round(float(np.clip(cell / 50, 0.9, 8)), 1)}
    chord = {"line_width": round(float(np.clip(cell / 110, 0.35, 1.5)), 2), "alpha": 0.55}
    parts = (
        ("chords", lines.chords, {"color": "#3d4350", **chord}),
        ("level", lines.level, {"color": theme.MUTED, **bar}),
        ("falling", lines.falling, {"color": FALLING, **bar}),
        ("rising", lines.rising, {"color": RISING, **bar}),
    )
    return [marks(hv.Curve, group, {"x": x, "y": y}, **style) for group, (x, y), style in parts]


def recommended(pairs: Sequence[tuple[int, int]]) -> hv.Element:
    columns = {"x": [left for left, _ in pairs], "y": [-right for _, right in pairs]}
    style = {"radius": 0.5, "fill_color": None, "line_color": "black", "line_width": 1.5}
    return marks(hv.Points, "recommended", columns, **style)


def diagonal(names: Sequence[str], weights: np.ndarray) -> hv.Element:
    """Return a circle for each component, as dark as its weight."""
    order = np.arange(len(names))
    columns = {"x": order, "y": -order, "weight": weights, "shade": _shades(weights), "name": names}
    colours = {"fill_color": "shade", "cmap": list(WEIGHT_COLOURS), "clim": (0, 1)}
    style = {"radius": DIAGONAL, "line_color": "#8f0d14", **colours}
    return marks(hv.Points, "diagonal", columns, tools=[_WEIGHT_TIPS], **style)


def circles(names: Sequence[str], agreement: Agreement, overview: geometry.Overview) -> hv.Element:
    """Return the overview's circle for each component."""
    places, radii, _ = overview
    columns = {"x": places.real, "y": places.imag, "radius": radii}
    columns |= {"tau": agreement.average_tau, "name": np.array(names)}
    style = {"radius": "radius", "line_color": "#8a7420", **_BY_TAU}
    return marks(hv.Points, "overview", columns, tools=[_OVERVIEW_TIPS], hooks=[_light], **style)


def numbers(weights: np.ndarray, overview: geometry.Overview, cell: float) -> hv.Element:
    """Return each component's number, on the diagonal and in the overview."""
    order = np.arange(len(weights))
    places = np.append(order - 1j * order, overview.places)
    on_dark = np.append(_shades(weights) > 0.6, np.zeros(len(order), bool))
    columns = {"x": places.real, "y": places.imag, "text": np.tile(order + 1, 2).astype(str)}
    columns["ink"] = np.where(on_dark, "white", theme.INK)
    return marks(hv.Labels, "numbers", columns, text_color="ink", **_font(cell))


def row_names(names: Sequence[str], cell: float) -> hv.Element:
    texts = [shorten(name, _NAME_LENGTH) for name in names]
    columns = {"x": np.full(len(names), -0.6), "y": -np.arange(len(names)), "text": texts}
    style = {"text_align": "right", "text_color": theme.INK, **_font(cell)}
    return marks(hv.Labels, "names", columns, **style)


def edges(names: Sequence[str], view: Window | None, cell: float) -> hv.Element:
    """Return the names along a view's edges, where it has lost those beside the matrix."""
    left, bottom = (-np.inf, -np.inf) if view is None else (view.x0, view.y0)
    rows = range(len(names) if left > -0.6 else 0)
    columns = range(len(names) if bottom > 0.5 - len(names) else 0)
    texts = {
        "x": [*(left for _ in rows), *columns],
        "y": [*(-row for row in rows), *(bottom for _ in columns)],
        "text": [shorten(names[at], _NAME_LENGTH) for at in (*rows, *columns)],
        "angle": [*(0 for _ in rows), *(np.pi / 2 for _ in columns)],
    }
    style = {"text_align": "left", "text_color": theme.INK, "background_fill_color": "#ffffffdd"}
    return marks(hv.Labels, "edges", texts, angle="angle", **style, **_font(cell))


def _shades(weights: np.ndarray) -> np.ndarray:
    return weights / max(weights.max(), 2 / len(weights))  # equal weights are mid-scale


def _font(cell: float) -> dict[str, Any]:
    size = f"{np.clip(0.3 * cell + 3, 8, 12):.0f}px"
    return {"text_font_size": size, "visible": bool(cell >= _LEAST_LABELLED_CELL)}


def _tip_cells(plot: ElementPlot, _discs: hv.Element) -> None:
    """Show a pair's tooltip over its whole cell, and clear of the glyph that is being read."""
    if plot.drawn:
        return
    sides = {"left": ("x", -0.5), "right": ("x", 0.5), "top": ("y", 0.5), "bottom": ("y", -0.5)}
    cell = {side: dodge(*offset) for side, offset in sides.items()}
    cells = plot.state.add_glyph(
        plot.handles["source"], models.Quad(**cell, fill_color=None, line_color=None)
    )
    below = {"attachment": "below", "anchor": "bottom_center"}
    plot.state.add_tools(hover(*_PAIR_TIPS, renderers=[cells], **below))


def _light(plot: ElementPlot, _overview: hv.Element) -> None:
    """Have the browser ring what is under the pointer, without redrawing the glyphs."""
    if plot.drawn:
        return
    figure, pen = plot.state, {"line_color": LIT, "line_width": 2}
    glyphs = {
        "lit-links": models.Line(x="x", y="y", **pen),
        "lit": models.Circle(x="x", y="y", radius="radius", fill_color=None, **pen),
    }
    links, rings = (
        figure.add_glyph(
            models.ColumnDataSource(
                {"x": [], "y": [], "radius": []}, name=f"{figure.name}-{part}", syncable=False
            ),
            glyph,
            level="overlay",
        ).data_source
        for part, glyph in glyphs.items()
    )
    sources = {"overview": plot.handles["source"], "rings": rings, "links": links}
    light = models.CustomJS(code=_HOVER, args=sources | {"diagonal": DIAGONAL})
    figure.js_on_event(events.MouseMove, light)
    figure.js_on_event(events.MouseLeave, light)
