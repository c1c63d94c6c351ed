"""The derived columns of a fitted table, frozen so that they can be derived for any rows."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.context.cell import find_odd_cells
from workbench.context.clock import find_time, read_times
from workbench.context.derived import Derived, Inputs
from workbench.context.formula import Formula
from workbench.context.group import AgainstGroup, find_groups
from workbench.context.history import HistoryColumn, Level, Memory, find_history
from workbench.context.history.memory import remembered
from workbench.context.relation import find_relations
from workbench.context.text import find_texts
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.serialised import Serialised
from workbench.tables import Rows, Table
from workbench.tables.notes import listed, quoted

_PLAIN = ("time", "switched_off", "notes")


@dataclass(frozen=True, eq=False)
class Context:
    """The derived columns, and what they remember of the fitted rows. It may have none."""

    columns: tuple[Derived, ...] = ()
    time: list[str] = field(default_factory=list)
    """The column that orders the rows, and then any column of their clock times."""
    memory: Memory | None = None
    switched_off: list[str] = field(default_factory=list)
    """The columns that were found, and that the user does not want."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def find(cls, table: Table, *, automatic: bool = True, earlier: Table | None = None) -> Self:
        """Find the columns that explain something, and add the user's formulas.

        Parameters
        ----------
        automatic
            With False, there are only the formulas.
        earlier
            The table as it was before. A formula of its own that no longer applies is left out
            with a note, where a new one would be refused.
        """
        roles, choices = table.reading.roles, table.choices.derived
        automatic = automatic and table.choices.context is not False
        context = cls(time=find_time(table) if automatic else [])
        inputs, found = context._inputs(table), list[Derived]()
        if automatic:
            with np.errstate(all="ignore"):
                for find in (find_groups, find_relations, find_history, find_texts):
                    found += find(inputs, roles)
                found += find_odd_cells(inputs, table.reading.columns)
        found = [_renamed_if_taken(each, roles) for each in found]
        columns = {each.name: each for each in found if each.name not in choices}
        notes = []
        for name, text in choices.items():
            try:
                if isinstance(text, str):
                    if any(name == each.detail for each in found):
                        raise WorkbenchError(f"The name {quoted(name)} is taken. Give another.")
                    columns[name] = Formula.parse(name, text, roles)
            except WorkbenchError as error:
                if earlier is None or earlier.choices.derived.get(name) != text:
                    raise
                notes.append(f"The derived column {quoted(name)} was left out. {error}")
        off = [each.name for each in found if choices.get(each.name) is False]
        return replace(context, columns=tuple(columns.values()), switched_off=off, notes=notes)

    def remembering(self, table: Table) -> Self:
        """Return the context with the history of the table that it was found in."""
        if not self._history:
            return self
        return replace(self, memory=Memory.of(self.history_of(table), self._history))

    @cached_property
    def by_name(self) -> dict[str, Derived]:
        return {column.name: column for column in self.columns}

    @property
    def against_groups(self) -> dict[str, AgainstGroup]:
        """By a column of the table, the derived one that sets it beside its group's usual."""
        return {x.sources[0]: x for x in self.columns if isinstance(x, AgainstGroup)}

    @property
    def wanders(self) -> bool:
        """Whether the rows are readings that drift, so that a value alone says little."""
        return any(isinstance(column, Level) and column.wanders for column in self.columns)

    @property
    def sources(self) -> list[str]:
        """The table's columns that new rows must have, apart from the time."""
        return list(dict.fromkeys(name for column in self.columns for name in column.sources))

    def history_of(self, rows: Rows) -> pd.DataFrame:
        """Return the few columns of some rows that the history of other rows depends on."""
        return self._remembered(self._inputs(rows))

    def with_history(self, parts: Iterable[pd.DataFrame]) -> Self:
        """Return the context for a file that is derived in parts, given `history_of` each part."""
        if self.memory is None:
            return self
        return replace(self, memory=self.memory.joined_by(pd.concat(parts), self._history))

    def frame_of(self, rows: Rows, *, is_known: bool = False) -> pd.DataFrame:
        """Return the typed frame of some rows, with the derived columns after its own.

        `is_known` says that the rows were fitted, or have been given to `with_history`.
        """
        if not self.columns:
            return rows.frame
        inputs, history = self._inputs(rows), {}
        if self.memory is not None:
            own = self._remembered(inputs)
            memory = self.memory if is_known else self.memory.joined_by(own, self._history)
            history = memory.recall(own)
        derived: dict[str, Any] = {}
        with np.errstate(all="ignore"):
            for column in self.columns:
                name = column.name
                derived |= {name: history[name]} if name in history else column.derive(inputs)
                derived[name] = np.where(np.isfinite(derived[name]), derived[name], np.nan)
        own_columns = rows.frame.drop(columns=list(derived), errors="ignore")
        return pd.concat([own_columns, pd.DataFrame(derived, rows.frame.index)], axis=1)

    def usual_values(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return, by column, the usual value in each row's group; NaN where that is unknown."""
        return {name: frame[x.detail].to_numpy() for name, x in self.against_groups.items()}

    def serialise(self) -> Serialised:
        memory = self.memory and {"rows": self.memory.rows, "values": self.memory.values}
        columns = [column.serialise() for column in self.columns]
        return {"columns": columns, "memory": memory} | {x: getattr(self, x) for x in _PLAIN}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> Self:
        columns = tuple(map(Derived.deserialise, serialised["columns"]))
        memory = serialised["memory"] and Memory(**serialised["memory"])
        return cls(columns, memory=memory, **{name: serialised[name] for name in _PLAIN})

    @property
    def _history(self) -> list[HistoryColumn]:
        return [column for column in self.columns if isinstance(column, HistoryColumn)]

    def _remembered(self, inputs: Inputs) -> pd.DataFrame:
        sources = sorted({name for column in self._history for name in column.sources})
        return remembered(inputs, sources, {name for x in self._history for name in x.numbers})

    def _inputs(self, rows: Rows) -> Inputs:
        if absent := [name for name in self.sources if name not in rows.frame]:
            noun = "column" if len(absent) == 1 else "columns"
            raise UnknownNameError(f"The new rows lack the fitted {noun} {listed(absent, 10)}.")
        names = {name: column.name for name, column in rows.columns.items()}
        cells = {names.get(name, name): cells for name, cells in rows.cells.items()}
        uses_time = not self.columns or any(column.uses_time for column in self.columns)
        return Inputs(rows.frame, cells, read_times(self.time * uses_time, rows.frame, cells))


def _renamed_if_taken(column: Derived, taken: Container[str]) -> Derived:
    while column.name in taken or column.detail in taken:
        column = replace(column, name=f"{column.name} (derived)")
    return column
