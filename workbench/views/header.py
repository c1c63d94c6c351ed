"""The bar over every page: the table, the selection, the labels, and whether work is saved."""

import numpy as np
import panel as pn
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.state.label_records import ANOMALY, NORMAL
from workbench.tables.notes import counted
from workbench.views import widgets
from workbench.views.downloads import Download
from workbench.views.link import Link
from workbench.views.markup import button, line, tag
from workbench.views.notice import Notice
from workbench.views.pane import Pane

UNSAVED = "To keep this work, call bench.save(path)."

_GIVES_WAY = {"flex": "0 1000 auto"}  # a long name is clipped before any count is

# The empty text after the slash keeps the count out of the button's spoken name.
_BADGE = """.bk-btn:last-child::after { content: "%d" / ""; margin-left: 5px; padding: 0 5px;
    border-radius: 8px; background: #f5c451; color: #1d2430; font-size: 11px; }"""


class Header(Pane):
    stylesheet = """
        .account { display: grid; flex: 0 1000 auto; min-width: 58px; max-width: 180px;
            padding-left: 6px; border-left: 1px solid #c3c9d4; font-size: 11px; line-height: 12px; }
        .account a { color: #24405f; white-space: nowrap; }
        .line { height: 24px; }
        .line.end { justify-content: flex-end; }
        h2 { max-width: 180px; }
        .saved { flex: none; }
    """

    def __init__(self, link: Link, pages: list[str], downloads: dict[str, Download]) -> None:
        super().__init__(link)
        self._downloads, tab = downloads, link.tab
        name = self.markup(sizing_mode=None, styles=_GIVES_WAY | {"min-width": "48px"})
        name.show(tag("h2", self.table.name, class_="clip", title=self.table.name))
        fixes = sum(note.advises_fix for note in self.table.notes)
        self._pages = self.on_change(
            widgets.Tabs(
                options=pages,
                value=tab.page,
                css_classes=["repeats"],
                stylesheets=[_BADGE % fixes] if fixes else [],
            ),
            lambda page: tab.param.update(page=page),
        )
        self._kind = widgets.TextInput(
            label="Kind of all", placeholder="kind (optional)", width=110
        )
        items = [(each.title, key) for key, each in downloads.items()]
        menu = widgets.Menu(label="Download", items=items, styles={"z-index": "30"})
        menu.on_click(link.gesture(lambda event: self._download(event.new)))
        self._selected = self.markup(sizing_mode=None, styles={"flex": "1 0 auto"})
        self._labelling = self.markup(sizing_mode=None, styles={"flex": "1 1 auto"})
        self._status = self.markup(sizing_mode=None)
        parts = name, self._pages, self._selected, self._kind, self._labelling, menu, self._status
        bar = widgets.row(*parts, css_classes=["header"], margin=(3, 6))
        self.layout = pn.Column(bar, Notice(link), sizing_mode="stretch_width", margin=0)
        link.on(lambda: self._pages.show(tab.page), tab.param.page)
        link.on(self._paint, self.bench.selection, self.bench.labels, self.bench.history)
        link.on(self._paint_status, self.bench.project.saver.param.saved, tab.param.signed_in)

    def _label(self, label: str, seen: int) -> None:
        self.label_selection(label, (self._kind.value or None) if label == ANOMALY else None, seen)

    def _undo(self, seen: object) -> None:
        if seen not in self.bench.history.steps[-1:]:
            raise WorkbenchError("Your last action changed as you clicked: nothing was taken back.")
        self.link.tab.say(f"Took back {self.bench.undo()}.")

    def _download(self, key: str) -> None:
        def deliver(made: tuple[str, bytes, str]) -> None:
            name, content, message = made
            self._status.download(name, content)
            self.link.tab.say(message)

        if (download := self._downloads.get(key)) is not None:
            self.link.tab.say("Preparing the file…")
            self.link.background(lambda: download.make(self.bench), deliver)

    def _paint(self) -> None:
        selection, rows = self.bench.selection, len(self.table.frame)
        seen, bind = selection.version, self._labelling.bind
        if (mask := selection.mask()) is None:
            parts, buttons = [tag("span", counted(rows, "row"), class_="clip selection")], []
        else:
            count, clear = np.count_nonzero(mask), self._selected.bind(selection.clear)
            parts = [
                tag("b", f"{count:,} of {rows:,} rows", class_="clip selection"),
                button("Clear", clear, data_key="escape", title="Clear the selection (Esc)"),
            ]
            buttons = [
                button(text, bind(self._label, label, seen), class_=label, disabled=not count)
                for text, label in (("All anomalies", ANOMALY), ("All normal", NORMAL))
            ]
        self._selected.show(line(*parts, class_="end"))
        self._kind.styles = self._kind.styles | {"visibility": "inherit" if buttons else "hidden"}
        self._labelling.show(line(*buttons, tag("span", class_="grow"), *self._labels()))

    def _labels(self) -> list[Markup]:
        labels, history = self.bench.labels, self.bench.history
        anomalies = int(labels.judgements.anomalous.sum())
        counts = f"{counted(anomalies, 'anomaly', 'anomalies')}, {len(labels) - anomalies:,} normal"
        undo = self._labelling.bind(self._undo, history.steps[-1] if history.steps else None)
        return [
            tag("span", counts, class_="clip label-counts"),
            button("Undo", undo, disabled=not history.last, title=f"Take back {history.last}"),
        ]

    def _paint_status(self) -> None:
        saver = self.bench.project.saver
        if saver.saved:
            parts = [tag("span", "Saved", class_="saved hint", title=str(saver.path))]
        else:
            parts = [tag("span", "Not saved", class_="saved error", title=UNSAVED)]
        if (person := self.link.tab.signed_in) is not None:
            # The name sits over the way out, so that both fit beside a selection.
            name = tag("b", person.name, class_="clip", title=f"Signed in as {person.name}")
            way_out = tag("a", "Sign out", href=person.sign_out_url)
            parts.append(tag("div", name, way_out, class_="account"))
        self._status.styles = _GIVES_WAY | {"min-width": "128px"} if person else {"flex": "none"}
        self._status.show(line(*parts))
