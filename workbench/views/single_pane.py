"""One pane or page without the app around it."""

from collections.abc import Callable
from typing import Any

from workbench.state.workspace import Workspace
from workbench.views import theme
from workbench.views.html import Html, button, tag
from workbench.views.link import Link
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
        notice = Html({"dismiss": lambda _: self.tab.say("")}, css_classes=["header"])

        def tell() -> None:
            text = tag("span", self.tab.message, class_="error" if self.tab.failed else None)
            box = tag("div", text, button("×", "dismiss"), class_="line notice", role="status")
            notice.show(box if self.tab.message else "")

        link.watch(self.tab, "message", "message")
        link.on(tell, "message")
        self.objects = list(theme.column((0, notice), (1, self._pane(link))))
