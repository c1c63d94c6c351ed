"""The whole app for one browser tab or notebook output: a header over one of five pages."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

import panel as pn

from workbench.errors import WorkbenchError
from workbench.progress import Progress
from workbench.state.jobs import Job
from workbench.state.workbench import Workbench
from workbench.tables import DEMOS
from workbench.views import theme
from workbench.views.header import Header
from workbench.views.html import Html, button, line, tag
from workbench.views.link import Link, Tab

# Imported when first shown: a hidden page does no work.
PAGES = {
    "Explore": "explore.ExplorePage",
    "Compare": "compare.ComparePage",
    "Describe": "describe.DescribePage",
    "Evaluate": "evaluate.EvaluatePage",
    "Data": "data.DataPage",
}
NOTEBOOK_HEIGHT = 900

Opener: TypeAlias = Callable[[Any, dict[str, Any], Progress], Workbench]


def open_workbench(source: Any, options: dict[str, Any], progress: Progress) -> Workbench:
    return Workbench(source, progress=progress, **options)


class App(pn.viewable.Viewer):
    """Shows `bench`. Without one it waits for `open`, which calls `opener` in the background."""

    def __init__(
        self,
        bench: Workbench | None = None,
        *,
        page: str = "Explore",
        opener: Opener = open_workbench,
    ) -> None:
        super().__init__()
        if page not in PAGES:
            raise WorkbenchError(
                f"There is no page called {page!r}. There are: {', '.join(PAGES)}."
            )
        self.tab, self.bench, self._opener = Tab(page=page), bench, opener
        self._links: list[Link] = []
        self._pages: dict[str, tuple[Link, pn.viewable.Viewable]] = {}
        self._opening: Job | None = None
        self._splash = Html(
            {"demo": lambda action: self.open(action.value), "back": lambda _: self._go_back()},
            sizing_mode="stretch_both",
        )
        height = "100vh" if self.tab.served else f"{NOTEBOOK_HEIGHT}px"
        self.layout = pn.Column(
            self._splash,
            sizing_mode="stretch_both",
            margin=0,
            styles={
                "background": theme.BACKDROP,
                "height": height,
                "min-height": "640px",
                "padding": "3px",
            },
        )
        self.tab.param.watch(lambda _: self._show_page(), "page")
        self.tab.param.watch(
            lambda event: self.open(event.new[0], **event.new[1]), "source", onlychanged=False
        )
        if self.tab.served:
            pn.state.on_session_destroyed(lambda _: self.close())
        if bench is not None:
            self._build()

    def __panel__(self) -> pn.Column:
        return self.layout

    def open(self, source: Any, **options: Any) -> None:
        """Show progress, then the table, or why it cannot be opened."""
        self.close()
        self.layout[:] = [self._splash]
        self._opening = job = Job(
            "Opening", lambda progress: self._opener(source, options, progress)
        )
        job.param.watch(lambda _: self.tab.soon(lambda: self._follow(job)), "version")
        self._follow(job)
        job.start()

    def close(self) -> None:
        self._opening = None
        self._pages = {}
        while self._links:
            self._links.pop().close()

    def _follow(self, job: Job) -> None:
        if job is not self._opening:
            return
        back = (
            [button(f"Back to {self.bench.table.name}", "back")] if self.bench is not None else []
        )
        if not job.done:
            parts = [tag("h2", job.step or "Opening"), tag("progress", value=job.share), *back]
        elif job.error is not None:
            demos = line("Or try a demo:", *(button(name, "demo", name) for name in DEMOS))
            parts = [
                tag("h2", "This table cannot be opened"),
                tag("p", str(job.error), class_="error"),
                *back,
                demos,
            ]
        else:
            self.bench = job.result
            self._build()
            return
        self._splash.show(tag("div", *parts, class_="centred", role="status"))

    def _go_back(self) -> None:
        if self._opening is not None:
            self._opening.cancel()
        self._build()

    def _build(self) -> None:
        self.close()
        link = self._link()
        header = Header(link, list(PAGES))
        link.shown.append(self.layout)
        # Pages are built for one table, so another role or filter needs them built again.
        link.on_new_table(self._build)
        self.layout[:] = [header.layout]
        self._show_page()

    def _link(self) -> Link:
        assert self.bench is not None
        self._links.append(Link(self.bench, self.tab))
        return self._links[-1]

    def _show_page(self) -> None:
        name = self.tab.page
        if not self._links or name not in PAGES:
            return
        for other, (link, layout) in self._pages.items():
            layout.visible = other == name
            link.show(other == name)
        if name not in self._pages:
            module, _, page = PAGES[name].partition(".")
            link = self._link()
            layout = theme.column(
                (1, getattr(import_module(f"workbench.views.{module}"), page)(link))
            )
            layout.styles = {"min-height": "0", "flex": "1 1 0"}
            link.shown.append(self.layout)
            self._pages[name] = (link, layout)
            self.layout.append(layout)
