"""Opening another table: a dropped file or a demo."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from workbench.tables import DEMOS
from workbench.views import theme
from workbench.views.data.fields import TITLES, chosen_option, option_field
from workbench.views.formats import shorten
from workbench.views.html import Action, Html, asset, button, line, tag
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.upload import Upload


class OpenPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._options: dict[str, Any] = {}
        title = theme.heading("Open another table", "CSV, Excel, Parquet and more.")
        actions = {"demo": self._open_demo, "option": self._set_option, "reopen": self._reopen}
        form = tag("div", *(option_field(name, {}) for name in TITLES), class_="form")
        self.upload = Upload(link, "Drop a table here, or click to choose one", self._open_file)
        self.layout = theme.card(
            Html().show(title),
            self.upload.layout,
            self.form("opening", actions).show(
                tag("details", tag("summary", "Options for the file, if it is misread"), form),
                line("Demos:", *(button(name, "demo", name) for name in DEMOS), class_="wrap"),
                *self._earlier(),
            ),
            sizing_mode="stretch_width",
        )

    def _earlier(self) -> list[Markup]:
        here = self.bench.project.saver.path
        buttons = [
            button(shorten(name, 30), "reopen", at, title=str(path))
            for at, (path, name) in enumerate(self.link.tab.opened.items())
            if path != here
        ]
        return [line("Back to:", *buttons, class_="wrap earlier")] if buttons else []

    def _reopen(self, action: Action) -> None:
        self.link.tab.source = (list(self.link.tab.opened)[int(action.value)], {})

    def _set_option(self, action: Action) -> None:
        options = self._options | chosen_option(action)
        self._options = {name: value for name, value in options.items() if value != ""}

    def _open_file(self, path: Path) -> None:
        self.link.tab.source = (path, {"uploaded": True, **self._options})

    def _open_demo(self, action: Action) -> None:
        self.link.tab.source = (action.value, {})
