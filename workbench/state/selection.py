"""What one person has brushed. A selection never changes the model."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import param

from workbench.errors import UnknownNameError
from workbench.feedback import highest
from workbench.rules import Condition
from workbench.state.ensemble import Ensemble
from workbench.state.part import Part
from workbench.state.rows import RowNames, mask_of, positions_of

TOP_ROWS = 20  # of each selected component, as on its glyphs
COMPONENTS = "components"
PICK = "pick"


@dataclass(frozen=True, eq=False)
class Clause:
    """One pane's share of the selection. It keeps its rows, so a refit cannot move it."""

    mask: np.ndarray
    conditions: tuple[Condition, ...] = ()  # where the rows are those that meet conditions
    shape: Any = None  # whatever the owner needs to draw its brush again


class Selection(Part):
    """Each pane owns one clause, and the clauses intersect. With none, no row is selected.

    Two owners are special. `COMPONENTS` stands for the top rows of the selected components, among
    the rows that the other clauses leave. `PICK` holds rows clicked in a list; it narrows nothing
    but `rows`, and gives way to the next brush.
    """

    components = param.List(item_type=str, constant=True, doc="Ids of the selected components.")

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__()
        self._ensemble = ensemble
        self._table = ensemble.fit.table
        self.clauses: dict[str, Clause] = {}
        self._masks: dict[frozenset[str], np.ndarray | None] = {}
        self._changing = threading.RLock()
        self.follow(ensemble, self._follow_refit)

    @property
    def active(self) -> bool:
        return bool(self.clauses or self.components)

    @property
    def positions(self) -> np.ndarray:
        mask = self.mask()
        return np.arange(0) if mask is None else np.flatnonzero(mask)

    @property
    def rows(self) -> pd.Index:
        """The selected rows, in the table's order."""
        return self._table.frame.index[self.positions]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(each for clause in self.clauses.values() for each in clause.conditions)

    def mask(self, *without: str) -> np.ndarray | None:
        """The rows left by every clause but those of `without`; None where there is no clause."""
        masks = self._masks  # a change replaces the dict, so a late result lands in the old one
        owners = {*self.clauses, *([COMPONENTS] if self.components else [])}
        used = frozenset(owners.difference(without))
        if used not in masks:
            masks[used] = self._intersect(used)
        return masks[used]

    def signature(self, *without: str) -> tuple[object, ...]:
        """Compares equal for as long as the clauses behind `mask(*without)` stay the same."""
        return (
            *self._without(*without).values(),
            *(() if COMPONENTS in without else self.components),
        )

    def select(self, rows: RowNames) -> None:
        """Select these rows and no others."""
        index = self._table.frame.index
        self._set({"python": Clause(mask_of(positions_of(index, rows), len(index)))}, [])

    def brush(self, owner: str, mask: np.ndarray, shape: object = None) -> None:
        """Set `owner`'s clause to the rows under a boolean mask."""
        self._set(self._without(owner, PICK) | {owner: Clause(mask, shape=shape)})

    def where(self, owner: str, conditions: Iterable[Condition]) -> None:
        """Set `owner`'s clause to the rows that meet all the conditions; none clears it."""
        clauses = self._without(owner, PICK)
        if conditions := tuple(conditions):
            masks = [condition.mask(self._table.frame) for condition in conditions]
            clauses[owner] = Clause(np.logical_and.reduce(masks), conditions)
        self._set(clauses)

    def pick(self, positions: Iterable[int]) -> None:
        """Highlight rows clicked in a list. Picking the same rows again lets them go."""
        mask = mask_of(np.fromiter(positions, np.int64), len(self._table.frame))
        same = PICK in self.clauses and np.array_equal(self.clauses[PICK].mask, mask)
        self._set(self._without(PICK) | ({} if same or not mask.any() else {PICK: Clause(mask)}))

    def select_components(self, ids: Iterable[str]) -> None:
        ids = list(dict.fromkeys(ids))
        if unknown := [each for each in ids if each not in self._ensemble.fit.ids]:
            raise UnknownNameError(f"There is no component called {unknown[0]!r}.")
        self._set(self._without(PICK), ids)

    def clear(self, *owners: str) -> None:
        """Drop the clauses of `owners`, or all of them."""
        if not owners:
            self._set({}, [])
        else:
            self._set(self._without(*owners), [] if COMPONENTS in owners else None)

    def _without(self, *owners: str) -> dict[str, Clause]:
        return {owner: clause for owner, clause in self.clauses.items() if owner not in owners}

    def _intersect(self, owners: frozenset[str]) -> np.ndarray | None:
        if PICK in owners:
            return self.clauses[PICK].mask
        if COMPONENTS in owners:
            fit, among = self._ensemble.fit, self.mask(*self._without(*owners), COMPONENTS)
            columns = [at for at, each in enumerate(fit.ids) if each in self.components]
            tops = [highest(fit.scores[:, column], TOP_ROWS, among) for column in columns]
            return mask_of(np.concatenate([np.arange(0), *tops]), len(fit.scores))
        masks = [self.clauses[owner].mask for owner in owners]
        return np.logical_and.reduce(masks) if masks else None

    def _set(self, clauses: dict[str, Clause], components: list[str] | None = None) -> None:
        # A refit gets here from its own thread, and Param's batching cannot be shared by two.
        with self._changing, param.parameterized.edit_constant(self):
            self.clauses, self._masks = clauses, {}
            chosen = self.components if components is None else components
            self.param.update(components=chosen, version=self.version + 1)

    def _follow_refit(self) -> None:
        fit, before = self._ensemble.fit, self._table
        self._table = fit.table
        if not self.active:
            return
        clauses = self.clauses
        if fit.table is not before:
            clauses = {
                owner: Clause(np.isin(fit.table.keys, before.keys[clause.mask]))
                for owner, clause in clauses.items()
            }
        self._set(clauses, [each for each in self.components if each in fit.ids])
