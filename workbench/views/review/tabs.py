"""The pane under the review card: weights, their history, flags and import, one at a time."""

import param

from workbench.views import theme, widgets
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.review.flags import Flags
from workbench.views.review.imports import Import
from workbench.views.review.weights import WeightBars, WeightHistory

TABS = {"Weights": WeightBars, "History": WeightHistory, "Flags": Flags, "Import": Import}


class WeightsPane(Pane):
    """Only the tab on show is painted."""

    shown = param.Selector(objects=list(TABS))

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._tabs = {name: tab(link) for name, tab in TABS.items()}
        choice = widgets.Tabs.from_param(self.param.shown, css_classes=["repeats"])
        parts = widgets.row(choice), *(tab.layout for tab in self._tabs.values())
        self.layout = theme.card(widgets.column(*parts, css_classes=["learning"]))
        changes = self.bench.weights, self.bench.review, link.param.ranking
        link.on(self._paint, *changes, self.param.shown)

    def _paint(self) -> None:
        self._tabs[self.shown].paint()
        for name, tab in self._tabs.items():
            tab.layout.visible = name == self.shown
