"""The validation view's parallel coordinates: every component tried so far."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from workbench.ensembles import detector_info
from workbench.state.snapshot import Trial
from workbench.views import theme
from workbench.views.compare import parameters
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive, points
from workbench.views.formats import shorten
from workbench.views.html import Action, button, join, line, menu, tag

_PAD = 0.04  # of an axis at each end, so that a brush can take in the outermost lines
_MOST_NAMES = 14


@dataclass(frozen=True)
class TrialColumn:
    name: str
    values: np.ndarray  # one for each trial
    ticks: dict[float, str]  # the first and last are its ends

    def heights(self, values: np.ndarray | list[float]) -> np.ndarray:
        low, high = min(self.ticks), max(self.ticks)
        shares = (np.asarray(values) - low + (low == high) / 2) / (high - low or 1)
        return np.clip(_PAD + (1 - 2 * _PAD) * shares, 0, 1)

    def value(self, height: float) -> float:
        low, high = min(self.ticks), max(self.ticks)
        return low - (low == high) / 2 + (height - _PAD) / (1 - 2 * _PAD) * (high - low or 1)


def axes_of(trials: list[Trial], columns: int) -> list[TrialColumn]:
    components = [trial.component for trial in trials]
    used = {each.detector for each in components}
    names = [name for name in parameters.colours(components) if name in used]
    every = -(-len(names) // _MOST_NAMES)
    tuned = [(detector_info(each.detector), parameters.tuned_value(each)) for each in components]
    along = np.array([-0.2 if v is None else parameters.along(info, v) for info, v in tuned])
    taus, weights = np.array([(trial.average_tau, trial.weight) for trial in trials]).T
    lowest, heaviest = min(np.floor(taus.min() * 10) / 10, 0), np.ceil(weights.max() * 5) / 5
    return [
        TrialColumn(
            "detector",
            np.array([-names.index(each.detector) for each in components]),
            {-at: "" if at % every else shorten(name, 8) for at, name in enumerate(names)},
        ),
        TrialColumn(
            "parameter", along, {0: "low", 1: "high"} | ({-0.2: "none"} if min(along) < 0 else {})
        ),
        TrialColumn(
            "columns",
            np.array([len(c.columns) for c in components]),
            {0: "0", columns: f"{columns}"},
        ),
        TrialColumn("average τ", taus, {lowest: f"{lowest:g}", 0: "0", 1: "1"}),
        TrialColumn("weight", weights, {0: "0", heaviest: f"{heaviest:.0%}"}),
    ]


class TrialsView(ComparisonPane):
    """Brushes filter the lines, and with them the earlier components offered for restoring."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._brushes: dict[str, tuple[float, float]] = {}  # by axis, in its own values
        self._trials: list[Trial] = []
        self._axes: list[TrialColumn] = []
        self._chosen: Trial | None = None
        actions = {
            "brush": self._brush,
            "line": lambda action: self._choose(int(action.value)),
            "menu": lambda action: self._choose(int(action.input)),
            "restore": self._restore,
        }
        self._html = Interactive(self.link, "trials", actions)
        self.layout = theme.card(self._html)
        comparison.on(self._paint, "ranking", "selection", "trials")

    def _brush(self, action: Action) -> None:
        axis = self._axes[int(action.value)]
        self._brushes.pop(axis.name, None)
        if action.input:
            self._brushes[axis.name] = (axis.value(action.input[0]), axis.value(action.input[1]))
        self.link.touch("trials")

    def _choose(self, at: int) -> None:
        trial = self._trials[at]
        if trial.component in self.comparison.evidence.fit.components:
            self.bench.selection.select_components([trial.component.id])
        else:
            self._chosen = trial
            self.link.touch("trials")

    def _restore(self, _action: Action) -> None:
        if self._chosen is not None:
            self.bench.ensemble.bring_back(self._chosen, wait=False)

    def _paint(self) -> None:
        evidence, weights = self.comparison.evidence, self.comparison.ranking.weights
        current = evidence.fit.components
        earlier = [each for each in self.bench.ensemble.retired if each.component not in current]
        self._trials = trials = earlier + list(
            map(Trial, current, evidence.agreement.average_tau, weights)
        )
        self._axes = axes = axes_of(trials, len(evidence.columns.scored))
        kept = np.ones(len(trials), bool)
        for axis in axes:
            low, high = self._brushes.get(axis.name, (-np.inf, np.inf))
            kept &= (axis.values >= low) & (axis.values <= high)
        offered = {
            at: parameters.describe(each.component) for at, each in enumerate(earlier) if kept[at]
        }
        chosen = next(
            (at for at in offered if trials[at] == self._chosen), max(offered, default=-1)
        )
        self._chosen = trials[chosen] if offered else None
        count = f"{kept.sum()} of {len(trials)}" if self._brushes else f"All {len(trials)}"
        frame = {"viewBox": "0 0 1000 1000", "preserveAspectRatio": "none"}
        lines = tag("svg", self._lines(kept, len(earlier), chosen), **frame)
        self._html.show(
            theme.heading("Tried so far", f"{count}; dashed if replaced. Drag on an axis."),
            tag("div", tag("svg", lines, *map(self._axis, range(len(axes)))), class_="axes"),
            line(
                menu(
                    dict(reversed(offered.items())) or {"": "No earlier component"},
                    chosen,
                    "menu",
                    class_="grow",
                    disabled=not offered,
                    aria_label="Earlier components",
                ),
                button("Restore", "restore", disabled=not offered),
            ),
        )

    def _lines(self, kept: np.ndarray, earlier: int, chosen: int) -> Markup:
        colours = parameters.colours(
            [*self.comparison.evidence.fit.components, *(trial.component for trial in self._trials)]
        )
        heights = np.column_stack([axis.heights(axis.values) for axis in self._axes])
        places = 1000 * (np.linspace(0, 1, len(self._axes)) + 1j * (1 - heights))
        selected, lines = self.bench.selection.components, []
        for at in np.argsort(kept, kind="stable"):
            trial = self._trials[at]
            states = {
                "earlier": at < earlier,
                "out": not kept[at],
                "chosen": at == chosen if at < earlier else trial.component.id in selected,
            }
            lines.append(
                tag(
                    "polyline",
                    points=points(places[at]),
                    stroke=colours[trial.component.detector],
                    class_=" ".join(state for state, holds in states.items() if holds),
                    data_action="line",
                    data_value=at,
                    data_link=at,
                    data_tip=f"{parameters.describe(trial.component)}\n"
                    f"average τ {trial.average_tau:.2f}, weight {trial.weight:.1%}",
                )
            )
        return join(lines)

    def _axis(self, at: int) -> Markup:
        axis, x = self._axes[at], f"{at / (len(self._axes) - 1):.0%}"
        low, high = axis.heights(list(self._brushes.get(axis.name, (0, 0))))
        beside = {"dx": 5} if at else {"dx": -8, "text_anchor": "end"}
        ticks = (
            tag("text", text, x=x, y=f"{1 - height:.1%}", dy=3, **beside)
            for text, height in zip(
                axis.ticks.values(), axis.heights(list(axis.ticks)), strict=True
            )
        )
        drag = {"data_drag": "brush", "data_on_drop": "brush", "data_value": at}
        return join(
            [
                tag("line", x1=x, x2=x, y2="100%"),
                tag("text", axis.name, x=x, y=-7, class_="title"),
                *ticks,
                tag("rect", x=x, y=f"{1 - high:.1%}", height=f"{high - low:.1%}", class_="extent"),
                tag("rect", x=x, height="100%", **drag),
            ]
        )
