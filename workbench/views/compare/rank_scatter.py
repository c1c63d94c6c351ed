"""Rank against rank for the pair in focus: which rows does one find that the other does not?"""

from functools import partial
from typing import NamedTuple

import holoviews as hv
import numpy as np

from workbench.state.selection import COMPONENTS, PICK
from workbench.views import theme, widgets
from workbench.views.compare import barcodes
from workbench.views.compare.comparison import Comparison, ComparisonPane, Side
from workbench.views.compare.rankings import LISTED, NO_PAIR
from workbench.views.figures import Figure, hover, image, layer, plain
from workbench.views.formats import cell_text, shorten
from workbench.views.markup import tag
from workbench.views.raster import GREYS, SCORE_COLOURS, ColourScale, palette, shade
from workbench.views.region import Window, in_box
from workbench.views.scatter import LABEL_MARKS

OWNER = "rank-scatter"
_MARGIN = 0.06
_EDGE = -np.log10(LISTED + 0.5)  # between the listed rows and the rest
_TIPS = hover(("row", "@row"), ("ranks", "@ranks"), limit=3)


class Brush(NamedTuple):
    """The box, and the pair that it was drawn on. Its rows stay selected for any other pair."""

    names: list[str]
    box: Window


def place(ranks: np.ndarray) -> np.ndarray:
    """Place ranks from 0 on a log axis that ends, at 0, with the most anomalous row."""
    return -np.log10(ranks + 1, dtype=np.float32)


class RankScatter(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        far = float(place(np.array(len(self.table.frame)))) - _MARGIN
        self._extent = Window(far, _MARGIN, far, _MARGIN)
        self._pair: tuple[Side, Side] | None = None
        self._x = self._y = np.zeros(0, np.float32)
        # The rows in the top of the first side alone, and of the second alone.
        self._corners = Window(_EDGE, _MARGIN, far, _EDGE), Window(far, _EDGE, _EDGE, _MARGIN)
        self._buttons = [self.button("", partial(self._select, box)) for box in self._corners]
        self._heading = widgets.Heading("Rank against rank")
        words = self.markup(sizing_mode=None).show(tag("p", f"In the top {LISTED} of"))
        self._choices = widgets.row(words, *self._buttons, visible=False)
        selection, link = self.bench.selection, self.link
        self.on(self._take_pair, selection.param.components)
        ticks = [(-power, f"{10**power:,}") for power in range(int(-far) + 1)]
        self.figure = Figure(
            link,
            OWNER,
            self._draw,
            *(comparison.param.evidence, self.param.shown),
            *(link.param.ranking, selection, self.bench.labels),
            extent=self._name_axes,
            on_box=self._select,
            on_tap=lambda *_: selection.clear(OWNER),
            pixels=(480, 420),
            xticks=ticks,
            yticks=ticks,
        )
        key = theme.legend(
            theme.ramp(SCORE_COLOURS, "combined score: low", "high"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            *barcodes.label_key(),
            theme.swatch(theme.MUTED, f"in a top {LISTED}", "○"),
        )
        parts = self._heading, self._choices, self.figure.render(), self.markup().show(key)
        self.layout = theme.card(*parts)

    def _take_pair(self) -> None:
        pair = self.comparison.pair
        how = "Both find the rows at top right. Drag to select rows."
        self._heading.show(how if pair else NO_PAIR)
        self._choices.visible = pair is not None
        if pair and pair != self._pair:
            self._x, self._y = (place(side.ranks) for side in pair)
            count = np.count_nonzero(in_box(self._x, self._y, self._corners[0]))
            for side, button in zip(pair, self._buttons, strict=True):
                label = f"{shorten(side.name, 16)} only ({count})"
                button.param.update(label=label, disabled=not count)
        self._pair = pair

    def _name_axes(self) -> Window:
        for axis, side in zip("xy", self._pair or (), strict=False):
            self.figure.options[f"{axis}label"] = plain(f"rank in {side.name}")
        return self._extent

    def _draw(self) -> list[hv.Element]:
        """Return the layers. While another tab covers them, they are left as they were."""
        if self.shown:
            self._layers = self._current_layers()
        return self._layers

    def _current_layers(self) -> list[hv.Element]:
        pair, selection, labels = self._pair, self.bench.selection, self.bench.labels.judgements
        ranking, mask = pair and self.comparison.ranking, selection.mask(COMPONENTS, PICK)
        keep, inputs = self.figure.keep, (pair, ranking, self.figure.pixels)
        every = keep("all", lambda: self._shade(slice(None)), *inputs)
        colours = palette(SCORE_COLOURS if mask is None else GREYS)
        chosen = None if mask is None else self._shade(mask)

        top = labelled = np.arange(0)
        if pair:
            top = np.flatnonzero(np.minimum(pair[0].ranks, pair[1].ranks) < LISTED)
            top, labelled = top if mask is None else top[mask[top]], labels.positions[-LABEL_MARKS:]
        anomalous = labels.anomalous[len(labels) - len(labelled) :]
        shape = np.where(anomalous, "triangle", "square")
        colour = np.where(anomalous, theme.ANOMALY, theme.NORMAL)

        far, clause = self._extent.x0, selection.clauses.get(OWNER)
        guides = [(far, far, 0, 0), (far, _EDGE, _MARGIN, _EDGE), (_EDGE, far, _EDGE, _MARGIN)]
        brush = clause.shape if clause else None
        ours = isinstance(brush, Brush) and brush.names == [side.name for side in pair or ()]
        outline = hv.Polygons([brush.box.outline] if brush and ours else [], group="brush")
        rings = {"size": 7, "fill_alpha": 0, "color": theme.MUTED}
        marks = {"size": 10, "marker": "shape", "color": "colour"}
        return [
            keep("layer", lambda: image("all", every, self._extent, colours), *inputs, colours),
            image("selected", chosen, self._extent, palette(SCORE_COLOURS)),
            layer(hv.Segments(guides, group="guides"), color=theme.MUTED, line_dash="dotted"),
            layer(outline, fill_alpha=0, line_color=theme.INK),
            layer(self._points("top", top), tools=[_TIPS], **rings),
            layer(
                self._points("labels", labelled, shape=shape, colour=colour), tools=[_TIPS], **marks
            ),
        ]

    def _points(self, group: str, rows: np.ndarray, **styles: np.ndarray) -> hv.Points:
        ranks = zip(*(side.ranks[rows] + 1 for side in self._pair or ()), strict=True)
        columns = {
            "x": self._x[rows],
            "y": self._y[rows],
            "row": [cell_text(name) for name in self.table.frame.index[rows]],
            "ranks": [f"{left:,} and {right:,}" for left, right in ranks],
        }
        return hv.Points(columns | styles, ["x", "y"], ["row", "ranks", *styles], group=group)

    def _shade(self, rows: slice | np.ndarray) -> np.ndarray | None:
        if self._pair is None:
            return None
        far, scores = self._extent.x0, self.comparison.ranking.base
        # `shade` takes square pixels, so the heights are stretched to the frame's shape first.
        width, height = self.figure.pixels
        window = Window(far, _MARGIN, far * height / width, _MARGIN * height / width)
        x, y = self._x[rows], self._y[rows] * (height / width)
        return shade(x, y, scores[rows], ColourScale.of(scores), window, (_MARGIN - far) / width)

    def _select(self, box: Window) -> None:
        if self._pair is not None:
            brush = Brush([side.name for side in self._pair], box)
            # Selected components would cut the answer down to their top rows. The pair stays.
            self.bench.selection.clear(COMPONENTS)
            self.bench.selection.brush(OWNER, in_box(self._x, self._y, box), brush)
