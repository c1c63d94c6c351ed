"""Carries changes of state to the panes of one page, through HoloViews streams."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any

import numpy as np
import param
from holoviews.streams import Stream

from workbench.ensembles import combine
from workbench.errors import WorkbenchError
from workbench.state.jobs import Job
from workbench.state.part import Part
from workbench.state.ranking import Ranking
from workbench.state.workbench import Workbench
from workbench.views.raster import ColourScale
from workbench.views.tab import Tab

# Up to here a new ranking is quicker than a second repaint; above, it is computed on a worker.
INLINE_RANKING_ROWS = 20_000


class Change(Stream):
    """Fires when one piece of state has changed. Panes then read the state itself."""

    version = param.Integer(0)


class Link:
    """The streams of one page. While it is hidden they stay quiet, and catch up when it shows.

    Topics: "ensemble", "labels", "weights", "rules", "selection" and "review" follow those parts of
    the Workbench. "ranking" fires when `ranking` has been replaced, "job" as a refit progresses,
    and "saved" when work becomes saved or unsaved.
    """

    def __init__(self, bench: Workbench, tab: Tab | None = None) -> None:
        self.bench, self.tab = bench, tab or Tab()
        self.table = bench.table  # a page is built for one table; the app rebuilds it for the next
        self.ranking: Ranking = bench.ranker.current()
        self._visible, self._closed = True, False
        self._stale: set[str] = set()
        self._repaints = 0
        self._lock = threading.Lock()
        self._rebuild: Callable[[], None] = lambda: None
        self._ranking_job: Job | None = None
        self._closers: list[Callable[[], None]] = []
        self._colouring: tuple[object, np.ndarray, ColourScale] | None = None
        parts: dict[str, Part] = {
            "ensemble": bench.ensemble,
            "labels": bench.labels,
            "weights": bench.weights,
            "rules": bench.rules,
            "selection": bench.selection,
            "review": bench.review,
            "ranking": bench.ranker,
        }
        self.streams = {topic: Change() for topic in (*parts, "job", "saved")}
        for topic, part in parts.items():
            self.watch(part, "version", topic)
        self.watch(bench.ensemble, ["job", "job_version"], "job")
        self.watch(bench.project.writer, "saved", "saved")

    def colouring(self) -> tuple[np.ndarray, ColourScale]:
        """What rows are coloured by: the selected components' mean score, or else the ranking's."""
        now, chosen = self.ranking, self.bench.selection.components
        if self._colouring is None or self._colouring[0] != (now, *chosen):
            weights = np.isin(now.fit.ids, chosen).astype(float)
            total = weights.sum()
            scores = combine(now.fit.scores, weights / total) if total else now.scores
            self._colouring = (now, *chosen), scores.astype(np.float32), ColourScale.of(scores)
        return self._colouring[1:]

    def watch(self, owner: param.Parameterized, names: str | list[str], topic: str) -> None:
        """Fire `topic`, which may be a new one, when parameters of `owner` change."""
        self.streams.setdefault(topic, Change())
        watcher = owner.param.watch(lambda *_: self.touch(topic), names)
        self._closers.append(partial(owner.param.unwatch, watcher))

    def on(self, repaint: Callable[[], None], *topics: str) -> None:
        """Call `repaint` now, and once for each gesture that changes any of the topics."""

        def subscriber(**_: object) -> None:
            repaint()

        for topic in topics:
            self.streams.setdefault(topic, Change()).add_subscriber(subscriber)
        repaint()

    def on_new_table(self, rebuild: Callable[[], None]) -> None:
        """Call `rebuild`, in place of any repaint, when the project's table is replaced."""
        self._rebuild = rebuild

    def touch(self, topic: str) -> None:
        """Have the panes of `topic` repaint. Any thread may call this."""
        with self._lock:
            first = not self._stale
            self._stale.add(topic)
        if first and self._visible and not self._closed:
            self.tab.soon(self._repaint)

    def gesture(self, action: Callable[..., Any]) -> Callable[..., bool]:
        """Wrap a callback, so that a user's mistake becomes a message in the header, and False."""

        @wraps(action)
        def attempt(*args: Any) -> bool:
            if self.bench.table is self.table:  # else the click is on a page about to be rebuilt
                with self.reporting():
                    action(*args)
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
        if visible and self._stale:
            self._repaint()

    def close(self) -> None:
        """Let go of the shared state, which would otherwise keep this page alive."""
        self._closed = True
        while self._closers:
            self._closers.pop()()
        for stream in self.streams.values():
            stream.clear()

    def _repaint(self) -> None:
        if self._closed or not self._visible:
            return
        if self.bench.table is not self.table:
            self._rebuild()
            return
        with self._lock:
            topics, self._stale = self._stale, set()
        if "ranking" in topics and not self._take_ranking():
            topics.remove("ranking")
        streams = [stream for topic, stream in self.streams.items() if topic in topics]
        self._repaints += 1  # one count for all: streams that fire together must agree
        for stream in streams:
            stream.update(version=self._repaints)
        Stream.trigger(streams)

    def _take_ranking(self) -> bool:
        """Take the newest ranking if that is quick; else have it computed, and come back."""
        ranker = self.bench.ranker
        if ranker.fresh or len(self.table.frame) <= INLINE_RANKING_ROWS or not self.tab.live:
            ranking = ranker.current()
        else:
            if self._ranking_job is None or self._ranking_job.done:
                self._ranking_job = self.background(ranker.current, lambda _: self.touch("ranking"))
            ranking = ranker.latest or self.ranking  # labels may come faster than rankings
        changed = ranking is not self.ranking and ranking.fit.table is self.table
        if changed:
            self.ranking = ranking
        return changed
