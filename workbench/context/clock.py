"""The time of each row: finding it, reading it, and saying spans of it in words."""

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.tables import Table
from workbench.tables.frames import index_name
from workbench.tables.notes import quoted

SECOND = 1_000_000
"""Times are counted in microseconds."""
UNITS = {"second": SECOND, "minute": 60 * SECOND, "hour": 3600 * SECOND, "day": 86_400 * SECOND}


def find_time(table: Table) -> list[str]:
    """Return the column of dates that orders the rows, and then any column of their clock times.

    Of several, it is the one that the rows follow most closely, or else the latest: the day of a
    claim, and not a date of birth. A frame's index counts as a column.
    """
    frame, chosen = table.frame, table.options.get("time")
    kinds = {x.name: x.kind for x in table.reading.columns if x.role == "datetime"}
    dates = [name for name, kind in kinds.items() if kind == "date" and frame[name].count()]
    if chosen is False:
        return []
    if chosen in kinds:
        dates = [chosen]
    elif isinstance(frame.index, pd.DatetimeIndex) and index_name(frame.index) not in frame:
        return [index_name(frame.index)]
    if not dates:
        return []
    date = dates[0] if len(dates) == 1 else max(dates, key=lambda name: _claim(frame[name]))
    clocks = [name for name, kind in kinds.items() if kind == "time" and name != date]
    has_clock = clocks and (frame[date].dt.normalize() < frame[date]).any()
    return [date] if has_clock else [date, *clocks[:1]]


def _claim(dates: pd.Series) -> tuple[float, bool, pd.Timestamp]:
    in_order = (dates.diff() >= pd.Timedelta(0)).mean()
    return round(dates.notna().mean(), 1), max(in_order, 1 - in_order) > 0.9, dates.median()


def read_times(time: list[str], frame: pd.DataFrame, cells: dict[str, pd.Series]) -> np.ndarray:
    """Return each row's time as datetime64[us], on its local clock."""
    if not time:
        return np.full(len(frame), "NaT", "datetime64[us]")
    if time[0] in frame:
        dates = frame[time[0]]
    elif isinstance(frame.index, pd.DatetimeIndex) or not len(frame):
        dates = frame.index
    elif time[0] in cells:  # an index that was written to a file
        dates = cells[time[0]]
    else:
        raise UnknownNameError(
            f"The new rows lack the time: an index of times, or a column {quoted(time[0])}."
        )
    try:
        if dates.dtype.kind != "M":
            clocks = dates.astype("str").str.replace(r"(Z|[+-]\d\d:\d\d)$", "", regex=True)
            dates = pd.to_datetime(clocks, format="ISO8601")
    except ValueError:
        raise WorkbenchError(f"Write {quoted(time[0])} as in 2024-03-31 14:30.") from None
    times = pd.DatetimeIndex(dates).tz_localize(None).to_numpy("datetime64[us]")
    for clock in time[1:]:
        times = times + (frame[clock].to_numpy("datetime64[us]") - np.datetime64(0, "us"))
    return times


def unit_for(span: float) -> str:
    """Return the largest unit of which a span of microseconds holds at least one."""
    return next((name for name in reversed(UNITS) if span >= UNITS[name]), "second")


def in_words(span: float) -> str:
    """Say a span of microseconds, as in "55 minutes"."""
    unit = unit_for(span if span in UNITS.values() else span / 2)
    count = round(span / UNITS[unit], None if span >= SECOND else 3)
    return f"{count:,g} {unit}{'' if count == 1 else 's'}"
