"""How isolated the rows are, and how similar to each kind."""

from typing import Any

import numpy as np
from bokeh import events, models

from workbench.feedback import highest
from workbench.views import theme
from workbench.views.describe.attention import Attention
from workbench.views.formats import shorten
from workbench.views.html import Html
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.region import Window

OWNER = "violins"
SAMPLE_ROWS = 20_000
TOP_ROWS = 5
MOST_KINDS = 8
MOST_DOTS = 200
HALF_WIDTH = 0.4
ISOLATION = "#9aa5b5"


class Violins(Pane):
    """The first violin is of the isolation score; each of the others, of similarity to a kind."""

    def __init__(self, link: Link, attention: Attention) -> None:
        super().__init__(link)
        self._attention = attention
        how = "How alone a row is, and how like each kind. Drag to select."
        key = theme.legend(
            theme.swatch(ISOLATION, "wider: more rows"),
            theme.swatch(theme.INK, "labelled anomaly", "▲"),
            theme.swatch("black", "pointed at", "━"),
        )
        self.figure = self._build()
        top = Html().show(theme.heading("Scores", how))
        self.layout = theme.card(top, self.figure, Html().show(key))
        link.on(self._paint, "labels", "rules", "ensemble")
        link.on(self._paint_hovered, "hover")
        link.on(self._paint_brush, "selection")

    def _build(self) -> Any:
        box = models.BoxSelectTool(renderers=[])
        ranges = {"x_range": (-0.5, 0.5), "y_range": (-0.02, 1.04)}
        plot = theme.plot("violins", tools=[box], toolbar_location=None, **ranges)
        plot.toolbar.active_drag = box
        self._titles = theme.TickLabels(plot.xaxis[0], MOST_KINDS + 1)
        self._shapes = theme.source("violins-shapes", "xs", "ys", "colour", "name")
        self._dots = theme.source("violins-labels", "x", "y")
        self._brush = theme.source("violins-brush", "x", "bottom", "top")
        self._lines = theme.source("violins-hovered", "left", "right", "y", "text")
        plot.patches("xs", "ys", source=self._shapes, color="colour", fill_alpha=0.45)
        plot.vbar(
            "x",
            0.9,
            "top",
            "bottom",
            source=self._brush,
            fill_color=None,
            line_color=theme.INK,
            line_dash="dashed",
        )
        plot.scatter(
            "x", "y", source=self._dots, marker="triangle", size=6, color=theme.INK, alpha=0.6
        )
        plot.segment("left", "y", "right", "y", source=self._lines, color="black", line_width=2)
        plot.text(
            "right",
            "y",
            "text",
            source=self._lines,
            anchor="bottom_right",
            y_offset=-2,
            text_font_size="11px",
        )
        theme.on_box(plot, self.link.gesture(self._brushed))
        plot.on_event(events.Tap, lambda _: self.bench.selection.clear(OWNER))
        return plot

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """(violins, rows)."""
        similarity = self._kinds.centres.similarity(self._values[rows])
        return np.vstack([self._isolation.of(rows), similarity.T[self._shown]])

    def _brushed(self, box: Window) -> None:
        left, right, low, high = box
        at = int(np.clip(round((left + right) / 2), 0, len(self._shown)))

        def select(scores: np.ndarray) -> None:
            self.bench.selection.brush(OWNER, (low <= scores) & (scores <= high), (at, low, high))

        if at:
            select(self._kinds.centres.similarity(self._values)[:, self._shown[at - 1]])
        else:  # the first such brush sends every row through the forest
            self.link.background(lambda: self._isolation.scores, select)

    def _paint(self) -> None:
        kinds, colours = self.bench.rules.grouping(), self.bench.rules.colours
        fit = self.bench.ensemble.fit
        self._kinds, self._values = kinds, fit.space.values
        self._isolation = self.bench.rules.isolation_of(fit)
        self._shown = np.sort(np.argsort(-np.bincount(kinds.members), kind="stable")[:MOST_KINDS])
        names = [kinds.names[at] for at in self._shown]
        dots = slice(None, None, len(kinds.positions) // MOST_DOTS + 1)
        anomalies, members = kinds.positions[dots], kinds.members[dots]
        # With the top rows, so that a sampled violin still reaches as far as the rows do.
        sample = np.arange(0, len(self._values), len(self._values) // SAMPLE_ROWS + 1)
        sample = np.union1d(sample, [*highest(self.link.ranking.base, TOP_ROWS), *anomalies])
        outlines = [_outline(scores) for scores in self._scores(sample)]
        self._shapes.data = {
            "xs": [at + xs for at, (xs, _) in enumerate(outlines)],
            "ys": [ys for _, ys in outlines],
            "colour": [ISOLATION, *map(colours.get, names)],
            "name": ["isolation", *names],
        }
        belongs = np.vstack([np.ones(len(members), bool), members == self._shown[:, None]])
        self._dots.data = {"x": np.nonzero(belongs)[0], "y": self._scores(anomalies)[belongs]}
        room = 64 // len(outlines)
        titles = ["isolation", *(f"like\n{shorten(name, room)}" for name in names)]
        self.figure.x_range.end = len(titles) - 0.5
        self._titles.show(titles)
        self._paint_hovered()

    def _paint_hovered(self) -> None:
        hovered = self._attention.hovered
        scores = np.empty(0) if hovered is None else self._scores(np.array([hovered]))[:, 0]
        at = np.arange(len(scores))
        self._lines.data = {
            "left": at - HALF_WIDTH,
            "right": at + HALF_WIDTH,
            "y": scores,
            "text": [f"{score:.2f}" for score in scores],
        }

    def _paint_brush(self) -> None:
        shape = getattr(self.bench.selection.clauses.get(OWNER), "shape", None)
        self._brush.data = dict(
            zip(("x", "bottom", "top"), np.reshape(shape or [], (-1, 3)).T, strict=True)
        )


def _outline(scores: np.ndarray, bins: int = 80) -> tuple[np.ndarray, np.ndarray]:
    """A smoothed histogram, mirrored, that ends where the scores do."""
    low, high = scores.min(), max(scores.max(), scores.min() + 0.005)
    counts, _ = np.histogram(scores, bins, (low, high))
    smoothing = np.clip(scores.std() * len(scores) ** -0.2 * bins / (high - low), 1, 6)
    density = np.convolve(counts, np.exp(-0.5 * (np.arange(-18, 19) / smoothing) ** 2), "same")
    widths, heights = HALF_WIDTH * density / density.max(), np.linspace(low, high, bins)
    return np.append(widths, -widths[::-1]), np.append(heights, heights[::-1])
