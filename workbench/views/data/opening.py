"""Opening another table: a dropped file, a demo, or one that was open before."""

from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from workbench.state.opening import earlier_uploads
from workbench.tables import DEMOS
from workbench.views import theme
from workbench.views.data.fields import OptionFields, folded, with_changes
from workbench.views.formats import shorten
from workbench.views.link import Link
from workbench.views.markup import asset, button, line
from workbench.views.pane import Pane
from workbench.views.upload import Upload
from workbench.views.widgets import Heading, column, row


class OpenPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._options: dict[str, Any] = {}
        toggle, fields = folded(OptionFields(self, self._set_options))
        upload = Upload(link, "Drop a table here, or click to choose one", self._open_file)
        demos = (self.button(x, partial(self._open, x), css_classes=["small"]) for x in DEMOS)
        self._earlier = self.markup()
        content = column(
            Heading("Open another table", "", toggle),
            fields,
            upload.layout,
            row(self.markup(sizing_mode=None).show("Demos:"), *demos, styles={"flex-wrap": "wrap"}),
            self._earlier.show(self._earlier_tables()),
            sizing_mode="stretch_width",
            styles={"flex": "none"},
        )
        self.layout = theme.card(content, sizing_mode="stretch_width")

    def _earlier_tables(self) -> Markup:
        """Return buttons for this tab's tables and for uploads: with a login, one's own only."""
        person = self.link.tab.signed_in
        uploads = {path: path.stem for path in earlier_uploads(person and person.name)}
        bind = partial(self._earlier.bind, self._open)
        buttons = [
            button(shorten(name, 30), bind(path), title=name)
            for path, name in (self.link.tab.opened | uploads).items()
            if path != self.bench.project.saver.path
        ]
        return line("Back to:", *buttons, class_="wrap small earlier") if buttons else Markup()

    def _set_options(self, **changes: Any) -> None:
        self._options = with_changes(self._options, changes)

    def _open_file(self, path: Path) -> None:
        self._open(path, uploaded=True, uploader=self.bench.labels.author, **self._options)

    def _open(self, source: str | Path, **options: Any) -> None:
        self.link.tab.source = (source, options)
