"""The drop-down that narrows the selection to the rows with some label, kind or author."""

import numpy as np

from workbench.state.label_records import ANOMALY, NORMAL
from workbench.state.search import rows_labelled
from workbench.state.selection import Clause
from workbench.views import widgets
from workbench.views.link import Link
from workbench.views.pane import Pane

LABEL_FILTER = "label filter"  # the owner of its clause of the selection
ANY_ROW = "Labelled or not"
MOST_NAMES = 50  # of kinds, and of authors; the search finds the others


class LabelFilter(Pane):
    """Like a brush, it keeps the rows that it found, and says so once the labels have moved on."""

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        menu = widgets.Select(label="Filter by label", options=[ANY_ROW], width=128)
        self.layout = self._menu = self.on_change(menu, self._choose)
        self._filters: dict[str, tuple[str, str | None]] = {}
        link.on(self._paint, self.bench.labels, self.bench.selection)

    def _choose(self, title: str) -> None:
        if title in self._filters:
            self.bench.selection.put(LABEL_FILTER, Clause(self._rows(title), shape=title))
        elif title == ANY_ROW:
            self.bench.selection.clear(LABEL_FILTER)

    def _rows(self, title: str) -> np.ndarray:
        return rows_labelled(self.bench.project.now, *self._filters[title])

    def _paint(self) -> None:
        labels, clause = self.bench.labels, self.bench.selection.clauses.get(LABEL_FILTER)
        if not self.changed("filters", labels.version, clause):
            return
        self._filters = {"Labelled": ("label", None)}
        self._filters |= {"Anomalies": ("label", ANOMALY), "Normal": ("label", NORMAL)}
        for field in ("kind", "author"):
            names = sorted(set(getattr(labels.records, field)) - {""})[:MOST_NAMES]
            self._filters |= {f"{field.title()}: {name}": (field, name) for name in names}
        title = ANY_ROW if clause is None else clause.shape or "Filtered"
        if clause and not (title in self._filters and (self._rows(title) == clause.mask).all()):
            title = f"Earlier: {title}"
        self._menu.show(title, options=list(dict.fromkeys([ANY_ROW, *self._filters, title])))
