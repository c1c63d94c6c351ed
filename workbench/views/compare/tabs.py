"""Views that take turns in one place."""

from collections.abc import Callable, Mapping

from workbench.views import theme
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive
from workbench.views.html import button, line


class Tabs(ComparisonPane):
    """A view is built when it is first shown."""

    def __init__(
        self, comparison: Comparison, views: Mapping[str, Callable[[Comparison], ComparisonPane]]
    ) -> None:
        super().__init__(comparison)
        self._views = views
        self._built: dict[str, ComparisonPane] = {}
        self._bar = Interactive(
            self.link,
            "tabs",
            {"show": lambda action: self._show(action.value)},
            sizing_mode="stretch_width",
            margin=(3, 9, -3, 9),
        )
        self.layout = theme.column((0, self._bar))
        self._show(next(iter(views)))

    def _show(self, name: str) -> None:
        if name not in self._built:
            self._built[name] = self._views[name](self.comparison)
            self.layout.append(self._built[name].layout)
        for other, view in self._built.items():
            view.layout.visible = other == name
        self._bar.show(
            line(
                *(
                    button(other, "show", other, aria_pressed=str(other == name).lower())
                    for other in self._views
                )
            )
        )
        self.link.touch("tabs")
