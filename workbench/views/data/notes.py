"""Every note on the table, with a button where one step puts it right."""

from markupsafe import Markup

from workbench.tables.notes import Note
from workbench.views import theme
from workbench.views.data.rereading import Rereader
from workbench.views.link import Link
from workbench.views.markup import asset, button, tag
from workbench.views.pane import Pane
from workbench.views.question import ask_with
from workbench.views.wording import for_screen


class NotesPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self._reread = reread
        self._html = self.markup("reading-notes", sizing_mode="stretch_both")
        self.layout = theme.card(self._html)
        link.on(self._paint, self.bench.ensemble, reread.param.question)

    def _fix(self, note: Note) -> None:
        self._reread(**note.fix)

    def _paint(self) -> None:
        asked, notes = self._reread.question, self.table.notes
        items = (
            [tag("li", tag("div", ask_with(self._html, asked, self._reread.answer)))]
            if asked
            else []
        )
        items += map(self._item, sorted(notes, key=lambda x: (not x.advises_fix, not x.fix)))
        others = [*self.bench.ensemble.fit.notes, *self.bench.project.notes]
        items += [tag("li", for_screen(note)) for note in others if note not in notes]
        self._html.show(
            theme.heading("Notes", "What was assumed, left out or looks suspicious."),
            tag("ul", *items, class_="scroll notes")
            if items
            else tag("p", "The table was read as it stands.", class_="hint"),
        )

    def _item(self, note: Note) -> Markup:
        fix = Markup()
        if note.fix and ("header" not in note.fix or self.table.file_options):
            style = "primary" if note.advises_fix else None
            fix = button(note.fix_label, self._html.bind(self._fix, note), class_=style)
        return tag("li", tag("span", for_screen(note.finding), class_="grow"), fix)
