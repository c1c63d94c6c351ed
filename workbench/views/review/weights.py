"""The weights as bars that can be pinned, and their history as bands."""

from functools import partial

import numpy as np
import pandas as pd
import panel as pn
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.views import theme, widgets
from workbench.views.link import Link
from workbench.views.markup import asset, button, hint, line, tag
from workbench.views.pane import Pane

COMBINATIONS = {"Weighted mean": "weighted", "Plain mean": "mean", "Maximum": "maximum"}
SCORES = {"with what labels taught": True, "ensemble only": False}

_GRID = {"display": "grid", "grid-template-columns": "1fr 1fr", "grid-auto-rows": "19px"}
_SCROLL = {"flex": "1 1 0", "min-height": "0", "overflow": "auto", "scrollbar-width": "thin"}
_BAR = """
    :host .bk-input-group.bk-input-group { gap: 3px; font-size: 12px; }
    label { flex: 1; min-width: 0; padding: 1px 3px; overflow: hidden; text-overflow: ellipsis;
        background: linear-gradient(90deg, #c9d8ea var(--share), transparent var(--share)); }
    label + * { flex: none !important; width: 46px !important; }
    input { padding: 0 3px !important; text-align: right; }
    input::placeholder { color: inherit; opacity: 1; }
    input:focus::placeholder { opacity: 0.4; }
    input:not(:placeholder-shown) { font-weight: 700 !important; }
"""


class WeightBars(Pane):
    """A field holds its pin. The learnt weight is its placeholder, which disturbs no typing."""

    stylesheet = asset(__file__, "review.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        ranker, small = self.bench.ranker, ["small"]
        self._fields: dict[str, widgets.NumberInput] = {}
        self._pins = self.markup()
        self._by_detector = widgets.Toggle(label="By detector", css_classes=small)
        self.on_change(self._by_detector, lambda _: self.paint())
        reset = self.bench.weights.reset
        self._reset = self.button("Reset", reset, tip="Unpin every weight", css_classes=small)
        styles = _GRID | _SCROLL | {"gap": "2px 10px"}
        self._grid = pn.Column(sizing_mode="stretch_both", margin=0, styles=styles)
        self._combination = self.on_change(
            widgets.Select(label="Combination", options=COMBINATIONS), ranker.set_combination
        )
        self._learnt = self.on_change(
            widgets.Select(label="Scores", options=SCORES, sizing_mode="stretch_width"),
            ranker.set_learnt,
        )
        self.layout = widgets.column(
            widgets.row(self._pins, self._by_detector, self._reset),
            self._grid,
            widgets.row(self._combination, self._learnt),
        )

    def paint(self) -> None:
        weights, settings = self.bench.weights, self.bench.ranker.settings
        values, pinned = weights.values, list(weights.pins)
        if self._by_detector.value:
            components = self.bench.ensemble.components
            values, pinned = weights.by_detector, [components[id].detector for id in pinned]
        if list(values.index) != list(self._fields):
            self._fields = {name: self._field(name) for name in values.index}
            self._grid.objects = list(self._fields.values())
        for field, (name, weight) in zip(self._fields.values(), values.items(), strict=True):
            percent, styles = round(100 * weight, 1), {"--share": f"{weight / values.max():.0%}"}
            field.show(percent if name in pinned else None, placeholder=str(percent), styles=styles)
        unpins = [
            button(f"{name} ×", self._pins.bind(weights.unpin, name), aria_label=f"Unpin {name}")
            for name in dict.fromkeys(pinned)
        ]
        parts = [tag("span", "Pinned", class_="hint"), *unpins] if pinned else []
        self._pins.show(line(*parts or [hint("In %. Type one to pin it.")], class_="pins small"))
        self._reset.disabled = not pinned
        self._combination.show(settings.combination)
        self._learnt.show(settings.learnt)

    def _field(self, name: str) -> widgets.NumberInput:
        field = widgets.NumberInput(
            label=name, value=None, css_classes=["labelled"], stylesheets=[_BAR]
        )
        field.sizing_mode = "stretch_width"
        return self.on_change(field, partial(self._pin, name))

    def _pin(self, name: str, percent: float | None) -> None:
        if percent is None:
            self.bench.weights.unpin(name)
        elif 0 <= percent <= 100:
            self.bench.weights.pin(name, percent / 100)
        else:
            raise WorkbenchError(f"A weight lies between 0 and 100%, not {percent:g}%.")


class WeightHistory(Pane):
    stylesheet = asset(__file__, "review.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.layout = self._html = self.markup(sizing_mode="stretch_both")

    def paint(self) -> None:
        history = self.bench.weights.history
        if len(history) < 2:
            self._html.show(tag("p", "The weights move once rows are labelled.", class_="centred"))
            return
        detectors = {id: each.detector for id, each in self.bench.ensemble.components.items()}
        history = history.T.groupby(detectors, sort=False).sum().T
        colours = dict(zip(history, np.resize(theme.CATEGORIES, history.shape[1]), strict=True))
        now = history.iloc[-1]
        self._html.show(
            line(hint(f"Each detector's weight, from no label (left) to {history.index[-1]:,}.")),
            _bands(history, colours),
            theme.legend(*(theme.swatch(colours[at], f"{at} {now[at]:.0%}") for at in history)),
        )


def _bands(history: pd.DataFrame, colours: dict[str, str]) -> Markup:
    """Return stacked bands, in the legend's order from the top."""
    x = history.index.to_numpy() / history.index[-1]
    lower = history.cumsum(axis=1)
    bands = []
    for name in history:
        edges = zip([*x, *x[::-1]], [*lower[name], *(lower - history)[name][::-1]], strict=True)
        points = " ".join(f"{100 * at:.2f},{100 * y:.2f}" for at, y in edges)
        paint = {"fill": colours[name], "stroke": "white", "vector_effect": "non-scaling-stroke"}
        bands.append(tag("polygon", tag("title", name), points=points, **paint))
    return tag("svg", *bands, viewBox="0 0 100 100", preserveAspectRatio="none", class_="history")
