"""Next month's file: score it, download its scores, and review it."""

from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import param
from markupsafe import Markup

from workbench.errors import AmbiguityError
from workbench.model import Report, Version, results_in, score_file, write_table
from workbench.model.output import FORMATS
from workbench.state.jobs import Job
from workbench.state.project import Project
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.data.fields import OptionFields, folded, with_changes
from workbench.views.link import Link
from workbench.views.markup import asset, button, hint, line, tag
from workbench.views.pane import Pane
from workbench.views.question import ask_with
from workbench.views.upload import Upload
from workbench.views.widgets import Heading, Select, column
from workbench.views.wording import for_screen

SHOWN_ROWS = 50


@dataclass(frozen=True, eq=False)
class Request:
    """A file, how to read it, and the frozen version to score it with; None for the current."""

    path: Path
    options: dict[str, Any] = field(default_factory=dict)
    version: str | None = None

    def to_bytes(self, project: Project, format: str) -> bytes:
        report = Report(project.version(self.version).model)
        batches = score_file(self.path, report, typed=format != "csv", **self.options)
        write_table(batches, file := BytesIO(), format)
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Scored:
    version: Version
    report: Report
    top: pd.DataFrame

    @classmethod
    def of(cls, path: Path, version: Version, **options: Any) -> "Scored":
        report, flagged = Report(version.model), []
        for results in map(results_in, score_file(path, report, **options)):
            flagged.append(results[results["flag"]].nlargest(SHOWN_ROWS, "score"))
        return cls(version, report, pd.concat(flagged).nlargest(SHOWN_ROWS, "score"))


