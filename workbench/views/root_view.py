"""The Panel object that users hold: it follows its Workspace for just as long as it is shown."""

from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.model import Model

from workbench.state.workspace import Workspace
from workbench.views.access import guard
from workbench.views.html import Html
from workbench.views.jupyter import load_panel, release_with_cell
from workbench.views.link import Link
from workbench.views.tab import Tab

# The guard is in an override of this private method, so a Panel without it would skip the guard.
if not hasattr(pn.Column, "_get_model"):
    raise ImportError(f"The workbench cannot guard its views under Panel {pn.__version__}.")


class RootView(pn.Column):
    """Subclasses fill it in `build`, which runs again whenever the table is replaced."""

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

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Any = None, comm: Any = None
    ) -> Model:
        if (reason := guard(doc)) is not None:
            return pn.pane.Str(f"{reason}.")._get_model(doc, root, parent, comm)
        self.tab.attach(doc)
        if not self.objects:
            self.build()
        if comm is not None:
            self.tab.wait_until_drawn(self.select(Html)[0])
        model = super()._get_model(doc, root, parent, comm)
        if comm is not None:
            release_with_cell(root or model)
        return model

    def _cleanup(self, root: Model | None = None) -> None:
        """Panel calls this when a tab closes or a notebook's output goes."""
        shown = bool(self._models)
        super()._cleanup(root)
        if shown and not self._models:
            self.leave()
            self.clear()
