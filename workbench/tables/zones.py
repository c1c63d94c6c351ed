"""Time zones. The hour of the day is scored, so new rows are put on the fitted table's clock."""

from collections import defaultdict
from datetime import UTC
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from workbench.tables.dates import STAMP

_MOST_TRIED_INSTANTS = 100
_MOST_OFFSETS = 3


def on_clock_of(zone: str | None, clocks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The times as a clock in `zone` shows them. One with no offset is taken to be on it."""
    known = ~np.isnan(offsets) & ~np.isnat(clocks)
    if zone is None or not known.any():
        return clocks
    moved = clocks.copy()
    instants = _instants(clocks[known], offsets[known])
    moved[known] = instants.tz_convert(zone).tz_localize(None).to_numpy(STAMP)
    return moved


def find_zone(clocks: np.ndarray, offsets: np.ndarray) -> str | None:
    """A zone whose clock shows these times as they are written, or None.

    Times from many places have none. Each then keeps its own clock, which says more about it.
    """
    known = ~np.isnan(offsets) & ~np.isnat(clocks)
    clocks, offsets = clocks[known], offsets[known]
    if not len(met := np.unique(offsets)) or len(met) > _MOST_OFFSETS:
        return None
    if len(met) == 1:
        hours, minutes = divmod(abs(int(met[0])), 60)
        return f"{'-' if met[0] < 0 else '+'}{hours:02}:{minutes:02}" if met[0] else "UTC"
    zone = _zone_with_summer_time(_instants(clocks, offsets), offsets)
    return zone if zone and (on_clock_of(zone, clocks, offsets) == clocks).all() else None


def _instants(clocks: np.ndarray, offsets: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(clocks - offsets.astype("timedelta64[m]"), tz=UTC)


def _zone_with_summer_time(instants: pd.DatetimeIndex, offsets: np.ndarray) -> str | None:
    """Of the zones that change their clocks when these times do, one with the commonest rule."""
    by_time = instants.argsort()
    changes = np.flatnonzero(np.diff(offsets[by_time]))[:_MOST_TRIED_INSTANTS]
    tried = by_time[[0, *changes, *(changes + 1), -1]]
    if not 1900 < instants.min().year <= instants.max().year < 9000:
        return None
    seen = instants[tried].to_pydatetime()
    next_year = pd.date_range(instants.max(), periods=53, freq="7D").to_pydatetime()
    by_rule = defaultdict(list)
    for name in sorted(name for name in available_timezones() if "/" in name):
        zone = ZoneInfo(name)
        ahead = (each.astimezone(zone).utcoffset().total_seconds() / 60 for each in seen)
        if all(minutes == offset for minutes, offset in zip(ahead, offsets[tried], strict=True)):
            by_rule[tuple(each.astimezone(zone).utcoffset() for each in next_year)].append(name)
    return max(by_rule.values(), key=len)[0] if by_rule else None
