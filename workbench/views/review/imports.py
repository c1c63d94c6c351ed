"""Labels from a column of the table, or from a file."""

from markupsafe import Markup

from workbench.views.formats import counted
from workbench.views.html import Action, button, line, menu, tag
from workbench.views.link import Link


class LabelImport:
    def __init__(self, link: Link) -> None:
        self.link, self.bench = link, link.bench
        self.actions = {"load": self._from_column}

    def _from_column(self, action: Action) -> None:
        self.load(self.link.table.frame.columns[int(action.fields["column"])])

    def load(self, source: object) -> None:
        self.link.tab.say(f"Imported {counted(self.bench.labels.load(source), 'label')}.")

    def markup(self) -> list[Markup]:
        columns = dict(enumerate(self.link.table.frame.columns))
        parts = [
            tag("p", "From a column of anomaly/normal, yes/no or 1/0. Empty cells get no label."),
            line(
                menu(columns, None, None, name="column", aria_label="Column", class_="grow"),
                button("Import column", "load"),
            ),
            tag("p", "Or from a file with a label column, and ids or row names."),
        ]
        return [tag("div", *parts, class_="stack scroll")]
