"""ROC and precision-recall curves for each detector and the ensemble."""

from itertools import cycle

from workbench.feedback import Curves
from workbench.state.jobs import Job
from workbench.state.simulation import ENSEMBLE, LEARNT, detector_curves, ensemble_curves, truth_of
from workbench.views import theme, widgets
from workbench.views.evaluate.chart import LineChart, Stroke, key
from workbench.views.link import Link
from workbench.views.markup import tag
from workbench.views.pane import Pane

BOLD = {ENSEMBLE: Stroke(theme.INK, 3), LEARNT: Stroke(theme.INK, 2.5, "dashed")}


class CurvesPane(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        found = "share of anomalies flagged"
        self.roc = LineChart(link, "roc", "share of normal rows flagged", found)
        self.precision = LineChart(link, "precision-recall", found, "precision")
        self.areas = self.markup("areas", sizing_mode="stretch_both").show("Working…")
        self._job: Job | None = None
        self._detectors: tuple[object, dict[str, Curves]] = (None, {})
        how = "The nearer the top {} corner, the better."
        roc = widgets.Heading("ROC", how.format("left"))
        precision = widgets.Heading("Precision and recall", how.format("right"))
        self.layout = theme.row(
            (4, theme.card(roc, self.roc.figure.render())),
            (4, theme.card(precision, self.precision.figure.render())),
            (3, theme.card(self.areas)),
        )
        link.on(self._measure, link.param.ranking)

    def _measure(self) -> None:
        now = self.link.ranking

        def work() -> dict[str, Curves]:
            fit, detectors = self._detectors
            if fit is not now.fit:
                self._detectors = now.fit, (detectors := detector_curves(now))
            return detectors | ensemble_curves(now)

        if self._job is not None:
            self._job.cancel()
        self._job = self.link.background(work, self._paint)

    def _paint(self, curves: dict[str, Curves]) -> None:
        strokes = dict(zip(curves, map(Stroke, cycle(theme.CATEGORIES)), strict=False)) | BOLD
        self.roc.show({name: (c.false_alarms, c.recall) for name, c in curves.items()}, strokes)
        self.precision.show({name: (c.recall, c.precision) for name, c in curves.items()}, strokes)
        rows = [
            tag(
                "tr",
                tag("td", key(strokes[name], name)),
                tag("td", f"{each.roc_auc:.3f}", class_="number"),
                tag("td", f"{each.average_precision:.3f}", class_="number"),
            )
            for name, each in curves.items()
        ]
        head = (tag("th", text, class_="number") for text in ("ROC AUC", "avg. precision"))
        table = tag("table", tag("thead", tag("tr", tag("th"), *head)), tag("tbody", *rows))
        truth = truth_of(self.table)
        notes = f"{truth.sum():,} of the {len(truth):,} rows are anomalies. Guessing scores 0.500 "
        notes += f"and {truth.mean():.3f}."
        if LEARNT in curves:
            notes += f" “{LEARNT}” scores each labelled row as if its own label were unknown."
        self.areas.show(
            theme.heading("Areas", "Under each curve; 1 is perfect."),
            tag("div", table, class_="scroll"),
            tag("p", notes, class_="hint"),
        )
