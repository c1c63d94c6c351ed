"""Labels from a column of the table, or from a file."""

import panel as pn

from workbench.views.formats import counted
from workbench.views.html import Action, button, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.review.style import review_html
from workbench.views.upload import Upload


class LabelImport(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._html = review_html(link, "label-import", {"load": self._from_column})
        upload = Upload(link, "Drop a file of labels, or click to choose", self._load)
        self.layout = pn.Column(self._html, upload.layout, sizing_mode="stretch_both", margin=0)

    def _from_column(self, action: Action) -> None:
        self._load(self.table.frame.columns[int(action.fields["column"])])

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
            tag("p", "Or from a file with a label column, and ids or row names."),
        ]
        self._html.show(tag("div", *parts, class_="stack scroll"))
