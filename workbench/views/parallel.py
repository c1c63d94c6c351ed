"""Parallel coordinates of the rows. Ranges brushed on the axes combine with AND."""

from functools import cached_property, partial
from typing import Any, ClassVar

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
import param
from bokeh import models
from bokeh.palettes import interp_palette
from markupsafe import Markup

from workbench.feedback import highest
from workbench.rules import Condition, in_words, mask_all
from workbench.views import theme, widgets
from workbench.views.axes import BOTTOM, TOP, Axis, NumberAxis, axis_for
from workbench.views.figures import Figure, image, marks, plain, recolour
from workbench.views.formats import shorten
from workbench.views.lines import SHADES, draw_lines
from workbench.views.link import Dependency, Link
from workbench.views.markup import Html, tag
from workbench.views.pane import Pane
from workbench.views.region import Window

OWNER, SCORE_OWNER = "axes", "score-axis"
MOST_COLUMNS = 11
TOP_LINES = 10
MARGINS = (0.5, 0.95)  # left and right of the axes, in gaps
BRUSH_WIDTH = 0.12
LINE_PIXELS = 10
_HEIGHTS = (-0.04, 1.06)
BLUES = ("#00000000", *interp_palette(("#9ccfcb", "#3f86b8", "#173a6b"), SHADES - 1))
GREYS = ("#00000000", *interp_palette(("#eceef2", "#c2c7d0"), SHADES - 1))
TOP_COLOUR, BRUSH_COLOUR = "#7a2a8c", "#e69f00"


