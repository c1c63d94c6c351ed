"""Labels from a column of the table, or from a file."""

from io import BytesIO

import panel as pn

from workbench.views.formats import counted
from workbench.views.html import Action, button, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.review.style import review_html


class LabelImport(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._html = review_html(link, "label-import", {"load": self._from_column})
        self._file = pn.widgets.FileInput(accept=".csv", sizing_mode="stretch_width", margin=0)
        self._file.param.watch(link.gesture(self._from_file), "value")
        self.layout = pn.Column(self._html, self._file, sizing_mode="stretch_both", margin=0)

    def _from_column(self, action: Action) -> None:
        self._load(self.table.frame.columns[int(action.fields["column"])])

    def _from_file(self, _event: object) -> None:
        if content := self._file.value:
            self._file.clear()
            self._load(BytesIO(content))

    def _load(self, source: object) -> None:
        self.link.tab.say(f"Imported {counted(self.bench.labels.load(source), 'label')}.")

    def paint(self) -> None:
        columns = dict(enumerate(self.table.frame.columns))
        parts = [
            tag("p", "From a column of anomaly/normal, yes/no or 1/0. Empty cells get no label."),
            line(
                menu(columns, None, None, name="column", aria_label="Column", class_="grow"),
                button("Import column", "load"),
            ),
            tag("p", "Or from a CSV file with a label column, and an id or a row column."),
        ]
        self._html.show(tag("div", *parts, class_="stack scroll"))
