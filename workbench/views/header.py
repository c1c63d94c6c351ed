"""The bar over every page: the table, the selection, the labels, and whether work is saved."""

import numpy as np
from markupsafe import Markup

from workbench.state.label_records import ANOMALY
from workbench.tables.notes import counted
from workbench.views.downloads import Download
from workbench.views.html import Action, button, join, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

UNSAVED = "To keep this work, call bench.save(path)."


class Header(Pane):
    stylesheet = """
        .account { display: grid; flex: 0 1000 auto; min-width: 58px; max-width: 180px;
            padding-left: 6px; border-left: 1px solid #c3c9d4; font-size: 11px; line-height: 12px; }
        .account a { color: #24405f; white-space: nowrap; }
    """

    def __init__(self, link: Link, pages: list[str], downloads: dict[str, Download]) -> None:
        super().__init__(link)
        self._pages, self._downloads = pages, downloads
        actions = {
            "page": lambda action: link.tab.param.update(page=action.value),
            "clear": lambda _: self.bench.selection.clear(),
            "label": self._label_selection,
            "undo": self._undo,
            "download": self._download,
            "cancel": lambda _: self.bench.ensemble.refits.cancel(),
            "dismiss": lambda _: None,  # every gesture clears the message
        }
        self.layout = self.form("header", actions, margin=(3, 6))
        link.watch(link.tab, ["message", "page", "signed_in"], "tab")
        self._reported = self.bench.ensemble.refits.newest
        link.on(self._report_failure, "job")
        link.on(self._paint, "selection", "labels", "job", "saved", "tab", self.bench.history)

    def _label_selection(self, action: Action) -> None:
        kind = action.fields.get("kind") if action.value == ANOMALY else None
        self.label_selection(action.value, kind)

    def _undo(self, _action: Action) -> None:
        if undone := self.bench.undo():
            self.link.tab.say(f"Took back {undone}.")

    def _download(self, action: Action) -> None:
        def deliver(made: tuple[str, bytes, str]) -> None:
            name, content, message = made
            self.layout.download(name, content)
            self.link.tab.say(message)

        if (download := self._downloads.get(action.input)) is not None:
            self.link.tab.say("Preparing the file…")
            self.link.background(lambda: download.make(self.bench), deliver)

    def _report_failure(self) -> None:
        job = self.bench.ensemble.refits.newest
        if job is not None and job is not self._reported and job.done:
            self._reported = job
            if job.error is not None:
                self.link.tab.say(f"{job.title} failed: {job.error}", failed=True)

    def _paint(self) -> None:
        labels = self.bench.labels
        anomalies = int(labels.judgements.anomalous.sum())
        normal = len(labels) - anomalies
        offers = {"": "Download"} | {name: each.title for name, each in self._downloads.items()}
        saved = self.bench.project.saver.saved
        self.layout.show(
            line(
                tag(
                    "h2",
                    self.table.name,
                    class_="clip",
                    title=self.table.name,
                    style="min-width:48px;max-width:180px;flex-shrink:1000",
                ),
                *map(self._page_button, self._pages),
                tag("span", class_="grow"),
                *self._selection(),
                tag("span", class_="grow"),
                tag(
                    "span",
                    f"{counted(anomalies, 'anomaly', 'anomalies')}, {normal:,} normal",
                    class_="clip label-counts",
                ),
                button(
                    "Undo",
                    "undo",
                    disabled=not self.bench.history.last,
                    title=f"Take back {self.bench.history.last}",
                ),
                menu(offers, "", "download", aria_label="Download", style="width:112px;flex:none"),
                tag(
                    "span",
                    "Saved" if saved else "Not saved",
                    class_="clip " + ("hint" if saved else "error"),
                    title=str(self.bench.project.saver.path) if saved else UNSAVED,
                    style="flex:none",
                ),
                *self._account(),
            ),
            *self._notice(),
        )

    def _account(self) -> list[Markup]:
        """The name sits over the way out, so that both fit beside a selection."""
        if (person := self.link.tab.signed_in) is None:
            return []
        name = tag("b", person.name, class_="clip", title=f"Signed in as {person.name}")
        way_out = tag("a", "Sign out", href=person.sign_out_url)
        return [tag("div", name, way_out, class_="account")]

    def _page_button(self, page: str) -> Markup:
        fixes = sum(note.advises_fix for note in self.table.notes) if page == "Data" else 0
        badge = tag("span", fixes, class_="badge") if fixes else ""
        return button(
            join([page, badge]),
            "page",
            page,
            aria_label=page,
            aria_pressed=str(page == self.link.tab.page).lower(),
            title=f"{counted(fixes, 'note')} on how the table was read, with a fix"
            if fixes
            else None,
        )

    def _selection(self) -> list[Markup]:
        rows, mask = len(self.table.frame), self.bench.selection.mask()
        if mask is None:
            return [tag("span", counted(rows, "row"), class_="clip selection")]
        count = int(np.count_nonzero(mask))
        return [
            tag("b", f"{count:,} of {rows:,} rows", class_="clip selection", style="flex:none"),
            button("Clear", "clear", data_key="escape", title="Clear the selection (Esc)"),
            tag(
                "input",
                type="text",
                name="kind",
                data_form="selection",
                placeholder="kind (optional)",
                style="width:110px",
            ),
            button("All anomalies", "label", "anomaly", class_="anomaly", disabled=not count),
            button("All normal", "label", "normal", class_="normal", disabled=not count),
        ]

    def _notice(self) -> list[Markup]:
        """Floats over the page, so that its coming and going moves nothing."""
        tab, job = self.link.tab, self.bench.ensemble.refits.running
        if job is not None and not tab.failed:
            parts = [
                job.title,
                tag("progress", value=job.share),
                job.step,
                button("Cancel", "cancel"),
            ]
        elif tab.message:
            style = "error" if tab.failed else None
            parts = [
                tag("span", tab.message, class_=style),
                button("×", "dismiss", title="Dismiss"),
            ]
        else:
            return []
        fades = "fades" if job is None and not tab.failed and len(tab.message) < 100 else ""
        key = tab.message if fades else ""  # a new message gets its own time to be read
        return [tag("div", *parts, class_=f"line notice {fades}", role="status", data_value=key)]
