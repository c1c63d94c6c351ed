"""Labels from a column of the table, or from a file."""

import pandas as pd
from markupsafe import Markup

from workbench.state.label_import import LabelImport
from workbench.tables.notes import counted
from workbench.views import widgets
from workbench.views.formats import cell_text
from workbench.views.link import Link
from workbench.views.markup import asset, button, line, tag
from workbench.views.pane import Pane
from workbench.views.upload import Upload

SHOWN_CONFLICTS = 100
_FROM_COLUMN = "From a column of anomaly/normal, yes/no or 1/0. Empty cells get no label."
_FROM_FILE = "Or from a file with a label and an id or row column."


class Import(Pane):
    """Asks before it imports labels that contradict the project's, or that name unknown rows."""

    stylesheet = asset(__file__, "review.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._waiting: LabelImport | None = None
        roles = self.table.reading.roles
        likely = (
            name for role in ("truth", "categorical") for name in roles if roles[name] == role
        )
        column = widgets.Select(label="Column", options=list(roles), sizing_mode="stretch_width")
        column.show(next(likely, column.value))
        self._sources = widgets.column(
            self.markup(styles={"flex": "none"}).show(tag("p", _FROM_COLUMN)),
            widgets.row(column, self.button("Import column", lambda: self._read(column.value))),
            self.markup(styles={"flex": "none"}).show(tag("p", _FROM_FILE)),
            Upload(link, "Drop a file of labels, or click to choose", self._read).layout,
            styles={"overflow": "auto", "scrollbar-width": "thin"},
        )
        self._question = self.markup(sizing_mode="stretch_both", visible=False)
        self.layout = widgets.column(self._sources, self._question)

    def paint(self) -> None:
        found = self._waiting
        self._sources.visible, self._question.visible = found is None, found is not None
        if found is not None and self.changed("question", found):
            self._question.show(*self._ask(found))

    def _read(self, source: object) -> None:
        self._waiting = found = self.bench.labels.preview(source)
        if found.unknown or len(found.conflicts):
            self.paint()
        else:
            self._settle(found, False)

    def _settle(self, found: LabelImport, overwrite: bool | None) -> None:
        """Import the labels, or with None drop them, unless that has been done already."""
        if found is not self._waiting:
            return
        self._waiting = None
        self.paint()
        if overwrite is not None:
            count = self.bench.labels.load(
                found, overwrite=overwrite, skip_unknown=True, wait=False
            )
            message = f"Imported {counted(count, 'label')}."
            if found.column in self.table.scored_columns:
                message += f" The column {found.column} is now ignored, and no longer scored."
            self.link.tab.say(message)

    def _ask(self, found: LabelImport) -> list[Markup]:
        conflicts, total = found.conflicts, len(found.records) + found.unknown
        facts = [f"{counted(total, 'label')} read, none imported yet."]
        choices: dict[str, bool | None] = {"Import the rest": False}
        if found.unknown:
            facts.append(f"Left out: {found.unknown:,} for rows that this table lacks.")
        if len(conflicts):
            facts.append(f"{counted(len(conflicts), 'conflict')} with the labels here.")
            choices = {"Import, keep ours": False, "Import, replace ours": True}
        buttons = (
            button(text, self._question.bind(self._settle, found, overwrite))
            for text, overwrite in (choices | {"Cancel": None}).items()
        )
        listed = _conflict_table(conflicts[:SHOWN_CONFLICTS]) if len(conflicts) else ""
        return [
            tag("p", " ".join(facts), class_="import-facts"),
            tag("div", listed, class_="scroll"),
            line(*buttons, class_="small"),
        ]


def _conflict_table(conflicts: pd.DataFrame) -> Markup:
    def cell(row: pd.Series, prefix: str = "") -> Markup:
        text = ", ".join(row[[prefix + name for name in ("label", "kind", "note")]].dropna())
        return tag("td", text, title=text if prefix else f"{text}, by {row['author']}")

    head = tag("tr", *(tag("th", text) for text in ("row", "ours", "imported")))
    rows = (
        tag("tr", tag("td", cell_text(name)), cell(row), cell(row, "imported "))
        for name, row in conflicts.iterrows()
    )
    return tag("table", tag("thead", head), tag("tbody", *rows), class_="conflicts")
