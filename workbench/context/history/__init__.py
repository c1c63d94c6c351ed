"""The history family: a row beside the rows that came before it."""

from workbench.context.derived import Derived, Inputs
from workbench.context.history.events import find_events
from workbench.context.history.memory import HistoryColumn, Memory, Timeline
from workbench.context.history.series import Level, find_series

__all__ = ["HistoryColumn", "Level", "Memory", "find_history"]

_FEWEST_ROWS = 50


def find_history(inputs: Inputs, roles: dict[str, str]) -> list[Derived]:
    """Return the columns for readings that come at a steady pace, or else those for events."""
    rows = Timeline.of_table(inputs, roles)
    if len(rows) < _FEWEST_ROWS or rows.times[0] == rows.times[-1]:
        return []
    return [*find_series(rows, roles)] or [*find_events(rows, roles)]
