"""Whether new rows still look like the fitted table."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from workbench.sampling import sample_rows
from workbench.serialised import Serialised

_SAMPLE_ROWS = 10_000
_MOST_LEVELS = 20
_SMALLEST_SHIFT = 0.1
"""The share of a column's rows that must have moved, beyond what chance explains."""
_FALSE_ALARMS = 1e-3
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class DriftCounts:
    """Counts over scored rows. Those of several batches add up to those of the whole."""

    rows: int = 0
    flagged: int = 0
    sampled: int = 0
    counts: dict[str, np.ndarray] = field(default_factory=dict)
    """By column: the rows in each bin, estimated from the sampled ones. Gaps come last."""

    def __add__(self, other: "DriftCounts") -> "DriftCounts":
        return DriftCounts(
            self.rows + other.rows,
            self.flagged + other.flagged,
            self.sampled + other.sampled,
            {name: counts + self.counts.get(name, 0) for name, counts in other.counts.items()},
        )


@dataclass(frozen=True, eq=False)
class Baseline:
    """How the fitted rows were spread. Dates are left out: next month's always differ."""

    edges: dict[str, np.ndarray]
    levels: dict[str, list[str]]
    fitted: DriftCounts

    @classmethod
    def fit(cls, frame: pd.DataFrame, roles: dict[str, str], flags: np.ndarray) -> "Baseline":
        sample, edges, levels = _sample(frame), {}, {}
        numeric = [name for name, role in roles.items() if role == "numeric"]
        for name, values in _ordered(sample, numeric):
            values = values[~np.isnan(values)]
            cuts = values[np.arange(20) * len(values) // 20] if len(values) else values
            # Both sides of each cut, so that a value which many rows share has its own bin.
            edges[name] = np.union1d(cuts, np.nextafter(cuts, np.inf))
        for name, role in roles.items():
            if role == "categorical":
                counts = sample[name].value_counts()
                levels[name] = [str(level) for level in counts[counts > 0].index[:_MOST_LEVELS]]
        return cls(edges, levels, cls(edges, levels, DriftCounts()).tally(frame, flags))

    def tally(self, frame: pd.DataFrame, flags: np.ndarray) -> DriftCounts:
        sample, counts = _sample(frame), {}
        for name, values in _ordered(sample, list(self.edges)):
            below = values.searchsorted(np.concatenate([[-np.inf], self.edges[name], [np.nan]]))
            counts[name] = np.concatenate([below[1:], [len(values)]]) - below
        for name, levels in self.levels.items():
            column, places = sample[name].cat, {level: at + 1 for at, level in enumerate(levels)}
            bins = np.array([*(places.get(str(x), 0) for x in column.categories), len(levels) + 1])
            counts[name] = np.bincount(bins[column.codes], minlength=len(levels) + 2)
        scale = len(frame) / max(len(sample), 1)
        estimates = {name: each * scale for name, each in counts.items()}
        return DriftCounts(len(frame), int(flags.sum()), len(sample), estimates)

    def drift(self, new: DriftCounts) -> list[str]:
        """A sentence for each way in which the rows differ by more than chance explains."""
        if not new.rows:
            return []
        shifts = [words for _, words in sorted(self._shifts(new), reverse=True)]
        if len(shifts) > _MOST_NAMED + 1:
            shifts[_MOST_NAMED:] = [f"{len(shifts) - _MOST_NAMED} more columns have moved"]
        return [f"Drift: {words}." for words in (*self._flag_rate(new), *shifts)]

    def serialise(self) -> Serialised:
        return {"edges": self.edges, "levels": self.levels, "fitted": vars(self.fitted)}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Baseline":
        return cls(serialised["edges"], serialised["levels"], DriftCounts(**serialised["fitted"]))

    def _flag_rate(self, new: DriftCounts) -> Iterator[str]:
        fitted = self.fitted
        before, now = fitted.flagged / fitted.rows, new.flagged / new.rows
        pooled = (fitted.flagged + new.flagged) / (fitted.rows + new.rows)
        chance = 4 * np.sqrt(pooled * (1 - pooled) * (1 / fitted.rows + 1 / new.rows))
        if new.flagged >= 5 and now > max(2 * before, before + chance):
            yield f"{now:.1%} of the rows are flagged, against {before:.1%} of the fitted table"

    def _shifts(self, new: DriftCounts) -> Iterator[tuple[float, str]]:
        # The two-sample Kolmogorov-Smirnov bound, shared out among the columns.
        spread = (1 / self.fitted.sampled + 1 / new.sampled) / 2
        chance = np.sqrt(spread * np.log(2 * max(len(new.counts), 1) / _FALSE_ALARMS))
        if _SMALLEST_SHIFT + chance >= 1:  # too few rows to tell
            return
        for name, counts in new.counts.items():
            before, now = self.fitted.counts[name] / self.fitted.rows, counts / new.rows
            if name in self.edges:
                before, now = (np.append(x[:-2].cumsum(), x[-1]) for x in (before, now))
            moved = np.abs(now - before)
            at = int(moved.argmax())
            if moved[-1] > _SMALLEST_SHIFT + chance:  # gaps move every other share too
                at = -1
            if moved[at] > _SMALLEST_SHIFT + chance:
                shares = f"{now[at]:.0%} of the rows, against {before[at]:.0%} of the fitted table"
                yield float(moved[at]), f"{name!r} {self._bin_words(name)[at]} in {shares}"

    def _bin_words(self, name: str) -> list[str]:
        if name in self.edges:
            return [*(f"is below {edge:.6g}" for edge in self.edges[name]), "is missing"]
        return ["has a new or rare value", *(f"is {x!r}" for x in self.levels[name]), "is missing"]


def _ordered(frame: pd.DataFrame, names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each column's values from low to high, and then its gaps."""
    return zip(names, np.sort(frame[names].to_numpy(float).T), strict=True)


def _sample(frame: pd.DataFrame) -> pd.DataFrame:
    rows = sample_rows(len(frame), _SAMPLE_ROWS)
    return frame.take(rows) if len(rows) < len(frame) else frame
