"""A strip of score over time. A drag selects a period."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh import events, models

from workbench.rules import Condition
from workbench.tables import Table
from workbench.views import theme
from workbench.views.formats import cell_text, shorten
from workbench.views.html import Action, menu
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.raster import GREYS, SCORE_COLOURS
from workbench.views.region import Window

OWNER = "timeline"
MOST_BARS = 400
BAR_SECONDS = (1, 10, 60, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 172_800, 604_800)
_BARS = ("left", "right", "height", "colour", "score", "rows", "start")


def time_columns(table: Table) -> list[str]:
    """The datetime columns that vary, dates before times of day."""
    dated = [column for column in table.reading.columns if column.role == "datetime"]
    names = [column.name for column in sorted(dated, key=lambda column: column.kind == "time")]
    return [name for name in names if table.frame[name].min() < table.frame[name].max()]


class Timeline(Pane):
    """Each bar is a period, as tall as its highest score. Needs one of `time_columns`."""

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._columns = time_columns(self.table)
        self._top = self.form("timeline-controls", {"column": self._choose})
        self.figure = self._build()
        self.layout = theme.card(self._top, self.figure)
        brushed = self.bench.selection.clauses.get(OWNER)
        self._bin(
            brushed.conditions[0].column if brushed and brushed.conditions else self._columns[0]
        )
        link.on(self._paint, "ranking", "selection", OWNER)

    def _build(self) -> Any:
        box = models.BoxSelectTool(renderers=[], dimensions="width")
        plot = theme.plot(
            OWNER,
            tools=[box],
            toolbar_location=None,
            x_axis_type="datetime",
            y_axis_type=None,
            x_range=(0, 1),
            y_range=(0, 1),
        )
        plot.update(min_height=40, min_border_left=20, min_border_right=20)
        plot.toolbar.active_drag = box
        plot.xaxis.formatter.update(days="%d %b %Y", hours="%H:%M", minutes="%H:%M", context=None)
        plot.xaxis.ticker.desired_num_ticks = 10
        self._period = theme.source("timeline-brush", "left", "right")
        plot.quad(
            "left", "right", 1, 0, source=self._period, fill_color="#fff4d6", line_color=theme.MUTED
        )
        self._all, self._selected = (
            theme.source(f"timeline-{which}", *_BARS) for which in ("all", "selected")
        )
        self._colours, colours = (
            models.LinearColorMapper(SCORE_COLOURS, low=-0.5, high=len(SCORE_COLOURS) - 0.5)
            for _ in range(2)
        )
        bars, _ = (
            plot.quad(
                "left", "right", "height", 0, source=source, line_color=None,
                fill_color={"field": "colour", "transform": mapper},
            )
            for source, mapper in ((self._all, self._colours), (self._selected, colours))
        )  # fmt: skip
        tips = "from @start: @rows rows, highest score @score{0.00}"
        plot.add_tools(models.HoverTool(renderers=[bars], tooltips=tips, mode="vline", limit=1))
        theme.on_box(plot, self.link.gesture(self._brushed))
        plot.on_event(events.Tap, self.link.gesture(lambda _: self.bench.selection.clear(OWNER)))
        return plot

    def _choose(self, action: Action) -> None:
        self.bench.selection.clear(OWNER)
        self._bin(self._columns[int(action.input)])
        self.link.touch(OWNER)

    def _bin(self, column: str) -> None:
        """Give each row its bar; rows without a time get one more, which is never drawn."""
        stamps = self.table.frame[column].to_numpy("datetime64[ms]")
        known, millis = ~np.isnat(stamps), stamps.view(np.int64)
        present = millis[known]
        first, span = present.min(), np.ptp(present)
        # No finer than the column's own step, or daily rows would be hairlines.
        wanted = max(span / MOST_BARS, np.gcd.reduce(present - first)) / 1000
        seconds = next(
            (step for step in BAR_SECONDS if step >= wanted), np.ceil(wanted / 86_400) * 86_400
        )
        width = int(seconds * 1000)
        first -= first % min(width, 86_400_000)
        count = (present.max() - first) // width + 1
        self._column = column
        self._bar = np.where(known, (millis - first) // width, count).astype(np.int16)
        self._edges = first + width * np.arange(count + 1.0)
        starts = pd.to_datetime(self._edges[:-1], unit="ms")
        self._starts = np.array([cell_text(start) for start in starts])
        self.figure.x_range.update(start=self._edges[0], end=self._edges[-1])
        names = {place: shorten(name, 30) for place, name in enumerate(self._columns)}
        choice = menu(names, self._columns.index(column), "column", aria_label="Time column")
        self._top.show(
            theme.heading(
                "Score over time",
                "Each bar is a period's highest score. Drag to select, click to clear.",
                theme.legend(
                    theme.ramp(SCORE_COLOURS, "low", "high"),
                    theme.swatch(theme.UNSELECTED, "not selected"),
                ),
                choice if len(names) > 1 else "",
            )
        )

    def _brushed(self, box: Window) -> None:
        """A drag takes whole bars, so that what is selected is what was seen."""
        first, last = (np.searchsorted(self._edges, box[:2], "right") - 1).clip(
            0, len(self._edges) - 2
        )
        start, end = pd.to_datetime(self._edges[[first, last + 1]], unit="ms")
        tests = ((">=", start), ("<", end))
        conditions = [Condition(self._column, test, time.isoformat(" ")) for test, time in tests]
        self.bench.selection.where(OWNER, conditions)

    def _paint(self) -> None:
        selection = self.bench.selection
        if self.changed("all", self.link.colouring()[1], self._column):
            self._all.data = self._bars(slice(None))
        mask, clause = selection.mask(), selection.clauses.get(OWNER)
        self._colours.palette = SCORE_COLOURS if mask is None else GREYS
        self._selected.data = self._bars(np.arange(0) if mask is None else np.flatnonzero(mask))
        ends = (
            [pd.Timestamp(each.value).timestamp() * 1000 for each in clause.conditions]
            if clause
            else []
        )
        self._period.data = {"left": ends[:1], "right": ends[1:]}

    def _bars(self, rows: slice | np.ndarray) -> dict[str, Any]:
        scores, scale = self.link.colouring()
        bars, highest = self._bar[rows], np.full(len(self._edges), -np.inf, scores.dtype)
        np.maximum.at(highest, bars, scores[rows])
        counts = np.bincount(bars, minlength=len(highest))[:-1]
        drawn = np.flatnonzero(counts)
        low, high = scale.edges[0], scores.max()  # ordinary rows stay low
        # The root, or one extreme row would flatten every other bar.
        height = np.sqrt(np.maximum(highest[drawn] - low, 0) / (high - low or 1.0))
        return {
            "left": self._edges[drawn],
            "right": self._edges[drawn + 1],
            "height": (0.06 + 0.94 * height).astype(np.float32),
            "colour": scale.levels(highest[drawn]).astype(np.uint8),
            "score": highest[drawn],
            "rows": counts[drawn].astype(np.int32),
            "start": self._starts[drawn].tolist(),
        }
