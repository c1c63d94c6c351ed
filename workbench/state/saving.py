"""Keeping a project in its file: on request, or with every change."""

import atexit
import logging
import os
import threading
import weakref
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import param

from workbench.errors import WorkbenchError
from workbench.serialised import Serialised
from workbench.state.snapshot import Snapshot
from workbench.state.snapshot_parts import rules_part, to_parts
from workbench.state.store import Store
from workbench.storage import (
    CURRENT,
    VERSION,
    Lock,
    ProjectFile,
    Readers,
    check_loses_nothing,
    write_project,
)
from workbench.writing import check_writable

log = logging.getLogger(__name__)

SETTLE_SECONDS = 2.0


class Saver(param.Parameterized):
    """Knows a project's file, and which revision of it the project has seen.

    While it saves automatically, each change is on the disk before it takes effect. What is learnt
    from the changes follows once they pause, since it takes longer and can be learnt again.
    """

    saved = param.Boolean(False, doc="Whether everything so far is in a project file.")

    def __init__(self, store: Store[Snapshot]) -> None:
        super().__init__()
        self.path: Path | None = None
        self._store = store
        self._written: weakref.ref[Snapshot] | None = None
        self._revisions: dict[Path, str] = {}
        self._file: ProjectFile | None = None
        self._readers = Readers().narrowed_to(store.now.table.path)
        self._held = ExitStack()
        self._timer: threading.Timer | None = None
        weakref.finalize(self, self._held.close).atexit = False  # type: ignore[misc]
        store.listen(self._tell_if_saved)

    @property
    def automatic(self) -> bool:
        return self._file is not None

    @property
    def revision(self) -> str:
        """The revision of the file at `path` when the project last read or wrote it."""
        return self._revisions[self.path] if self.path else ""

    def save(
        self, path: str | Path | None = None, *, overwrite: bool = False, automatic: bool = False
    ) -> Path:
        if (path := self.path if path is None else path) is None:
            raise WorkbenchError('Name the file to save to, as in save("claims.workbench").')
        target = check_writable(path, self._store.now.table.path if overwrite else None)
        if self.automatic and target == self.path:
            self.settle()
            return target
        with ExitStack() as held:
            held.enter_context(closing(Lock(target)))
            with self._store.write_lock:  # readers go on; only changes wait
                now = self._store.now
                parts = to_parts(now) | {CURRENT: now.model.serialise()}
                if not overwrite:
                    check_loses_nothing(target, parts, self._revisions.get(target))
                self._revisions[target] = revision = write_project(target, parts, self._look())
                if automatic or not self.automatic:  # else this is only a copy
                    self._adopt(target, revision, held if automatic else None)
        self._tell_if_saved()
        return target

    def opened(self, path: Path, revision: str, locked: ExitStack | None) -> None:
        """Note the file that the project came from. Given its lock, save each change to it."""
        self._adopt(path, revision, locked)
        self._tell_if_saved()

    def settle(self) -> None:
        """Store what has been learnt, so that loading and scoring need not learn it again."""
        while self.automatic:
            now = self._store.now
            learnt = {"rules": rules_part(now), CURRENT: now.model.serialise()}
            with self._store.write_lock:
                if self._store.now is now and self.automatic and self.path is not None:
                    self._write(learnt)
                    self._look().restrict(self.path)
                    self._cancel_timer()
                    return

    def settle_soon(self) -> None:
        self._cancel_timer()
        self._timer = threading.Timer(SETTLE_SECONDS, self._settle_quietly)
        self._timer.daemon = True
        self._timer.start()

    def close(self) -> None:
        """Stop saving automatically, and let another process open the file."""
        if self._timer is not None:
            self._settle_quietly()
        with self._store.write_lock:
            self._cancel_timer()
            self._file = self._store.persist = None
            self._held.close()

    def _adopt(self, path: Path, revision: str, locked: ExitStack | None) -> None:
        self.path, self._revisions[path] = path, revision
        if locked is not None:
            self._look().restrict(path)  # the table may have been made private since
            file = locked.enter_context(closing(ProjectFile(path)))
            self._held.close()
            self._held.push(locked.pop_all())
            self._file, self._store.persist = file, self._persist
            _automatic.add(self)
        self._readers = self._readers.narrowed_to(path)
        self._written = weakref.ref(self._store.now)

    def _tell_if_saved(self) -> None:
        written = self._written and self._written()
        self.saved = self.automatic or written is self._store.now

    def _look(self) -> Readers:
        """Return who may read a file of this project: only those who can read all its sources."""
        self._readers = self._readers.narrowed_to(self.path).narrowed_to(self._store.now.table.path)
        return self._readers

    def _persist(self, before: Snapshot, after: Snapshot) -> None:
        parts = to_parts(after, since=before)
        only_frozen = bool(parts) and all(name.startswith(VERSION) for name in parts)
        self._write(parts if only_frozen else {**parts, CURRENT: None})
        self._written = weakref.ref(after)
        self.settle_soon()

    def _write(self, parts: Mapping[str, Serialised | None]) -> None:
        assert self.path is not None and self._file is not None
        if not self.path.exists():  # deleted or moved, so that memory holds the only copy
            whole = to_parts(self._store.now)
            self._revisions[self.path] = write_project(self.path, whole, self._look())
            self._file = self._held.enter_context(closing(ProjectFile(self.path)))
        with self._file.writing():
            if self._file.revision != self.revision:
                raise WorkbenchError(f"Another program has changed {self.path}: open it again.")
            self._file.put(parts)
            revision = self._file.revision if parts.get(CURRENT) else self._file.revise()
        self._revisions[self.path] = revision

    def _settle_quietly(self) -> None:
        try:
            self.settle()
        except WorkbenchError as error:
            log.warning("All work is saved, but the scores that follow from it are not. %s", error)

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None


_automatic: weakref.WeakSet[Saver] = weakref.WeakSet()


@atexit.register
def _close_at_exit() -> None:
    for saver in list(_automatic):
        os.environ["WORKBENCH_THREADS"] = "1"  # no thread can be started any more
        saver.close()
