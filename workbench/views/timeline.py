"""A strip of score over time. A drag selects a period."""

from functools import cached_property

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
import param

from workbench.conditions.moments import are_times_of_day, moment
from workbench.errors import WorkbenchError
from workbench.rules import Condition
from workbench.tables import Table
from workbench.views import theme, widgets
from workbench.views.axes import threshold
from workbench.views.figures import NO_TIPS, ElementPlot, Figure, hover, layer
from workbench.views.formats import cell_text
from workbench.views.link import Link
from workbench.views.markup import Html
from workbench.views.pane import Pane
from workbench.views.raster import GREYS, SCORE_COLOURS
from workbench.views.region import Window

OWNER = "timeline"
MOST_BARS = 400
BAR_SECONDS = (1, 10, 60, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 172_800, 604_800)
_HOURS = {"hours": "%H:%M", "minutes": "%H:%M", "context": None}
_CALENDAR = {"days": "%d %b %Y", "months": "%m/%Y", "years": "%Y", **_HOURS}
_CLOCK = {"days": "%H:%M", "months": "%H:%M", "years": "%H:%M", **_HOURS}
_CORNERS = ["left", "bottom", "right", "top"]
_TIPS = hover(
    ("from", "@start"), ("rows", "@rows"), ("highest score", "@score{0.00}"), mode="vline"
)


def time_columns(table: Table) -> list[str]:
    """Return the datetime columns that vary, dates before times of day."""
    dated = [column for column in table.reading.columns if column.role == "datetime"]
    names = [column.name for column in sorted(dated, key=lambda column: column.kind == "time")]
    return [name for name in names if table.frame[name].min() < table.frame[name].max()]


class Periods:
    """A time column cut into bars. `edges` are in milliseconds."""

    def __init__(self, column: pd.Series) -> None:
        stamps = column.to_numpy("datetime64[ms]")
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
        # Rows without a time get one more bar, which is never drawn.
        self.bar_of_row = np.where(known, (millis - first) // width, count).astype(np.int16)
        self.edges = first + width * np.arange(count + 1.0)
        self.times = pd.to_datetime(self.edges, unit="ms")
        start, end = self.edges[[0, -1]].astype("datetime64[ms]")
        margin = (end - start) // 60  # for the outer ticks' labels
        self.extent = Window(start - margin, end + margin, 0, 1)
        self.tick_format = _CLOCK if are_times_of_day(column) else _CALENDAR
        self.captions = np.array([cell_text(start) for start in self.times])


class Timeline(Pane):
    """Each bar is a period, as tall as its highest score. Needs one of `time_columns`."""

    column = param.Selector(doc="The time column on show.")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.param.column.objects = self._columns = time_columns(self.table)
        if not self._columns:
            raise WorkbenchError(f"{self.table.name} has no date column to draw a timeline of.")
        brushed = self.bench.selection.clauses.get(OWNER)
        self.column = (
            brushed.conditions[0].column if brushed and brushed.conditions else self._columns[0]
        )
        self.figure = Figure(
            link,
            OWNER,
            self._draw,
            link.param.ranking,
            self.bench.selection,
            self.param.column,
            extent=lambda: self._periods.extent,
            on_box=self._brushed,
            on_tap=lambda *_: self.bench.selection.clear(OWNER),
            box="width",
            setup=lambda figure: figure.xaxis.ticker.update(desired_num_ticks=10),
            yaxis=None,
            min_height=40,
        )

    @cached_property
    def layout(self) -> pn.Column:  # type: ignore[override]
        unselected = theme.swatch(theme.UNSELECTED, "not selected")
        key = theme.legend(theme.ramp(SCORE_COLOURS, "low", "high"), unselected)
        controls: list[object] = [Html(sizing_mode=None).show(key)]
        if len(self._columns) > 1:
            menu = widgets.Select(label="Time column", css_classes=["small"], max_width=220)
            menu.show(self.column, options=self._columns)
            controls.append(self.on_change(menu, self._choose))
        how = "Each bar is a period's highest score. Drag to select, click to clear."
        return theme.card(widgets.Heading("Score over time", how, *controls), self.figure.render())

    @property
    def _periods(self) -> Periods:
        column = self.column
        return self.figure.keep("periods", lambda: Periods(self.table.frame[column]), column)

    def _choose(self, column: str) -> None:
        self.bench.selection.clear(OWNER)
        self.column = column

    def _brushed(self, box: Window) -> None:
        """A drag takes whole bars, so that what is selected is what was seen."""
        times = self._periods.times
        ends = np.array(box[:2]).astype("datetime64[ms]").astype(float)  # from numbers or times
        first, last = (self._periods.edges.searchsorted(ends, "right") - 1).clip(0, len(times) - 2)
        cells = self.table.frame[self.column]
        tests = ((">=", times[first]), ("<", times[last + 1]))
        conditions = [Condition(self.column, test, threshold(time, cells)) for test, time in tests]
        self.bench.selection.where(OWNER, conditions)

    def _draw(self) -> list[hv.Element]:
        selection = self.bench.selection
        mask, clause = selection.mask(), selection.clauses.get(OWNER)
        conditions = clause.conditions if clause else ()
        ends = [
            moment(each.value, self.table.frame[self.column]).timestamp() * 1000
            for each in conditions
        ]
        brush = hv.Rectangles([(ends[0], 0, ends[1], 1)] if ends else [], _CORNERS, group="brush")
        every = self.figure.keep(
            "all", lambda: self._bars(slice(None), "all"), self.link.colouring()[1], self.column
        )
        chosen = self._bars(np.arange(0) if mask is None else np.flatnonzero(mask), "selected")
        style = {"color": "colour", "clim": (-0.5, len(SCORE_COLOURS) - 0.5), "line_color": None}
        return [
            layer(brush, fill_color="#fff4d6", line_color=theme.MUTED, hooks=[self._format_ticks]),
            layer(
                every, cmap=list(SCORE_COLOURS if mask is None else GREYS), tools=[_TIPS], **style
            ),
            layer(chosen, cmap=list(SCORE_COLOURS), tools=[NO_TIPS], **style),
        ]

    def _format_ticks(self, plot: ElementPlot, _layer: hv.Element) -> None:
        plot.state.xaxis.formatter.update(**self._periods.tick_format)

    def _bars(self, rows: slice | np.ndarray, group: str) -> hv.Rectangles:
        (scores, scale), periods = self.link.colouring(), self._periods
        bars, highest = periods.bar_of_row[rows], np.full(len(periods.edges), -np.inf, scores.dtype)
        np.maximum.at(highest, bars, scores[rows])
        counts = np.bincount(bars, minlength=len(highest))[:-1]
        drawn = np.flatnonzero(counts)
        low, high = scale.edges[0], scores.max()  # ordinary rows stay low
        # The root, or one extreme row would flatten every other bar.
        height = np.sqrt(np.maximum(highest[drawn] - low, 0) / (high - low or 1.0))
        columns = {
            "left": periods.edges[drawn],
            "bottom": np.zeros(len(drawn), np.float32),
            "right": periods.edges[drawn + 1],
            "top": (0.06 + 0.94 * height).astype(np.float32),
            "colour": scale.levels(highest[drawn]).astype(np.uint8),
            "score": highest[drawn],
            "rows": counts[drawn].astype(np.int32),
            "start": periods.captions[drawn],
        }
        return hv.Rectangles(columns, _CORNERS, list(columns)[4:], group=group)
