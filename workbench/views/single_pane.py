"""One pane or page without the app around it."""

from collections.abc import Callable
from typing import Any

from workbench.state.workspace import Workspace
from workbench.views import theme
from workbench.views.link import Link
from workbench.views.notice import Notice
from workbench.views.pane import Pane
from workbench.views.root_view import RootView
from workbench.views.tab import Tab


class SinglePane(RootView):
    """With no header over it, it tells the outcome of its gestures itself."""

    def __init__(self, bench: Workspace, pane: Callable[[Link], Pane], **layout: Any) -> None:
        super().__init__(bench, Tab(), **layout)
        self._pane = pane
        self.build()

    def build(self) -> None:
        self.close()
        link = self.new_link()
        self.objects = list(theme.column((0, Notice(link)), (1, self._pane(link))))
