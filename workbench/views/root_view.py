"""The Panel object that users hold: it follows its Workspace for just as long as it is shown."""

from typing import Any

import panel as pn
from bokeh.document import Document

from workbench.state.workspace import Workspace
from workbench.views.access import guard
from workbench.views.jupyter import load_panel, release_with_cell
from workbench.views.link import Link
from workbench.views.markup import Html
from workbench.views.private_hooks import WatchedColumn
from workbench.views.tab import Tab


class RootView(WatchedColumn):
    """Holds a page's links. Subclasses fill it in `build`, which runs again for each new table."""

    def __init__(self, bench: Workspace | None, tab: Tab, **layout: Any) -> None:
        load_panel()
        super().__init__(**{"margin": 0, **layout})
        self.bench, self.tab = bench, tab
        self._links: list[Link] = []
        tab.output = self
        if tab.served:  # for one that is made but never drawn
            pn.state.on_session_destroyed(lambda _: self.leave())

    def build(self) -> None:
        raise NotImplementedError

    def new_link(self) -> Link:
        assert self.bench is not None
        self._links.append(Link(self.bench, self.tab))
        if len(self._links) == 1:
            self._links[0].on_new_table(self.build)
        return self._links[-1]

    def close(self) -> None:
        """Let go of the shared state, which would otherwise keep every figure alive."""
        while self._links:
            self._links.pop().close()

    def leave(self) -> None:
        """Let go of everything, since nobody sees it any more."""
        if self.bench is not None:
            self.bench.review.step_away()
        self.close()

    def before_drawing(self, document: Document, in_notebook: bool) -> str | None:
        if (reason := guard(document)) is not None:
            return f"{reason}."
        self.tab.attach(document)
        if not self.objects:
            self.build()
        if in_notebook:
            self.tab.wait_until_drawn(self.select(Html)[0])
        return None

    def drawn_in_notebook(self, output: str) -> None:
        release_with_cell(output)

    def no_longer_drawn(self) -> None:
        self.leave()
        self.clear()
