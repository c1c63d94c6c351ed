"""The weights as bars that can be pinned, and their history as lines."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.views import theme
from workbench.views.html import Action, button, hint, line, menu, tag
from workbench.views.link import Link

COMBINATIONS = {"weighted": "Weighted mean", "mean": "Serialised mean", "maximum": "Maximum"}
SCORES = {"learnt": "with what labels taught", "ensemble": "ensemble only"}


class WeightBars:
    def __init__(self, link: Link) -> None:
        self.link, self.bench = link, link.bench
        weights, ranker = self.bench.weights, self.bench.ranker
        self._by_detector = False
        self.actions = {
            "pin": self._pin,
            "unpin": lambda action: weights.unpin(action.value),
            "reset": lambda _: weights.reset(),
            "group": self._group,
            "combine": lambda action: ranker.set_combination(action.input),
            "learnt": lambda action: ranker.set_learnt(action.input == "learnt"),
        }

    def _pin(self, action: Action) -> None:
        if action.input == "":
            self.bench.weights.unpin(action.value)
        elif 0 <= (percent := float(action.input)) <= 100:
            self.bench.weights.pin(action.value, percent / 100)
        else:
            raise WorkbenchError(f"A weight lies between 0 and 100%, not {percent:g}%.")

    def _group(self, _action: Action) -> None:
        self._by_detector = not self._by_detector
        self.link.touch("learning")

    def bars(self) -> list[Markup]:
        weights, settings = self.bench.weights, self.bench.ranker.settings
        values, pinned = weights.values, set(weights.pins)
        if self._by_detector:
            components = self.bench.ensemble.components.values()
            values, pinned = weights.by_detector, {c.detector for c in components if c.id in pinned}
        entries = (
            _entry(str(name), weight, weight / values.max(), name in pinned)
            for name, weight in values.items()
        )
        grouped = str(self._by_detector).lower()
        return [
            line(
                hint("In %. Type one to pin it."),
                button("By detector", "group", aria_pressed=grouped),
                button("Reset", "reset", disabled=not pinned, title="Unpin every weight"),
                class_="small",
            ),
            tag("div", *entries, class_="weights scroll"),
            line(
                menu(COMBINATIONS, settings.combination, "combine", aria_label="Combination"),
                menu(
                    SCORES,
                    "learnt" if settings.learnt else "ensemble",
                    "learnt",
                    aria_label="Scores",
                    class_="grow",
                ),
            ),
        ]

    def history(self) -> list[Markup]:
        history = self.bench.weights.history
        if len(history) < 2:
            return [tag("p", "The weights move once rows are labelled.", class_="centred")]
        detectors = {id: each.detector for id, each in self.bench.ensemble.components.items()}
        history = history.T.groupby(detectors, sort=False).sum().T
        colours = dict(zip(history, np.resize(theme.CATEGORIES, history.shape[1]), strict=True))
        now = history.iloc[-1]
        return [
            line(hint(f"Each detector's weight, from no label (left) to {history.index[-1]:,}.")),
            _bands(history, colours),
            theme.legend(*(theme.swatch(colours[at], f"{at} {now[at]:.0%}") for at in history)),
        ]


def _entry(name: str, weight: float, share: float, pinned: bool) -> Markup:
    field = tag(
        "input",
        type="number",
        min=0,
        max=100,
        step="any",
        value=f"{100 * weight:.1f}",
        data_action="pin",
        data_value=name,
        aria_label=f"Weight of {name}",
    )
    unpin = [button("pinned ×", "unpin", name, aria_label=f"Unpin {name}")] if pinned else []
    return line(
        tag("span", name, class_="bar clip grow", style=f"--share:{share:.1%}", title=name),
        *unpin,
        field,
    )


def _bands(history: pd.DataFrame, colours: dict[str, str]) -> Markup:
    """Stacked bands, in the legend's order from the top."""
    x = history.index.to_numpy() / history.index[-1]
    lower = history.cumsum(axis=1)
    bands = []
    for name in history:
        edges = zip([*x, *x[::-1]], [*lower[name], *(lower - history)[name][::-1]], strict=True)
        points = " ".join(f"{100 * at:.2f},{100 * y:.2f}" for at, y in edges)
        paint = {"fill": colours[name], "stroke": "white", "vector_effect": "non-scaling-stroke"}
        bands.append(tag("polygon", tag("title", name), points=points, **paint))
    return tag("svg", *bands, viewBox="0 0 100 100", preserveAspectRatio="none", class_="history")
