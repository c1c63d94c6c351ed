"""Arranges the views of EnsembleLens."""

import panel as pn

from workbench.views import theme
from workbench.views.compare.combined import CombinedRanking
from workbench.views.compare.comparison import Comparison
from workbench.views.compare.components import ComponentList
from workbench.views.compare.detectors import DetectorView
from workbench.views.compare.hints import Hints
from workbench.views.compare.rank_scatter import RankScatter
from workbench.views.compare.rankings import RankingView
from workbench.views.compare.subspaces import SubspaceView
from workbench.views.compare.tabs import TabbedViews
from workbench.views.compare.trials import TrialsView
from workbench.views.glyph_matrix import GlyphMatrix
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.table import RowTable


class ComparePage(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        comparison = Comparison(link)
        components = TabbedViews(
            comparison, {"Subspaces": SubspaceView, "Components": ComponentList}
        )
        pair = TabbedViews(comparison, {"Rankings": RankingView, "Rank against rank": RankScatter})
        validation = theme.row((3, TrialsView(comparison)), (2, CombinedRanking(comparison)))
        views = theme.row(
            (8.6, theme.column((0, DetectorView(comparison)), (1, components))),
            (17, theme.column((2.1, GlyphMatrix(link, "inspection")), (1, validation))),
            (14.4, theme.column((2.1, pair), (1, RowTable(link)))),
        )
        page = theme.column((0, Hints(comparison)), (1, views))
        page.styles = {"min-width": "1240px"}  # in a narrower window it scrolls, and stays legible
        self.layout = pn.Column(
            page, sizing_mode="stretch_both", margin=0, styles={"overflow": "auto"}
        )
