"""The history of events, such as payments: what an entity, or a pair of them, did before.

Rows of one time, such as a day, count as earlier than each other, since no order among them is
known. Both payments of a pair on one day are thus repeats.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from workbench.context.clock import UNITS, in_words, unit_for
from workbench.context.derived import Row, number, rarity, with_role
from workbench.context.history.memory import HistoryColumn, Timeline
from workbench.features import Surprise
from workbench.tables.notes import quoted

_MINUTE, _HOUR, _DAY = UNITS["minute"], UNITS["hour"], UNITS["day"]
_WINDOWS = (UNITS["second"], _MINUTE, 10 * _MINUTE, _HOUR, _DAY)
_MOST_ENTITIES = 6
_SAMPLE_ROWS = 30_000


@dataclass(frozen=True, eq=False, kw_only=True)
class EventColumn(HistoryColumn):
    entities: list[str]

    @property
    def numbers(self) -> list[str]:
        return [name for name in self.sources if name not in self.entities]

    @property
    def whose(self) -> str:
        return " and ".join(self.entities)

    def named(self, row: Row) -> str:
        return " and ".join(f"{name} {quoted(row[name])}" for name in self.entities)


@dataclass(frozen=True, eq=False, kw_only=True)
class SinceLast(EventColumn):
    """The time since the entities' last row, or since their last one with the same amount."""

    unit: str
    pace: float
    """The usual time between rows, in the unit."""
    amount: str = ""

    @property
    def meaning(self) -> str:
        same = f" with the same {self.amount}" if self.amount else ""
        return f"{self.unit}s since the last row of this {self.whose}{same}"

    def compute(self, timeline: Timeline) -> np.ndarray:
        runs = timeline.runs(*self.sources)
        last = runs.before(timeline.ends) - 2  # the last row up to its time, itself left out
        times = timeline.times[runs.order]
        since = np.where(last >= runs.first, times - times[last], np.nan)
        return timeline.spread(runs, since / UNITS[self.unit])

    def surprise(self, values: np.ndarray) -> Surprise:
        if not self.amount:
            return Surprise.fit(values, 0.5, 0.5, offset=self.pace / 10, least=0.5)
        # No repeat at all is as usual as one of long ago.
        long_ago, recent = 100 * self.pace, np.mean(values <= 5 * self.pace)
        at_once = 1.3 * float(rarity(max(recent, 1 / len(values))))
        return Surprise(long_ago, at_once / np.log(long_ago / self.pace / 5), 0.0, 5 * self.pace)

    def sentence(self, row: Row) -> str:
        span = row[self.name] * UNITS[self.unit]
        tied = "on the same day" if self.unit == "day" else "at the same time"
        when = f"{in_words(span)} earlier" if span else tied
        what = f"the same {self.amount}" if self.amount else "another row"
        return f"{self.named(row)} had {what} {when}"


@dataclass(frozen=True, eq=False, kw_only=True)
class InWindow(EventColumn):
    """The entities' rows, or their total amount, in the window that ends at a row's time.

    A row that is alone in its window has no total, which would only repeat its amount.
    """

    window: int
    amount: str = ""

    @property
    def meaning(self) -> str:
        what = f"the total {self.amount}" if self.amount else "the rows"
        return f"{what} of this {self.whose} in the last {in_words(self.window)}, this row included"

    def compute(self, timeline: Timeline) -> np.ndarray:
        runs = timeline.runs(*self.entities)
        starts = runs.before(timeline.times.searchsorted(timeline.times - self.window, "right"))
        ends = runs.before(timeline.ends)
        if not self.amount:
            return timeline.spread(runs, ends - starts)
        amounts = pd.Series(np.nan_to_num(timeline[self.amount][runs.order]))
        # Each run has its own sums, so that rounding carries nothing over from another.
        sums = amounts.groupby(runs.first).cumsum().to_numpy()
        totals = sums[ends - 1] - np.where(starts > runs.first, sums[starts - 1], 0)
        return timeline.spread(runs, np.where(ends - starts > 1, totals.round(6), np.nan))

    def surprise(self, values: np.ndarray) -> Surprise:
        if self.amount:
            totals = np.abs(values[np.isfinite(values)])
            usual = (float(np.median(totals)) if len(totals) else 0.0) or 1.0
            return Surprise.fit(values, 0.2, 0.9, offset=4 * usual, least=0.1)
        return Surprise.fit(values, 0.2, 0.8, offset=2.0, least=0.2)

    def sentence(self, row: Row) -> str:
        what = f"a total {self.amount} of {{}}" if self.amount else "{} rows"
        what = what.replace("{}", number(row[self.name], 6))
        return f"{self.named(row)} had {what} in {in_words(self.window)}"


