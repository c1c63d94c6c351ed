"""What the state classes have in common."""

import threading
import weakref
from collections.abc import Callable

import param

from workbench.serialised import Serialised


class Part(param.Parameterized):
    """A piece of state that announces each change by counting it.

    Streams carry the count and never the data: HoloViews hashes only a sample of a large array,
    and would miss a change to one row.
    """

    version = param.Integer(0, doc="Goes up with every change.")

    def announce(self) -> None:
        self.version += 1

    def follow(self, other: "Part", method: Callable[[], None]) -> None:
        """Call `method`, one of ours, when `other` changes, without `other` keeping us alive."""
        reference = weakref.WeakMethod(method)

        def relay(_event: object) -> None:
            if (alive := reference()) is None:
                other.param.unwatch(watcher)
            else:
                alive()

        watcher = other.param.watch(relay, "version")


class Writer(param.Parameterized):
    """The one way in for changes to a project. Hold `lock`, `record` the change, then apply it."""

    saved = param.Boolean(False, doc="Whether everything so far is in a project file.")

    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.RLock()
        self.edits = 0
        self.store: Callable[[str, Serialised], None] | None = (
            None  # set while saving automatically
        )

    def record(self, part: str, change: Callable[[], Serialised]) -> None:
        """Note a change before it takes effect. If this raises, the change must not be made."""
        if self.store is not None:
            self.store(part, change())
        self.edits += 1
        self.saved = self.store is not None
