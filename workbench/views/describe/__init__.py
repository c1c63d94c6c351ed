"""The Describe page: RISSAD's five views, from the first label to rules."""

from workbench.views import theme
from workbench.views.describe.attention import Attention
from workbench.views.describe.barcode import Barcode
from workbench.views.describe.kind_map import KindMap
from workbench.views.describe.kinds import KindsPane
from workbench.views.describe.rule_list import RulesPane
from workbench.views.describe.violins import Violins
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.table import RowTable


class DescribePage(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        attention, table = Attention(link), RowTable(link)
        attention.param.watch(lambda event: table.put_on_top(event.new), "hovered")
        self.layout = theme.column(
            (
                10,
                theme.row(
                    (9, KindMap(link, attention)),
                    (3.5, KindsPane(link)),
                    (8.5, RulesPane(link, attention)),
                ),
            ),
            (6, theme.row((5, Barcode(link, attention)), (2, Violins(link, attention)))),
            (3.5, table),
        )
