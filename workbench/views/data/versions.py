"""The frozen versions of the model, and freezing another."""

from functools import partial

from markupsafe import Markup

from workbench.model import Version
from workbench.state.jobs import Job
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.link import Link
from workbench.views.markup import asset, tag
from workbench.views.pane import Pane
from workbench.views.widgets import Heading, TextInput, column, row


class VersionsPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._freezing: Job | None = None
        self._suggested = ""
        self._name = TextInput(label="The version's name", sizing_mode="stretch_width")
        self._list = self.markup()
        content = column(
            Heading(
                "Frozen versions",
                "Labels never move these. Deploy one with workbench score --version NAME",
            ),
            self._list,
            row(self._name, self.button("Freeze the current model", self._freeze)),
            sizing_mode="stretch_width",
            styles={"flex": "none"},
        )
        self.layout = theme.card(content, sizing_mode="stretch_width")
        link.on(self._paint, self.bench.versions)

    def _freeze(self) -> None:
        if self._freezing is None or self._freezing.done:
            work = partial(self.bench.freeze, self._name.value)
            self._freezing = self.link.background(work, self._kept)

    def _kept(self, version: Version) -> None:
        self.link.tab.say(f"Kept {version.title}.")

    def _paint(self) -> None:
        versions = list(self.bench.versions)
        if self._name.value_input in ("", self._suggested, *(x.name for x in versions)):
            self._suggested = f"v{len(versions) + 1}"
            self._name.show(self._suggested, value_input=self._suggested)
        table = tag("table", *map(_row, reversed(versions)))
        self._list.show(tag("div", table, class_="scroll versions"))


def _row(version: Version) -> Markup:
    texts = version.name, version.time, counted(version.labels, "label"), version.author
    return tag("tr", *(tag("td", text, title=text) for text in texts))
