"""Every note on the table, with a button where one step puts it right."""

from workbench.views import theme
from workbench.views.data.rereading import QUESTION, Rereader
from workbench.views.html import Action, asset, button, tag
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.question import ask


class NotesPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self._reread = reread
        actions = {"fix": self._fix, "answer": lambda action: reread.answer(action.value)}
        self._html = self.form("reading-notes", actions, sizing_mode="stretch_both")
        self.layout = theme.card(self._html)
        link.on(self._paint, "ensemble", QUESTION)

    def _fix(self, action: Action) -> None:
        self._reread(**self.table.notes[int(action.value)].fix)

    def _paint(self) -> None:
        asked = self._reread.question
        items = [] if asked is None else [tag("li", tag("div", ask(asked)))]
        urgent_first = sorted(
            enumerate(self.table.notes), key=lambda each: (not each[1].advises_fix, not each[1].fix)
        )
        for place, note in urgent_first:
            possible = note.fix and ("header" not in note.fix or self.table.file_options)
            style = "primary" if note.advises_fix else None
            fix = button(note.fix_label, "fix", place, class_=style) if possible else ""
            items.append(tag("li", tag("span", note.finding, class_="grow"), fix))
        others = [*self.bench.ensemble.fit.notes, *self.bench.project.notes]
        items += [tag("li", note) for note in others if note not in self.table.notes]
        self._html.show(
            theme.heading("Notes", "What was assumed, left out or looks suspicious."),
            tag("ul", *items, class_="scroll notes")
            if items
            else tag("p", "The table was read as it stands.", class_="hint"),
        )
