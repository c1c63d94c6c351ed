"""The rows that a model remembers, and how new rows join them.

A row's history is made of the fitted rows and those of its own file, up to its own time. So rows
with the same time, entities and numbers have the same history, and are looked up by those values.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.compute import map_threads
from workbench.context.derived import Derived, Inputs, with_role
from workbench.tables.keys import combined_hashes, value_hashes

TIME = ""
"""The name of the times among the remembered columns. No column of a table can have it."""

_MOST_COLUMNS = 16


def remembered(inputs: Inputs, columns: Iterable[str], numbers: Container[str]) -> pd.DataFrame:
    """Return all that history needs of some rows: times, numbers, and hashes of other columns."""

    def kept(name: str) -> np.ndarray:
        return inputs.numbers(name) if name in numbers else value_hashes(inputs.frame[name])

    return pd.DataFrame({TIME: inputs.times} | {name: kept(name) for name in columns}, copy=False)


def _prints(rows: pd.DataFrame) -> np.ndarray:
    """Return a hash of each remembered row."""
    columns = (value_hashes(x) if x.dtype.kind == "f" else x.to_numpy() for _, x in rows.items())
    return combined_hashes(*columns)


@dataclass(frozen=True, eq=False)
class Runs:
    """The rows of a timeline, regrouped so that those of one key follow each other in time."""

    order: np.ndarray
    """The rows' places in the timeline. Rows that lack the key are left out."""
    first: np.ndarray
    """For each row, where its run starts."""
    stamps: np.ndarray
    """A rising number for each row: its run times the timeline's length, plus its place."""

    def before(self, places: np.ndarray) -> np.ndarray:
        """Return where each row's run reaches the place in the timeline that is given for it."""
        return self.stamps.searchsorted(self.stamps - self.order + places[self.order])


@dataclass(frozen=True, eq=False)
class Timeline:
    """Remembered rows in the order of time."""

    rows: pd.DataFrame
    _runs: dict[tuple[str, ...], Runs] = field(default_factory=dict)

    @classmethod
    def of_table(cls, inputs: Inputs, roles: dict[str, str]) -> Self:
        """Return the timeline of all columns that a history might use."""
        kinds = ("entity", "categorical", "numeric")
        names = [name for role in kinds for name in with_role(roles, role)[:_MOST_COLUMNS]]
        is_timed = not np.isnat(inputs.times).all()
        rows = remembered(inputs, names if is_timed else [], with_role(roles, "numeric"))
        return cls(rows.dropna(subset=TIME).sort_values(TIME, kind="stable"))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.rows[name].to_numpy()

    @cached_property
    def times(self) -> np.ndarray:
        """In microseconds."""
        return self[TIME].view(np.int64)

    @cached_property
    def ends(self) -> np.ndarray:
        """For each row, the place after the last row that has its time."""
        return self.times.searchsorted(self.times, "right")

    def runs(self, *key: str) -> Runs:
        """Group the rows by some columns. With none, all rows are one run."""
        if key not in self._runs:
            parts = [value_hashes(self.rows[x]) if self[x].dtype == float else self[x] for x in key]
            places = np.flatnonzero(np.all([np.ones(len(self), bool), *parts], axis=0))
            codes = pd.factorize(combined_hashes(*parts)[places])[0] if key else 0
            stamps = np.sort(codes * len(self) + places)
            run, order = np.divmod(stamps, len(self))
            starts = np.flatnonzero(np.diff(run, prepend=-1))
            self._runs[key] = Runs(order, starts[run], stamps)
        return self._runs[key]

    def spread(self, runs: Runs, values: np.ndarray) -> np.ndarray:
        """Put values that are in the order of `runs` into the order of time."""
        result = np.full(len(self), np.nan)
        result[runs.order] = values
        return result


@dataclass(frozen=True, eq=False, kw_only=True)
class HistoryColumn(Derived):
    """A derived column that depends on earlier rows."""

    family = "history"

    @property
    def numbers(self) -> list[str]:
        """Those of its sources that are quantities, and not labels."""
        return self.sources[:1]

    def compute(self, timeline: Timeline) -> np.ndarray:
        """Return a value for each row, which no row with a later time may change."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Memory:
    """Rows that have been seen, and the values that their history gave them."""

    rows: pd.DataFrame
    """As `remembered` gives them."""
    values: pd.DataFrame

    @classmethod
    def of(cls, rows: pd.DataFrame, columns: Sequence[HistoryColumn]) -> Self:
        """Work out the history of rows that have no other."""
        rows = rows.dropna(subset=TIME)
        # Rows of one time go by their values, so that the order of a file cannot matter.
        order = np.argsort(_prints(rows))
        order = order[np.argsort(rows[TIME].to_numpy().view(np.int64)[order], kind="stable")]
        timeline = Timeline(rows.take(order).reset_index(drop=True))
        _ = timeline.ends  # a frame's first look-up of a name is not safe on several threads

        def computed(column: HistoryColumn) -> np.ndarray:
            with np.errstate(all="ignore"):
                return column.compute(timeline) if len(timeline) else np.zeros(0)

        values = dict(zip((x.name for x in columns), map_threads(computed, columns), strict=True))
        return cls(timeline.rows, pd.DataFrame(values, copy=False))

    @cached_property
    def _distinct(self) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        """The distinct rows' hashes, the place of each one's first copy, and its copies."""
        prints = _prints(self.rows)
        starts = np.flatnonzero(np.diff(prints, prepend=prints[:1] + np.uint64(1)))
        return pd.Index(prints[starts]), starts, np.diff(starts, append=len(prints))

    def joined_by(self, rows: pd.DataFrame, columns: Sequence[HistoryColumn]) -> "Memory":
        """Add the rows of a file. Those that are already known count once, and keep their values.

        Where the file has more copies of a row than are known, the further copies are new.
        """
        rows = rows.dropna(subset=TIME)
        prints, (known, _, copies) = _prints(rows), self._distinct
        copy_number = pd.Series(prints).groupby(prints).cumcount().to_numpy()
        is_new = copy_number >= np.append(copies, 0)[known.get_indexer(prints)]
        if not is_new.any():
            return self
        whole = Memory.of(pd.concat([self.rows, rows[is_new]]), columns)
        is_old = ~pd.Index(_prints(whole.rows)).isin(prints[is_new])
        old = self.recall(whole.rows)
        values = {x: np.where(is_old, old[x], new) for x, new in whole.values.items()}
        return Memory(whole.rows, pd.DataFrame(values, copy=False))

    def recall(self, rows: pd.DataFrame) -> dict[str, Any]:
        """Return the values of known rows. A row with no time has none."""
        known, starts, _ = self._distinct
        at = np.append(starts, -1)[known.get_indexer(_prints(rows))]
        return {name: np.append(values, np.nan)[at] for name, values in self.values.items()}
