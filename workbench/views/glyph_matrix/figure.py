"""The matrix as a Bokeh figure. It knows nothing of state or of a server."""

from collections.abc import Sequence

import numpy as np
from bokeh import events, models
from bokeh.palettes import interp_palette
from bokeh.transform import dodge
from markupsafe import Markup

from workbench.ensembles import Agreement
from workbench.views import theme
from workbench.views.formats import shorten
from workbench.views.glyph_matrix import geometry
from workbench.views.html import asset

TAU_COLOURS = interp_palette(("#ffffff", "#fffef4", "#fffad8", "#ffe866", "#eeab00"), 101)
WEIGHT_COLOURS = interp_palette(("#fff0ea", "#fb8f6f", "#8f0d14"), 101)
RISING, FALLING = "#d7301f", "#2b74b8"
CHOSEN = "#c9ece2"
LIT = "#00795f"
DIAGONAL = 0.42
_HOVER = asset(__file__, "hover.js")
_LEAST_LABELLED_CELL = 9  # pixels
_NAME_LENGTH = 14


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


class MatrixFigure:
    """`plot`, and the named sources behind it. Each `draw_` method replaces one layer."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.sources: dict[str, models.ColumnDataSource] = {}
        box, wheel = models.BoxSelectTool(renderers=[]), models.WheelZoomTool(zoom_on_axis=False)
        tools = [box, models.PanTool(), wheel, models.ResetTool()]
        self.plot = theme.plot(
            name, tools=tools, match_aspect=True, x_axis_type=None, y_axis_type=None
        )
        self.plot.toolbar.update(active_drag=box, active_scroll=wheel)
        self.extent = (1.0, 1.0)
        self._add_marks()
        self._add_hover()

    def draw_names(self, names: Sequence[str]) -> None:
        count = len(names)
        labels = [shorten(name, _NAME_LENGTH) for name in names]
        margin = count * 0.019 * (max(map(len, labels)) + 1)
        self._set("corners", x=[-0.6 - margin, count - 0.4], y=[0.4 - count, 0.6])
        self._set("names", y=-np.arange(count), text=labels)
        self.extent = (count + 0.2 + margin, count + 0.2)

    def draw_agreement(
        self, names: Sequence[str], agreement: Agreement, overview: geometry.Overview
    ) -> None:
        left, right = geometry.pairs(len(names))
        self._set(
            "discs",
            x=left,
            y=-right,
            tau=agreement.tau[left, right],
            shared=agreement.overlap[left, right] * agreement.top_rows.shape[1],
            pair=[f"{names[a]} and {names[b]}" for a, b in zip(left, right, strict=True)],
        )
        places, order = overview.places, np.arange(len(names))
        self._set(
            "overview",
            x=places.real,
            y=places.imag,
            radius=overview.radii,
            tau=agreement.average_tau,
            name=list(names),
            number=[str(at + 1) for at in order],
        )
        starts = np.append(order - 1j * order, overview.triangle)
        x, y = geometry.segments(starts, np.append(places, np.roll(overview.triangle, 1)))
        self._set("links", x=x, y=y)

    def draw_weights(self, names: Sequence[str], weights: np.ndarray) -> None:
        order = np.arange(len(names))
        shade = weights / max(weights.max(), 2 / len(names))  # equal weights are mid-scale
        self._set(
            "diagonal",
            x=order,
            y=-order,
            weight=weights,
            shade=shade,
            name=list(names),
            number=[str(at + 1) for at in order],
            ink=np.where(shade > 0.6, "white", theme.INK).tolist(),
        )

    def draw_strokes(self, strokes: geometry.Strokes) -> None:
        for part, (x, y) in strokes._asdict().items():
            self._set(part, x=x, y=y)

    def draw_recommended(self, pairs: Sequence[tuple[int, int]]) -> None:
        self._set("recommended", x=[left for left, _ in pairs], y=[-right for _, right in pairs])

    def draw_chosen(self, chosen: np.ndarray) -> None:
        """Shade the cells that lie wholly within the chosen components."""
        rows, columns = np.nonzero(np.tril(np.outer(chosen, chosen)))
        self._set("chosen", x=columns, y=-rows)

    def draw_edges(self, names: Sequence[str], left: float, bottom: float) -> None:
        """Name the rows and columns along a view's edges, where it has lost the names beside it."""
        rows = range(len(names) if left > -0.6 else 0)
        columns = range(len(names) if bottom > 0.5 - len(names) else 0)
        self._set(
            "edges",
            x=[*(left for _ in rows), *columns],
            y=[*(-row for row in rows), *(bottom for _ in columns)],
            angle=[*(0 for _ in rows), *(np.pi / 2 for _ in columns)],
            text=[shorten(names[at], _NAME_LENGTH) for at in (*rows, *columns)],
        )

    def set_scale(self, cell: float, *, detailed: bool) -> None:
        """Suit text and lines to cells of `cell` pixels. Without detail, discs fill their cells."""
        self._discs.glyph.radius = geometry.DISC if detailed else geometry.REACH
        for bars in self._bars:
            bars.glyph.line_width = round(float(np.clip(cell / 50, 0.9, 8)), 1)
        self._chords.glyph.line_width = round(float(np.clip(cell / 110, 0.35, 1.5)), 2)
        for text in self._texts:
            text.visible = cell >= _LEAST_LABELLED_CELL
            text.glyph.text_font_size = f"{np.clip(0.3 * cell + 3, 8, 12):.0f}px"

    def _source(self, part: str, *more: str) -> dict[str, object]:
        self.sources[part] = theme.source(f"{self._name}-{part}", "x", "y", *more)
        return {"x": "x", "y": "y", "source": self.sources[part]}

    def _set(self, part: str, **columns: object) -> None:
        self.sources[part].data = {
            name: values.astype(np.float32) if isinstance(values, np.ndarray) else values
            for name, values in columns.items()
        }

    def _add_marks(self) -> None:
        plot, source = self.plot, self._source
        corners = plot.scatter(**source("corners"), fill_color=None, line_color=None)
        for axis in (plot.x_range, plot.y_range):
            axis.update(renderers=[corners], range_padding=0)
        # A zoom into one lineup may show nothing of the next.
        reset = models.CustomJS(code="plot.reset.emit()", args={"plot": plot})
        corners.data_source.js_on_change("data", reset)
        taus = models.LinearColorMapper(TAU_COLOURS, low=-1, high=1)
        by_tau = {"fill_color": {"field": "tau", "transform": taus}}
        weights = models.LinearColorMapper(WEIGHT_COLOURS, low=0, high=1)

        plot.rect(**source("chosen"), width=1, height=1, fill_color=CHOSEN, line_color=LIT)
        plot.line(**source("links"), color="#d9dde4")
        discs = source("discs", "tau", "shared", "pair")
        self._discs = plot.circle(
            **discs, **by_tau, radius=geometry.DISC, line_color="#c9ced6", line_width=0.5
        )
        self._chords = plot.line(**source("chords"), color="#3d4350", alpha=0.55)
        self._bars = [
            plot.line(**source("level"), color=theme.MUTED),
            plot.line(**source("falling"), color=FALLING),
            plot.line(**source("rising"), color=RISING),
        ]
        plot.circle(
            **source("recommended"), radius=0.5, fill_color=None, line_color="black", line_width=1.5
        )
        diagonal = source("diagonal", "weight", "shade", "name", "number", "ink")
        overview = source("overview", "radius", "tau", "name", "number")
        weighted = {"field": "shade", "transform": weights}
        sides = {"left": ("x", -0.5), "right": ("x", 0.5), "top": ("y", 0.5), "bottom": ("y", -0.5)}
        cell = {side: dodge(*offset) for side, offset in sides.items()}
        self._tips = {
            plot.quad(**cell, source=discs["source"], fill_color=None, line_color=None): [
                ("pair", "@pair"),
                ("Kendall's τ", "@tau{0.00}"),
                ("top rows in common", "@shared{0}"),
            ],
            plot.circle(**diagonal, radius=DIAGONAL, fill_color=weighted, line_color="#8f0d14"): [
                ("name", "@name"),
                ("weight", "@weight{0.0%}"),
            ],
            plot.circle(**overview, **by_tau, radius="radius", line_color="#8a7420"): [
                ("name", "@name"),
                ("average τ", "@tau{0.00}"),
            ],
        }
        names = source("names", "text") | {"x": -0.6}
        centred = {"text": "number", "text_align": "center", "text_baseline": "middle"}
        self._texts = [
            plot.text(**diagonal, **centred, text_color="ink"),
            plot.text(**overview, **centred, text_color=theme.INK),
            plot.text(**names, text_align="right", text_baseline="middle", text_color=theme.INK),
            plot.text(
                **source("edges", "text", "angle"),
                angle="angle",
                text_baseline="middle",
                text_color=theme.INK,
                background_fill_color="#ffffffdd",
                padding=2,
            ),
        ]

    def _add_hover(self) -> None:
        plot = self.plot
        for renderer, tips in self._tips.items():
            tool = models.HoverTool(renderers=[renderer], tooltips=tips, visible=False, limit=1)
            if isinstance(renderer.glyph, models.Quad):  # clear of the glyph that is being read
                tool.update(attachment="below", anchor="bottom_center")
            plot.add_tools(tool)
        # On the overlay, so that a hover does not draw the glyphs again.
        lit = {"line_color": LIT, "line_width": 2, "level": "overlay"}
        plot.line(**self._source("lit-links"), **lit)
        plot.circle(**self._source("lit", "radius"), radius="radius", fill_color=None, **lit)
        rings, links = self.sources["lit"], self.sources["lit-links"]
        arguments = {"overview": self.sources["overview"], "rings": rings, "links": links}
        light = models.CustomJS(code=_HOVER, args=arguments | {"diagonal": DIAGONAL})
        plot.js_on_event(events.MouseMove, light)
        plot.js_on_event(events.MouseLeave, light)
