"""Evidence on whether 01/02/03 starts with the day, the month or the year."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.sampling import sample_rows
from workbench.tables.conventions.evidence import SAMPLE_CELLS, Choice, Evidence
from workbench.tables.values.columns import Cells, Column
from workbench.tables.values.dates import Dates

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64(0, "us")
# Fewer dates than these fall into a pattern by chance.
_FEWEST_FOR_SEQUENCE, _FEWEST_FOR_PACE, _FEWEST_FOR_SPREAD = 8, 3, 20
_LONGEST_NIGHT = 0.25
_NEXT_MONTH, _YEARS_AWAY = 45, 730

Readings = dict[str, np.ndarray]
"""By order, the dates in row order, as days since 1970."""


class OrderEvidence(Evidence):
    """The sample keeps the order of the rows, with one cell for each run of one hour."""

    CHOICES: ClassVar = {
        "dmy": Choice("Day first", {"dayfirst": True}, "--dayfirst"),
        "mdy": Choice("Month first", {"dayfirst": False}, "--monthfirst"),
        "ymd": Choice("Year first", {"yearfirst": True}, "--yearfirst"),
    }

    @classmethod
    def of(cls, cells: Cells) -> Self:
        if cells.numbers is not None or cells.iso_dates is not None:
            return cls(Counter())
        dates = cells.dates
        dependent = dates.found & ~dates.certain
        counts = Counter(dependent=int(cells.counts[dependent].sum()))
        for order, values in dates.by_order.items():
            counts[order] = int(cells.counts[dependent & ~np.isnat(values)].sum())
        spellings = cells.spread(np.where(dependent, np.arange(len(dependent)), -1), -1)
        spellings = spellings[spellings >= 0]
        hours = np.fmax.reduce(list(dates.by_order.values())).astype("datetime64[h]")[spellings]
        starts = spellings[np.append(True, hours[1:] != hours[:-1])[: len(spellings)]]
        return cls(counts, tuple(cells.words.take(starts[:SAMPLE_CELLS]).to_pylist()))

    @cached_property
    def _stamps(self) -> dict[str, np.ndarray]:
        return Dates.of(pa.array(self.sample, pa.large_string())).by_order

    @cached_property
    def style(self) -> str:
        """The sign between day and month, or "name" if every month is written as a word."""
        signs = (re.match(r"\D*\d\d?([-/.]) ?\d", cell) for cell in self.sample)
        return next((found[1] for found in signs if found), "name" if self.sample else "")

    def support(self, convention: str) -> int:
        """Year first reads even 31/02/24, so a small lead says nothing for it."""
        if convention == "mdy" and self.style == "name":
            return 0
        year_last = max(self.counts["dmy"], self.counts["mdy"])
        is_small = self.counts["ymd"] - year_last <= self.counts["dependent"] / 10
        return min(self.counts[convention], year_last) if is_small else self.counts[convention]

    def fitted(self, column: Column, same_separator: bool) -> str | None:
        return column.order if column.date_separator == self.style else None

    def clues(self, column: Column) -> Iterator[list[str]]:
        stamps = {order: self._stamps[order] for order in self.possible}
        read = ~np.logical_or.reduce([np.isnat(each) for each in stamps.values()])
        if not read.any():
            return
        readings = {order: (each[read] - _EPOCH) / _DAY for order, each in stamps.items()}
        found = [_in_sequence(readings), _unbroken(readings), _unscattered(readings)]
        if len(self.fitting_best) == 1:  # by so few cells that they may be typing errors
            found.append(_closest_together(readings))
        if column.extent:
            found += [clue(readings, *column.extent) for clue in (_in_the_era, _carrying_on)]
        # A series of months, such as 24/07/01 or 24/06/30, can pass for a stretch of one year.
        spared = ["ymd"] if "ymd" in stamps and _is_monthly(stamps["ymd"][read]) else []
        yield from ([*orders, *spared] for orders in found if orders)

    def custom(self, column: Column, likely: set[str], program_made: bool) -> str | None:
        """No country writes the month first with points, and 05-Jan-24 starts with its day."""
        return (
            "dmy" if self.style == "name" or (self.style == "." and "ymd" not in likely) else None
        )

    def example(self, conventions: list[str]) -> tuple[str, dict[str, str]]:
        stamps = pd.DataFrame({order: self._stamps[order] for order in conventions})[:1000]
        place = int(stamps.nunique(axis="columns").argmax())
        days = stamps.iloc[place].dropna()
        return self.sample[place], {x: f"{day.day} {day:%B %Y}" for x, day in days.items()}

    def applied(self, column: Column, convention: str) -> Column:
        return replace(column, order=convention, date_separator=self.style)


def usual_days(stamps: np.ndarray) -> tuple[float, ...]:
    """The first and the last day, and the usual step between days, for `Column.extent`."""
    stamps = stamps[sample_rows(len(stamps), SAMPLE_CELLS)]
    days = np.unique(stamps[~np.isnat(stamps)].astype("datetime64[D]")).astype(float)
    return (float(days[0]), float(days[-1]), _pace(days)) if len(days) else ()


def _pace(days: np.ndarray) -> float:
    steps = np.diff(np.unique(np.floor(days)))
    return float(np.median(steps)) if len(steps) else 1.0


def _is_monthly(stamps: np.ndarray) -> bool:
    days = pd.DatetimeIndex(stamps)
    return bool(days.is_month_start.all() or days.is_month_end.all())


def _in_sequence(readings: Readings) -> list[str]:
    """The orders in which the rows are sorted, either way. Each entity may start afresh."""
    steps = {order: np.diff(days) for order, days in readings.items()}
    against = {order: min((x > 0).sum(), (x < 0).sum()) for order, x in steps.items()}
    count, fewest = max(map(np.count_nonzero, steps.values())), min(against.values())
    if count < _FEWEST_FOR_SEQUENCE or fewest > count / 10:
        return []
    return [order for order in readings if against[order] <= 1.5 * fewest]


def _unbroken(readings: Readings) -> list[str]:
    """The orders in which the dates come at an even pace, or round the clock, with no hole."""

    def is_even(steps: np.ndarray) -> bool:
        if len(steps) < _FEWEST_FOR_SEQUENCE:
            return False
        slack = 3.1 if len(steps) >= _FEWEST_FOR_SPREAD else 1.2  # a weekend; a long month
        return bool(steps.max() <= max(slack * np.quantile(steps, 0.25), _LONGEST_NIGHT))

    return [order for order, days in readings.items() if is_even(np.diff(np.unique(days)))]


def _unscattered(readings: Readings) -> list[str]:
    """Year last, where reading the days of a month as years would spread them over decades.

    The reverse proves nothing: the last days of twenty years also read as twenty days in a row.
    """
    year_last = [order for order in readings if order != "ymd"]
    if "ymd" not in readings or not year_last:
        return []
    margin = 2 if len(np.unique(readings["ymd"] // 1)) >= _FEWEST_FOR_SPREAD else 5
    closest = min(np.ptp(readings[order]) for order in year_last)
    return year_last if np.ptp(readings["ymd"]) > margin * closest + 1 else []


def _closest_together(readings: Readings) -> list[str]:
    """The orders that do not stretch the dates over a much longer time than another does."""
    shortest = min(map(np.ptp, readings.values()))
    return [order for order, days in readings.items() if np.ptp(days) <= 5 * shortest + 1]


def _days_outside(days: np.ndarray, first: float, last: float) -> float:
    return float(np.quantile(np.maximum(first - days, days - last).clip(0), 0.9))


def _in_the_era(readings: Readings, first: float, last: float, pace: float) -> list[str]:
    """The orders that do not put new rows years away from the fitted ones, if any is close."""
    away = {order: _days_outside(days, first, last) for order, days in readings.items()}
    if min(away.values()) > _YEARS_AWAY / 2:
        return []
    return [order for order in readings if away[order] <= _YEARS_AWAY]


def _carrying_on(readings: Readings, first: float, last: float, pace: float) -> list[str]:
    """The orders in which new rows lie near the fitted ones, and come at their pace."""
    away = {order: _days_outside(days, first, last) for order, days in readings.items()}
    if sum(days < 1 for days in away.values()) > 1:  # a part of the fitted rows has any pace
        return []
    return [
        order
        for order, days in readings.items()
        if len(np.unique(days // 1)) >= _FEWEST_FOR_PACE
        and away[order] <= max(last - first, _NEXT_MONTH)
        and 1 / 5 <= _pace(days) / pace <= 5
    ]
