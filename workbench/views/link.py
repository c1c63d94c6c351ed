"""Carries changes of state to the panes of one page, through HoloViews streams."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
import param
from holoviews.streams import Stream

from workbench.ensembles import combine
from workbench.errors import WorkbenchError
from workbench.state.jobs import Job
from workbench.state.ranking import Ranking
from workbench.state.workspace import Workspace
from workbench.views.raster import ColourScale
from workbench.views.tab import Tab

# Up to here a new ranking is quicker than a second repaint; above, it is computed on a worker.
INLINE_RANKING_ROWS = 20_000

Dependency: TypeAlias = param.Parameter | param.Parameterized
"""A parameter; or an object, which stands for its `version`, or else for all its parameters."""


class Change(Stream):
    """Fires after parameters have changed. It carries a count, and its users read the state.

    HoloViews hashes only a sample of a large array, and would miss a change to one row.
    """

    version = param.Integer(0)


class Link(param.Parameterized):
    """Makes one page's streams, and fires those that a gesture affects together, on the tab's turn.

    While the page is hidden they stay quiet, and they catch up when it shows.
    """

    ranking: Ranking = param.Parameter(doc="The ranking on show, which may lag behind the labels.")  # type: ignore[assignment]

    def __init__(self, bench: Workspace, tab: Tab | None = None) -> None:
        super().__init__(ranking=bench.ranker.current())
        self.bench, self.tab = bench, tab or Tab()
        self.table = bench.table  # a page is built for one table; the app rebuilds it for the next
        self._visible, self._closed, self._scheduled = True, False, False
        self._streams: list[Stream] = []
        self._stale: dict[Stream, bool] = {}  # oldest first, with whether each is slow
        self._repaints = 0
        self._rebuild: Callable[[], None] = lambda: None
        self._ranking_job: Job | None = None
        self._closers: list[Callable[[], None]] = []
        self._colouring: tuple[object, np.ndarray, ColourScale] | None = None
        self._listen(bench.ranker, lambda *_: self._schedule())

    def stream(self, *dependencies: Dependency, slow: bool = False) -> Stream:
        """Return a stream that fires once for each gesture that changes any of the dependencies.

        On a large table each `slow` one ends a turn, so that the browser paints a figure while
        Python computes the next.
        """
        self._streams.append(stream := Change())

        def mark(*_: object) -> None:
            self._stale[stream] = slow
            self._schedule()

        for dependency in dependencies:
            self._listen(dependency, mark)
        return stream

    def on(self, repaint: Callable[[], None], *dependencies: Dependency) -> None:
        """Call `repaint` now, and once for each gesture that changes any of the dependencies."""
        self.stream(*dependencies).add_subscriber(lambda **_: repaint())
        repaint()

    def on_new_table(self, rebuild: Callable[[], None]) -> None:
        """Call `rebuild`, in place of any repaint, when the project's table is replaced."""
        self._rebuild = rebuild

    def colouring(self) -> tuple[np.ndarray, ColourScale]:
        """Return the scores that colour the rows: the selected components', or the ranking's."""
        now, chosen = self.ranking, self.bench.selection.components
        if self._colouring is None or self._colouring[0] != (now, *chosen):
            weights = np.isin(now.fit.ids, chosen).astype(float)
            total = weights.sum()
            scores = combine(now.fit.scores, weights / total) if total else now.scores
            self._colouring = (now, *chosen), scores.astype(np.float32), ColourScale.of(scores)
        return self._colouring[1:]

    def gesture(self, action: Callable[..., Any]) -> Callable[..., bool]:
        """Wrap a callback, so that a user's mistake becomes a message in the header, and False."""

        @wraps(action)
        def attempt(*args: Any, **keywords: Any) -> bool:
            if self.bench.table is self.table:  # else the click is on a page about to be rebuilt
                with self.reporting():
                    action(*args, **keywords)
                    return True
            return False

        return attempt

    @contextmanager
    def reporting(self) -> Iterator[None]:
        self.tab.say("")
        try:
            yield
        except WorkbenchError as error:
            self.tab.say(str(error), failed=True)

    def background(self, work: Callable[[], Any], then: Callable[[Any], None]) -> Job:
        """Run slow `work` off the event loop, and repaint with `then(result)` when it ends."""
        job = Job("Working", lambda _: work())

        def deliver() -> None:
            if self._closed or job.cancelled or self.bench.table is not self.table:
                return
            if job.error is not None:
                self.tab.say(str(job.error), failed=True)
            else:
                then(job.result)

        job.param.watch(lambda _: self.tab.soon(deliver), "done")
        return job.start()

    def show(self, visible: bool) -> None:
        self._visible = visible
        if self._scheduled:
            self._repaint()

    def close(self) -> None:
        """Let go of the shared state, which would otherwise keep this page alive."""
        self._closed = True
        while self._closers:
            self._closers.pop()()
        for stream in self._streams:
            stream.clear()

    def _listen(self, dependency: Any, callback: Callable[..., None]) -> None:
        if self._closed:
            return
        if isinstance(dependency, param.Parameter):
            owner, names = dependency.owner, [dependency.name]
        else:
            owner = dependency
            names = ["version"] if "version" in owner.param else list(owner.param)
        self._closers.append(partial(owner.param.unwatch, owner.param.watch(callback, names)))

    def _schedule(self) -> None:
        """Ask for a turn to repaint. Any thread may call this."""
        if not self._scheduled and not self._closed:
            self._scheduled = True
            self.tab.soon(self._repaint)

    def _repaint(self) -> None:
        if self._closed or not self._visible:
            return
        if self.bench.table is not self.table:
            self._scheduled = False
            self._rebuild()
            return
        # A ranking is taken twice: first without scheduling another turn for the streams that it
        # marks, then for a change that came from another thread in between.
        self._take_ranking()
        self._scheduled = False
        self._take_ranking()
        streams, paced = [], self.tab.served and len(self.table) > INLINE_RANKING_ROWS
        for stream in list(self._stale):
            streams.append(stream)
            if self._stale.pop(stream) and paced and self._stale:
                self.tab.after_sending(self._schedule)
                break
        self._repaints += 1  # one count for all: streams that fire together must agree
        for stream in streams:
            stream.update(version=self._repaints)
        Stream.trigger(streams)

    def _take_ranking(self) -> None:
        """Take the newest ranking if that is quick; else have it computed, and come back."""
        now = self.bench.project.now
        if now.knows("ranking") or len(self.table) <= INLINE_RANKING_ROWS or not self.tab.live:
            self._show_ranking(now.ranking)
        elif self._ranking_job is None or self._ranking_job.error is not None:
            self._ranking_job = self.background(self.bench.ranker.current, self._ranked)

    def _ranked(self, ranking: Ranking) -> None:
        self._ranking_job = None
        if not self.bench.ranker.fresh:  # labels may come faster than rankings
            self._show_ranking(ranking)
        self._schedule()

    def _show_ranking(self, ranking: Ranking) -> None:
        if ranking is not self.ranking and ranking.fit.table is self.table:
            self.ranking = ranking
