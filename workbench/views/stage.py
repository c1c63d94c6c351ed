"""The Panel object that users hold: it follows its Workbench for just as long as it is shown."""

from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.model import Model

from workbench.state.workbench import Workbench
from workbench.views.access import guard
from workbench.views.link import Link
from workbench.views.tab import Tab, notebook_shell

_cells_that_loaded_panel: set[str | None] = set()


class Stage(pn.Column):
    """Subclasses fill it in `build`, which runs again whenever the table is replaced."""

    def __init__(self, bench: Workbench | None, tab: Tab, **layout: Any) -> None:
        _load_panel_into_notebook()
        super().__init__(**{"margin": 0, **layout})
        self.bench, self.tab = bench, tab
        self._links: list[Link] = []
        tab.output = self
        if tab.served:  # for one that is made but never drawn
            pn.state.on_session_destroyed(lambda _: self.close())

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

    def _get_model(self, doc: Document, *args: Any, **keywords: Any) -> Model:
        if (reason := guard(doc)) is not None:
            return pn.pane.Str(f"{reason}.")._get_model(doc, *args, **keywords)
        self.tab.attach(doc)
        if not self.objects:
            self.build()
        return super()._get_model(doc, *args, **keywords)

    def _cleanup(self, root: Model | None = None) -> None:
        """Panel calls this when a tab closes or a notebook's output is cleared."""
        shown = bool(self._models)
        super()._cleanup(root)
        if shown and not self._models:
            self.close()
            self.objects = []


def _load_panel_into_notebook() -> None:
    """Spare the user `pn.extension()`. Inline, so that a notebook works with no network."""
    if (shell := notebook_shell()) is None:
        return
    cell = shell.get_parent().get("metadata", {}).get("cellId")
    # Running a cell again clears the scripts in its output, which a reloaded page will need.
    if not pn.extension._loaded or (cell is not None and cell in _cells_that_loaded_panel):
        _cells_that_loaded_panel.add(cell)
        pn.extension(inline=True)
