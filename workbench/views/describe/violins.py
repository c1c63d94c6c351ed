"""How isolated the rows are, and how similar to each kind."""

import holoviews as hv
import numpy as np

from workbench.feedback import highest
from workbench.state.snapshot import Snapshot
from workbench.views import theme
from workbench.views.describe.attention import Attention
from workbench.views.figures import Figure, layer, plain
from workbench.views.formats import shorten
from workbench.views.link import Link
from workbench.views.markup import Html
from workbench.views.pane import Pane
from workbench.views.region import Window

OWNER = "violins"
SAMPLE_ROWS = 20_000
TOP_ROWS = 5
MOST_KINDS = 8
MOST_DOTS = 200
HALF_WIDTH = 0.4
ISOLATION = "#9aa5b5"


class Scales:
    """The scores on show at one moment: isolation, then similarity to each of the largest kinds."""

    def __init__(self, now: Snapshot) -> None:
        self.now, sizes = now, np.bincount(now.kinds.members)
        self.kinds = np.sort(np.argsort(-sizes, kind="stable")[:MOST_KINDS])
        self.names = [now.kinds.names[at] for at in self.kinds]

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Return an array of (violins, rows)."""
        return np.vstack([self.now.isolation.of(rows), self.similarity(rows)])

    def similarity(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.now.kinds.centres.similarity(self.now.fit.space.values[rows]).T[self.kinds]


class Violins(Pane):
    """The first violin is of the isolation score; each of the others, of similarity to a kind."""

    def __init__(self, link: Link, attention: Attention) -> None:
        super().__init__(link)
        self._attention, bench = attention, self.bench
        self._scales = Scales(bench.project.now)
        self.figure = Figure(
            link,
            OWNER,
            self._draw,
            bench.rules,
            bench.ensemble,
            bench.selection,
            attention.param.hovered,
            extent=lambda: Window(-0.5, len(self._scales.names) + 0.5, -0.02, 1.04),
            on_box=self._brushed,
            on_tap=lambda *_: bench.selection.clear(OWNER),
        )
        top = theme.heading("Scores", "How alone a row is, and how like each kind. Drag to select.")
        key = theme.legend(
            theme.swatch(ISOLATION, "wider: more rows"),
            theme.swatch(theme.INK, "labelled anomaly", "▲"),
            theme.swatch("black", "pointed at", "━"),
        )
        self.layout = theme.card(Html().show(top), self.figure.render(), Html().show(key))

    def _brushed(self, box: Window) -> None:
        (left, right, low, high), scales = box, self._scales
        at = int(np.clip(round((left + right) / 2), 0, len(scales.names)))

        def select(scores: np.ndarray) -> None:
            shape = [None, *scales.names][at], low, high
            self.bench.selection.brush(OWNER, (low <= scores) & (scores <= high), shape)

        if at:
            select(scales.similarity(slice(None))[at - 1])
        else:  # the first such brush sends every row through the forest
            self.link.background(lambda: scales.now.isolation.scores, select)

    def _draw(self) -> list[hv.Element]:
        now = self.bench.project.now
        if now.kinds is not self._scales.now.kinds and now.table is self.table:
            self._scales = Scales(now)
        names = self._scales.names
        likes = (f"like\n{plain(shorten(name, 64 // (len(names) + 1)))}" for name in names)
        self.figure.options["xticks"] = list(enumerate(["isolation", *likes]))
        keep, scales, hovered = self.figure.keep, self._scales, self._attention.hovered
        shape = getattr(self.bench.selection.clauses.get(OWNER), "shape", None)
        return [
            *keep("violins", self._violins, scales),
            keep("brush", lambda: self._brush(shape), scales, shape),
            *keep("hovered", lambda: self._hovered(hovered), scales, hovered),
        ]

    def _violins(self) -> list[hv.Element]:
        scales, now, count = self._scales, self._scales.now, len(self.table)
        dots = slice(None, None, len(now.kinds.positions) // MOST_DOTS + 1)
        anomalies, members = now.kinds.positions[dots], now.kinds.members[dots]
        # With the top rows, so that a sampled violin still reaches as far as the rows do.
        sample = np.arange(0, count, count // SAMPLE_ROWS + 1)
        sample = np.union1d(sample, [*highest(self.link.ranking.base, TOP_ROWS), *anomalies])
        colours = [ISOLATION, *map(now.kinds_remembered.colours.get, scales.names)]
        shapes = [
            {"x": at + xs, "y": ys, "colour": colours[at]}
            for at, (xs, ys) in enumerate(map(_outline, scales.scores(sample)))
        ]
        belongs = np.vstack([np.ones(len(members), bool), members == scales.kinds[:, None]])
        outlines = hv.Polygons(shapes, vdims="colour", group="shapes")
        marks = hv.Points((belongs.nonzero()[0], scales.scores(anomalies)[belongs]), group="labels")
        return [
            layer(outlines, color="colour", line_color="colour", fill_alpha=0.45),
            layer(marks, marker="triangle", size=6, color=theme.INK, alpha=0.6),
        ]

    def _brush(self, shape: tuple[str | None, float, float] | None) -> hv.Element:
        boxes = [
            (at - 0.45, shape[1], at + 0.45, shape[2])
            for at, name in enumerate([None, *self._scales.names])
            if shape and shape[0] == name
        ]
        look = {"fill_color": None, "line_color": theme.INK, "line_dash": "dashed"}
        return layer(hv.Rectangles(boxes, group="brush"), **look)

    def _hovered(self, row: int | None) -> list[hv.Element]:
        scores = np.empty(0) if row is None else self._scales.scores(np.array([row]))[:, 0]
        left, right = (np.arange(len(scores)) + side for side in (-HALF_WIDTH, HALF_WIDTH))
        lines = hv.Segments((left, scores, right, scores), group="hovered")
        texts = hv.Labels((right, scores + 0.01, np.char.mod("%.2f", scores)), group="readings")
        look = {"text_align": "right", "text_baseline": "bottom", "text_font_size": "11px"}
        return [layer(lines, color="black", line_width=2), layer(texts, text_color="black", **look)]


def _outline(scores: np.ndarray, bins: int = 80) -> tuple[np.ndarray, np.ndarray]:
    """A smoothed histogram, mirrored, that ends where the scores do."""
    low, high = scores.min(), max(scores.max(), scores.min() + 0.005)
    counts, _ = np.histogram(scores, bins, (low, high))
    smoothing = np.clip(scores.std() * len(scores) ** -0.2 * bins / (high - low), 1, 6)
    density = np.convolve(counts, np.exp(-0.5 * (np.arange(-18, 19) / smoothing) ** 2), "same")
    widths, heights = HALF_WIDTH * density / density.max(), np.linspace(low, high, bins)
    return np.append(widths, -widths[::-1]), np.append(heights, heights[::-1])