class NewDataPane(Pane):
    """Scores the dropped file, and scores it again whenever the current model has changed."""

    request = param.Parameter(doc="The Request that was last made.")
    outcome = param.Parameter(doc="Its Scored rows or its error, or None until there is either.")

    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._busy = False
        self._options = OptionFields(self, self._set_options)
        self._toggle, fields = folded(self._options)
        self._version = Select(label="Score with", css_classes=["labelled"])
        self.on_change(self._version, self._choose_version)
        upload = Upload(link, "Drop a new file here to score it, or choose one", self._drop)
        self._body = self.markup("new-data", sizing_mode="stretch_both")
        heading = Heading("New data", "Scored with what was learnt here.", self._toggle)
        self.layout = theme.card(column(heading, fields, self._version, upload.layout, self._body))
        bench = self.bench
        link.on(self._list_versions, bench.versions)
        link.on(self._paint, self, bench.ranker, bench.rules, bench.labels)

    def _list_versions(self) -> None:
        names = {f"version {x.name}": x.name for x in self.bench.versions}
        options = {"the current model": ""} | names
        self._version.show(self._version.value or "", options=options, visible=bool(names))

    def _drop(self, path: Path) -> None:
        self._ask_for(Request(path))

    def _choose_version(self, _name: str) -> None:
        if self.request is not None:
            self._ask_for(self.request)

    def _set_options(self, **changes: Any) -> None:
        self._ask_for(replace(self.request, options=with_changes(self.request.options, changes)))

    def _answer(self, question: AmbiguityError, title: str) -> None:
        if question is self.outcome:
            self._set_options(**question.answers[title])

    def _ask_for(self, request: Request) -> None:
        self._options.show(request.options)
        request = replace(request, version=self._version.value or None)
        self.param.update(request=request, outcome=None)
        self._score(request)

    def _score(self, request: Request) -> None:
        def work(_progress: object) -> Scored:
            version = self.bench.project.version(request.version)
            return Scored.of(request.path, version, **request.options)

        def take() -> None:
            if request is self.request:
                self._busy = False
                # An error's frames would keep the file's rows in memory.
                self.outcome = job.result or (job.error and job.error.with_traceback(None))

        self._busy, job = True, Job("Scoring", work)
        job.param.watch(lambda _: self.link.tab.soon(take), "done")
        job.start()

    def _is_outdated(self) -> bool:
        if not isinstance(self.outcome, Scored) or self.request.version is not None:
            return False
        now = self.bench.project.now
        return not now.knows("model") or now.model is not self.outcome.version

    def _download(self, request: Request, format: str) -> None:
        save = partial(self._body.download, f"{request.path.stem}-scores.{format}")
        self.link.background(partial(request.to_bytes, self.bench.project, format), save)

    def _review(self, request: Request) -> None:
        model = {"learnt": self.bench.project, "version": request.version}
        self._open(request.path, uploaded=True, **model, **request.options)

    def _open(self, path: Path, **options: object) -> None:
        self.link.tab.param.update(source=(path, options), page="Explore")

    def _paint(self) -> None:
        if (outdated := self._is_outdated()) and not self._busy:
            self._score(self.request)
        request, outcome = self.request, self.outcome
        self._toggle.visible = request is not None
        if request is None:
            parts = [_status("It needs the columns in use, by name and in any order.")]
        elif outcome is None:
            parts = [_status(f"Scoring {request.path.name}…")]
        elif isinstance(outcome, AmbiguityError):
            parts = [tag("div", ask_with(self._body, outcome, self._answer), role="status")]
        elif isinstance(outcome, Exception):
            parts = [_status(for_screen(outcome), "error why")]
            self._toggle.show(True)  # the message may name one of the options
        else:
            parts = self._results(request, outcome, outdated)
        self._body.show(self._way_back(), *parts)

    def _way_back(self) -> Markup:
        if (parent := self.bench.project.parent) is None:
            return Markup()
        back = button(f"Back to {parent[0]}", self._body.bind(self._open, parent[1]))
        return line(hint(f"You are reviewing {self.table.name}."), back)

    def _results(self, request: Request, scored: Scored, outdated: bool) -> list[Markup]:
        bind, notes = self._body.bind, scored.version.notes + scored.report.notes
        summary = tag("b", request.path.name), f": {scored.report.summary}"
        return [
            tag("p", *summary, class_="outcome why"),
            _status("The model has changed since. Scoring again…", "error")
            if outdated
            else _status(f"Scored with {scored.version.title}."),
            line(
                button("Review these rows", bind(self._review, request), class_="primary"),
                tag("span", class_="grow"),
                tag("span", "Download", class_="hint"),
                *(button(format, bind(self._download, request, format)) for format in FORMATS),
                class_="wrap",
            ),
            tag(
                "div", _warnings([*map(for_screen, notes)]), _flagged_table(scored), class_="scroll"
            ),
        ]


def _status(text: str, style: str = "hint") -> Markup:
    return tag("p", text, class_=style, role="status")


def _warnings(notes: list[str]) -> Markup:
    """Return the first warning, with the rest folded so that the flagged rows stay in sight."""
    if not notes:
        return tag("p", "No column has drifted from the fitted table.", class_="hint")
    first, *others = notes
    if not others:
        return tag("p", first, class_="error why")
    summary = tag("summary", first, " ", tag("b", f"And {counted(len(others), 'more warning')}."))
    items = tag("ul", *(tag("li", note) for note in others))
    return tag("details", summary, items, class_="error why")


def _flagged_table(scored: Scored) -> Markup:
    if scored.top.empty:
        return Markup()
    more = scored.report.tally.flagged > len(scored.top)
    why = f"Why (the {SHOWN_ROWS} highest)" if more else "Why"
    head = tag(
        "tr", tag("th", "Row", class_="number"), tag("th", "Score", class_="number"), tag("th", why)
    )
    rows = (
        tag(
            "tr",
            tag("td", row.Index, class_="number"),
            tag("td", f"{row.score:.2f}", class_="number"),
            tag("td", tag("b", f"{row.kind}: " if row.kind else ""), row.reason, class_="why"),
        )
        for row in scored.top.itertuples()
    )
    return tag("table", head, *rows, class_="found")
