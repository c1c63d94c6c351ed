"""Rows as barcodes: a cell for each column, from blue under its mean to red over it."""

import json
from collections.abc import Callable, Iterator

import numpy as np
from bokeh.palettes import interp_palette
from markupsafe import Markup

from workbench.state.label_records import ANOMALY, NORMAL
from workbench.state.selection import PICK
from workbench.state.workspace import Workspace
from workbench.views import theme
from workbench.views.compare.comparison import Evidence
from workbench.views.formats import cell_text
from workbench.views.html import Action, tag

CELL_COLOURS = interp_palette(("#1a569c", "#7fb5d8", "#ffffff", "#ee8f72", "#a81324"), 61)
DARKEST = 3.0  # standard deviations from the mean
MISSING = "#9aa1ad"
_NAME_LENGTH = 10


def key() -> list[Markup]:
    return [theme.ramp(CELL_COLOURS, "under mean", "over"), theme.swatch(MISSING, "missing")]


def label_key() -> list[Markup]:
    return [theme.swatch(theme.ANOMALY, ANOMALY, "▲"), theme.swatch(theme.NORMAL, NORMAL, "■")]


def short_name(name: str) -> str:
    """Long row names keep their end, which is where ids and times differ."""
    return name if len(name) <= _NAME_LENGTH else "…" + name[1 - _NAME_LENGTH :]


def barcodes(evidence: Evidence, positions: np.ndarray) -> Iterator[tuple[str, Markup]]:
    """Each row's name, and the markup of that name and its cells."""
    columns = evidence.columns
    rows = evidence.fit.table.frame.iloc[positions]
    shades = np.clip(columns.deviations(positions) / DARKEST, -1, 1)
    levels = np.nan_to_num(np.rint((shades + 1) / 2 * (len(CELL_COLOURS) - 1)), nan=-1)
    colours = np.array([*CELL_COLOURS, MISSING])[levels.astype(int)].tolist()
    # One gradient a row: as elements, 200 rows of 60 cells would take the browser too long.
    ends = [f" 0 {100 * (at + 1) / len(columns.names):.4g}%" for at in range(len(columns.names))]
    values = rows[columns.names].to_numpy(object)
    for position, label, cells, stops in zip(positions, rows.index, values, colours, strict=True):
        name = cell_text(label)
        gradient = ",".join(map(str.__add__, stops, ends))
        front = tag(
            "span",
            short_name(name),
            class_="name",
            data_action="pick",
            data_value=position,
        )
        bars = tag(
            "span",
            class_="bars",
            style=f"background:linear-gradient(90deg,{gradient})",
            data_cells=json.dumps([cell_text(cell) for cell in cells]),
            data_action="label",
            data_value=position,
        )
        yield name, front + bars


def listing(evidence: Evidence, positions: np.ndarray, *rows: Markup, class_: str = "") -> Markup:
    """The box around the barcodes of these positions."""
    names = evidence.fit.table.frame.index[positions]
    longest = min(max((len(cell_text(name)) for name in names), default=1), _NAME_LENGTH)
    return tag(
        "div",
        *rows,
        class_=f"list {class_}",
        style=f"--name:{longest + 0.6}ch",
        data_columns=json.dumps(evidence.columns.names),
    )


def marks(bench: Workspace, positions: np.ndarray) -> dict[str, str]:
    """How the labelled and the picked ones among these rows are marked."""
    labels, pick = bench.labels.judgements, bench.selection.clauses.get(PICK)
    marked = {
        str(labels.positions[at]): ANOMALY if labels.anomalous[at] else NORMAL
        for at in np.flatnonzero(np.isin(labels.positions, positions))
    }
    picked = np.unique(positions[pick.mask[positions]]) if pick else ()
    return marked | {str(each): f"{marked.get(str(each), '')} picked".strip() for each in picked}


def actions(bench: Workspace) -> dict[str, Callable[[Action], None]]:
    """A click on a name picks the row. Clicks on its cells go round anomaly, normal and none."""

    def label(action: Action) -> None:
        row, labels = np.array([int(action.value)]), bench.labels
        anomalous = labels.judgements.anomalous[labels.judgements.positions == row[0]]
        if anomalous.size and not anomalous[0]:
            labels.remove_at(row)
        else:
            labels.mark_at(row, NORMAL if anomalous.size else ANOMALY)

    return {"label": label, "pick": lambda action: bench.selection.pick([int(action.value)])}
