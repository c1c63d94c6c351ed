"""The pane under the review card: weights, their history, flags and import, one at a time."""

from workbench.views import theme
from workbench.views.html import Action, Html, button, line
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.review.flags import Flags
from workbench.views.review.imports import LabelImport
from workbench.views.review.weights import WeightBars, WeightHistory

TABS = {"Weights": WeightBars, "History": WeightHistory, "Flags": Flags, "Import": LabelImport}


class WeightsPane(Pane):
    """Only the tab on show is built and painted."""

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._tabs = Html({"open": link.gesture(self._open)})
        self._name, self._pane = "Weights", WeightBars(link)
        self.layout = theme.card(self._tabs, self._filled(self._pane))
        link.on(self._paint, "weights", "ranking", "review", "learning")

    def _open(self, action: Action) -> None:
        self._name, self._pane = action.value, TABS[action.value](self.link)
        self.layout[1] = self._filled(self._pane)
        self.link.touch("learning")

    def _paint(self) -> None:
        tabs = (
            button(name, "open", name, aria_pressed=str(name == self._name).lower())
            for name in TABS
        )
        self._tabs.show(line(*tabs))
        self._pane.paint()

    @staticmethod
    def _filled(pane: Pane) -> object:
        pane.layout.styles = {"flex": "1 1 0", "min-height": "0", "padding-top": "4px"}
        return pane.layout
