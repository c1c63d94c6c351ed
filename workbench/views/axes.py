"""A column as a vertical axis from 0 to 1, and a range on it as conditions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.conditions.moments import DAY_END, are_times_of_day, moment
from workbench.rules import Condition
from workbench.views.formats import cell_text, shorten

LEVELS = 128
GAP_HEIGHT = 0.02  # missing values have their own place, under the axis proper
BOTTOM, TOP = 0.09, 0.99
TAIL = 0.1  # of the axis, for far-out values that would otherwise flatten the rest
_MOST_CATEGORIES = 10
_EPOCH, _SECOND = pd.Timestamp(0), pd.Timedelta(seconds=1)


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    column: pd.Series

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.column.hasnans)

    @cached_property
    def levels(self) -> np.ndarray:
        """Each row's height, in LEVELS steps."""
        return (self.heights(self.column) * LEVELS).astype(np.uint8)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows at each level."""
        return np.bincount(self.levels, minlength=LEVELS)

    @cached_property
    def labels(self) -> list[tuple[float, str]]:
        """What to write beside the axis, and at what height."""
        return self.ticks() + [(GAP_HEIGHT, "missing")] * self.has_gaps

    def heights(self, values: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def ticks(self) -> list[tuple[float, str]]:
        raise NotImplementedError

    def conditions(self, low: float, high: float) -> list[Condition]:
        """Return what a brush between two heights asks of a row."""
        if self.has_gaps and high < BOTTOM:
            return [Condition(self.name, "is missing", None)]
        return self._between(low, high)

    def spans(self, conditions: list[Condition]) -> list[tuple[float, float]]:
        """Return where to draw the brush that stands for these conditions."""
        if any(condition.operator == "is missing" for condition in conditions):
            return [(0.0, 2 * GAP_HEIGHT)]
        return self._spans(conditions)

    def _between(self, low: float, high: float) -> list[Condition]:
        raise NotImplementedError

    def _spans(self, conditions: list[Condition]) -> list[tuple[float, float]]:
        raise NotImplementedError


class NumberAxis(Axis):
    """Linear, but for far-out values, which share the last tenth at their end."""

    @cached_property
    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        """The values at which the axis ends or bends, and their heights."""
        values = self._numbers(self.column)
        values = values[~np.isnan(values)] if self.has_gaps else values
        if not len(values) or (least := values.min()) == (most := values.max()):
            return np.append(values[:1], 0.0)[:1], np.array([(BOTTOM + TOP) / 2])
        low, high = np.quantile(values[:: max(1, len(values) // 20_000)], [0.02, 0.98])
        reach = high - low if high > low else np.inf
        knots = [(least, BOTTOM), (most, TOP)]
        if most > high + 1.5 * reach:
            knots.insert(1, (high + reach / 2, TOP - TAIL))
        if least < low - 1.5 * reach:
            knots.insert(1, (low - reach / 2, BOTTOM + TAIL))
        return np.array([value for value, _ in knots]), np.array([height for _, height in knots])

    @cached_property
    def digits(self) -> int | None:
        """The decimals that tell one pixel from the next, so that a brush reads well as a rule."""
        values, heights = self.knots
        if len(values) == 1:
            return None
        return -int(np.floor(np.log10((np.diff(values) / np.diff(heights)).min() / 200)))

    @cached_property
    def _is_whole(self) -> bool:
        """Whether the values are counts, which a gap or a derivation makes floats."""
        return not np.any(self._numbers(self.column) % 1 > 0)

    def heights(self, values: pd.Series) -> np.ndarray:
        numbers = self._numbers(values)
        return np.where(np.isnan(numbers), GAP_HEIGHT, np.interp(numbers, *self.knots))

    def ticks(self) -> list[tuple[float, str]]:
        values, heights = self.knots
        if self.column.count() == 0:
            return []
        if len(values) > 1:
            values = np.sort(np.append(values, np.interp(0.54, heights, values)))
        rounded = [self._round(value, nearest=True) for value in values]
        rounded = list(dict.fromkeys(rounded))
        texts = [self._text(value) for value in rounded]
        return list(zip(np.interp(rounded, *self.knots).tolist(), texts, strict=True))

    def _between(self, low: float, high: float) -> list[Condition]:
        values, heights = self.knots
        ends = [(">=", low, low > heights[0]), ("<=", high, high < heights[-1])]
        return [
            Condition(
                self.name, operator, self._threshold(self._round(np.interp(at, heights, values)))
            )
            for operator, at, binds in ends
            if binds
        ] or [Condition(self.name, "is not missing", None)]

    def _spans(self, conditions: list[Condition]) -> list[tuple[float, float]]:
        low, high = BOTTOM - 0.01, TOP + 0.01
        for _, operator, value in conditions:
            if operator in ("<", "<=", ">", ">="):
                at = self.heights(pd.Series([self._cell(value)]))[0]
                low, high = (max(low, at), high) if ">" in operator else (low, min(high, at))
        return [(low, high)] if low <= high else []

    def _round(self, value: float, *, nearest: bool = False) -> float:
        digits = self.digits
        if digits is None:
            return float(value)
        if nearest and self._is_whole:
            digits = min(digits, 0)
        return round(float(value), digits)

    def _numbers(self, values: pd.Series) -> np.ndarray:
        return values.to_numpy(float)

    def _threshold(self, value: float) -> float | str:
        return value

    def _cell(self, value: object) -> object:
        """Return a condition's value as the column would hold it."""
        return value

    def _text(self, value: float) -> str:
        return f"{value:.3g}" if abs(value) >= 1e9 else cell_text(value)


