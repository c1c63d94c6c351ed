"""The map of the rows, coloured by kind, on which a click labels a row."""

import numpy as np
from bokeh import events, models
from markupsafe import Markup

from workbench.rules import NORMAL
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.describe.attention import HOVERED, Attention
from workbench.views.describe.label_controls import LabelControls
from workbench.views.formats import cell_text, shorten
from workbench.views.html import Html
from workbench.views.link import Link
from workbench.views.raster import SCORE_COLOURS
from workbench.views.scatter import Scatter

MOST_MARKS = 2_000
UNLABELLED = "#7fb2d6"


class KindMap(Scatter):
    how_to_read = "Alike rows lie close together. Point to inspect, click to label, drag to select."
    colours = (UNLABELLED,) * len(SCORE_COLOURS)

    def __init__(self, link: Link, attention: Attention) -> None:
        self._attention = attention
        self._covered = theme.source("describe-covered", "x", "y", "colour")
        self._outlined = theme.source("describe-outlined", "x", "y")
        self._hovered = theme.source("describe-hovered", "x", "y")
        self._kind_key = Html()
        super().__init__(link, name="describe-scatter")
        plot = self.figure
        # The rings around the top rows would pass for those of a highlighted rule.
        drawn = [each for each in plot.renderers if not each.data_source.name.endswith("-top")]
        plot.remove_tools(plot.select_one(models.HoverTool))  # the other panes show the row
        covered = plot.scatter(source=self._covered, x="x", y="y", size=7, color="colour")
        plot.renderers = [*drawn[:3], covered, *drawn[3:]]  # over the images, under the labels
        ring = {"x": "x", "y": "y", "fill_color": None}
        plot.scatter(source=self._outlined, size=13, line_color="black", line_width=1.2, **ring)
        plot.scatter(source=self._hovered, size=19, line_color=HOVERED, line_width=2, **ring)
        plot.on_event(events.MouseMove, self._moved)
        self._controls = LabelControls(link)
        self.layout.insert(1, self._controls.layout)
        self.layout.insert(-1, self._kind_key)
        link.on(self._paint_outlines, "highlight", "rules")
        link.on(self._paint_hovered, "hover")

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

    def paint_marks(self) -> None:
        rules, labels = self.bench.rules, self.bench.labels.judgements
        kinds, colours = rules.grouping(), rules.colours
        anomalies, normals = _few(np.arange(len(kinds.positions))), labels.take(~labels.anomalous)
        normal = _few(normals.positions)
        kind_colours = [colours[kinds.names[member]] for member in kinds.members[anomalies]]
        self.labelled.data = self.marks(np.append(normal, kinds.positions[anomalies])) | {
            "marker": ["square"] * len(normal) + ["triangle"] * len(anomalies),
            "colour": [theme.NORMAL] * len(normal) + kind_colours,
            "size": [7] * len(normal) + [13] * len(anomalies),
        }
        undecided = np.ones(len(self.x), bool)
        undecided[labels.positions] = False
        covered, fills = [np.arange(0)], []
        for rule in (rule for rule in rules if rule.decides):
            covered.append(_few(np.flatnonzero(undecided & rules.mask(rule))))
            fills += [colours[rule.kind]] * len(covered[-1])
            undecided &= ~rules.mask(rule)
        self._covered.data = self._places(np.concatenate(covered)) | {"colour": fills}
        entries = [theme.swatch(colour, shorten(name, 24)) for name, colour in colours.items()]
        shapes = (
            theme.swatch(theme.MUTED, "labelled anomaly", "▲"),
            theme.swatch(theme.MUTED, "only matches a rule", "●"),
        )
        self._kind_key.show(theme.legend(*entries, *shapes))

    def _places(self, positions: np.ndarray) -> dict[str, object]:
        positions = positions[: len(self.x)]  # none until the map is ready
        return {"x": self.x[positions], "y": self.y[positions]}

    def _moved(self, event: events.MouseMove) -> None:
        if event.x is not None and (position := self.nearest(event.x, event.y)) is not None:
            self._attention.hovered = position

    def _paint_outlines(self) -> None:
        self._outlined.data = self._places(_few(self._attention.highlighted_rows()))

    def _paint_hovered(self) -> None:
        hovered = self._attention.hovered
        self._hovered.data = self._places(np.array([] if hovered is None else [hovered], int))


def _few(positions: np.ndarray) -> np.ndarray:
    """An even spread of rows: more marks would bury the map."""
    return positions[:: len(positions) // MOST_MARKS + 1]
