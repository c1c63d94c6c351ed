"""The history of readings, such as a sensor's: their level of late, jumps, standstills and news.

Readings are measured in spreads from their own series' usual, so that all the tags of a long table
share one column. Readings of one series and time follow each other in an order fixed by their
values, and exact copies count once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from workbench.compute import kernel
from workbench.context.clock import UNITS, in_words, unit_for
from workbench.context.derived import Row, looked_up, number, with_role
from workbench.context.group import usual_values
from workbench.context.history.memory import HistoryColumn, Timeline
from workbench.features import Surprise

_FEWEST_READINGS, _MOST_ROWS_JUDGED = 40, 20_000
_MOST_WITH_NOVELTY = 3
_LATELY, _JUST_NOW = 20, 5
_CLIP = 6.0
_YOUNG = 200
_WANDERING = 8.0
_STATE_ROWS = (12, 72)
_BREAK = 200
"""A pause of this many usual steps starts a series afresh."""
_FURTHEST_BACK, _SEARCH_BUDGET = 20_000, 5e8


class _Readings(NamedTuple):
    values: np.ndarray
    times: np.ndarray
    first: np.ndarray
    """For each reading, where its series starts."""
    since_break: np.ndarray
    """For each reading, where its series was last started afresh."""

    def window(self, values: np.ndarray, rows: int, lag: int = 0) -> Any:
        """Return pandas' rolling window of the `rows` that end `lag` rows before each one."""
        ends = np.maximum(np.arange(len(values)) + 1 - lag, self.since_break)
        bounds = _Bounds(bounds=(np.maximum(ends - rows, self.since_break), ends))
        return pd.Series(values).rolling(bounds, min_periods=1)