class ParallelCoordinates(Pane):
    """Subclasses may draw the rows otherwise, through `picture`, `row_marks` and `key`."""

    first = param.Integer(0, doc="The place of the first column on show.")
    title = "Columns"
    how_to_read = "A line for each row. Drag along an axis to keep a range; click it to let go."
    most_columns = MOST_COLUMNS
    brush_style: ClassVar = {"color": BRUSH_COLOUR, "line_color": BRUSH_COLOUR, "fill_alpha": 0.4}

    def __init__(
        self, link: Link, name: str = "parallel-coordinates", *dependencies: Dependency
    ) -> None:
        super().__init__(link)
        self._columns = list(self.table.scored_columns)
        shown = min(len(self._columns), self.most_columns)
        self.figure = Figure(
            link,
            name,
            self._draw,
            link.param.ranking,
            self.bench.selection,
            self.bench.review,
            self.param.first,
            *dependencies,
            extent=lambda: Window(-MARGINS[0], shown + MARGINS[1], *_HEIGHTS),
            on_box=self._brushed,
            on_tap=lambda x, _: self._set({self._beside(x): []}),
            pixels=(1160, 200),
            setup=_style_titles,
            xaxis="top",
            yaxis=None,
        )

    @cached_property
    def layout(self) -> pn.Column:  # type: ignore[override]
        heading = widgets.Heading(self.title, "", *self._pager())
        state = (self.link.param.ranking, self.bench.selection)
        self.link.on(lambda: heading.show(self.caption()), *state)
        return theme.card(heading, self.figure.render(), Html().show(theme.legend(*self.key())))

    @property
    def axes(self) -> list[Axis]:
        """The score's axis, then those of the columns on show."""
        keep, ranking, frame = self.figure.keep, self.link.ranking, self.table.frame
        names = self._columns[self.first : self.first + self.most_columns]
        score = keep("score", lambda: NumberAxis("score", pd.Series(ranking.scores)), ranking)
        return [score, *keep("columns", lambda: [axis_for(x, frame[x]) for x in names], names)]

    def caption(self) -> str:
        """Return the brushes in words, or how to make one."""
        words = [
            in_words(each) for each in (self._on_score(), self.bench.selection.conditions) if each
        ]
        clause = self.bench.selection.clauses.get(SCORE_OWNER)
        if clause and clause.shape and not self._on_score():
            words.insert(0, f"{in_words(clause.shape)} before the scores changed")
        return " and ".join(words) or self.how_to_read

    def key(self) -> list[Markup]:
        return [
            theme.ramp(BLUES[1:], "few rows", "many"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            theme.swatch(TOP_COLOUR, f"top {TOP_LINES}", "—"),
            theme.swatch(theme.INK, "in review", "━"),
            theme.swatch(BRUSH_COLOUR, "brush"),
            tag("span", "Far-out values share an axis's last tenth."),
        ]

    def picture(self, positions: np.ndarray) -> tuple[np.ndarray, Window]:
        """Return some rows as an image of shades, and where it goes."""
        gaps, (width, height) = len(self.axes) - 1, self.figure.pixels
        # Never more pixels than the screen has for it: the browser would drop lines to shrink it.
        size = int(width * gaps / (gaps + sum(MARGINS))), int(height / np.ptp(_HEIGHTS))
        lines = draw_lines([axis.levels for axis in self.axes], positions, *size)
        return lines, Window(0, gaps, 0, 1)

    def row_marks(self) -> list[hv.Element]:
        """Return the layers that mark single rows, over the images."""
        keep, selection, focus = self.figure.keep, self.bench.selection, self.bench.review.focus

        def top() -> hv.Element:
            rows = highest(self.link.ranking.scores, TOP_LINES, selection.mask())
            return self._lines("top", rows, color=TOP_COLOUR, line_width=1, alpha=0.55)

        rows = np.array([] if focus is None else [focus], int)
        in_review = partial(self._lines, "focus", rows, color=theme.INK, line_width=2.5)
        return [
            keep("top", top, *self.axes, *selection.signature()),
            keep("focus", in_review, *self.axes, focus),
        ]

    def _pager(self) -> list[Any]:
        count, most = len(self._columns), self.most_columns
        if count <= most:
            return []

        def turn(first: int) -> None:
            self.first = int(np.clip(first, 0, count - most))
            paint()

        def paint() -> None:
            place.show(
                tag("span", f"{self.first + 1}–{self.first + most} of {count:,}", class_="hint")
            )
            menu.show(self.first)
            back.disabled, on.disabled = not self.first, self.first + most >= count

        names = {f"{at + 1}. {shorten(name, 24)}": at for at, name in enumerate(self._columns)}
        small, place = ["small", "repeats"], Html(sizing_mode=None)
        menu = widgets.Select(label="Go to a column", options=names, css_classes=["small"])
        back = self.button(
            "‹", lambda: turn(self.first - most), tip="Earlier columns", css_classes=small
        )
        on = self.button(
            "›", lambda: turn(self.first + most), tip="Later columns", css_classes=small
        )
        paint()
        return [place, back, self.on_change(menu, turn), on]

    def _brushed(self, box: Window) -> None:
        crossed = [axis for at, axis in enumerate(self.axes) if box.x0 <= at <= box.x1]
        axes = crossed or [self._beside((box.x0 + box.x1) / 2)]
        self._set({axis: axis.conditions(box.y0, box.y1) for axis in axes})

    def _beside(self, x: float) -> Axis:
        return self.axes[int(np.clip(round(x), 0, len(self.axes) - 1))]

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

    def _on_score(self) -> list[Condition]:
        """Return the score's brush, unless labels or weights have since moved rows across it."""
        clause, score = self.bench.selection.clauses.get(SCORE_OWNER), self.axes[0]

        def still_true() -> list[Condition]:
            if not (clause and clause.shape):
                return []
            now = mask_all(clause.shape, score.column.to_frame(score.name))
            return clause.shape if np.array_equal(now, clause.mask) else []

        return self.figure.keep("score brush", still_true, clause, score)

    def _draw(self) -> list[hv.Element]:
        keep, selection, axes = self.figure.keep, self.bench.selection, self.axes
        mask, inputs = selection.mask(), (*axes, self.figure.pixels)
        titles = ["anomaly score", *(axis.name for axis in axes[1:])]
        room = max(6, int(self.figure.pixels[0] / (len(titles) * 7)))
        self.figure.options["xticks"] = list(enumerate(plain(_wrapped(x, room)) for x in titles))

        def selected() -> hv.Element:
            if mask is None or not mask.any():
                return image("selected", None, Window(0, 1, 0, 1), BLUES)
            return image("selected", *self.picture(np.flatnonzero(mask)), BLUES)

        every = keep(
            "all", lambda: image("all", *self.picture(np.arange(len(self.table)))), *inputs
        )
        return [
            recolour(every, BLUES if mask is None else GREYS),
            keep("selected", selected, *inputs, *selection.signature()),
            *self.row_marks(),
            keep("axes", self._spines),
            keep("brushes", self._brushes, *axes, *selection.conditions, *self._on_score()),
            keep("ticks", self._ticks, *inputs),
        ]

    def _lines(self, group: str, rows: np.ndarray, **style: object) -> hv.Element:
        """Return a line for each row, as one that is broken by NaN."""
        heights = [axis.heights(axis.column.iloc[rows]) for axis in self.axes]
        y = np.column_stack([*heights, np.full(len(rows), np.nan)])
        columns = {"x": np.tile(np.arange(y.shape[1], dtype=float), len(rows)), "y": y.ravel()}
        return marks(hv.Curve, group, columns, **style)

    def _spines(self) -> hv.Element:
        x = np.arange(len(self.axes))
        ends = {"x0": x, "y0": np.full(len(x), BOTTOM), "x1": x, "y1": np.full(len(x), TOP)}
        return marks(hv.Segments, "axes", ends, color=theme.MUTED, line_width=1)

    def _brushes(self) -> hv.Element:
        conditions = self.bench.selection.conditions
        brushes = [self._on_score()]
        brushes += [[x for x in conditions if x.column == axis.name] for axis in self.axes[1:]]
        spans = [
            (at - BRUSH_WIDTH / 2, low, at + BRUSH_WIDTH / 2, high)
            for at, (axis, brush) in enumerate(zip(self.axes, brushes, strict=True))
            if brush
            for low, high in axis.spans(brush)
        ]
        sides = zip(("x0", "y0", "x1", "y1"), np.reshape(spans, (-1, 4)).T, strict=True)
        return marks(hv.Rectangles, "brushes", dict(sides), **self.brush_style)

    def _ticks(self) -> hv.Element:
        ticks = [
            (at, height, text)
            for at, axis in enumerate(self.axes)
            for height, text in _spaced(axis.labels, LINE_PIXELS / self.figure.pixels[1])
        ]
        return marks(
            hv.Labels,
            "ticks",
            dict(zip(("x", "y", "text"), zip(*ticks, strict=True), strict=True)),
            text_align="left",
            text_font_size="10px",
            text_color=theme.INK,
            background_fill_color="white",
            background_fill_alpha=0.85,
            hooks=[lambda plot, _: plot.handles["glyph"].update(x_offset=3, padding=(1, 0))],
        )


def _style_titles(figure: models.Plot) -> None:
    figure.xaxis.update(axis_line_color=None, major_tick_line_color=None, major_tick_out=0)
    figure.xaxis.update(major_label_text_color=theme.INK, major_label_standoff=4)


def _spaced(labels: list[tuple[float, str]], line: float) -> list[tuple[float, str]]:
    """Return those of the labels that fit a `line` apart. The two ends go first."""
    kept: list[tuple[float, str]] = []
    ordered = sorted(labels)
    for height, text in ordered[-1:] + ordered[:-1]:
        if all(abs(height - other) >= line for other, _ in kept):
            kept.append((height, text))
    return kept


def _wrapped(title: str, room: int) -> str:
    """Return at most two lines of `room` characters, broken between words where there are any."""
    if len(title) <= room:
        return title
    cut = max(title.rfind(mark, 3, room + 2) for mark in " _-.") + 1 or room
    return f"{title[:cut].strip()}\n{shorten(title[cut:], room)}"
