"""The ranking view: a pair's top rows, side by side."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from workbench.feedback import highest
from workbench.state.selection import COMPONENTS, PICK
from workbench.views import theme
from workbench.views.compare import barcodes
from workbench.views.compare.comparison import Comparison, Evidence, Side
from workbench.views.glyph_matrix.figure import FALLING, RISING
from workbench.views.glyph_matrix.geometry import change_size
from workbench.views.markup import hint, line, tag

LISTED = 100
NO_PAIR = "There is only one component. Add another under Components."
_LOWEST_ROW, _TALLEST_ROW, _WIDEST_GAP = 10, 22, 14  # pixels
_GUTTER = 64
_BINS = 40


@dataclass(frozen=True)
class Stack:
    """One list's rows from the top, with their heights and the gaps under them in pixels."""

    positions: np.ndarray
    instability: np.ndarray
    heights: np.ndarray
    gaps: np.ndarray

    @classmethod
    def of(cls, evidence: Evidence, side: Side, among: np.ndarray | None) -> "Stack":
        positions = highest(side.scores, LISTED, among)
        instability = evidence.instability(positions)
        scores = side.scores[positions].astype(float)
        drops = -np.diff(scores, append=scores[-1:])
        # Square roots, or one extreme row would flatten the rest. No spread can pass half the rows.
        unstable = np.sqrt(instability / (len(side.scores) / 2))
        heights = _LOWEST_ROW + (_TALLEST_ROW - _LOWEST_ROW) * unstable
        gaps = 1 + (_WIDEST_GAP - 1) * np.sqrt(drops / (drops.max(initial=0) or 1))
        return cls(positions, instability, heights.round(), gaps.round())

    @property
    def middles(self) -> dict[int, float]:
        middles = np.cumsum(self.heights + self.gaps) - self.gaps - self.heights / 2
        return dict(zip(self.positions.tolist(), middles.tolist(), strict=True))


class RankingView(barcodes.BarcodePane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison, "rankings")
        self._listed = np.arange(0)
        self.html.show(theme.heading("Rankings", "Ranking the rows…"))
        self.layout = theme.card(self.html)
        self.on(self._paint, self.bench.selection, self.bench.labels)

    def _paint(self) -> None:
        pair, selection = self.comparison.pair, self.bench.selection
        if pair is None:
            self.html.show(theme.heading("Rankings", NO_PAIR))
            return
        if self.changed(
            "lists", self.comparison.evidence, pair, selection.signature(COMPONENTS, PICK)
        ):
            self._draw(*pair, selection.mask(COMPONENTS, PICK))
        self.mark(self._listed)

    def _draw(self, left: Side, right: Side, among: np.ndarray | None) -> None:
        evidence = self.comparison.evidence
        stacks = [Stack.of(evidence, side, among) for side in (left, right)]
        self._listed = np.union1d(stacks[0].positions, stacks[1].positions)
        shared = 2 * len(stacks[0].positions) - len(self._listed)
        rows = f"Top {len(stacks[0].positions)} {'rows' if among is None else 'selected rows'}"
        how = f"{rows}. Click a barcode: anomaly, normal, no label. Drag the divider for room."
        self.html.show(
            theme.heading("Rankings", evidence.columns.caveat + how),
            tag(
                "div",
                _head(left, stacks[0], "left"),
                tag("div", tag("b", shared), tag("p", "in both"), class_="gutter hint"),
                _head(right, stacks[1], "right"),
                class_="sides heads",
            ),
            tag(
                "div",
                tag(
                    "div",
                    self._list(stacks[0], left, right, "left"),
                    _links(*stacks),
                    self._list(stacks[1], right, left, "right"),
                    class_="sides",
                ),
                class_="scroll",
            ),
            theme.legend(
                *barcodes.key(),
                theme.swatch(RISING, "rises in the other list"),
                theme.swatch(FALLING, "falls"),
                *barcodes.label_key(),
                tag("span", "taller: less stable rank"),
                tag("span", "wider gap: larger drop in score"),
            ),
        )

    def _list(self, stack: Stack, side: Side, other: Side, hand: str) -> Markup:
        positions = stack.positions
        here, there = side.ranks[positions] + 1, other.ranks[positions] + 1
        sizes = change_size(here - there, len(side.ranks))
        rows = []
        for at, (name, barcode) in enumerate(self.barcodes(positions)):
            colour = RISING if there[at] < here[at] else FALLING
            change = tag("i", style=f"width:{sizes[at]:.0%};background:{colour}")
            tip = (
                f"Row {name}, score {side.scores[positions[at]]:.3f}\n"
                f"rank {here[at]:,} here, {there[at]:,} in {other.name}\n"
                f"spread of its rank over all components: {stack.instability[at]:,.0f}"
            )
            rows.append(
                tag(
                    "div",
                    barcode,
                    tag("span", change, class_="change"),
                    class_="row",
                    style=f"height:{stack.heights[at]:g}px;margin-bottom:{stack.gaps[at]:g}px",
                    data_link=positions[at],
                    data_tip=tip,
                )
            )
        return self.listing(positions, *rows, class_=hand)


def _head(side: Side, stack: Stack, hand: str) -> Markup:
    """Return the side's name over a histogram of its scores, dark where rows are listed."""
    low, high = side.scores.min(), side.scores.max()
    # Linear near 0 and logarithmic far out. Rounding must not leave the two ends outside.
    edges = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), _BINS + 1))
    edges = np.clip([low, *edges[1:-1], high], low, high)
    counts, listed = (np.histogram(side.scores[rows], edges)[0] for rows in (..., stack.positions))
    heights = np.log1p(counts) / np.log1p(counts.max())
    bars = (
        tag(
            "rect",
            x=at,
            y=f"{1 - heights[at]:.3f}",
            width=0.9,
            height=f"{heights[at]:.3f}",
            fill="#24405f" if listed[at] else "#b4bdcb",
            data_tip=f"score {edges[at]:.3g} to {edges[at + 1]:.3g}\nrows: {counts[at]:,}",
        )
        for at in np.flatnonzero(counts)
    )
    return tag(
        "div",
        line(tag("h3", side.name), hint("dark: listed rows")),
        tag(
            "svg",
            *bars,
            viewBox=f"0 0 {_BINS} 1",
            preserveAspectRatio="none",
            class_="histogram",
        ),
        line(*(tag("span", f"{edge:.3g}") for edge in edges[:: _BINS // 2]), class_="ends"),
        class_=hand,
    )


def _links(left: Stack, right: Stack) -> Markup:
    """Return the divider, crossed by a curve for each row that is in both lists."""
    ends, half = right.middles, _GUTTER / 2
    curves = (
        tag("path", d=f"M0 {y}C{half} {y} {half} {ends[row]} {_GUTTER} {ends[row]}", data_link=row)
        for row, y in left.middles.items()
        if row in ends
    )
    return tag(
        "div", tag("svg", *curves, width=_GUTTER, height=1), class_="gutter", data_drag="divider"
    )
