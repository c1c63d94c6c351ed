"""Next month's file: score it, review it, and freeze the model that scores it."""

from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from workbench.errors import AmbiguityError
from workbench.model import Report, Version, results_in, score_file, write_table
from workbench.model.output import FORMATS
from workbench.state.jobs import Job
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.html import Action, asset, button, hint, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane
from workbench.views.question import answer, ask, or_question
from workbench.views.upload import Upload

SHOWN_ROWS = 50
TOPIC = "new data"


@dataclass(frozen=True)
class Scored:
    path: Path
    options: dict[str, Any]
    version: Version
    report: Report
    top: pd.DataFrame

    @classmethod
    def of(cls, path: Path, version: Version, **options: Any) -> "Scored":
        report, flagged = Report(version.model), []
        for results in map(results_in, score_file(path, report, **options)):
            flagged.append(results[results["flag"]].nlargest(SHOWN_ROWS, "score"))
        top = pd.concat(flagged).nlargest(SHOWN_ROWS, "score")
        return cls(path, options, version, report, top)

    def to_bytes(self, format: str) -> bytes:
        report = Report(self.version.model)
        batches = score_file(self.path, report, typed=format != "csv", **self.options)
        write_table(batches, file := BytesIO(), format)
        return file.getvalue()


class NewDataPane(Pane):
    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._chosen = ""
        self._path: Path | None = None
        self._options: dict[str, Any] = {}  # the answers on how that file is read
        self._question: AmbiguityError | None = None
        self._scored: Scored | None = None
        self._job: Job | None = None
        actions = {
            "version": self._choose,
            "answer": self._answer,
            "download": self._download,
            "review": self._review,
            "back": self._go_back,
            "freeze": self._freeze,
        }
        self._head = self.form("new-data-controls", actions)
        self._body = self.form("new-data", actions, sizing_mode="stretch_both")
        upload = Upload(link, "Drop a new file here to score it, or choose one", self._score)
        self.layout = theme.card(self._head, upload.layout, self._body)
        link.watch(self.bench.versions, "version", TOPIC)
        link.on(self._paint, TOPIC)

    def _choose(self, action: Action) -> None:
        self._chosen = self.bench.versions[action.input].name if action.input else ""
        if self._path is not None:
            self._score(self._path, **self._options)

    def _answer(self, action: Action) -> None:
        if self._path is not None and (options := answer(self._question, action.value)):
            self._score(self._path, **self._options | options)

    def _score(self, path: Path, **options: Any) -> None:
        if self._job is not None:
            self._job.cancel()
        name, self._path, self._options = self._chosen or None, path, options
        self._scored = self._question = None
        work = lambda: Scored.of(path, self.bench.project.version(name), **options)  # noqa: E731
        self._job = self.link.background(partial(or_question, work), self._take)
        self._job.param.watch(lambda _: self.link.touch(TOPIC), "done")
        self.link.touch(TOPIC)

    def _take(self, outcome: Scored | AmbiguityError) -> None:
        if isinstance(outcome, AmbiguityError):
            self._question = outcome
        else:
            self._scored = outcome
        self.link.touch(TOPIC)

    def _download(self, action: Action) -> None:
        if self._scored is not None and action.value in FORMATS:
            name = f"{self._scored.path.stem}-scores.{action.value}"
            work = partial(self._scored.to_bytes, action.value)
            self.link.background(work, partial(self._body.download, name))

    def _review(self, _action: Action) -> None:
        if (scored := self._scored) is not None:
            self._open(scored.path, uploaded=True, learnt=self.bench.project, **scored.options)

    def _go_back(self, _action: Action) -> None:
        if (parent := self.bench.project.parent) is not None:
            self._open(parent[1])

    def _open(self, path: Path, **options: object) -> None:
        self.link.tab.param.update(source=(path, options), page="Explore")

    def _freeze(self, action: Action) -> None:
        self.link.background(
            partial(self.bench.freeze, action.fields.get("version-name", "")),
            lambda version: self.link.tab.say(f"Kept {version.title}."),
        )

    def _paint(self) -> None:
        head = [theme.heading("New data", "Scored with what was learnt here. Nothing is refitted.")]
        if (parent := self.bench.project.parent) is not None:
            head.append(
                line(
                    hint(f"You are reviewing {self.table.name}."),
                    button(f"Back to {parent[0]}", "back"),
                )
            )
        if len(self.bench.versions):
            names = {"": "the current model"} | {x.name: x.name for x in self.bench.versions}
            head.append(
                line("Score with", menu(names, self._chosen, "version", aria_label="Model"))
            )
        self._head.show(*head)
        self._body.show(*self._outcome(), *self._versions())

    def _outcome(self) -> list[Markup]:
        job, scored = self._job, self._scored
        if self._question is not None:
            return [tag("div", ask(self._question), class_="scroll", role="status")]
        if scored is None:
            if job is None or self._path is None:
                text, style = "It needs the scored columns, by name and in any order.", "hint"
            elif job.error is None:
                text, style = f"Scoring {self._path.name}…", "hint"
            else:
                text, style = str(job.error), "error"
            return [tag("div", tag("p", text, class_=style, role="status"), class_="scroll")]
        notes = scored.version.notes + scored.report.notes
        return [
            tag(
                "p", tag("b", scored.path.name), f": {scored.report.summary}", class_="outcome why"
            ),
            tag("p", f"Scored with {scored.version.title}.", class_="hint"),
            line(
                button(
                    "Review these rows",
                    "review",
                    class_="primary",
                    title="Open them in the app, starting from the current model",
                ),
                tag("span", class_="grow"),
                tag("span", "Download", class_="hint"),
                *(button(format, "download", format) for format in FORMATS),
                class_="wrap",
            ),
            tag(
                "div",
                _warnings(notes),
                _flagged_table(scored),
                class_="scroll",
            ),
        ]

    def _versions(self) -> list[Markup]:
        versions = list(self.bench.versions)
        rows = (
            tag(
                "tr",
                *(
                    tag("td", text, title=text)
                    for text in (x.name, x.time, counted(x.labels, "label"), x.author)
                ),
            )
            for x in reversed(versions)
        )
        field = tag(
            "input",
            type="text",
            name="version-name",
            data_form=f"version-{len(versions)}",
            value=f"v{len(versions) + 1}",
            aria_label="The version's name",
            class_="grow",
        )
        return [
            tag("h3", "Frozen versions"),
            tag(
                "p",
                "Labels never move these. Deploy one with ",
                tag("code", "workbench score --version NAME"),
                class_="hint",
            ),
            tag("div", tag("table", *rows), class_="scroll versions"),
            line(field, button("Freeze the current model", "freeze")),
        ]


def _warnings(notes: list[str]) -> Markup:
    """The first is always shown. More would push the flagged rows out of sight, so they fold."""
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
