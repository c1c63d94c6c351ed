"""The Data page: how the table was read, and how to change that or open another."""

from workbench.views import theme
from workbench.views.data.columns import ColumnsPane
from workbench.views.data.context import ContextPane
from workbench.views.data.new_data import NewDataPane
from workbench.views.data.notes import NotesPane
from workbench.views.data.opening import OpenPane
from workbench.views.data.rereading import Rereader
from workbench.views.data.settings import SettingsPane
from workbench.views.data.versions import VersionsPane
from workbench.views.link import Link
from workbench.views.pane import Pane


class DataPage(Pane):
    """This table on the left, and other tables on the right.

    A section that changes how the table is read calls `reread` with keywords of `read_table`.
    """

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        reread = Rereader(link)
        above = theme.row((3, NotesPane(link, reread)), (2, SettingsPane(link, reread)))
        columns, context = ColumnsPane(link, reread), ContextPane(link, reread)
        table = theme.column((2, above), (4, columns), (0 if context.is_empty else 3.5, context))
        above.styles = above.styles | {"min-height": "272px"}  # all of the settings
        side = theme.column((0, OpenPane(link)), (1, NewDataPane(link)), (0, VersionsPane(link)))
        self.layout = theme.row((5, table), (2, side))
