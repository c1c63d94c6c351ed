"""The row filter, the truth's anomalous values, and the reading options of the open table."""

import pandas as pd
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.tables.options import EVERY_COLUMN
from workbench.views import theme
from workbench.views.data.fields import (
    chosen_option,
    field,
    join_codes,
    option_field,
    split_codes,
    text_field,
)
from workbench.views.data.rereading import Rereader
from workbench.views.formats import cell_text
from workbench.views.html import Action, asset, button, join, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

MOST_TRUTH_VALUES = 60


class SettingsPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self._reread = reread
        self._truth_values = self._count_truth()
        actions = {
            "filter": lambda action: reread(where=str(action.input).strip()),
            "codes": lambda action: reread(missing={EVERY_COLUMN: split_codes(action.input)}),
            "option": lambda action: reread(**chosen_option(action)),
            "anomalies": self._toggle_anomaly,
        }
        html = self.form("settings", actions, sizing_mode="stretch_both")
        self.layout = theme.card(html)
        form = tag("div", self._filter(), self._truth(), *self._options(), class_="form scroll")
        html.show(theme.heading("Reading", "A change refits the ensemble. Labels are kept."), form)

    def _filter(self) -> Markup:
        frame, roles = self.table.frame, self.table.roles
        example = "Press Enter to apply"
        for name in (name for name, role in roles.items() if role == "numeric"):
            example = f"such as {name} >= {cell_text(frame[name].iloc[:1000].median())}, then Enter"
            break
        where = self.table.options.get("where", "")
        return field("Keep rows", text_field(where, "filter", placeholder=example, class_="whole"))

    def _count_truth(self) -> pd.DataFrame:
        """For each value of the truth column, its rows and whether it is anomalous."""
        for name in (name for name, role in self.table.roles.items() if role == "truth"):
            by_value = pd.Series(self.table.truth, self.table.frame.index).groupby(
                self.table.frame[name]
            )
            return by_value.agg(["size", "first"]).sort_values("size", ascending=False)
        return pd.DataFrame()

    def _truth(self) -> Markup:
        values = self._truth_values.iloc[:MOST_TRUTH_VALUES]
        toggles = [
            button(
                cell_text(value),
                "anomalies",
                place,
                aria_pressed=str(bool(anomalous)).lower(),
                title=f"{size:,} rows, {'anomalous' if anomalous else 'normal'}. Click to change.",
            )
            for place, (value, size, anomalous) in enumerate(values.itertuples())
        ]
        return join(
            [tag("span", "Anomalies"), line(*toggles, class_="wrap whole")] if toggles else []
        )

    def _toggle_anomaly(self, action: Action) -> None:
        anomalous = self._truth_values["first"].copy()
        anomalous.iloc[int(action.value)] ^= True
        if not anomalous.any():
            raise WorkbenchError("At least one value must be anomalous. Choose the new one first.")
        self._reread(anomalies=anomalous.index[anomalous].tolist())

    def _options(self) -> list[Markup]:
        table, options = self.table, self.table.options
        codes = join_codes(options.get("missing", {}).get(EVERY_COLUMN, []))
        example = "codes in any column, such as -999; unknown"
        fields = [
            field("Missing", text_field(codes, "codes", placeholder=example, class_="whole")),
            option_field("decimal", options),
            option_field("dayfirst", options),
        ]
        if table.sheets:
            sheets = menu(
                {name: name for name in table.sheets},
                table.reading.sheet,
                "option",
                data_value="sheet",
            )
            fields.append(field("Sheet", sheets))
        elif "sheet" in table.file_options:
            fields.append(option_field("sheet", {"sheet": table.reading.sheet}))
        fields += [option_field(name, options) for name in table.file_options if name != "sheet"]
        if table.format_options and not table.file_options:
            *others, last = table.format_options
            advice = (
                f"To change the {', '.join(others)} or {last}, open {table.name} again with that"
                " option: under Open another table, or with workbench serve."
            )
            fields.append(tag("p", advice, class_="hint across"))
        return fields
