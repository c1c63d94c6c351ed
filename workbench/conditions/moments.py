"""Dates and times of day as the values of conditions. Times of day are held on 1 January 1970."""

import re
from numbers import Number
from typing import Any

import pandas as pd

from workbench.errors import WorkbenchError

CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?i: ?[ap]m\b)?"
DAY_START, DAY_END = pd.Timestamp("1970-01-01"), pd.Timestamp("1970-01-02")


def moment(value: Any, cells: pd.Series) -> pd.Timestamp:
    """Return a value as a moment to compare with the cells, in their zone unless it names one."""
    if value is None or isinstance(value, Number):
        raise TypeError(f"{value!r} is not a date.")
    stamp = pd.Timestamp(with_day(value, cells))
    if stamp.tz is not None and cells.dt.tz is not None:
        return stamp
    return stamp.tz_localize(cells.dt.tz)


def with_day(value: Any, cells: pd.Series) -> Any:
    """Put a time such as "08:30" on the day of the cells. Any other value is returned as it is."""
    if not re.fullmatch(CLOCK, clock := str(value).strip()):
        return value
    if not are_times_of_day(cells):
        raise WorkbenchError(f"{cells.name!r} holds dates, so {value!r} needs a date before it.")
    if clock in ("24:00", "24:00:00"):
        return DAY_END
    try:
        return pd.Timestamp(f"{DAY_START.date()} {clock}")
    except ValueError:
        raise WorkbenchError(f"{value!r} is not a time of day.") from None


def are_times_of_day(cells: pd.Series) -> bool:
    return cells.dt.tz is None and not (cells.min() < DAY_START or cells.max() > DAY_END)
