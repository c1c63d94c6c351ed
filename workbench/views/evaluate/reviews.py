"""Anomalies found against reviews: simulated from the truth, and this project's own."""

from functools import partial

import numpy as np
import param
from markupsafe import Markup

from workbench.state.jobs import Job
from workbench.state.simulation import Simulation, simulate
from workbench.views import theme, widgets
from workbench.views.evaluate.chart import LineChart, Stroke, key
from workbench.views.link import INLINE_RANKING_ROWS, Link
from workbench.views.markup import button, line, tag
from workbench.views.pane import Pane

OWN = "your reviews"
STROKES = {
    "queue": Stroke(theme.INK, 3),
    "without learning": Stroke(theme.NORMAL, 2),
    "best possible": Stroke(theme.MUTED, 1, "dashed"),
    "at random": Stroke(theme.MUTED, 1, "dotted"),
    OWN: Stroke(theme.ANOMALY, 2.5),
}
REVIEWS = {f"{count} reviews": count for count in (50, 100, 200, 500)}
EXPLORING = {"one in five explores": 0.2, "likeliest rows only": 0.0}


class ReviewsPane(Pane):
    """`obstacle` says why there can be no simulation, where there cannot."""

    reviews = param.Selector(default=100, objects=REVIEWS)
    explore = param.Selector(objects=EXPLORING, label="Queue")
    progress = param.Integer(0, doc="Goes up as a simulation starts, moves on or ends.")

    def __init__(self, link: Link, obstacle: str = "") -> None:
        super().__init__(link)
        self._obstacle = obstacle
        self._result: Simulation | None = None
        self._job: Job | None = None
        self.chart = LineChart(link, "found", "reviews", "anomalies found")
        self._heading = self.markup()
        self._status = self.markup("simulation", sizing_mode="stretch_both")
        menus = (widgets.Select.from_param(self.param[name]) for name in ("reviews", "explore"))
        controls = [*menus, self.button("Run", self._run, css_classes=["primary"])]
        if obstacle:
            go_to_data = partial(link.tab.param.update, page="Data")
            controls = [self.button("Choose the truth on the Data page", go_to_data)]
        heading = widgets.Heading("Simulation", "The truth answers the real queue.")
        side = widgets.column(heading, widgets.row(*controls), self._status)
        self.layout = theme.row(
            (8, theme.card(self._heading, self.chart.figure.render())), (3, theme.card(side))
        )
        link.on(self._follow_model, link.param.ranking)
        link.on(self._paint, link.param.ranking, self.param.progress)

    def _follow_model(self) -> None:
        """A result stands until the components, the pins or the settings change."""
        now = self.link.ranking
        inputs = (now.learner, self.bench.weights.pins, now.combination, now.settings.learnt)
        if self.changed("simulation", *inputs):
            self._result = None
            self._stop()
            if not self._obstacle and len(self.table.frame) <= INLINE_RANKING_ROWS:
                self._run()

    def _run(self) -> None:
        self._stop()
        reviews, explore = self.reviews, self.explore
        self._job = job = Job(
            "Simulating", lambda report: simulate(self.bench, reviews, 5, explore, report)
        )
        job.param.watch(lambda _: self.param.update(progress=self.progress + 1), "version")
        job.start()

    def _stop(self) -> None:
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
        self._status.show(*self._report())

    def _report(self) -> list[Markup]:
        if self._obstacle:
            return [tag("p", self._obstacle)]
        if self._job is not None:
            stop = button("Stop", self._status.bind(self._stop))
            return [line(tag("progress", value=self._job.share), stop)]
        note = tag("p", "It starts from no labels, and leaves yours alone.", class_="hint")
        if (result := self._result) is None:
            return [note]
        met = result.reviewed["kind"][result.reviewed["anomaly"]].value_counts()
        rows = (
            tag("tr", tag("td", kind), tag("td", f"{count:,}", class_="number"))
            for kind, count in met.items()
        )
        head = tag("tr", tag("th", "kind"), tag("th", "found", class_="number"))
        precision = f"Average precision is then {result.after.average_precision:.3f}."
        return [
            tag("p", f"{result.headline} {precision}", class_="headline"),
            tag("div", tag("table", tag("thead", head), tag("tbody", *rows)), class_="scroll"),
            note,
        ]
