"""Rows as barcodes: a cell for each column, from blue under its mean to red over it."""

import json
from collections.abc import Iterator

import numpy as np
from bokeh.palettes import interp_palette
from markupsafe import Markup

from workbench.state.label_records import ANOMALY, NORMAL
from workbench.state.selection import PICK
from workbench.views import theme
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive
from workbench.views.formats import cell_text
from workbench.views.markup import tag

CELL_COLOURS = interp_palette(("#1a569c", "#7fb5d8", "#ffffff", "#ee8f72", "#a81324"), 61)
DARKEST = 3.0  # standard deviations from the mean
MISSING = "#9aa1ad"
_NAME_LENGTH = 10


def key() -> list[Markup]:
    return [theme.ramp(CELL_COLOURS, "under mean", "over"), theme.swatch(MISSING, "missing")]


def label_key() -> list[Markup]:
    return [theme.swatch(theme.ANOMALY, ANOMALY, "▲"), theme.swatch(theme.NORMAL, NORMAL, "■")]


def short_name(name: str) -> str:
    """Shorten a long row name to its end, which is where ids and times differ."""
    return name if len(name) <= _NAME_LENGTH else "…" + name[1 - _NAME_LENGTH :]


class BarcodePane(ComparisonPane):
    """Lists rows. A click on a name picks the row, and one on its cells gives the next label."""

    def __init__(self, comparison: Comparison, name: str) -> None:
        super().__init__(comparison)
        self.html = Interactive(self.link, name)

    def barcodes(self, positions: np.ndarray) -> Iterator[tuple[str, Markup]]:
        """Yield each row's name, and the markup of that name and its cells."""
        columns, rows = self.comparison.evidence.columns, self.table.frame.iloc[positions]
        shades = np.clip(columns.deviations(positions) / DARKEST, -1, 1)
        levels = np.nan_to_num(np.rint((shades + 1) / 2 * (len(CELL_COLOURS) - 1)), nan=-1)
        colours = np.array([*CELL_COLOURS, MISSING])[levels.astype(int)].tolist()
        # One gradient a row: as elements, 200 rows of 60 cells would take the browser too long.
        count, values = len(columns.names), rows[columns.names].to_numpy(object)
        ends = [f" 0 {100 * (at + 1) / count:.4g}%" for at in range(count)]
        for row, label, cells, stops in zip(positions, rows.index, values, colours, strict=True):
            name, pick = cell_text(label), self.html.bind(self.bench.selection.pick, (row,))
            gradient = ",".join(map(str.__add__, stops, ends))
            bars = tag(
                "span",
                class_="bars repeats",
                style=f"background:linear-gradient(90deg,{gradient})",
                data_cells=json.dumps([cell_text(cell) for cell in cells]),
                data_click=self.html.bind(self._label, row),
            )
            yield name, tag("span", short_name(name), class_="name", data_click=pick) + bars

    def listing(self, positions: np.ndarray, *rows: Markup, class_: str = "") -> Markup:
        """Return the box around the barcodes of these positions."""
        names = self.table.frame.index[positions]
        longest = min(max((len(cell_text(name)) for name in names), default=1), _NAME_LENGTH)
        return tag(
            "div",
            *rows,
            class_=f"list {class_}",
            style=f"--name:{longest + 0.6}ch",
            data_columns=json.dumps(self.comparison.evidence.columns.names),
        )

    def mark(self, positions: np.ndarray) -> None:
        """Mark the labelled and the picked ones among these rows."""
        labels, pick = self.bench.labels.judgements, self.bench.selection.clauses.get(PICK)
        marks = {
            str(labels.positions[at]): ANOMALY if labels.anomalous[at] else NORMAL
            for at in np.flatnonzero(np.isin(labels.positions, positions))
        }
        picked = map(str, positions[pick.mask[positions]] if pick else ())
        self.html.marks = marks | {row: f"{marks.get(row, '')} picked".strip() for row in picked}

    def _label(self, position: int, label: str) -> None:
        """Give the label that follows the one which the browser showed; "" is none."""
        if label:
            self.bench.labels.mark_at(np.array([position]), label)
        else:
            self.bench.labels.remove_at(np.array([position]))