class DateAxis(NumberAxis):
    def _numbers(self, values: pd.Series) -> np.ndarray:
        return ((pd.to_datetime(values) - _EPOCH) / _SECOND).to_numpy(float)

    def _round(self, value: float, *, nearest: bool = False) -> float:
        """A tick's text drops the seconds by itself, and a round number of them is another day."""
        return value if nearest else super()._round(value)

    def _threshold(self, value: float) -> float | str:
        return threshold(self._moment(value), self.column)

    def _cell(self, value: object) -> object:
        return moment(value, self.column)

    def _text(self, value: float) -> str:
        first, last = self.knots[0][[0, -1]] / 86_400
        layout = (
            "%Y-%m-%d" if last - first > 2 else "%H:%M" if 0 <= first <= last < 1 else "%d %b %H:%M"
        )
        return self._moment(value).strftime(layout)

    def _moment(self, value: float) -> pd.Timestamp:
        return pd.Timestamp(round(value), unit="s")


class CategoryAxis(Axis):
    """The commonest value at the bottom. The rarest share the top place when there are many."""

    @cached_property
    def _places(self) -> pd.Series:
        counts = self.column.value_counts()
        order = counts.index[counts > 0].tolist()
        slots = min(len(order), _MOST_CATEGORIES)
        heights = (
            BOTTOM + (TOP - BOTTOM) * (np.minimum(np.arange(len(order)), slots - 1) + 0.5) / slots
        )
        return pd.Series(heights, pd.Index(order, dtype=object))

    def heights(self, values: pd.Series) -> np.ndarray:
        by_code = self._places.reindex(values.cat.categories.astype(object)).fillna(GAP_HEIGHT)
        return np.append(by_code, GAP_HEIGHT)[values.cat.codes]

    def ticks(self) -> list[tuple[float, str]]:
        return [
            (height, shorten(str(names[0]), 13) if len(names) == 1 else f"{len(names):,} others")
            for height, names in self._places.groupby(self._places).groups.items()
        ]

    def _between(self, low: float, high: float) -> list[Condition]:
        return [
            Condition(self.name, "in", tuple(self._places.index[self._places.between(low, high)]))
        ]

    def _spans(self, conditions: list[Condition]) -> list[tuple[float, float]]:
        places = self._places
        for _, operator, names in conditions:
            if operator in ("in", "not in"):
                places = places[places.index.isin(names) == (operator == "in")]
        return [(height - 0.035, height + 0.035) for height in places.unique()]


def threshold(time: pd.Timestamp, cells: pd.Series) -> str:
    """Return a moment as a condition's value, with no date if the cells are times of day."""
    if not are_times_of_day(cells):
        return time.isoformat(" ")
    return "24:00" if time >= DAY_END else f"{time:%H:%M:%S}".removesuffix(":00")


def axis_for(name: str, column: pd.Series) -> Axis:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return CategoryAxis(name, column)
    return DateAxis(name, column) if column.dtype.kind == "M" else NumberAxis(name, column)
