"""Parallel coordinates of the rows. Ranges brushed on the axes combine with AND."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh import events, models
from bokeh.palettes import interp_palette
from markupsafe import Markup

from workbench.feedback import highest
from workbench.rules import Condition, in_words, mask_all
from workbench.views import theme
from workbench.views.axes import BOTTOM, TOP, Axis, NumberAxis, axis_for
from workbench.views.formats import shorten
from workbench.views.frame_size import FrameSize
from workbench.views.html import Action, Html, button, menu, tag
from workbench.views.lines import SHADES, draw_lines
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.region import Window

OWNER, SCORE_OWNER = "axes", "score-axis"
MOST_COLUMNS = 11
TOP_LINES = 10
MARGINS = (0.5, 0.95)  # left and right of the axes, in gaps
_LINE_PIXELS = 10
_HEIGHTS = (-0.04, 1.06)
BLUES = ("#00000000", *interp_palette(("#9ccfcb", "#3f86b8", "#173a6b"), SHADES - 1))
GREYS = ("#00000000", *interp_palette(("#eceef2", "#c2c7d0"), SHADES - 1))
TOP_COLOUR, BRUSH_COLOUR = "#7a2a8c", "#e69f00"


class ParallelCoordinates(Pane):
    """Subclasses may draw the rows otherwise, through `image`, `paint_rows` and `key`."""

    title = "Columns"
    how_to_read = "A line for each row. Drag along an axis to keep a range; click it to let go."
    most_columns = MOST_COLUMNS

    def __init__(self, link: Link, name: str = "parallel-coordinates") -> None:
        super().__init__(link)
        self._columns = list(self.table.scored_columns)
        self._first = 0
        self.axes: list[Axis] = []
        self._top = self.form("axes-controls", {"columns": self._turn})
        self.figure = self._build(name)
        self._size = FrameSize(self.figure, (1160, 200), link, "columns")
        key = theme.legend(*self.key())
        self.layout = theme.card(self._top, self.figure, Html().show(key))
        link.on(self._paint, "ranking", "selection", "review", "columns")

    def key(self) -> list[Markup]:
        return [
            theme.ramp(BLUES[1:], "few rows", "many"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            theme.swatch(TOP_COLOUR, f"top {TOP_LINES}", "—"),
            theme.swatch(theme.INK, "in review", "━"),
            theme.swatch(BRUSH_COLOUR, "brush"),
            tag("span", "Far-out values share an axis's last tenth."),
        ]

    def _build(self, name: str) -> Any:
        prefix = name.partition("-")[0]
        box = models.BoxSelectTool(renderers=[])
        plot = theme.plot(
            name,
            tools=[box],
            toolbar_location=None,
            x_range=(0, 1),
            y_range=_HEIGHTS,
            x_axis_location="above",
            y_axis_type=None,
        )
        plot.toolbar.active_drag = box
        plot.xaxis.update(axis_line_color=None, major_tick_line_color=None, major_tick_out=0)
        plot.xaxis.update(major_label_text_color=theme.INK, major_label_standoff=4)
        self._titles = theme.TickLabels(plot.xaxis[0], self.most_columns + 1)

        self._all, self._selected = (
            theme.source(f"{prefix}-all", "image", "x", "dw"),
            theme.source(f"{prefix}-selected", "image", "x", "dw"),
        )
        self._all_colours, colours = (
            models.LinearColorMapper(BLUES, low=-0.5, high=SHADES - 0.5) for _ in range(2)
        )
        for image, mapper in ((self._all, self._all_colours), (self._selected, colours)):
            plot.image("image", x="x", y=0, dw="dw", dh=1, source=image, color_mapper=mapper)
        self.row_lines = theme.source(f"{prefix}-rows", "xs", "ys", "colour", "width", "alpha")
        plot.multi_line(
            "xs", "ys", source=self.row_lines, color="colour", line_width="width", alpha="alpha"
        )
        self._spines = theme.source(f"{prefix}-axes", "x", "name")
        plot.segment("x", BOTTOM, "x", TOP, source=self._spines, color=theme.MUTED)
        self._brushes = theme.source(f"{prefix}-brushes", "x", "bottom", "top")
        plot.vbar(
            "x", 0.12, "top", "bottom", source=self._brushes, color=BRUSH_COLOUR, fill_alpha=0.4
        )
        self._ticks = theme.source(f"{prefix}-ticks", "x", "y", "text")
        plot.text(
            "x",
            "y",
            "text",
            source=self._ticks,
            x_offset=3,
            anchor="center_left",
            text_font_size="10px",
            text_color=theme.INK,
            background_fill_color="white",
            background_fill_alpha=0.85,
            padding=(1, 0),
        )
        theme.on_box(plot, self.link.gesture(self._brushed))
        plot.on_event(events.Tap, self.link.gesture(self._tapped))
        return plot

    def _turn(self, action: Action) -> None:
        last = max(0, len(self._columns) - self.most_columns)
        self._first = int(np.clip(int(action.value or action.input), 0, last))
        self.link.touch("columns")

    def _brushed(self, box: Window) -> None:
        crossed = [axis for at, axis in enumerate(self.axes) if box.x0 <= at <= box.x1]
        axes = crossed or self._beside((box.x0 + box.x1) / 2)
        self._set({axis: axis.conditions(box.y0, box.y1) for axis in axes})

    def _tapped(self, event: events.Tap) -> None:
        self._set({axis: [] for axis in self._beside(event.x)})

    def _beside(self, x: float) -> list[Axis]:
        return [self.axes[int(np.clip(round(x), 0, len(self.axes) - 1))]]

    def _set(self, brushes: dict[Axis, list[Condition]]) -> None:
        selection, score = self.bench.selection, self.axes[0]
        # The score is no column, and moves with each label: its brush is kept as rows.
        if (on_score := brushes.pop(score, None)) is not None:
            if on_score:
                selection.brush(
                    SCORE_OWNER, mask_all(on_score, score.column.to_frame(score.name)), on_score
                )
            else:
                selection.clear(SCORE_OWNER)
        if brushes:
            names = {axis.name for axis in brushes}
            before = selection.clauses[OWNER].conditions if OWNER in selection.clauses else ()
            kept = [condition for condition in before if condition.column not in names]
            selection.where(OWNER, kept + [each for brush in brushes.values() for each in brush])

    def _paint(self) -> None:
        ranking, selection = self.link.ranking, self.bench.selection
        arrangement = (self._first, self._size.pixels)
        if self.changed("axes", ranking, arrangement):
            self._paint_axes()
        if self.changed("titles", arrangement):
            self._paint_titles()
        mask = selection.mask()
        self._all_colours.palette = BLUES if mask is None else GREYS
        if self.changed("selected", ranking, arrangement, *selection.signature()):
            self._selected.data = self.image(np.arange(0) if mask is None else np.flatnonzero(mask))
            self._top_rows = highest(ranking.scores, TOP_LINES, mask)
            self._paint_brushes()
        self.paint_rows()

    def _paint_axes(self) -> None:
        known = {axis.name: axis for axis in self.axes[1:]}
        names = self._columns[self._first : self._first + self.most_columns]
        self.axes = [
            NumberAxis("score", pd.Series(self.link.ranking.scores)),
            *(known.get(name) or axis_for(name, self.table.frame[name]) for name in names),
        ]
        self._all.data = self.image(np.arange(len(self.table.frame)))
        ticks = [
            (at, height, text)
            for at, axis in enumerate(self.axes)
            for height, text in _spaced(axis.labels, _LINE_PIXELS / self._size.pixels[1])
        ]
        self._ticks.data = dict(
            zip(("x", "y", "text"), map(list, zip(*ticks, strict=True)), strict=True)
        )

    def _paint_titles(self) -> None:
        names = [axis.name for axis in self.axes[1:]]
        places = range(len(self.axes))
        titles = ["anomaly score", *names]
        self._spines.data = {"x": list(places), "name": titles}
        self.figure.x_range.update(start=-MARGINS[0], end=len(names) + MARGINS[1])
        room = max(6, int(self._size.pixels[0] / (len(titles) * 7)))
        self._titles.show([_wrapped(title, room) for title in titles])

    def paint_rows(self) -> None:
        focus = self.bench.review.focus
        rows = np.append(self._top_rows, [] if focus is None else [focus]).astype(int)
        heights = np.column_stack([axis.heights(axis.column.iloc[rows]) for axis in self.axes])
        in_review = np.arange(len(rows)) >= len(self._top_rows)
        self.row_lines.data = {
            "xs": [list(range(len(self.axes)))] * len(rows),
            "ys": heights.round(4).tolist(),
            "colour": np.where(in_review, theme.INK, TOP_COLOUR).tolist(),
            "width": np.where(in_review, 2.5, 1.0).tolist(),
            "alpha": np.where(in_review, 1.0, 0.55).tolist(),
        }

    def _paint_brushes(self) -> None:
        selection = self.bench.selection
        on_score: Any = getattr(selection.clauses.get(SCORE_OWNER), "shape", None) or []
        brushes = [on_score] + [
            [each for each in selection.conditions if each.column == axis.name]
            for axis in self.axes[1:]
        ]
        spans = [
            (at, *span)
            for at, (axis, conditions) in enumerate(zip(self.axes, brushes, strict=True))
            if conditions
            for span in axis.spans(conditions)
        ]
        self._brushes.data = dict(
            zip(("x", "bottom", "top"), np.reshape(spans, (-1, 3)).T, strict=True)
        )
        brushed = [*on_score, *selection.conditions]
        self._top.show(
            theme.heading(
                self.title, in_words(brushed) if brushed else self.how_to_read, *self._pager()
            )
        )

    def _pager(self) -> list[object]:
        count, first = len(self._columns), self._first
        if count <= self.most_columns:
            return []
        names = {at: shorten(name, 24) for at, name in enumerate(self._columns)}
        return [
            tag("span", f"{first + 1}–{first + self.most_columns} of {count:,}", class_="hint"),
            button(
                "‹",
                "columns",
                first - self.most_columns,
                disabled=not first,
                title="Earlier columns",
            ),
            menu(names, first, "columns", title="Go to a column"),
            button(
                "›",
                "columns",
                first + self.most_columns,
                disabled=first + self.most_columns >= count,
                title="Later columns",
            ),
        ]

    def image(self, positions: np.ndarray) -> dict[str, list[Any]]:
        if not len(positions):
            return {"image": [], "x": [], "dw": []}
        gaps, (width, height) = len(self.axes) - 1, self._size.pixels
        # Never more pixels than the screen has for it: the browser would drop lines to shrink it.
        size = int(width * gaps / (gaps + sum(MARGINS))), int(height / np.ptp(_HEIGHTS))
        return {
            "image": [draw_lines([axis.levels for axis in self.axes], positions, *size)],
            "x": [0],
            "dw": [gaps],
        }


def _spaced(labels: list[tuple[float, str]], line: float) -> list[tuple[float, str]]:
    """Those of the labels that fit a `line` apart. The two ends go first."""
    kept: list[tuple[float, str]] = []
    ordered = sorted(labels)
    for height, text in ordered[-1:] + ordered[:-1]:
        if all(abs(height - other) >= line for other, _ in kept):
            kept.append((height, text))
    return kept


def _wrapped(title: str, room: int) -> str:
    """At most two lines of `room` characters, broken between words where there are any."""
    if len(title) <= room:
        return title
    cut = max(title.rfind(mark, 3, room + 2) for mark in " _-.") + 1 or room
    return f"{title[:cut].strip()}\n{shorten(title[cut:], room)}"
