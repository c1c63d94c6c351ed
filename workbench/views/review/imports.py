"""Labels from a column of the table, or from a file."""

from markupsafe import Markup

from workbench.tables.notes import counted
from workbench.views.html import Action, button, line, menu, tag
from workbench.views.link import Link


class LabelImport:
    def __init__(self, link: Link) -> None:
        self.link, self.bench = link, link.bench
        self.actions = {"load": self._from_column}

    def _from_column(self, action: Action) -> None:
        name = self.link.table.frame.columns[int(action.fields["column"])]
        self.load(name)
        if name in self.link.table.scored_columns:
            tab = self.link.tab
            tab.say(f"{tab.message} The column {name} is now ignored, and no longer scored.")

    def load(self, source: object) -> None:
        count = self.bench.labels.load(source, wait=False)
        self.link.tab.say(f"Imported {counted(count, 'label')}.")

    def markup(self) -> list[Markup]:
        columns = dict(enumerate(self.link.table.frame.columns))
        roles = list(self.link.table.roles.values())
        likeliest = next(
            (roles.index(role) for role in ("truth", "categorical") if role in roles), 0
        )
        parts = [
            tag("p", "From a column of anomaly/normal, yes/no or 1/0. Empty cells get no label."),
            line(
                menu(columns, likeliest, None, name="column", aria_label="Column", class_="grow"),
                button("Import column", "load"),
            ),
            tag("p", "Or from a file with a label and an id or row column."),
        ]
        return [tag("div", *parts, class_="stack scroll")]