class _Bounds(BaseIndexer):
    bounds: tuple[np.ndarray, np.ndarray]

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.bounds


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesColumn(HistoryColumn):
    """Its sources are the readings, and then the column that tells the series apart, if any."""

    step: float
    """The usual time between readings, in microseconds."""
    groups: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    def measure(self, readings: _Readings, scaled: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def compute(self, timeline: Timeline) -> np.ndarray:
        column, *key = self.sources
        runs = timeline.runs(*key)
        values, times = timeline[column][runs.order], timeline.times[runs.order]
        is_copy = np.append(False, ~(np.diff(values).astype(bool) | np.diff(times).astype(bool)))
        is_copy = is_copy[: len(values)] & (runs.first < np.arange(len(values)))
        kept = np.isfinite(values) & ~is_copy
        starts = np.diff(runs.first[kept], prepend=-1) != 0
        breaks = starts | (np.diff(times[kept], prepend=0) > _BREAK * self.step)
        places = np.arange(len(starts))
        first, since_break = (np.maximum.accumulate(places * each) for each in (starts, breaks))
        groups = _groups(timeline, key)[runs.order[kept]]
        centres, spreads = (
            looked_up(self.groups, each, groups, np.nan) for each in (self.centres, self.spreads)
        )
        scaled = ((values[kept] - centres) / spreads).clip(-1e6, 1e6)
        measured = self.measure(_Readings(values[kept], times[kept], first, since_break), scaled)
        measured = np.append(np.nan, measured)[np.cumsum(kept)]
        return timeline.spread(runs, np.where(np.isfinite(values), measured, np.nan))


@dataclass(frozen=True, eq=False, kw_only=True)
class Level(SeriesColumn):
    """The mean of the latest readings, which shows a shift that the noise hides."""

    weight: float
    wanders: bool

    @property
    def meaning(self) -> str:
        return f"the mean of the last {_LATELY} readings, in spreads above the usual"

    def measure(self, readings: _Readings, scaled: np.ndarray) -> np.ndarray:
        # Clipping keeps one spike from lifting the rows after it. Absent readings count as usual.
        return readings.window(scaled.clip(-_CLIP, _CLIP), _LATELY).sum().to_numpy() / _LATELY

    def surprise(self, values: np.ndarray) -> Surprise:
        # Neighbouring levels are much alike, so there are too few to measure each side's tail.
        scale = self.weight / max(float(np.nanstd(values)), 0.5 / _LATELY**0.5)
        return Surprise(float(np.nanmedian(values)), scale, scale)

    def sentence(self, row: Row) -> str:
        size, side = number(abs(row[self.name]), 2), "above" if row[self.name] > 0 else "below"
        return f"{self.sources[0]} has lately been {size} spreads {side} its usual"


@dataclass(frozen=True, eq=False, kw_only=True)
class Jump(SeriesColumn):
    """A reading's distance from the few before it."""

    weight: float

    @property
    def meaning(self) -> str:
        return f"the reading minus the median of the {_JUST_NOW} before it, in spreads"

    def measure(self, readings: _Readings, scaled: np.ndarray) -> np.ndarray:
        return scaled - readings.window(scaled, _JUST_NOW, lag=1).median().to_numpy()

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise.fit(values, self.weight, self.weight, least=0.05)

    def sentence(self, row: Row) -> str:
        column, verb = self.sources[0], "rose" if row[self.name] > 0 else "fell"
        size = number(abs(row[self.name]), 2)
        return f"{column} {verb} by {size} spreads to {number(row[column])}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Unchanged(SeriesColumn):
    """For how long a reading that usually moves has stood still."""

    unit: str
    repeats: float
    """The share of the readings that equal the one before by chance."""

    @property
    def meaning(self) -> str:
        return f"{self.unit}s for which {self.sources[0]} has not changed"

    def measure(self, readings: _Readings, scaled: np.ndarray) -> np.ndarray:
        places = np.arange(len(scaled))
        moves = (np.diff(readings.values, prepend=np.nan) != 0) | (readings.since_break == places)
        # Nobody knows what it did during a pause.
        moves |= np.diff(readings.times, prepend=0) > 2.5 * self.step
        began = np.maximum.accumulate(places * moves)
        return (readings.times - readings.times[began]) / UNITS[self.unit]

    def surprise(self, values: np.ndarray) -> Surprise:
        # A standstill that chance gives once in 10,000 readings is a surprise of about 3.
        steps = max(np.log(1e-4) / np.log(max(self.repeats, 1e-9)), 3.0)
        return Surprise(0.0, 0.0, 4.0, offset=steps * self.step / UNITS[self.unit])

    def sentence(self, row: Row) -> str:
        span = row[self.name] * UNITS[self.unit]
        return f"{self.sources[0]} is unchanged for {in_words(span)}" if span else ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Novelty(SeriesColumn):
    """How far a reading, with its level and spread of late, is from every earlier such state."""

    reach: int
    """How many readings are looked back over."""

    @property
    def meaning(self) -> str:
        return "the distance to the most similar earlier state of the series, in spreads"

    def measure(self, readings: _Readings, scaled: np.ndarray) -> np.ndarray:
        steady = readings.window(scaled, 3).median().to_numpy()  # one spike leaves no wake
        short, long = (readings.window(steady, rows) for rows in _STATE_ROWS)
        states = np.array([scaled, 1.5 * short.mean(), 2 * short.std(), 2 * long.mean()]).T
        states = np.ascontiguousarray(np.nan_to_num(states))
        squares = np.empty(len(states))
        _compiled_search()(states, readings.first, 2 * _STATE_ROWS[0], self.reach, squares)
        # While a series is young nearly all states are new, and so they count for less.
        age = np.arange(len(states)) - readings.first
        is_judged = np.isfinite(squares) & np.isfinite(scaled)
        return np.where(is_judged, np.sqrt(squares) * np.minimum(age / _YOUNG, 1) ** 2, np.nan)

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise.fit(values, 0.0, 1.8, least=0.1)

    def sentence(self, row: Row) -> str:
        column, size = self.sources[0], number(row[self.name], 2)
        return f"{column} is {number(row[column])}, {size} spreads from any earlier state"


@cache
def _compiled_search() -> Callable[..., None]:
    """Return the kernel. Listing a table's derived columns then needs no Numba."""
    return kernel(_nearest_earlier)


def _nearest_earlier(
    states: np.ndarray, first: np.ndarray, gap: int, reach: int, squares: np.ndarray
) -> None:
    """Write each state's least squared distance to those from `gap` to `reach` rows before it."""
    for row in range(len(states)):
        least, oldest = np.inf, row - reach if row - reach > first[row] else first[row]
        for other in range(oldest, row - gap):
            a, b = states[row, 0] - states[other, 0], states[row, 1] - states[other, 1]
            c, d = states[row, 2] - states[other, 2], states[row, 3] - states[other, 3]
            square = a * a + b * b + c * c + d * d
            least = square if square < least else least
        squares[row] = least


def find_series(timeline: Timeline, roles: dict[str, str]) -> Iterator[HistoryColumn]:
    """Yield the columns for each number, if the rows are one series or one for each tag."""
    numbers = [name for name in with_role(roles, "numeric") if name in timeline.rows]
    numbers = [name for name in numbers if timeline.rows[name].nunique() > 2]
    if not numbers or (found := _series_key(timeline, roles, numbers)) is None:
        return
    key, step = found
    fields: dict[str, dict[str, Any]] = {
        name: {"sources": [name, *key], "step": step}
        | usual_values(_groups(timeline, key), timeline[name])
        for name in numbers
    }
    wanders = {name: _wander(timeline, fields[name]) for name in numbers}
    has_novelty = len(numbers) <= _MOST_WITH_NOVELTY
    for column, shared in fields.items():
        values = _in_runs(timeline, key, timeline[column])
        # A level that wanders anyway says less by moving on, and novelty says much the same.
        weight = (0.35 if has_novelty else 1.0) * min(2 / wanders[column], 1) ** 0.25
        is_wandering = wanders[column] > _WANDERING
        yield Level(name=f"{column} of late", weight=weight, wanders=is_wandering, **shared)
        repeats = float(np.mean(np.diff(values) == 0))
        if max(wanders.values()) > _WANDERING and repeats < 0.7:
            yield Jump(name=f"{column} jump", weight=0.5 if has_novelty else 0.7, **shared)
        if repeats < 0.2:
            unit = unit_for(step)
            name = f"{unit}s {column} is unchanged"
            yield Unchanged(name=name, unit=unit, repeats=repeats, **shared)
        if has_novelty:
            reach = int(np.clip(_SEARCH_BUDGET / len(timeline), 500, _FURTHEST_BACK))
            yield Novelty(name=f"{column} novelty", reach=reach, **shared)


def _wander(timeline: Timeline, fields: dict[str, Any]) -> float:
    """Return the variance of a series' level, over what its noise from step to step would give."""
    column, *key = fields["sources"]
    groups = _groups(timeline, key)
    spreads = looked_up(fields["groups"], fields["spreads"], groups, np.nan)
    steps = np.diff(_in_runs(timeline, key, timeline[column] / spreads))
    steps = steps[np.diff(timeline.runs(*key).first) == 0].clip(-2 * _CLIP, 2 * _CLIP)
    level = Level(name="", weight=1.0, wanders=False, **fields).compute(timeline)
    return float(np.nan_to_num(np.nanvar(level) / np.nanvar(steps) * 2 * _LATELY)) or 1.0


def _series_key(
    timeline: Timeline, roles: dict[str, str], numbers: list[str]
) -> tuple[list[str], float] | None:
    """Return the column that tells series apart, if one is needed, and their usual step.

    A series has one row for each time, and either a steady pace or readings that follow on.
    """
    tags = [name for name in with_role(roles, "entity") if name in timeline.rows]
    for name in (name for name in with_role(roles, "categorical") if name in timeline.rows):
        if np.mean(np.diff(timeline[name]) != 0) > 0.45:  # or it is a mode, which comes in spells
            tags.append(name)
    for key in [*([tag] for tag in tags), []]:
        runs = timeline.runs(*key)
        gaps = np.diff(timeline.times[runs.order])[np.diff(runs.first) == 0]
        series = len(runs.order) - len(gaps)
        if len(gaps) < _FEWEST_READINGS * max(series, 1) or np.mean(gaps == 0) > 0.1:
            continue
        step = float(np.median(gaps))
        is_steady = np.mean(np.abs(gaps - step) <= 0.2 * step) >= 0.7
        if key and is_steady:
            return key, step
        if not key and is_steady and "entity" not in roles.values():
            return key, step
        if roles.get("".join(key)) != "categorical" or not _is_steady(timeline):
            following = [_lagged_correlation(_ranks(timeline, key, name)) for name in numbers]
            if np.mean(np.greater(following, 0.3)) >= 0.5:
                return key, step
    return None


def _is_steady(timeline: Timeline) -> bool:
    gaps = np.diff(timeline.times)
    return bool(np.median(gaps) > 0 and np.mean(gaps == np.median(gaps)) >= 0.7)


def _groups(timeline: Timeline, key: list[str]) -> np.ndarray:
    return timeline[key[0]] if key else np.ones(len(timeline), np.uint64)


def _in_runs(timeline: Timeline, key: list[str], values: np.ndarray) -> np.ndarray:
    return values[timeline.runs(*key).order]


def _ranks(timeline: Timeline, key: list[str], column: str) -> np.ndarray:
    """Return the first readings as ranks within their series, one series after the other."""
    runs, judged = timeline.runs(*key), slice(_MOST_ROWS_JUDGED)
    readings = pd.Series(timeline[column][runs.order[judged]])
    return readings.groupby(runs.first[judged]).rank(pct=True).to_numpy()


def _lagged_correlation(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    if len(values) <= 3:
        return 0.0
    return float(np.nan_to_num(np.corrcoef(values[1:], values[:-1])[0, 1]))
