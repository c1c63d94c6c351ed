"""The pane under the review card: weights, their history, flags and import, one at a time."""

from workbench.views import theme
from workbench.views.html import Action, asset, button, line
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.review.flags import Flags
from workbench.views.review.imports import LabelImport
from workbench.views.review.weights import WeightBars
from workbench.views.upload import Upload


class WeightsPane(Pane):
    """Only the tab on show is painted."""

    stylesheet = asset(__file__, "review.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        weights, flags, imports = WeightBars(link), Flags(link), LabelImport(link)
        self._tabs = {
            "Weights": weights.bars,
            "History": weights.history,
            "Flags": flags.markup,
            "Import": imports.markup,
        }
        self._shown = "Weights"
        actions = {"open": self._open, **weights.actions, **flags.actions, **imports.actions}
        self._html = self.form("learning", actions, sizing_mode="stretch_both")
        self._upload = Upload(
            link, "Drop a file of labels, or click to choose", imports.load
        ).layout
        self.layout = theme.card(self._html, self._upload)
        link.on(self._paint, "weights", "ranking", "review", "learning")

    def _open(self, action: Action) -> None:
        self._shown = action.value
        self.link.touch("learning")

    def _paint(self) -> None:
        tabs = (
            button(name, "open", name, aria_pressed=str(name == self._shown).lower())
            for name in self._tabs
        )
        self._html.show(line(*tabs), *self._tabs[self._shown]())
        self._upload.visible = self._shown == "Import"
