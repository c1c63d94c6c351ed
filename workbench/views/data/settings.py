"""The row filter, the truth's anomalous values, and the reading options of the open table."""

from typing import Any

import pandas as pd
import panel as pn

from workbench.errors import WorkbenchError
from workbench.tables.options import EVERY_COLUMN
from workbench.views import theme
from workbench.views.data.fields import OptionFields, grid, join_codes, labelled, split_codes
from workbench.views.data.rereading import Rereader
from workbench.views.formats import cell_text, shorten
from workbench.views.link import Link
from workbench.views.markup import tag
from workbench.views.pane import Pane
from workbench.views.widgets import Field, Heading, TextInput, column, row

MOST_TRUTH_VALUES = 60
_WRAPPING = ":host .bk-btn-group[class] { flex-wrap: wrap; gap: 2px; & .bk-btn { flex: none; } }"


class Toggles(Field, pn.widgets.CheckButtonGroup):
    """Buttons, any of which may be pressed."""


class SettingsPane(Pane):
    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self._reread, table = reread, self.table
        where = labelled(TextInput, "Keep rows", wide=True, placeholder=self._filter_example())
        where.show(table.options.get("where", ""))
        self.on_change(where, lambda text: reread(where=text.strip()))
        example = "in any column, such as -999; unknown"
        self._codes = labelled(TextInput, "Missing codes", wide=True, placeholder=example)
        self.on_change(self._codes, lambda text: reread(missing={EVERY_COLUMN: split_codes(text)}))
        names = ["decimal", "dayfirst", *table.file_options]
        self._options = OptionFields(self, reread, names, table.sheets)
        self._truth = self._count_truth()
        self._anomalies = self._anomaly_toggles()
        title = self.markup(sizing_mode=None, width=78).show(
            tag("span", "Anomalies", class_="hint")
        )
        form = column(
            grid(where),
            row(title, self._anomalies, visible=not self._truth.empty),
            grid(self._codes, *self._options.fields.values()),
            self.markup().show(tag("p", self._advice(), class_="hint")),
            styles={"overflow": "auto", "gap": "5px"},
        )
        heading = Heading("Reading", "A change refits the ensemble. Labels are kept.")
        self.layout = theme.card(column(heading, form))
        link.on(self._show_saved, reread.param.abandoned)

    def _show_saved(self) -> None:
        """Take back a refused change. A refused filter stays, to be corrected."""
        options = self.table.options
        self._options.show(options | {"sheet": self.table.reading.sheet})
        self._codes.show(join_codes(options.get("missing", {}).get(EVERY_COLUMN, [])))
        anomalous = self._truth["anomalous"].iloc[:MOST_TRUTH_VALUES]
        self._anomalies.show([at for at, is_anomalous in enumerate(anomalous) if is_anomalous])

    def _filter_example(self) -> str:
        for name in (name for name, role in self.table.reading.roles.items() if role == "numeric"):
            middle = self.table.frame[name].iloc[:1000].median()
            return f"such as {name} >= {cell_text(middle)}, then Enter"
        return "Press Enter to apply"

    def _count_truth(self) -> pd.DataFrame:
        """Return, for each value of the truth column, its rows and whether it is anomalous."""
        frame = self.table.frame
        for name in (name for name, role in self.table.roles.items() if role == "truth"):
            by_value = pd.Series(self.table.truth, frame.index).groupby(frame[name])
            return by_value.agg(rows="size", anomalous="first").sort_values("rows", ascending=False)
        return pd.DataFrame(columns=["rows", "anomalous"])

    def _anomaly_toggles(self) -> Field:
        places: dict[str, int] = {}
        for at, (value, rows) in enumerate(self._truth["rows"].iloc[:MOST_TRUTH_VALUES].items()):
            label = f"{shorten(cell_text(value), 24)} ({rows:,})"
            places[f"{label} #{at + 1}" if label in places else label] = at
        toggles = Toggles(options=places, sizing_mode="stretch_width", stylesheets=[_WRAPPING])
        toggles.css_classes = ["small"]
        return self.on_change(toggles, self._choose_anomalies)

    def _choose_anomalies(self, places: list[int]) -> None:
        unlisted = self._truth.iloc[MOST_TRUTH_VALUES:]
        values: list[Any] = [*self._truth.index[places], *unlisted.index[unlisted["anomalous"]]]
        if not values:
            raise WorkbenchError("At least one value must be anomalous. Choose the new one first.")
        self._reread(anomalies=values)

    def _advice(self) -> str:
        if self.table.file_options or not self.table.format_options:
            return ""
        *others, last = self.table.format_options
        return (
            f"To change the {', '.join(others)} or {last}, open {self.table.name} again with"
            " “Reading options”, under “Open another table”."
        )
