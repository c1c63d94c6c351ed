"""Anomalies found against reviews: simulated from the truth, and this project's own."""

import numpy as np
from markupsafe import Markup

from workbench.state.jobs import Job
from workbench.state.simulation import Simulation, simulate
from workbench.views import theme
from workbench.views.evaluate.chart import LineChart, Stroke, key
from workbench.views.html import Action, Html, button, line, menu, tag
from workbench.views.link import INLINE_RANKING_ROWS, Link
from workbench.views.pane import Pane

OWN = "your reviews"
STROKES = {
    "queue": Stroke(theme.INK, 3),
    "without learning": Stroke(theme.NORMAL, 2),
    "best possible": Stroke(theme.MUTED, 1, "dashed"),
    "at random": Stroke(theme.MUTED, 1, "dotted"),
    OWN: Stroke(theme.ANOMALY, 2.5),
}
REVIEWS = {count: f"{count} reviews" for count in (50, 100, 200, 500)}
EXPLORING = {0.2: "one in five explores", 0.0: "likeliest rows only"}


class ReviewsPane(Pane):
    """`obstacle` says why there can be no simulation, where there cannot."""

    def __init__(self, link: Link, obstacle: str = "") -> None:
        super().__init__(link)
        self._obstacle = obstacle
        self._options = (100, 0.2)
        self._result: Simulation | None = None
        self._job: Job | None = None
        self._inputs: object = None
        self.chart = LineChart("found", "reviews", "anomalies found")
        actions = {
            "run": self._run_chosen,
            "stop": self._stop,
            "data": lambda _: link.tab.param.update(page="Data"),
        }
        self._heading = Html()
        self._side = self.form("simulation", actions, sizing_mode="stretch_both")
        self.layout = theme.row(
            (8, theme.card(self._heading, self.chart.figure)), (3, theme.card(self._side))
        )
        link.on(self._follow_model, "ranking")
        link.on(self._paint, "ranking", "simulation")

    def _follow_model(self) -> None:
        """A result stands until the components, the pins or the settings change."""
        now = self.link.ranking
        inputs = (now.learner, self.bench.weights.pins, now.combination, now.settings.learnt)
        if inputs != self._inputs:
            self._inputs, self._result = inputs, None
            self._stop()
            if not self._obstacle and len(self.table.frame) <= INLINE_RANKING_ROWS:
                self._run()

    def _run_chosen(self, action: Action) -> None:
        self._options = int(action.fields["reviews"]), float(action.fields["explore"])
        self._run()

    def _run(self) -> None:
        self._stop()
        reviews, explore = self._options
        self._job = job = Job(
            "Simulating", lambda report: simulate(self.bench, reviews, 5, explore, report)
        )
        job.param.watch(lambda _: self.link.touch("simulation"), "version")
        job.start()

    def _stop(self, _action: Action | None = None) -> None:
        job, self._job = self._job, None
        if job is not None:
            job.cancel()

    def _paint(self) -> None:
        if (job := self._job) is not None and job.done:
            self._job, self._result = None, job.result
            if job.error is not None:
                self.link.tab.say(str(job.error), failed=True)
        found = {} if self._result is None else self._result.found
        lines = {name: (column.index, column) for name, column in found.items()}
        if len(hits := self.bench.review.tally(self.link.ranking).hits):
            lines[OWN] = (np.arange(len(hits) + 1), np.append(0, hits.cumsum()))
            lines.setdefault("best possible", (lines[OWN][0],) * 2)
        self.chart.show(lines, STROKES)
        how = "The steeper, the better." if lines else "Review some rows on Explore to see a line."
        legend = theme.legend(*(key(STROKES[name], name) for name in lines))
        self._heading.show(theme.heading("Anomalies found against reviews", how, legend))
        self._side.show(
            theme.heading("Simulation", "The truth answers the real queue."), *self._report()
        )

    def _report(self) -> list[Markup]:
        if self._obstacle:
            return [tag("p", self._obstacle), line(button("Choose it on the Data page", "data"))]
        reviews, explore = self._options
        controls = line(
            menu(REVIEWS, reviews, None, name="reviews", data_form="run", aria_label="Reviews"),
            menu(EXPLORING, explore, None, name="explore", data_form="run", aria_label="Queue"),
            button("Run", "run", class_="primary"),
        )
        if self._job is not None:
            return [controls, line(tag("progress", value=self._job.share), button("Stop", "stop"))]
        note = tag("p", "It starts from no labels, and leaves yours alone.", class_="hint")
        if (result := self._result) is None:
            return [controls, note]
        met = result.reviewed["kind"][result.reviewed["anomaly"]].value_counts()
        rows = (
            tag("tr", tag("td", kind), tag("td", f"{count:,}", class_="number"))
            for kind, count in met.items()
        )
        head = tag("tr", tag("th", "kind"), tag("th", "found", class_="number"))
        precision = f"Average precision is then {result.after.average_precision:.3f}."
        return [
            controls,
            tag("p", f"{result.headline} {precision}", class_="headline"),
            tag("div", tag("table", tag("thead", head), tag("tbody", *rows)), class_="scroll"),
            note,
        ]
