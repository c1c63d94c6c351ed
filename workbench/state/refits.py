"""A project's queue of refits."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from workbench.progress import Progress
from workbench.state.jobs import Job
from workbench.state.store import State, Store


@dataclass(frozen=True, eq=False)
class _Queue:
    waiting: dict[Hashable, Job] = field(default_factory=dict)
    newest: Job | None = None


class Refits(State[_Queue]):
    """Runs refits one after another. `version` goes up as any of them starts, moves or ends."""

    def __init__(self) -> None:
        super().__init__(Store(_Queue()))

    @property
    def newest(self) -> Job | None:
        return self.store.now.newest

    @property
    def running(self) -> Job | None:
        jobs = self.store.now.waiting.values()
        return next((job for job in jobs if not job.done and not job.cancelled), None)

    def submit(self, title: str, subject: Hashable, work: Callable[[Progress], None]) -> Job:
        """Queue `work`, and cancel any earlier work on the same `subject`."""

        def enqueue(queue: _Queue) -> _Queue:
            waiting = {key: job for key, job in queue.waiting.items() if not job.done}
            if subject in waiting:
                waiting[subject].cancel()
            job = Job(title, work, after=queue.newest)
            job.param.watch(self._announce_progress, "version")
            return _Queue(waiting | {subject: job}, job.start())

        job = self.store.commit(enqueue).newest
        assert job is not None
        return job

    def cancel(self) -> None:
        """Stop every refit that is running or waiting."""
        for job in self.store.now.waiting.values():
            job.cancel()

    def _announce_progress(self, _event: object) -> None:
        self.store.commit(lambda queue: _Queue(queue.waiting, queue.newest))
