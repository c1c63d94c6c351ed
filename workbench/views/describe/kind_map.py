"""The map of the rows, coloured by kind, on which a click labels a row."""

from functools import cached_property, partial

import holoviews as hv
import numpy as np
import panel as pn
from markupsafe import Markup

from workbench.rules import NORMAL
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.describe.attention import HOVERED, Attention
from workbench.views.describe.label_controls import LabelControls
from workbench.views.figures import marks
from workbench.views.formats import cell_text, shorten
from workbench.views.link import Link
from workbench.views.markup import Html
from workbench.views.raster import SCORE_COLOURS
from workbench.views.scatter import LABEL_STYLE, Scatter

MOST_MARKS = 2_000
UNLABELLED = "#7fb2d6"


class KindMap(Scatter):
    how_to_read = "Alike rows lie close together. Point to inspect, click to label, drag to select."
    colours = (UNLABELLED,) * len(SCORE_COLOURS)

    def __init__(self, link: Link, attention: Attention) -> None:
        self._attention = attention
        self._controls = LabelControls(link)
        super().__init__(link, "describe-scatter", link.bench.rules, attention, on_move=self._moved)

    @cached_property
    def layout(self) -> pn.Column:  # type: ignore[override]
        card, kinds = super().layout, Html()
        card.insert(1, self._controls.layout)
        card.insert(-1, kinds)
        self.link.on(partial(self._paint_key, kinds), self.bench.labels, self.bench.rules)
        return card

    def tapped(self, position: int | None) -> None:
        """Label the row and its copies, or take the label off if it is the one on offer."""
        if position is None:
            super().tapped(None)
            return
        self._attention.hovered = position
        rows = np.flatnonzero((self.x == self.x[position]) & (self.y == self.y[position]))
        label, kind = self._controls.chosen()
        labels, name = self.bench.labels, cell_text(self.table.frame.index[position])
        had = labels.judgements.take(labels.judgements.positions == position)
        if len(had) and had.anomalous[0] == (label != NORMAL) and kind in (None, had.kinds[0]):
            labels.remove_at(rows)
            self.link.tab.say(f"Took the label off row {name}.")
        else:
            labels.mark_at(rows, label, kind)
            copies = f" and {counted(len(rows) - 1, 'copy', 'copies')}" * (len(rows) > 1)
            self.link.tab.say(f"Labelled row {name}{copies}: {kind or label}.")

    def key(self) -> list[Markup]:
        return [
            theme.swatch(UNLABELLED, "no label"),
            theme.swatch(theme.NORMAL, "labelled normal", "■"),
            theme.swatch("black", "highlighted rule", "○"),
            theme.swatch(HOVERED, "pointed at", "○"),
            theme.swatch(theme.INK, "in review", "✛"),
        ]

    def row_marks(self) -> list[hv.Element]:
        """There are no rings around the top rows, which would pass for a highlighted rule's."""
        keep, attention = self.figure.keep, self._attention
        inputs = (self.stress, self.bench.labels.version, self.bench.rules.version)

        def rings(group: str, rows: np.ndarray | int | None, **style: object) -> hv.Element:
            return marks(hv.Points, group, self.places(rows), fill_color=None, **style)

        def outlined() -> hv.Element:
            rows = _few(attention.highlighted_rows())
            return rings("outlined", rows, size=13, line_color="black", line_width=1.2)

        return [
            keep("covered", self._covered, *inputs),
            keep("labels", self._labelled_by_kind, *inputs),
            keep("outlined", outlined, *inputs, *attention.highlighted),
            rings("hovered", attention.hovered, size=19, line_color=HOVERED, line_width=2),
        ]

    def _labelled_by_kind(self) -> hv.Element:
        rules, labels = self.bench.rules, self.bench.labels.judgements
        kinds, colours = rules.grouping(), rules.colours
        anomalies = _few(np.arange(len(kinds.positions)))
        normal = _few(labels.positions[~labels.anomalous])
        kind_colours = [colours[kinds.names[member]] for member in kinds.members[anomalies]]
        counts = [len(normal), len(anomalies)]
        columns = self.columns_of(
            np.append(normal, kinds.positions[anomalies]),
            marker=np.repeat(["square", "triangle"], counts),
            colour=np.array([theme.NORMAL] * len(normal) + kind_colours, str),
            size=np.repeat([7, 13], counts),
        )
        return marks(hv.Points, "labels", columns, **LABEL_STYLE)

    def _covered(self) -> hv.Element:
        """Return the unlabelled rows that a rule matches, in the colour of its kind."""
        rules, undecided = self.bench.rules, np.ones(len(self.table), bool)
        undecided[self.bench.labels.judgements.positions] = False
        covered, fills = [np.arange(0)], []
        for rule in (rule for rule in rules if rule.decides):
            covered.append(_few(np.flatnonzero(undecided & rules.mask(rule))))
            fills += [rules.colours[rule.kind]] * len(covered[-1])
            undecided &= ~rules.mask(rule)
        columns = self.places(np.concatenate(covered))
        columns["colour"] = np.array(fills[: len(self.x)], str)
        return marks(hv.Points, "covered", columns, size=7, color="colour")

    def _paint_key(self, key: Html) -> None:
        colours = self.bench.rules.colours
        legend = theme.legend(
            *(theme.swatch(colour, shorten(name, 24)) for name, colour in colours.items()),
            theme.swatch(theme.MUTED, "labelled anomaly", "▲"),
            theme.swatch(theme.MUTED, "only matches a rule", "●"),
        )
        key.show(legend)

    def _moved(self, x: float, y: float) -> None:
        if (position := self.nearest(x, y)) is not None:
            self._attention.hovered = position


def _few(positions: np.ndarray) -> np.ndarray:
    """An even spread of rows: more marks would bury the map."""
    return positions[:: len(positions) // MOST_MARKS + 1]
