"""Values that are computed from a snapshot once, and kept for as long as their inputs stay."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from workbench.state.store import differ

Value = TypeVar("Value")


class Cell:
    """Holds one derived value. A thread that wants it while another computes it waits for that."""

    def __init__(self, value: Any = None) -> None:
        self.value = value
        self.computing = threading.Lock()


class Derived(Generic[Value]):
    """A cached property whose value lives in its owner's `cells`."""

    def __init__(self, compute: Callable[[Any], Value], inputs: tuple[str, ...]) -> None:
        self.compute, self.inputs, self.__doc__ = compute, inputs, compute.__doc__

    def __get__(self, snapshot: Any, owner: Any = None) -> Value:
        cell = snapshot.cells.setdefault(self.compute.__name__, Cell())
        with cell.computing:
            if cell.value is None:
                cell.value = self.compute(snapshot)
            return cell.value


def derived(*inputs: str) -> Callable[[Callable[[Any], Value]], Derived[Value]]:
    """Declare a Derived property that depends only on these dotted attributes."""
    return lambda compute: Derived(compute, inputs)


def share_cells(before: Any, after: Any) -> None:
    """Let `after` use every value of `before` whose inputs are the same, computed yet or not."""
    for name, member in vars(type(before)).items():
        if isinstance(member, Derived) and not differ(before, after, member.inputs):
            after.cells[name] = before.cells.setdefault(name, Cell())
