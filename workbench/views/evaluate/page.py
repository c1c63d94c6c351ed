"""Arranges the Evaluate page."""

from workbench.errors import WorkbenchError
from workbench.state.simulation import truth_of
from workbench.views import theme
from workbench.views.evaluate.curves import CurvesPane
from workbench.views.evaluate.reviews import ReviewsPane
from workbench.views.link import Link
from workbench.views.pane import Pane


class EvaluatePage(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        try:
            truth_of(self.table)
        except WorkbenchError as error:
            obstacle = f"Curves and simulations need the answers. {error}"
            self.layout = ReviewsPane(link, obstacle).layout
        else:
            self.layout = theme.column((6, CurvesPane(link)), (5, ReviewsPane(link)))
