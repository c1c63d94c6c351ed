"""The detector view: a polygon with a corner, a diagonal and a side for each detector."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import param
from markupsafe import Markup

from workbench.ensembles import BUILT_IN, Component, Fit, detector_info, sensitivity
from workbench.state.jobs import Job
from workbench.views import theme, widgets
from workbench.views.compare import parameters
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive, at, points
from workbench.views.formats import shorten
from workbench.views.markup import join, tag

RADIUS = 100
INNER, OUTER = 0.16, 0.93  # the share of a diagonal that stands for the parameter's range
_FIELD_STYLE = """
.bk-input-group { border-left: 4px solid var(--colour); padding-left: 3px; }
label { flex: 1; min-width: 0; overflow: hidden; white-space: pre; }
label { font-size: 10px; line-height: 11px; color: #566071; }
label::first-line { font-size: 12px; color: #1d2430; }
:host .bk-input-group .bk-input-container { flex: none; width: 38px; }
:host input.bk-input.bk-input.bk-input { padding: 0 2px; font-size: 12px; }
"""


def corners(count: int) -> np.ndarray:
    """Return at least three directions from the centre, clockwise from the top of the page."""
    sides = max(count, 3)
    return np.exp(2j * np.pi * (np.arange(sides) / sides - 0.25))


def _on_diagonal(corner: complex, along: np.ndarray | float) -> np.ndarray:
    return corner * RADIUS * (INNER + (OUTER - INNER) * np.asarray(along))


class DetectorView(ComparisonPane):
    curves = param.Dict({}, doc="By detector: values of its parameter, and the sensitivity there.")

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._asked: dict[str, tuple[float, Job]] = {}  # values whose refit may not have landed
        self._measured: dict[str, list[Component]] = {}  # what each curve was asked for
        self._measuring: Job | None = None
        self._html = Interactive(self.link, "detectors", sizing_mode="stretch_width")
        self._html.show(theme.heading("Detectors", "Weighing the detectors…"))
        self._fields = {
            name: self._field(name) for name, info in BUILT_IN.items() if info.parameter
        }
        grid = {"display": "grid", "grid-template-columns": "1fr 1fr", "gap": "3px 5px"}
        fields = widgets.row(*self._fields.values(), styles=grid, margin=(4, 0, 0, 0))
        self.layout = theme.card(self._html, fields, sizing_mode="stretch_width")
        self.on(self._paint, self.link.param.ranking, self.bench.ensemble.refits, self.param.curves)

    def _field(self, detector: str) -> widgets.TextInput:
        info = detector_info(detector)
        # Bokeh fails on a value that arrives while a field is being drawn, so it starts with one.
        values = self._values(self.link.ranking.fit, detector)
        field = widgets.TextInput(
            value=_listed(values),
            visible=bool(values),
            label=f"{detector}\n{info.parameter}",
            sizing_mode="stretch_width",
            css_classes=["labelled"],
            styles={"--colour": parameters.colours(())[detector]},
            stylesheets=[_FIELD_STYLE],
        )
        read = partial(parameters.typed_value, info)
        return self.on_change(field, lambda text: self._tune(detector, read(text)))

    def _tune(self, detector: str, value: float | None = None) -> None:
        if value is not None:  # else the node was clicked, and not dragged
            self._asked[detector] = value, self.bench.ensemble.tune(detector, value, wait=False)

    def _paint(self) -> None:
        fit, weights = self.comparison.evidence.fit, self.comparison.ranking.weights
        if fit is self.bench.ensemble.fit:
            self._asked = {name: asked for name, asked in self._asked.items() if not asked[1].done}
        shares: dict[str, float] = {}
        for component, weight in zip(fit.components, weights, strict=True):
            shares[component.detector] = shares.get(component.detector, 0.0) + weight
        colours, directions = parameters.colours(fit.components), corners(len(shares))
        values = {name: self._values(fit, name) for name in shares}
        widest = max((curve.max(initial=0) for _, curve in self.curves.values()), default=0.0)
        width = 0.9 * RADIUS / max(len(directions), 6) / max(widest, 0.1)
        shapes = [tag("polygon", points=points(RADIUS * directions), fill="#f7f8fa")]
        nodes = []
        for name, corner, following in zip(
            shares, directions, np.roll(directions, -1), strict=False
        ):
            filled = shares[name] / max(shares.values())
            pins = [c.id in self.bench.weights.pins for c in fit.components if c.detector == name]
            pin = "pinned" if all(pins) else "part pinned" if any(pins) else ""
            shapes.append(_side(name, corner, following, shares[name], filled, colours[name], pin))
            if values[name]:
                shapes.append(self._shading(name, corner, width, colours[name]))
                nodes.append(self._node(name, corner, values[name], colours[name]))
        for name, field in self._fields.items():
            field.show(_listed(values.get(name, [])), visible=bool(values.get(name)))
        self._html.show(
            theme.heading("Detectors", "Drag a node outwards to raise it."),
            tag("svg", *shapes, *nodes, viewBox="-150 -122 300 244", class_="polygon"),
            theme.legend(
                theme.swatch(theme.MUTED, "weight", "▬"),
                theme.swatch(theme.MUTED, "parameter", "●"),
                theme.swatch(theme.UNSELECTED, "wider: more sensitive"),
            ),
        )
        self._measure(fit, [name for name in shares if values[name]])

    def _values(self, fit: Fit, detector: str) -> list[float]:
        """Return the values that the detector's parameter has, or has been asked to take."""
        if detector in self._asked:
            return [self._asked[detector][0]]
        values = (parameters.tuned_value(c) for c in fit.components if c.detector == detector)
        return sorted({value for value in values if value is not None})

    def _node(self, detector: str, corner: complex, values: list[float], colour: str) -> Markup:
        info = detector_info(detector)
        track = _on_diagonal(corner, np.array([0.0, 1.0]))
        place = complex(_on_diagonal(corner, parameters.along(info, values).mean()))
        return tag(
            "circle",
            **at(place, "cx", "cy"),
            r=6.5,
            fill=colour,
            class_="node waiting" if detector in self._asked else "node",
            data_drag="node",
            data_click=self._html.bind(self._tune, detector),
            data_value=detector,
            data_track=json.dumps(track.view(float).round(1).tolist()),
            data_stops=json.dumps(parameters.stops(info)),
            data_tip=f"{info.title}\n{info.parameter} = {_listed(values)}"
            f" (from {info.low:g} to {info.high:g})",
        )

    def _shading(self, detector: str, corner: complex, width: float, colour: str) -> Markup:
        values, changes = self.curves.get(detector, np.zeros((2, 0)))
        if not len(values):
            return Markup()
        info = detector_info(detector)
        spine = _on_diagonal(corner, parameters.along(info, values))
        across = 1j * corner * (1 + width * changes)
        return tag(
            "polygon",
            points=points([*(spine + across), *(spine - across)[::-1]]),
            fill=colour,
            fill_opacity=0.3,
            class_="sensitivity",
            data_value=detector,
            data_tip=f"{info.title} is most sensitive near {info.parameter} = "
            f"{values[changes.argmax()]:.3g}, where 1 − τ is {changes.max():.2f}",
        )

    def _measure(self, fit: Fit, detectors: list[str]) -> None:
        """Work out, in the background, the next curve that is missing or out of date."""
        recipes = {
            name: [replace(each, params={}) for each in fit.components if each.detector == name]
            for name in detectors
        }
        name = next((name for name in detectors if self._measured.get(name) != recipes[name]), None)
        if name is None or (self._measuring is not None and not self._measuring.done):
            return

        def take(curve: tuple[np.ndarray, np.ndarray]) -> None:
            self.curves = {**self.curves, name: curve}

        self._measured[name] = recipes[name]
        self.curves.pop(name, None)
        self._measuring = self.link.background(lambda: sensitivity(fit, name), take)


def _side(
    name: str,
    corner: complex,
    following: complex,
    weight: float,
    filled: float,
    colour: str,
    pin: str,
) -> Markup:
    """Return a diagonal, the name at its corner, and the next side as a gauge of weight."""
    start, middle = RADIUS * corner, RADIUS * (corner + following) / 2
    end = start + 1.84 * (middle - start)  # short of the next corner, which is another's
    anchor = "middle" if abs(corner.real) < 0.2 else "start" if corner.real > 0 else "end"
    crowded = abs(end - start) < 45  # then the weight goes inside, clear of the names
    label = middle * (1 + (-15 if crowded else 22 if pin else 18) / abs(middle))
    return join(
        [
            tag("polyline", points=points([0, start]), stroke=theme.RULE),
            tag("polyline", points=points([start, end]), stroke=colour, class_="side"),
            tag(
                "polyline",
                points=points([start, start + filled * (end - start)]),
                stroke=colour,
                stroke_width=6,
                class_="gauge",
                data_tip=f"{detector_info(name).title}\nweight {weight:.1%}",
            ),
            tag("text", shorten(name, 9), **at(start + 11 * corner), text_anchor=anchor),
            tag("text", f"{weight:.0%}", **at(label), class_="weight"),
            tag("text", pin, **at(label + 11j), class_="pin"),
        ]
    )


def _listed(values: list[float]) -> str:
    return ", ".join(f"{value:.3g}" for value in values)
