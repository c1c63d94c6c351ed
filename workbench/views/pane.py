"""The base of every pane and page."""

import panel as pn

from workbench.views.link import Link


class Pane(pn.viewable.Viewer):
    """Reads state, calls its methods, and repaints through `link.on`. Subclasses set `layout`."""

    layout: pn.viewable.Viewable

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link, self.bench, self.table = link, link.bench, link.table

    def __panel__(self) -> pn.viewable.Viewable:
        return self.layout
