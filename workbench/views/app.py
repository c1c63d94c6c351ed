"""The whole app for one browser tab or notebook output: a header over one of five pages."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import panel as pn
from markupsafe import Markup

from workbench.errors import AmbiguityError, UnknownNameError
from workbench.state import open_projects
from workbench.state.jobs import Job
from workbench.state.open_projects import OpenRequest
from workbench.state.preview import PREVIEW_ROWS
from workbench.state.project import Project
from workbench.state.workspace import Workspace
from workbench.tables import DEMOS

# A page learns of custom models only as it loads, so those of the later pages are defined now.
from workbench.views import theme, upload  # noqa: F401
from workbench.views.compare import interactive  # noqa: F401
from workbench.views.downloads import Exporter, downloads
from workbench.views.header import Header
from workbench.views.link import Link
from workbench.views.markup import Html, button, hint, line, tag
from workbench.views.question import ask_with
from workbench.views.review import answer_form  # noqa: F401
from workbench.views.root_view import RootView
from workbench.views.single_pane import SinglePane
from workbench.views.tab import Tab
from workbench.views.wording import why_not_opened

# Imported when first shown: a hidden page does no work.
PAGES = {
    "Explore": "explore.ExplorePage",
    "Compare": "compare.page.ComparePage",
    "Describe": "describe.DescribePage",
    "Evaluate": "evaluate.EvaluatePage",
    "Data": "data.DataPage",
}
NOTEBOOK_HEIGHT = 900

# The pages lie on one another. A hidden one keeps its size, so it comes back with no redrawing.
_STACK = {"flex": "1 1 0", "min-height": "0"}
_SLOT = {"position": "absolute", "inset": "0", "overflow": "auto"}
_LEGIBLE_HEIGHT = "690px"  # in a lower window the page scrolls


def view_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"workbench.views.{module}"), name)


class App(RootView):
    """Shows `bench`, or without one waits for `open`. `export` writes the standalone app."""

    def __init__(
        self,
        bench: Workspace | None = None,
        *,
        export: Exporter,
        page: str = "Explore",
        author: str | None = None,
    ) -> None:
        if page not in PAGES:
            raise UnknownNameError(f"There is no page called {page!r}: choose {', '.join(PAGES)}.")
        tab = Tab(page=page)
        styles = {"background": theme.BACKDROP, "padding": "3px"}
        size: dict[str, Any]
        if tab.served:
            size = {"sizing_mode": "stretch_both", "styles": styles | {"height": "100vh"}}
        else:
            size = {"sizing_mode": "stretch_width", "styles": styles, "height": NOTEBOOK_HEIGHT}
        super().__init__(bench, tab, **size)
        self.author = author if bench is None else bench.labels.author
        self._downloads = downloads(export)
        self._slots: dict[str, pn.Column] = {}
        self._pages: dict[str, Link] = {}
        self._opening: Job | None = None
        self._source: OpenRequest = ("", {})  # what is being opened
        self._holder = object()  # stands for this app in `open_projects`, without keeping it alive
        self._splash = Html(sizing_mode="stretch_both")
        self._over_preview = Html(margin=(3, 6))
        tab.param.watch(lambda _: tab.soon(self._show_page), "page")
        tab.param.watch(lambda event: self._request(event.new), "source", onlychanged=False)
        self.build()

    def build(self) -> None:
        self.close()
        if self.bench is None:
            self.objects = [self._splash]
        else:
            header = Header(self.new_link(), list(PAGES), self._downloads)
            self._slots = {name: theme.column() for name in PAGES}
            self._show_page()
            stack = theme.column()
            stack.param.update(objects=list(self._slots.values()), styles=_STACK)
            self.objects = [header.layout, stack]

    def open(self, source: OpenRequest) -> None:
        """Show progress, then the table, or why it cannot be opened."""
        self.close()
        self._source, shared = source, open_projects.opening(source, self._holder)
        if shared.result is not None:
            self._show(shared.result)
            return
        self.objects = [self._splash]
        self._opening = job = Job("Opening", partial(open_projects.wait_for, shared))
        job.param.watch(lambda _: self.tab.soon(partial(self._follow, job, shared)), "version")
        self._follow(job, shared)
        job.start()

    def close(self) -> None:
        if self._opening is not None:
            self._opening.cancel()
        self._opening, self._slots, self._pages = None, {}, {}
        super().close()

    def leave(self) -> None:
        super().leave()
        open_projects.release(self._holder)

    def _request(self, source: OpenRequest) -> None:
        """Text may have come from the browser, so it can name a demo but never a file."""
        if isinstance(source[0], Path) or source[0] in DEMOS:
            self.tab.soon(partial(self.open, source))
        else:
            self.tab.say(f"There is no demo called {source[0]!r}.", failed=True)

    def _follow(self, job: Job, shared: Job) -> None:
        if job is not self._opening:
            return
        if not job.done:
            parts = [tag("h2", job.step or "Opening"), tag("progress", value=job.share)]
            if self._show_preview(shared.preview):
                note = f"You can brush {PREVIEW_ROWS:,} random rows until the whole table is ready."
                parts = [tag("h2", "Preview"), hint(note), *parts, self._back(self._over_preview)]
                self._over_preview.show(line(*parts, class_="heading"))
                return
        elif isinstance(job.error, AmbiguityError):
            self.objects = [self._splash]
            title = f"How is {Path(self._source[0]).name} to be read?"
            parts = [tag("h2", title), ask_with(self._splash, job.error, self._answer)]
        elif job.error is not None:
            self.objects = [self._splash]
            demos = (button(name, self._splash.bind(self._open_demo, name)) for name in DEMOS)
            parts = [
                tag("h2", "This table cannot be opened"),
                tag("p", why_not_opened(job.error, self._source), class_="error"),
                line("Or try a demo:", *demos),
            ]
        else:
            self._show(job.result)
            return
        back = self._back(self._splash)
        self._splash.show(tag("div", *parts, back, class_="centred", role="status"))

    def _back(self, html: Html) -> Markup:
        if self.bench is None:
            return Markup()
        return button(f"Back to {self.bench.table.name}", html.bind(self._go_back))

    def _show_preview(self, preview: Project | None) -> bool:
        """Show the preview if there is one, and return whether one is on show."""
        if preview is not None and self._over_preview not in self.objects:
            page = view_class(PAGES["Explore"])
            sample = SinglePane(Workspace(preview), page, sizing_mode="stretch_both", styles=_STACK)
            self.objects = [self._over_preview, sample]
        return self._over_preview in self.objects

    def _show(self, project: Project) -> None:
        if self.bench is None or self.bench.project is not project:
            self.bench = Workspace(project, author=self.author)
            self.tab.say(" ".join(project.notes))
        if project.saver.path is not None:
            self.tab.opened[project.saver.path] = project.table.name
        open_projects.release(self._holder, keep=project)
        self.build()

    def _open_demo(self, name: str) -> None:
        self._request((name, {}))

    def _answer(self, question: AmbiguityError, title: str) -> None:
        if self._opening is not None and self._opening.error is question:
            self._opening, (file, earlier) = None, self._source
            self.tab.soon(partial(self.open, (file, earlier | question.answers[title])))

    def _go_back(self) -> None:
        if self.bench is not None:
            self.tab.soon(partial(self._show, self.bench.project))

    def _show_page(self) -> None:
        name = self.tab.page
        if not self._links or name not in PAGES:
            return
        for other, link in self._pages.items():
            link.show(other == name)
        if name not in self._pages:
            self._pages[name] = link = self.new_link()
            page = view_class(PAGES[name])(link).layout
            page.styles = page.styles | {"min-height": _LEGIBLE_HEIGHT}
            self._slots[name].objects = [page]
        for other, slot in self._slots.items():
            shown = "visible" if other == name else "hidden"
            slot.styles = _SLOT | {"visibility": shown, "content-visibility": shown}