@dataclass(frozen=True, eq=False, kw_only=True)
class FirstMeeting(EventColumn):
    """Where one entity first meets another, the rows that it had before; otherwise 0."""

    @property
    def meaning(self) -> str:
        first, second = self.entities
        return f"the earlier rows of this {first}, if none of them has this {second}; otherwise 0"

    def compute(self, timeline: Timeline) -> np.ndarray:
        starts = timeline.times.searchsorted(timeline.times)
        own, together = (
            timeline.spread(runs, runs.before(starts) - runs.first)
            for runs in (timeline.runs(self.entities[0]), timeline.runs(*self.entities))
        )
        return np.where(together == 0, own, 0 * together)

    def surprise(self, values: np.ndarray) -> Surprise:
        share = max(np.mean(values >= 10), 1 / len(values))
        return Surprise(0.0, 0.0, float(rarity(share)) / np.log(11), offset=10.0)

    def sentence(self, row: Row) -> str:
        first, second = (f"{name} {quoted(row[name])}" for name in self.entities)
        said = f"{first} has {second} for the first time, after {row[self.name]:,.0f} rows"
        return said if row[self.name] else ""


def find_events(timeline: Timeline, roles: dict[str, str]) -> Iterator[HistoryColumn]:
    """Yield the columns for up to two entities. Windows follow the first entity's pace."""
    entities = _parties(timeline, with_role(roles, "entity")[:_MOST_ENTITIES])
    paces = {name: pace for name in entities if (pace := _pace(timeline, name))}
    if not (entities := list(paces)):
        return
    tick = np.gcd.reduce(np.diff(timeline.times))
    for name, pace in paces.items():
        # A window that seldom holds two rows shows a burst best.
        unit, window = unit_for(pace), _window(max(pace / 30, tick))
        own: dict = {"sources": [name], "entities": [name]}
        yield SinceLast(
            name=f"{unit}s since last {name}", unit=unit, pace=pace / UNITS[unit], **own
        )
        yield InWindow(name=f"rows of {name} in {in_words(window)}", window=window, **own)
    pace, whose = paces[entities[0]], entities[:1]
    if len(entities) == 2:
        strangers = len(np.unique(timeline.runs(*entities).first)) / len(timeline)
        whose = entities if strangers < 0.6 else whose
        if strangers < 0.3:
            name = f"first meeting of {' and '.join(entities)}"
            yield FirstMeeting(name=name, sources=entities, entities=entities)
    numbers = [name for name in with_role(roles, "numeric") if name in timeline.rows]
    variety = {name: len(pd.unique(timeline[name][:_SAMPLE_ROWS])) for name in numbers}
    if numbers := [name for name in numbers if variety[name] >= 20]:
        amount = max(numbers, key=lambda name: (_is_money(timeline[name]), variety[name]))
        unit, window = unit_for(pace), _window(pace)
        own = {"sources": [amount, *whose], "entities": whose, "amount": amount}
        name = f"{unit}s since same {amount}"
        yield SinceLast(name=name, unit=unit, pace=pace / UNITS[unit], **own)
        yield InWindow(name=f"total {amount} in {in_words(window)}", window=window, **own)


def _is_money(values: np.ndarray) -> bool:
    """Tell whether nearly all rows have a number of whole cents, and some are not whole tenths."""
    values = values[:_SAMPLE_ROWS]
    return bool(np.mean(values.round(2) == values) > 0.99 > np.mean(values.round(1) == values))


def _parties(timeline: Timeline, entities: list[str]) -> list[str]:
    """Return the first two entities of which neither is just another name for the other."""
    sample = timeline.rows.iloc[:_SAMPLE_ROWS]
    for pair in map(list, combinations(entities, 2)):
        if len(sample[pair].drop_duplicates()) > 1.2 * sample[pair].nunique().max():
            return pair
    return entities[:1]


def _pace(timeline: Timeline, entity: str) -> float:
    """Return the usual time between an entity's rows, or 0 if it seldom has two times."""
    runs = timeline.runs(entity)
    gaps = np.diff(timeline.times[runs.order])[np.diff(runs.first) == 0]
    gaps = gaps[gaps > 0]
    return float(np.median(gaps)) if len(gaps) >= 20 else 0.0


def _window(pace: float) -> int:
    return next((window for window in _WINDOWS if window >= pace), _DAY)
