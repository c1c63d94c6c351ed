"""The selected rows as a table, sorted and searched on the server, a page at a time."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.feedback import highest
from workbench.state.label_records import ANOMALY, NORMAL
from workbench.state.selection import PICK
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.formats import cell_text
from workbench.views.html import Action, button, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

PAGE_ROWS = 25
PAGE_COLUMNS = 40
_NO_ROWS = "No row is left. Clear the selection, or the search, to see them all."


class RowTable(Pane):
    """Click a heading to sort, and a row to highlight it everywhere."""

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._sort: tuple[str, bool] | None = None  # column and whether descending; else by score
        self._sort_key: np.ndarray | None = None
        self._search = ""
        self._found: np.ndarray | None = None
        self._start = self._first_column = 0
        self._on_top: int | None = None
        actions = {
            "pick": self._pick,
            "sort": self._sort_by,
            "search": self._search_for,
            "page": self._turn_rows,
            "columns": self._turn_columns,
        }
        self.html = self.form("row-table", actions, sizing_mode="stretch_both")
        self.layout = theme.card(self.html)
        link.on(self._paint, "ranking", "selection", "labels", "table")

    def put_on_top(self, position: int | None) -> None:
        """Show one row above the rest, whatever is selected."""
        self._on_top = position
        self.link.touch("table")

    def _pick(self, action: Action) -> None:
        self.bench.selection.pick([int(action.value)])

    def _sort_by(self, action: Action) -> None:
        self._start, self._sort_key = 0, None
        if not action.value:
            self._sort = None
        else:
            name = self.table.frame.columns[int(action.value)]
            self._sort = (name, self._sort != (name, True))
            self._sort_key = _sort_key(self.table.frame[name], descending=self._sort[1])
        self.link.touch("table")

    def _search_for(self, action: Action) -> None:
        self._search, self._start = action.input.strip(), 0
        self._found = _matches(self.table.frame, self._search) if self._search else None
        self.link.touch("table")

    def _turn_rows(self, action: Action) -> None:
        self._start = max(0, int(action.value))
        self.link.touch("table")

    def _turn_columns(self, action: Action) -> None:
        self._first_column = max(0, int(action.value))
        self.link.touch("table")

    def _paint(self) -> None:
        selected = self.bench.selection.mask(PICK)
        if self.changed("rows", *self.bench.selection.signature(PICK)):
            self._start = 0
        masks = [mask for mask in (selected, self._found) if mask is not None]
        mask = np.logical_and.reduce(masks) if masks else None
        count = len(self.table.frame) if mask is None else int(np.count_nonzero(mask))
        key = self.link.ranking.scores if self._sort_key is None else self._sort_key
        positions = highest(key, self._start + PAGE_ROWS, mask)[self._start :]
        if self._on_top is not None:
            positions = np.append(self._on_top, positions[positions != self._on_top])
        what = counted(count, "row" if selected is None else "selected row")
        what += " that match" if self._search else ""
        how = f"{what}. Click a heading to sort, or a row to see it in the other panes."
        search = tag(
            "input",
            type="search",
            placeholder="Search",
            value=self._search,
            data_action="search",
            aria_label="Search the rows",
        )
        self.html.show(
            theme.heading(
                "Rows",
                how,
                search,
                *_pager(
                    "columns",
                    "columns",
                    self._first_column,
                    PAGE_COLUMNS,
                    self.table.frame.shape[1],
                ),
                *_pager("page", "rows", self._start, PAGE_ROWS, count),
            ),
            tag("div", self._grid(positions), class_="scroll")
            if len(positions)
            else tag("p", _NO_ROWS, class_="hint"),
        )

    def _grid(self, positions: np.ndarray) -> Markup:
        shown = range(
            self._first_column, min(self._first_column + PAGE_COLUMNS, self.table.frame.shape[1])
        )
        page = self.table.frame.iloc[positions, shown.start : shown.stop]
        styles = ["number" if dtype.kind in "iuf" else None for dtype in page.dtypes]
        head = [
            tag("th", "row"),
            tag("th", "score" + " ▼" * (self._sort is None), data_action="sort", class_="number"),
            tag("th", "label"),
        ]
        for at, name, style in zip(shown, page.columns, styles, strict=True):
            arrow = {(name, True): " ▼", (name, False): " ▲"}.get(self._sort, "")  # type: ignore[arg-type]
            head.append(
                tag(
                    "th",
                    name,
                    arrow,
                    data_action="sort",
                    data_value=at,
                    class_=style,
                    title=name,
                    tabindex=0,
                )
            )
        labels = self._label_cells(positions)
        pick = self.bench.selection.clauses.get(PICK)
        row = Markup(
            "".join("<td class=number>{}</td>" if style else "<td>{}</td>" for style in styles)
        )
        body = []
        for position, name, cells in zip(positions, page.index, page.to_numpy(object), strict=True):
            picked = "picked" if pick is not None and pick.mask[position] else None
            body.append(
                tag(
                    "tr",
                    tag("td", cell_text(name)),
                    tag("td", f"{self.link.ranking.scores[position]:.3f}", class_="number"),
                    labels.get(position) or tag("td"),
                    row.format(*map(cell_text, cells)),
                    data_action="pick",
                    data_value=position,
                    class_="on-top" if position == self._on_top else picked,
                )
            )
        return tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body))

    def _label_cells(self, positions: np.ndarray) -> dict[int, Markup]:
        """By position: the label or kind, with its author if that is someone else."""
        records = self.bench.labels.records
        cells = {}
        for at in np.flatnonzero(np.isin(records.position, positions)):
            label, author = ANOMALY if records.anomalous[at] else NORMAL, records.author[at]
            by = (
                ""
                if author == self.bench.labels.author
                else tag("span", f" {author}", class_="hint")
            )
            title = f"{label}, by {author}. {records.note[at]}"
            cells[records.position[at]] = tag(
                "td", records.kind[at] or label, by, class_=label, title=title
            )
        return cells


def _pager(action: str, noun: str, start: int, size: int, count: int) -> list[Markup]:
    if count <= size:
        return []
    return [
        button("‹", action, start - size, disabled=not start, title=f"Earlier {noun}"),
        tag("span", f"{noun} {start + 1:,}–{min(start + size, count):,}", class_="hint clip"),
        button("›", action, start + size, disabled=start + size >= count, title=f"Later {noun}"),
    ]


def _sort_key(column: pd.Series, *, descending: bool) -> np.ndarray:
    """Numbers whose highest come first. Gaps come last either way."""
    if column.dtype.kind not in "iufM":
        column = column.astype("str")
    numbers = column if column.dtype.kind == "f" else column.rank(method="dense")
    return np.nan_to_num(numbers.to_numpy(float) * (1 if descending else -1), nan=-np.inf)


def _matches(frame: pd.DataFrame, text: str) -> np.ndarray:
    """Rows with the text in a cell, or, if it is a number, that number in one or as their name."""
    number = pd.to_numeric(text, errors="coerce")
    found = np.zeros(len(frame), bool)
    for column in (frame.index.to_flat_index().to_series(), *(frame[name] for name in frame)):
        if column.dtype.kind in "iuf":
            found |= (column == number).to_numpy(bool, na_value=False)
        else:
            codes, values = pd.factorize(column)
            hits = pd.Index(values).astype("str").str.contains(text, case=False, regex=False)
            found |= np.append(hits, False)[codes]
    return found
