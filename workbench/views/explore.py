"""The Explore page: three linked brushes, the review queue, the weights and the table."""

from workbench.views import theme
from workbench.views.glyph_matrix import GlyphMatrix
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.parallel import ParallelCoordinates
from workbench.views.review import ReviewPane, WeightsPane
from workbench.views.scatter import Scatter
from workbench.views.table import RowTable
from workbench.views.timeline import Timeline, time_columns


class ExplorePage(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        figures = theme.column(
            (5, theme.row((1, Scatter(link)), (1, GlyphMatrix(link)))),
            (3, ParallelCoordinates(link)),
            *([(1.4, Timeline(link))] if time_columns(link.table) else []),
        )
        side = theme.column((1.9, ReviewPane(link)), (1, WeightsPane(link)))
        above = theme.row((3, figures), (1, side))
        side.styles = side.styles | {"min-width": "350px"}  # the card's four buttons
        self.layout = theme.column((4, above), (1, RowTable(link)))
