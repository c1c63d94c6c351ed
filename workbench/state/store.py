"""The one way in which state changes, and the Param objects that announce it."""

import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from operator import attrgetter
from typing import Any, ClassVar, Generic, TypeVar

import param
from param.parameterized import batch_call_watchers, discard_events

Held = TypeVar("Held")
Value = TypeVar("Value")


class Store(Generic[Held]):
    """Holds an immutable value in `now`, which any thread may read without a lock."""

    def __init__(self, first: Held) -> None:
        self.now = first
        self.persist: Callable[[Held, Held], None] | None = None
        self.write_lock = threading.Lock()
        self._listeners: list[weakref.WeakMethod[Callable[[], None]]] = []

    def listen(self, method: Callable[[], None]) -> None:
        """Call `method` after each change, for as long as something else keeps its object alive."""
        self._listeners.append(weakref.WeakMethod(method, self._listeners.remove))

    def commit(
        self, change: Callable[[Held], Held], then: Callable[[Held, Held], None] | None = None
    ) -> Held:
        """Build the next value, persist it, swap it in, and tell the listeners outside the lock.

        If `change` or `persist` raises, nothing has changed. `then` is given the old value and the
        new one before any listener hears of them.
        """
        with self.write_lock:
            before = self.now
            after = change(before)
            if after is not before and self.persist is not None:
                self.persist(before, after)
            self.now = after
            if then is not None:
                then(before, after)
        with ExitStack() as listeners:  # one that raises must not silence the others
            for reference in self._listeners[::-1]:
                if (listener := reference()) is not None:
                    listeners.callback(listener)
        return after


class Content(param.Parameter[Value]):
    """Declares a read-only parameter whose value is `read(state, store.now)`. Use it to decorate.

    It is computed when it is read or watched, so a large frame that nobody asks for costs nothing.
    """

    __slots__ = ["read"]

    def __init__(self, read: Callable[[Any, Any], Value]) -> None:
        super().__init__(doc=read.__doc__)
        self.read = read

    def __get__(self, state: Any, owner: Any = None) -> Value:
        return self.default if state is None else self.read(state, state.store.now)

    def __set__(self, state: Any, value: Value) -> None:
        raise TypeError(f"{self.name} is read-only: change it with the methods beside it.")


class State(param.Parameterized, Generic[Held]):
    """A Param view of a Store. Watchers are called in order of change, with no lock held.

    `follows` names the attributes of the stored value that this view shows; by default, all of it.
    """

    version = param.Integer(0, doc="Goes up with every change.")
    follows: ClassVar[tuple[str, ...]] = ()

    def __init__(self, store: Store[Held], **params: Any) -> None:
        super().__init__(**params)
        self.store = store
        self._announced = store.now
        self._announcing = threading.Lock()
        store.listen(self._catch_up)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # Param's own would compute and print every content

    def __str__(self) -> str:
        return repr(self)

    def _catch_up(self) -> None:
        # Nobody waits here. Whoever is already announcing also takes the changes made meanwhile.
        while self._announced is not self.store.now and self._announcing.acquire(blocking=False):
            try:
                before, after = self._announced, self.store.now
                self._announced = after
                if not self.follows or differ(before, after, self.follows):
                    self._announce(before, after)
            finally:
                self._announcing.release()

    def _announce(self, before: Held, after: Held) -> None:
        with batch_call_watchers(self):
            for name, watchers in list(self.param.watchers.items()):
                if watchers.get("value") and isinstance(content := self.param[name], Content):
                    with discard_events(self):  # this only gives the event its `old`
                        param.Parameter.__set__(content, self, content.read(self, before))
                    param.Parameter.__set__(content, self, content.read(self, after))
            self.version += 1


def differ(one: object, other: object, attributes: Iterable[str]) -> bool:
    """Return whether any of the dotted attributes is a different object in the two."""
    return any(get(one) is not get(other) for get in map(attrgetter, attributes))
