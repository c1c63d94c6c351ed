"""Time zones. The hour of the day is scored, so new rows are put on the fitted table's clock."""

from collections import defaultdict
from datetime import UTC
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from workbench.tables.values.dates import STAMP

_MOST_TRIED_INSTANTS, _SPREAD_INSTANTS = 100, 25
_MOST_OFFSETS = 3


def on_clock_of(
    zone: str | None, clocks: np.ndarray, offsets: np.ndarray, local_zone: str | None = None
) -> np.ndarray:
    """The times as a clock in `zone` shows them.

    A time with no offset stays as it is written, and so does one on the clock of `local_zone`.
    """
    known = _with_offsets(clocks, offsets)
    if zone is None or not known.any():
        return clocks
    moved, instants = clocks.copy(), _instants(clocks[known], offsets[known])
    moved[known] = _wall_clock(instants, zone)
    if local_zone is not None:
        local = np.flatnonzero(known)[_wall_clock(instants, local_zone) == clocks[known]]
        moved[local] = clocks[local]
    return moved


def clocks_and_offsets(stamps: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Timestamps as their wall clock and their minutes ahead of UTC, or NaN without a zone."""
    clocks = stamps.dt.tz_localize(None).to_numpy(STAMP)
    if stamps.dt.tz is None:
        return clocks, np.full(len(clocks), np.nan)
    return clocks, (clocks - stamps.dt.tz_convert(None).to_numpy(STAMP)) / np.timedelta64(1, "m")


def find_local_zone(clocks: np.ndarray, offsets: np.ndarray) -> str | None:
    """For times with one offset, the zone with summer time that they may well come from.

    February's +01:00 does not prove that April's +02:00 is another place.
    """
    known = _with_offsets(clocks, offsets)
    if len(np.unique(offsets[known])) != 1:
        return None
    return _zone_with_summer_time(_instants(clocks[known], offsets[known]), offsets[known])


def find_zone(clocks: np.ndarray, offsets: np.ndarray) -> str | None:
    """A zone whose clock shows these times as they are written, or None.

    Times from many places have none. Each then keeps its own clock, which says more about it.
    """
    known = _with_offsets(clocks, offsets)
    clocks, offsets = clocks[known], offsets[known]
    if not len(met := np.unique(offsets)) or len(met) > _MOST_OFFSETS:
        return None
    if len(met) == 1:
        hours, minutes = divmod(abs(int(met[0])), 60)
        return f"{'-' if met[0] < 0 else '+'}{hours:02}:{minutes:02}" if met[0] else "UTC"
    zone = _zone_with_summer_time(_instants(clocks, offsets), offsets)
    return zone if zone and (on_clock_of(zone, clocks, offsets) == clocks).all() else None


def _with_offsets(clocks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return ~np.isnan(offsets) & ~np.isnat(clocks)


@cache
def _zones() -> dict[str, ZoneInfo]:
    """Listing them walks the disk, and ZoneInfo itself keeps only a few."""
    return {name: ZoneInfo(name) for name in sorted(available_timezones()) if "/" in name}


def _wall_clock(instants: pd.DatetimeIndex, zone: str) -> np.ndarray:
    return instants.tz_convert(zone).tz_localize(None).to_numpy(STAMP)


def _instants(clocks: np.ndarray, offsets: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(clocks - np.rint(60 * offsets).astype("timedelta64[s]"), tz=UTC)


def _zone_with_summer_time(instants: pd.DatetimeIndex, offsets: np.ndarray) -> str | None:
    """Of the zones that change their clocks when these times do, one with the commonest rule."""
    by_time = instants.argsort()
    changes = np.flatnonzero(np.diff(offsets[by_time]))[:_MOST_TRIED_INSTANTS]
    spread = np.linspace(0, len(by_time) - 1, _SPREAD_INSTANTS).astype(int)
    tried = by_time[[*spread, *changes, *(changes + 1)]]
    if not 1900 < instants.min().year <= instants.max().year < 9000:
        return None
    seen = instants[tried].to_pydatetime()
    next_year = pd.date_range(instants.max(), periods=53, freq="7D").to_pydatetime()
    by_rule = defaultdict(list)
    for name, zone in _zones().items():
        ahead = (each.astimezone(zone).utcoffset().total_seconds() / 60 for each in seen)
        if all(minutes == offset for minutes, offset in zip(ahead, offsets[tried], strict=True)):
            by_rule[tuple(each.astimezone(zone).utcoffset() for each in next_year)].append(name)
    # A zone that has since given up summer time still explains the changes that were seen.
    fitting = [names for rule, names in by_rule.items() if len(set(rule)) > 1 or len(changes)]
    return max(fitting, key=len)[0] if fitting else None
