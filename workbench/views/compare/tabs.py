"""Views that take turns in one place."""

from collections.abc import Callable, Mapping

from workbench.views import theme, widgets
from workbench.views.compare.comparison import Comparison, ComparisonPane

_STYLE = """
:host .bk-btn-group.bk-btn-group { gap: 2px; }
:host .bk-btn.bk-btn.bk-btn { flex: none; border-radius: 5px 5px 0 0 !important; border-bottom: 0; }
"""


class TabbedViews(ComparisonPane):
    """Shows one of its views, each of which is built when it is first shown."""

    def __init__(
        self, comparison: Comparison, views: Mapping[str, Callable[[Comparison], ComparisonPane]]
    ) -> None:
        super().__init__(comparison)
        self._views = views
        self._built: dict[str, ComparisonPane] = {}
        self.tabs = widgets.Tabs(
            options=list(views), css_classes=["small"], stylesheets=[_STYLE], margin=(3, 9, -3, 9)
        )
        self.layout = theme.column((0, self.tabs))
        self.link.on(self._show, self.tabs.param.value)

    def _show(self) -> None:
        if (name := self.tabs.value) not in self._built:
            self._built[name] = self._views[name](self.comparison)
            self.layout.append(self._built[name].layout)
        for other, view in self._built.items():
            view.shown = view.layout.visible = other == name
