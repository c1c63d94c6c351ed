"""Every condition worth trying on a sample of rows, and the search for the best one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.compute import kernel
from workbench.conditions.condition import DATE_PARTS, Condition, levels_of, numbers, part_of

BINS = 96
POOLED, GAP = BINS - 2, BINS - 1
"""The bins of the categories that no condition will name, and of missing cells."""
MOST_VALUES = 6
"""A longer list of categories stops being readable."""


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """A column, or a part of a date, cut into bins."""

    column: str
    part: str
    values: np.ndarray
    """Numbers, or the bins of categories; NaN where missing."""
    bins: np.ndarray
    cuts: np.ndarray
    """The largest number in each bin but the last."""
    levels: tuple = ()

    def condition(self, test: str, value: object = None) -> Condition:
        return Condition(self.column, f"{self.part} {test}".lstrip(), value)

    def gap_condition(self, *, missing: bool) -> Condition:
        return Condition(self.column, "is missing" if missing else "is not missing")

    def among(self, test: str, bins: Iterable[int]) -> Condition:
        return self.condition(test, tuple(self.levels[each] for each in sorted(bins)))


class Grid:
    """Binned columns. `interest` is how much each row matters: bins are finer where it is high."""

    def __init__(self, frame: pd.DataFrame, interest: np.ndarray) -> None:
        self.frame = frame
        self.axes = sorted(_axes(frame, interest), key=lambda axis: bool(axis.levels))
        self._ordered = sum(not axis.levels for axis in self.axes)
        bins = np.array([axis.bins for axis in self.axes], np.uint8).reshape(-1, len(frame))
        self._bins = bins.T.copy()
        cuts = np.array([len(axis.cuts) for axis in self.axes[: self._ordered]])
        self._no_cut = np.where(np.arange(GAP) < cuts[:, None], 0.0, -np.inf)
        self._no_gap = np.where((self._bins == GAP).any(axis=0), 0.0, -np.inf)
        self._masks: dict[Condition, np.ndarray] = {}

    def axis(self, condition: Condition) -> BinnedColumn:
        key = condition.column, condition.part
        return next(axis for axis in self.axes if (axis.column, axis.part) == key)

    def mask(self, conditions: Iterable[Condition]) -> np.ndarray:
        passed = np.ones(len(self.frame), bool)
        for condition in conditions:
            if condition not in self._masks:
                self._masks[condition] = condition.mask(self.frame)
            passed &= self._masks[condition]
        return passed

    def best(self, gains: np.ndarray, among: np.ndarray, level_price: float) -> Condition:
        """Return the condition whose rows, of those `among`, have the greatest total gain.

        Each category that a list names past its first must earn `level_price`.
        """
        sums = np.zeros((len(self.axes), BINS))
        _add_to_bins(self._bins, gains, among, sums)
        present = sums[:, :GAP].sum(axis=1)
        options = [(sums[:, GAP] + self._no_gap, True), (present + self._no_gap, False)]
        found = [
            (totals.max(), self.axes[totals.argmax()].gap_condition(missing=missing))
            for totals, missing in options
        ]
        if self._ordered:
            found += self._best_thresholds(sums[: self._ordered, :GAP])
        if self._ordered < len(self.axes):
            found += self._best_lists(sums[self._ordered :, :GAP], level_price)
        return max(found, key=lambda each: each[0])[1]

    def _best_thresholds(self, sums: np.ndarray) -> Iterator[tuple[float, Condition]]:
        below = sums.cumsum(axis=1)
        for test, totals in ((">", below[:, -1:] - below), ("<=", below)):
            totals = totals + self._no_cut
            position, cut = divmod(int(totals.argmax()), GAP)
            if np.isfinite(totals[position, cut]):
                axis = self.axes[position]
                yield totals[position, cut], axis.condition(test, float(axis.cuts[cut]))

    def _best_lists(self, sums: np.ndarray, price: float) -> Iterator[tuple[float, Condition]]:
        for test, sign, start in (("in", 1, 0.0), ("not in", -1, sums.sum(axis=1))):
            worth = sign * sums[:, :POOLED]
            best = np.sort(worth)[:, -MOST_VALUES:]
            totals = start + best[:, -1] + (best[:, :-1] - price).clip(0).sum(axis=1)
            totals = np.where(best[:, -1] > 0, totals, -np.inf)
            position = int(totals.argmax())
            if np.isfinite(totals[position]):
                first, *rest = np.argsort(-worth[position], kind="stable")[:MOST_VALUES]
                named = [first, *(level for level in rest if worth[position, level] > price)]
                yield totals[position], self.axes[self._ordered + position].among(test, named)


def _axes(frame: pd.DataFrame, interest: np.ndarray) -> Iterator[BinnedColumn]:
    masses = interest + interest.mean()
    # By name, so that ties between columns do not depend on their order in the table.
    for column in sorted(frame.columns):
        whole = frame[column]
        for part in DATE_PARTS if whole.dtype.kind == "M" else ("",):
            cells = part_of(whole, part)
            make = _number_axis if cells.dtype.kind in "iuf" else _category_axis
            axis = make(column, part, cells, masses)
            if np.ptp(axis.bins) > 0:
                yield axis


def _number_axis(column: str, part: str, cells: pd.Series, masses: np.ndarray) -> BinnedColumn:
    values = numbers(cells)
    present = np.flatnonzero(~np.isnan(values))
    order = present[np.argsort(values[present])]
    ascending = values[order]
    cuts = ascending[:-1][ascending[:-1] != ascending[1:]]
    if len(cuts) >= POOLED:
        mass = np.cumsum(masses[order])
        picks = np.searchsorted(mass, np.linspace(0, mass[-1], POOLED)[:-1])
        cuts = np.unique(ascending[picks].clip(max=cuts[-1]))
    bins = np.full(len(values), GAP, np.uint8)
    sizes = np.diff(np.searchsorted(ascending, cuts, "right"), prepend=0, append=len(order))
    bins[order] = np.arange(len(sizes), dtype=np.uint8).repeat(sizes)
    return BinnedColumn(column, part, values, bins, cuts)


def _category_axis(column: str, part: str, cells: pd.Series, masses: np.ndarray) -> BinnedColumn:
    codes, levels = pd.factorize(cells, sort=True)
    mass = np.bincount(codes + 1, masses, len(levels) + 1)[1:]
    named = np.sort(np.argsort(-mass, kind="stable")[:POOLED])
    bin_of_code = np.append(np.full(len(levels), POOLED), GAP)
    bin_of_code[named] = np.arange(len(named))
    bins = bin_of_code[codes].astype(np.uint8)
    values = np.where(codes < 0, np.nan, bins)
    return BinnedColumn(
        column,
        part,
        values,
        bins,
        np.empty(0),
        tuple(levels_of(pd.Index(np.asarray(levels)))[named].tolist()),
    )


@kernel
def _add_to_bins(bins: np.ndarray, gains: np.ndarray, among: np.ndarray, sums: np.ndarray) -> None:
    for row in range(bins.shape[0]):
        if among[row] and gains[row] != 0:
            for axis in range(bins.shape[1]):
                sums[axis, bins[row, axis]] += gains[row]
