"""The validation view's parallel coordinates: every component tried so far."""

from dataclasses import dataclass

import holoviews as hv
import numpy as np
import param

from workbench.ensembles import Component, detector_info
from workbench.state.snapshot import Trial
from workbench.views import theme, widgets
from workbench.views.compare import parameters
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.figures import Figure, hover, layer, marks
from workbench.views.formats import shorten
from workbench.views.markup import button
from workbench.views.region import Window

_PAD = 0.04  # of an axis at each end, so that a brush can take in the outermost lines
_MOST_NAMES = 14
_EXTENT = Window(-0.8, 4.5, -0.02, 1.16)  # the axes stand at x = 0 to 4, from y = 0 to 1
_ON_AXIS, _ON_LINE = 0.1, 0.06  # how near a tap must be
_SEGMENT = [
    *((end, float) for end in ("x0", "y0", "x1", "y1")),
    *(("colour", object), ("width", float), ("dash", object), ("tip", object)),
]
_TIPS = hover(("", "@tip"), line_policy="interp")


@dataclass(frozen=True)
class TrialColumn:
    """One axis of the chart."""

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

    brushes = param.Dict({}, doc="By axis, the range that is brushed, in the axis's own values.")
    chosen: Component | None = param.Parameter(doc="The earlier component picked to restore.")  # type: ignore[assignment]

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._trials: list[Trial] = []
        self._axes: list[TrialColumn] = []
        self._heights = np.zeros((0, 5))  # trials by axes
        self._kept = np.zeros(0, bool)
        self._heading = widgets.Heading("Tried so far")
        self._menu = widgets.Select(label="Earlier components", sizing_mode="stretch_width")
        self.on_change(self._menu, lambda component: self.param.update(chosen=component))
        self._restore = self.markup("restore", sizing_mode=None, styles={"flex": "none"})
        self._offer(list(enumerate(self.bench.ensemble.retired)))
        inputs = self.link.param.ranking, self.param.brushes, self.param.chosen
        self.on(self._take_trials, *inputs)
        self.figure = Figure(
            self.link,
            "trials",
            self._draw,
            *(*inputs, comparison.param.evidence, self.bench.selection.param.components),
            extent=lambda: _EXTENT,
            on_box=self._brush,
            on_tap=self._tap,
            xaxis=None,
            yaxis=None,
        )
        restoring = widgets.row(self._menu, self._restore)
        self.layout = theme.card(self._heading, self.figure.render(), restoring)

    def _brush(self, box: Window) -> None:
        if self._axes:
            axis = self._axes[int(np.clip(round((box.x0 + box.x1) / 2), 0, len(self._axes) - 1))]
            self.brushes = {**self.brushes, axis.name: (axis.value(box.y0), axis.value(box.y1))}

    def _tap(self, x: float, y: float) -> None:
        """Let go of the brush on the axis that was tapped, or else pick the nearest line."""
        tapped = [axis.name for at, axis in enumerate(self._axes) if abs(at - x) < _ON_AXIS]
        if tapped and tapped[0] in self.brushes:
            self.brushes = {name: ends for name, ends in self.brushes.items() if name != tapped[0]}
            return
        away = np.array([abs(np.interp(x, range(len(line)), line) - y) for line in self._heights])
        if (near := np.flatnonzero(self._kept & (away < _ON_LINE))).size:
            component = self._trials[near[away[near].argmin()]].component
            if component in self.comparison.evidence.fit.components:
                self.bench.selection.select_components([component.id])
            else:
                self.chosen = component

    def _bring_back(self, trial: Trial) -> None:
        self.bench.ensemble.bring_back(trial, wait=False)

    def _take_trials(self) -> None:
        evidence, weights = self.comparison.evidence, self.comparison.ranking.weights
        current = evidence.fit.components
        earlier = [each for each in self.bench.ensemble.retired if each.component not in current]
        self._trials = earlier + list(map(Trial, current, evidence.agreement.average_tau, weights))
        self._axes = axes_of(self._trials, len(evidence.columns.scored))
        self._heights = np.column_stack([axis.heights(axis.values) for axis in self._axes])
        self._kept = kept = np.ones(len(self._trials), bool)
        for axis in self._axes:
            low, high = self.brushes.get(axis.name, (-np.inf, np.inf))
            kept &= (axis.values >= low) & (axis.values <= high)
        count = f"{kept.sum()} of {len(kept)}" if self.brushes else f"All {len(kept)}"
        self._heading.show(f"{count}; dashed if replaced. Drag on an axis.")
        self._offer([(at, trial) for at, trial in enumerate(earlier) if kept[at]])

    def _offer(self, offered: list[tuple[int, Trial]]) -> None:
        """List these numbered trials in the menu, newest first, and aim Restore at one."""
        options = {f"{n + 1}. {parameters.describe(t.component)}": t.component for n, t in offered}
        picked = [trial for _, trial in offered if trial.component == self.chosen]
        trial = picked[0] if picked else offered[-1][1] if offered else None
        self._menu.show(
            trial.component if trial else "",
            options=dict(reversed(options.items())) or {"No earlier component": ""},
            disabled=not offered,
        )
        click = self._restore.bind(self._bring_back, trial)
        self._restore.show(button("Restore", click, disabled=not offered))

    def _draw(self) -> list[hv.Element]:
        current = self.comparison.evidence.fit.components if self._trials else ()
        colours = parameters.colours([*current, *(trial.component for trial in self._trials)])
        segments, selected = [], self.bench.selection.components
        for at in np.argsort(self._kept, kind="stable"):
            trial, y = self._trials[at], self._heights[at]
            component, earlier = trial.component, trial.component not in current
            bold = component == self._menu.value if earlier else component.id in selected
            look = (
                colours[component.detector] if self._kept[at] else theme.UNSELECTED,
                4 if bold else 1.8,
                "dashed" if earlier else "solid",
                f"{parameters.describe(component)}; "
                f"average τ {trial.average_tau:.2f}, weight {trial.weight:.1%}",
            )
            # As one path for each trial, HoloViews takes three times as long.
            segments += [(x, y[x], x + 1, y[x + 1], *look) for x in range(len(y) - 1)]
        for x, axis in enumerate(self._axes):
            segments.append((x, 0, x, 1, "#7d8796", 1, "solid", f"Drag to filter by {axis.name}"))
            if axis.name in self.brushes:
                low, high = axis.heights(list(self.brushes[axis.name]))
                segments.append((x, low, x, high, "#e69f0088", 14, "solid", "Click to let go"))
        lines = np.array(segments, _SEGMENT)  # typed, as Bokeh takes no empty floats for colours
        columns = {name: lines[name] for name, _ in _SEGMENT}
        style = {"color": "colour", "line_width": "width", "line_dash": "dash"}
        return [
            marks(hv.Segments, "lines", columns, tools=[_TIPS], **style),
            self.figure.keep("words", self._words, [axis.ticks for axis in self._axes]),
        ]

    def _words(self) -> hv.Element:
        texts: list[tuple[object, ...]] = []
        for x, axis in enumerate(self._axes):
            texts.append((x, 1.09, axis.name, "center", "bold"))
            beside, side = (x + 0.06, "left") if x else (-0.1, "right")
            heights = zip(axis.heights(list(axis.ticks)), axis.ticks.values(), strict=True)
            texts += [(beside, y, text, side, "normal") for y, text in heights]
        words = hv.Labels(texts, vdims=["text", "side", "weight"], group="words")
        font = {"text_font_size": "10px", "text_color": theme.INK, "text_font_style": "weight"}
        return layer(words, text_align="side", background_fill_color="#ffffffcc", **font)
