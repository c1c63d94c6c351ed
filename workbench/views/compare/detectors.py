"""The detector view: a polygon with a corner, a diagonal and a side for each detector."""

import json
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from workbench.ensembles import Component, Fit, detector_info, sensitivity
from workbench.state.jobs import Job
from workbench.views import theme
from workbench.views.compare import parameters
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive, at, points
from workbench.views.formats import shorten
from workbench.views.html import Action, join, tag

RADIUS = 100
INNER, OUTER = 0.16, 0.93  # the share of a diagonal that stands for the parameter's range


def corners(count: int) -> np.ndarray:
    """Directions from the centre, clockwise from the top on the page. There are at least three."""
    sides = max(count, 3)
    return np.exp(2j * np.pi * (np.arange(sides) / sides - 0.25))


def _on_diagonal(corner: complex, along: np.ndarray | float) -> np.ndarray:
    return corner * RADIUS * (INNER + (OUTER - INNER) * np.asarray(along))


class DetectorView(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._asked: dict[str, tuple[float, Job]] = {}  # values whose refit may not have landed
        self._curves: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._measured: dict[str, list[Component]] = {}  # what each curve was asked for
        self._measuring: Job | None = None
        actions = {"drop": self._dropped, "type": self._typed}
        self._html = Interactive(self.link, "detectors", actions, sizing_mode="stretch_width")
        self._html.show(theme.heading("Detectors", "Weighing the detectors…"))
        self.layout = theme.card(self._html, sizing_mode="stretch_width")
        comparison.on(self._paint, "ranking", "job", "detectors")

    def _dropped(self, action: Action) -> None:
        if action.input is not None:
            self._tune(action.value, action.input)

    def _typed(self, action: Action) -> None:
        self._tune(action.value, parameters.typed_value(detector_info(action.value), action.input))

    def _tune(self, detector: str, value: float) -> None:
        self._asked[detector] = value, self.bench.ensemble.tune(detector, value, wait=False)
        self.link.touch("detectors")

    def _paint(self) -> None:
        fit, weights = self.comparison.evidence.fit, self.comparison.ranking.weights
        if fit is self.bench.ensemble.fit:
            self._asked = {name: asked for name, asked in self._asked.items() if not asked[1].done}
        shares: dict[str, float] = {}
        for component, weight in zip(fit.components, weights, strict=True):
            shares[component.detector] = shares.get(component.detector, 0.0) + weight
        colours, directions = parameters.colours(fit.components), corners(len(shares))
        values = {name: self._values(fit, name) for name in shares}
        widest = max((curve.max(initial=0) for _, curve in self._curves.values()), default=0.0)
        width = 0.9 * RADIUS / max(len(directions), 6) / max(widest, 0.1)
        shapes = [tag("polygon", points=points(RADIUS * directions), fill="#f7f8fa")]
        nodes = []
        for name, corner, following in zip(
            shares, directions, np.roll(directions, -1), strict=False
        ):
            filled = shares[name] / max(shares.values())
            shapes.append(_side(name, corner, following, shares[name], filled, colours[name]))
            if values[name]:
                shapes.append(self._shading(name, corner, width, colours[name]))
                nodes.append(self._node(name, corner, values[name], colours[name]))
        fields = (_field(name, values[name], colours[name]) for name in shares if values[name])
        self._html.show(
            theme.heading("Detectors", "Drag a node outwards to raise it."),
            tag("svg", *shapes, *nodes, viewBox="-150 -122 300 244", class_="polygon"),
            tag("div", *fields, class_="parameters scroll"),
            theme.legend(
                theme.swatch(theme.MUTED, "weight", "▬"),
                theme.swatch(theme.MUTED, "parameter", "●"),
                theme.swatch(theme.UNSELECTED, "wider: more sensitive"),
            ),
        )
        self._measure(fit, [name for name in shares if values[name]])

    def _values(self, fit: Fit, detector: str) -> list[float]:
        """The values that the detector's components give its parameter, or have been asked to."""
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
            data_on_drop="drop",
            data_value=detector,
            data_link=detector,
            data_track=json.dumps(track.view(float).round(1).tolist()),
            data_stops=json.dumps(parameters.stops(info)),
            data_tip=f"{info.title}\n{info.parameter} = {_listed(values)}"
            f" (from {info.low:g} to {info.high:g})",
        )

    def _shading(self, detector: str, corner: complex, width: float, colour: str) -> Markup:
        values, changes = self._curves.get(detector, np.zeros((2, 0)))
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
            self._curves[name] = curve
            self.link.touch("detectors")

        self._measured[name] = recipes[name]
        self._curves.pop(name, None)
        self._measuring = self.link.background(lambda: sensitivity(fit, name), take)


def _side(
    name: str, corner: complex, following: complex, weight: float, filled: float, colour: str
) -> Markup:
    """The diagonal, the name at its corner, and the side that starts there as a gauge of weight."""
    start, middle = RADIUS * corner, RADIUS * (corner + following) / 2
    end = start + 1.84 * (middle - start)  # short of the next corner, which is another's
    anchor = "middle" if abs(corner.real) < 0.2 else "start" if corner.real > 0 else "end"
    text = {"dominant_baseline": "central"}
    crowded = abs(end - start) < 45  # then the weight goes inside, clear of the names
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
            tag("text", shorten(name, 9), **at(start + 11 * corner), text_anchor=anchor, **text),
            tag(
                "text",
                f"{weight:.0%}",
                **at(middle * (1 + (-15 if crowded else 18) / abs(middle))),
                text_anchor="middle",
                class_="weight",
                **text,
            ),
        ]
    )


def _field(detector: str, values: list[float], colour: str) -> Markup:
    info = detector_info(detector)
    field = tag(
        "input",
        type="text",
        value=_listed(values),
        data_action="type",
        data_value=detector,
        aria_label=f"{detector} {info.parameter}",
    )
    return tag(
        "label",
        tag("span", detector, tag("small", info.parameter, class_="hint"), class_="clip grow"),
        field,
        style=f"border-color:{colour}",
        data_link=detector,
        data_tip=f"{info.title}: {info.parameter}, from {info.low:g} to {info.high:g}",
    )


def _listed(values: list[float]) -> str:
    return ", ".join(f"{value:.3g}" for value in values)
