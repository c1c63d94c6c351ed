"""What one person has brushed. A selection never changes the model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.ensembles import Fit
from workbench.errors import UnknownNameError
from workbench.feedback import highest
from workbench.rules import Condition
from workbench.state.rows import RowNames, mask_of, positions_of
from workbench.state.snapshot import Snapshot
from workbench.state.store import Content, State, Store

TOP_ROWS = 20  # of each selected component, as on its glyphs
COMPONENTS = "components"
PICK = "pick"
RULE = "rule"


@dataclass(frozen=True, eq=False)
class Clause:
    """One pane's share of the selection. It keeps its rows, so a refit cannot move it."""

    mask: np.ndarray
    conditions: tuple[Condition, ...] = ()  # where the rows are those that meet conditions
    shape: Any = None  # whatever the owner needs to draw its brush again


@dataclass(frozen=True, eq=False, repr=False)
class Brushes:
    """A selection at one moment."""

    fit: Fit
    clauses: Mapping[str, Clause] = field(default_factory=dict)
    components: tuple[str, ...] = ()
    _masks: dict[frozenset[str], np.ndarray | None] = field(default_factory=dict, init=False)

    @property
    def owners(self) -> list[str]:
        return [*self.clauses, *([COMPONENTS] if self.components else [])]

    @property
    def positions(self) -> np.ndarray:
        mask = self.mask()
        return np.arange(0) if mask is None else np.flatnonzero(mask)

    def mask(self, *without: str) -> np.ndarray | None:
        used = frozenset(self.owners).difference(without)
        if used not in self._masks:
            self._masks[used] = self._intersect(used)
        return self._masks[used]

    def without(self, *owners: str) -> dict[str, Clause]:
        return {owner: clause for owner, clause in self.clauses.items() if owner not in owners}

    def refitted(self, fit: Fit) -> "Brushes":
        clauses, before = self.clauses, self.fit.table
        if fit.table is not before and clauses:
            keys = fit.table.keys_of(before, before.keys)
            clauses = {
                owner: Clause(np.isin(fit.table.keys, keys[clause.mask]))
                for owner, clause in clauses.items()
            }
        if not self.owners:  # the same empty clauses, so that nobody is told of a change
            return replace(self, fit=fit)
        return Brushes(fit, dict(clauses), tuple(id for id in self.components if id in fit.ids))

    def _intersect(self, owners: frozenset[str]) -> np.ndarray | None:
        if PICK in owners:
            return self.clauses[PICK].mask
        if COMPONENTS in owners:
            fit, among = self.fit, self.mask(*self.without(*owners), COMPONENTS)
            columns = [at for at, each in enumerate(fit.ids) if each in self.components]
            tops = [highest(fit.scores[:, column], TOP_ROWS, among) for column in columns]
            return mask_of(np.concatenate([np.arange(0), *tops]), len(fit.scores))
        masks = [self.clauses[owner].mask for owner in owners]
        return np.logical_and.reduce(masks) if masks else None


class Selection(State[Brushes]):
    """Each pane owns one clause, and the clauses intersect. With none, no row is selected.

    Two owners are special. `COMPONENTS` stands for the top rows of the selected components, among
    the rows that the other clauses leave. `PICK` holds rows clicked in a list; it narrows nothing
    but `rows`, and gives way to the next brush.
    """

    follows = ("clauses", "components")

    def __init__(self, project: Store[Snapshot]) -> None:
        super().__init__(Store(Brushes(project.now.fit)))
        self._project = project
        project.listen(self._follow_refit)

    @Content
    def rows(self, now: Brushes) -> pd.Index:
        """The selected rows, in the table's order."""
        return now.fit.table.frame.index[now.positions]

    @Content
    def components(self, now: Brushes) -> list[str]:
        """The ids of the selected components."""
        return list(now.components)

    @Content
    def conditions(self, now: Brushes) -> tuple[Condition, ...]:
        """The ranges brushed on axes, and the conditions of a selected rule."""
        return tuple(each for clause in now.clauses.values() for each in clause.conditions)

    @Content
    def active(self, now: Brushes) -> bool:
        """Whether anything is brushed."""
        return bool(now.owners)

    @property
    def clauses(self) -> Mapping[str, Clause]:
        return self.store.now.clauses

    @property
    def positions(self) -> np.ndarray:
        return self.store.now.positions

    @property
    def undescribed(self) -> list[str]:
        """The owners of the brushes that `conditions` leaves out, such as one on the map."""
        now = self.store.now
        return [x for x in now.owners if x == COMPONENTS or not now.clauses[x].conditions]

    def mask(self, *without: str) -> np.ndarray | None:
        """Return the rows left by every clause but those of `without`, or None with no clause."""
        return self.store.now.mask(*without)

    def signature(self, *without: str) -> tuple[object, ...]:
        """Return a value that compares equal while the clauses behind `mask(*without)` stay."""
        now = self.store.now
        return (*now.without(*without).values(), *(() if COMPONENTS in without else now.components))

    def select(self, rows: RowNames) -> None:
        """Select these rows, named by index label or by a boolean mask, and no others."""
        index = self.store.now.fit.table.frame.index
        self.select_only("python", Clause(mask_of(positions_of(index, rows), len(index))))

    def select_only(self, owner: str, clause: Clause) -> None:
        self._change(lambda _: {owner: clause}, ())

    def put(self, owner: str, clause: Clause | None) -> None:
        """Set `owner`'s clause, or with None drop it."""
        self._change(lambda now: now.without(owner, PICK) | ({owner: clause} if clause else {}))

    def brush(self, owner: str, mask: np.ndarray, shape: object = None) -> None:
        """Set `owner`'s clause to the rows under a boolean mask."""
        self.put(owner, Clause(mask, shape=shape))

    def where(self, owner: str, conditions: Iterable[Condition]) -> None:
        """Set `owner`'s clause to the rows that meet all the conditions; none clears it."""
        conditions, frame = tuple(conditions), self.store.now.fit.table.frame
        masks = [condition.mask(frame) for condition in conditions]
        self.put(owner, Clause(np.logical_and.reduce(masks), conditions) if masks else None)

    def pick(self, positions: Iterable[int]) -> None:
        """Highlight rows clicked in a list. Picking the same rows again lets them go."""
        mask = mask_of(np.fromiter(positions, np.int64), len(self.store.now.fit.table))
        same = PICK in self.clauses and np.array_equal(self.clauses[PICK].mask, mask)
        self.put(PICK, None if same or not mask.any() else Clause(mask))

    def select_components(self, ids: Iterable[str]) -> None:
        """Select the components with these ids, and with them their top rows."""
        ids = tuple(dict.fromkeys(ids))
        if unknown := [each for each in ids if each not in self.store.now.fit.ids]:
            raise UnknownNameError(f"There is no component called {unknown[0]!r}.")
        self._change(lambda now: now.without(PICK), ids)

    def clear(self, *owners: str) -> None:
        """Drop the clauses of `owners`, or all of them."""
        components = () if COMPONENTS in owners or not owners else None
        self._change(lambda now: now.without(*(owners or now.owners)), components)

    def _change(
        self,
        clauses: Callable[[Brushes], dict[str, Clause]],
        components: tuple[str, ...] | None = None,
    ) -> None:
        def change(now: Brushes) -> Brushes:
            return Brushes(
                now.fit, clauses(now), now.components if components is None else components
            )

        self.store.commit(change)

    def _follow_refit(self) -> None:
        if self.store.now.fit is not self._project.now.fit:
            self.store.commit(lambda now: now.refitted(self._project.now.fit))
