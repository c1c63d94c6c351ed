"""The selected rows as a table, sorted and searched on the server, a page at a time."""

import numpy as np
import pandas as pd
import param
from markupsafe import Markup

from workbench.context import shown_cells
from workbench.errors import WorkbenchError
from workbench.feedback import highest
from workbench.state.label_records import Records
from workbench.state.search import LABEL_FIELDS, label_field, rows_with_text
from workbench.state.selection import PICK, Clause
from workbench.tables.notes import counted
from workbench.views import theme, widgets
from workbench.views.formats import cell_text
from workbench.views.label_filter import LabelFilter
from workbench.views.link import Link
from workbench.views.markup import button, line, tag
from workbench.views.pane import Pane

PAGE_ROWS = 25
PAGE_COLUMNS = 40
SEARCH = "search"  # the owner of the search's clause of the selection
_NO_ROWS = "No row is left. Press Clear to see them all."


class RowTable(Pane):
    """Click a heading to sort, and a row to highlight it everywhere."""

    sort = param.Parameter(doc="A column's place or a label's field; None is the score.")
    descending = param.Boolean(True)
    first_row = param.Integer(0)
    first_column = param.Integer(0)
    on_top = param.Parameter(doc="The position of a row to show above the rest.")

    stylesheet = """
        td button { border: 0; padding: 0 4px; background: none; color: #566071; font-weight: 400; }
        th[data-click] { user-select: none; }
    """

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._search = self.on_change(
            widgets.TextInput(label="Search the rows", placeholder="Search", width=100),
            self._search_for,
        )
        self._pagers = self.markup("repeats", sizing_mode=None)
        self._heading = widgets.Heading(
            "Rows", "", self._pagers, LabelFilter(link).layout, self._search
        )
        self.html = self.markup(sizing_mode="stretch_both")
        self.layout = theme.card(
            widgets.column(self._heading, self.html, css_classes=["row-table"])
        )
        link.on(self._paint, link.param.ranking, self.bench.selection, self.bench.labels, self)

    def put_on_top(self, position: int | None) -> None:
        """Show one row above the rest, whatever is selected."""
        self.on_top = position

    def _pick(self, position: int) -> None:
        self.bench.selection.pick([position])

    def _sort_by(self, sort: int | str | None) -> None:
        descending = not self.descending if sort == self.sort else not isinstance(sort, str)
        self.param.update(sort=sort, descending=descending, first_row=0)

    def _search_for(self, text: str) -> None:
        found = rows_with_text(self.bench.project.now, text.strip()) if text.strip() else None
        self.bench.selection.put(SEARCH, None if found is None else Clause(found, shape=text))

    def _turn(self, first: str, step: int, count: int) -> None:
        if 0 <= (start := getattr(self, first) + step) < count:
            setattr(self, first, start)

    def _remove_label(self, position: int, given_at: np.datetime64) -> None:
        labels = self.bench.labels.records
        if given_at not in labels.time[labels.position == position]:
            raise WorkbenchError("That label changed as you clicked, so it was not removed.")
        self.bench.labels.remove_at(np.array([position]))
        self.link.tab.say(
            f"Removed the label of row {cell_text(self.table.frame.index[position])}."
        )

    def _paint(self) -> None:
        selection = self.bench.selection
        listed, search = selection.mask(PICK), selection.clauses.get(SEARCH)
        if self.changed("rows", *selection.signature(PICK)):
            self.first_row = 0
        if self.changed("search", search):
            self._search.show((search and search.shape) or "")
        count = len(self.table.frame) if listed is None else int(np.count_nonzero(listed))
        positions = highest(self._order(), self.first_row + PAGE_ROWS, listed)[self.first_row :]
        if self.on_top is not None:
            positions = np.append(self.on_top, positions[positions != self.on_top])
        what = counted(count, "row" if listed is None else "selected row")
        if PICK in selection.clauses:
            what = f"{counted(len(selection.positions), 'selected row')}, in a list of {count:,}"
        self._heading.show(
            f"{what}. Click a heading to sort, or a row to see it in the other panes."
        )
        columns = self._pager("first_column", "columns", PAGE_COLUMNS, len(self.table.roles))
        self._pagers.show(line(*columns, *self._pager("first_row", "rows", PAGE_ROWS, count)))
        grid = tag("div", self._grid(positions), class_="scroll")
        self.html.show(grid if len(positions) else tag("p", _NO_ROWS, class_="hint"))

    def _order(self) -> np.ndarray:
        """Return a number for each row; the highest is listed first."""
        if self.sort is None:
            return self.link.ranking.scores if self.descending else -self.link.ranking.scores
        labels, by_label = self.bench.labels, isinstance(self.sort, str)
        if self.changed("order", self.sort, self.descending, by_label and labels.version):
            if by_label:
                texts = pd.Series(label_field(labels.records, self.sort), labels.records.position)
                column = texts[texts != ""].reindex(range(len(self.table)))
            else:
                column = self.table.frame[list(self.table.roles)[self.sort]]
            self._sort_key = _sort_key(column, descending=self.descending)
        return self._sort_key

    def _pager(self, first: str, noun: str, size: int, count: int) -> list[Markup]:
        if count <= size:
            return []
        start = getattr(self, first)
        back, on = (self._pagers.bind(self._turn, first, step, count) for step in (-size, size))
        return [
            button("‹", back, disabled=not start, title=f"Earlier {noun}"),
            tag("span", f"{noun} {start + 1:,}–{min(start + size, count):,}", class_="hint clip"),
            button("›", on, disabled=start + size >= count, title=f"Later {noun}"),
        ]

    def _grid(self, positions: np.ndarray) -> Markup:
        names = list(self.table.roles)[self.first_column :][:PAGE_COLUMNS]
        page, values = (
            self.table.frame.iloc[positions][names],
            shown_cells(self.table, positions, names),
        )
        styles = ["number" if dtype.kind in "iuf" else None for dtype in page.dtypes]
        labels, pick = self.bench.labels.records, self.bench.selection.clauses.get(PICK)
        fields = [name for name in LABEL_FIELDS if name == "label" or self._tells(labels, name)]
        head = [tag("th", "row"), self._title("score", None, "number")]
        head += [self._title(name, name, None) for name in fields]
        head += map(self._title, page, range(self.first_column, len(self.table.roles)), styles)
        label_cells = self._label_cells(labels[np.isin(labels.position, positions)], fields)
        row = Markup(
            "".join("<td class=number>{}</td>" if style else "<td>{}</td>" for style in styles)
        )
        body = []
        for position, name, cells in zip(positions, page.index, values, strict=True):
            picked = "picked" if pick is not None and pick.mask[position] else None
            body.append(
                tag(
                    "tr",
                    tag("td", cell_text(name)),
                    tag("td", f"{self.link.ranking.scores[position]:.3f}", class_="number"),
                    *label_cells.get(position, [tag("td")] * len(fields)),
                    row.format(*map(cell_text, cells)),
                    data_click=self.html.bind(self._pick, int(position)),
                    class_="on-top" if position == self.on_top else picked,
                )
            )
        return tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body))

    def _tells(self, labels: Records, field: str) -> bool:
        """Return whether any label has a kind, a note, or an author who is someone else."""
        usual = self.bench.labels.author if field == "author" else ""
        return bool((label_field(labels, field) != usual).any())

    def _title(self, name: str, sort: int | str | None, style: str | None) -> Markup:
        arrow = (" ▼" if self.descending else " ▲") if sort == self.sort else ""
        click, classes = self.html.bind(self._sort_by, sort), f"repeats {style or ''}"
        return tag("th", name, arrow, data_click=click, class_=classes, title=name, tabindex=0)

    def _label_cells(self, labels: Records, fields: list[str]) -> dict[int, list[Markup]]:
        cells = {}
        texts = (label_field(labels, name) for name in fields)
        for position, time, label, *rest in zip(labels.position, labels.time, *texts, strict=True):
            remove = self.html.bind(self._remove_label, int(position), time)
            cells[position] = [
                tag("td", label, button("×", remove, title="Remove this label"), class_=label),
                *(tag("td", text, title=text) for text in rest),
            ]
        return cells


def _sort_key(column: pd.Series, *, descending: bool) -> np.ndarray:
    """Return numbers whose highest come first. Gaps come last either way."""
    if column.dtype.kind not in "iufM":
        column = column.astype("str")
    numbers = column if column.dtype.kind == "f" else column.rank(method="dense")
    return np.nan_to_num(numbers.to_numpy(float) * (1 if descending else -1), nan=-np.inf)
