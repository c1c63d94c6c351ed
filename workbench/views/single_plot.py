"""One pane's HoloViews figure, for a user to overlay, lay out and restyle."""

import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.document.events import RootAddedEvent

from workbench.errors import WorkbenchError
from workbench.state.store import State
from workbench.state.workspace import Workspace
from workbench.views.access import guard
from workbench.views.figures import ElementPlot, Figure
from workbench.views.jupyter import load_holoviews, release_with_cell
from workbench.views.link import Link
from workbench.views.region import Window
from workbench.views.tab import Tab


class WeakLink(Link):
    """A link that the state does not keep alive, since nobody closes a plot that they drop."""

    @cached_property
    def _callbacks(self) -> list[Callable[..., None]]:
        return []

    def _listen(self, dependency: Any, callback: Callable[..., None]) -> None:
        if not isinstance(dependency, State):
            return super()._listen(dependency, callback)
        self._callbacks.append(callback)
        alive = weakref.ref(callback)
        super()._listen(dependency, lambda *_: (call := alive()) and call())
        self._closers[-1] = weakref.finalize(self, self._closers[-1])
        return None


class SharedTab(Tab):
    """Outlives the browser tab that it takes turns with, as a plot may be on show in others."""

    def soon(self, callback: Callable[[], None]) -> None:
        if self._document is not None and self._document.session_context is None:
            callback()  # HoloViews waits for the turn of each tab that is left
        else:
            super().soon(callback)


class SinglePlot:
    """Keeps `figure` on its Workspace's table, and from visitors who may not see the app."""

    def __init__(self, bench: Workspace, pane: Callable[[Link], Any]) -> None:
        load_holoviews()
        _shut_out_if_refused(pn.state.curdoc)
        self._bench, self._pane, self._tab = bench, pane, SharedTab()
        self.figure: Figure = pane(self._new_link()).figure
        self.figure.on_show = self._show

    def _new_link(self) -> Link:
        self._link = WeakLink(self._bench, self._tab)
        self._link.on_new_table(self._rebuild)
        return self._link

    def _rebuild(self) -> None:
        self._link.close()
        link = self._new_link()
        try:
            pane = self._pane(link)
        except WorkbenchError:  # the new table has nothing for this plot, such as dates
            self.figure.take_over(Figure(link, "empty", list, extent=lambda: Window(0, 1, 0, 1)))
        else:
            successor, pane.figure = pane.figure, self.figure
            self.figure.take_over(successor)

    def _show(self, plot: ElementPlot) -> None:
        """Called for each display, as a plot made once may be served to many visitors."""
        if not _shut_out_if_refused(pn.state.curdoc):
            self._tab.attach(pn.state.curdoc)
        if plot.root not in (None, plot.state):  # Panel draws it, perhaps in a notebook
            release_with_cell(plot.root.ref["id"])
            self._tab.soon(partial(self._wait_for_output, plot))

    def _wait_for_output(self, plot: ElementPlot) -> None:
        if plot.comm:
            self._tab.wait_until_drawn(self.figure)


def _shut_out_if_refused(document: Document | None) -> bool:
    """Empty the document of a visitor who may not see data, and return whether they are one."""
    refused = True
    try:
        refused = guard(document) is not None
    finally:  # HoloViews would log an error in its hook, and draw the plot all the same
        if refused and document is not None:
            document.clear()
            document.on_change(lambda event: isinstance(event, RootAddedEvent) and document.clear())
    return refused
