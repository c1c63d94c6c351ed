"""A table with its derived columns, which then are columns like any other."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.context.cell import OddCell, are_unreadable
from workbench.context.context import Context
from workbench.context.group import Mismatch
from workbench.features import Surprise
from workbench.tables import Table


class ContextTable(Table):
    """A table whose `frame`, `roles` and `scored_columns` also have the derived columns.

    Its cells, keys, reading and stored form are those of the table's own columns. A derived column
    that has one value in all rows is in the frame, but not among the scored columns. The
    details that sentences quote are in the frame alone, so list the columns by `roles`.
    """

    def __init__(self, table: Table, context: Context, *, is_known: bool = True) -> None:
        plain = own_columns(table)
        vars(self).update(vars(plain))
        self.plain: Table = plain
        self.context = context
        vars(self)["frame"] = context.frame_of(plain, is_known=is_known)  # a frozen field
        added = [name for name in self.frame if name not in plain.frame or name in context.by_name]
        self.derived: pd.DataFrame = self.frame[added]
        """The derived columns, and the details that their sentences quote."""
        self.roles = plain.roles | dict.fromkeys(context.by_name, "numeric")
        varied = [name for name in context.by_name if _varies(self.frame[name])]
        self.scored_columns = [*plain.scored_columns, *varied]

    def surprises(self) -> dict[str, Surprise]:
        """Fit the scale of each derived column."""
        return {x.name: x.surprise(self.frame[x.name].to_numpy()) for x in self.context.columns}

    def with_options(self, **keywords: Any) -> Table:
        """As for any table. To ignore a derived column is to switch it off."""
        ignore, roles = keywords.get("ignore"), dict(keywords.get("roles") or {})
        ignore = (
            [ignore] if isinstance(ignore, str | int) else list(() if ignore is None else ignore)
        )
        unwanted = [*ignore, *(name for name, role in roles.items() if role == "ignored")]
        off = {name: False for name in unwanted if name in self.context.by_name}
        keywords["ignore"] = [name for name in ignore if name not in self.derived]
        keywords["roles"] = {name: role for name, role in roles.items() if name not in self.derived}
        keywords["derived"] = off | dict(keywords.get("derived") or {})
        return super().with_options(**keywords)

    def attach(self, source: Any) -> None:
        super().attach(source)
        self.plain.attach(source)

    def frame_like(self, source: Any) -> pd.DataFrame:
        return self.context.frame_of(self.reading.read(source))


def with_context(table: Table, context: Context, *, is_known: bool = True) -> Table:
    """Return a table with the columns of a context, or as it is if there are none."""
    if context.columns or context.switched_off:
        return ContextTable(table, context, is_known=is_known)
    return own_columns(table)


def own_columns(table: Table) -> Table:
    """Return a table without any derived columns."""
    return table.plain if isinstance(table, ContextTable) else table


def describing_columns(table: Table) -> list[str]:
    """Return the scored columns from which rules are learnt.

    A column that only sums up how odd a row is would make a rule that restates the score.
    """
    derived = table.context.by_name if isinstance(table, ContextTable) else {}
    return [x for x in table.scored_columns if not isinstance(derived.get(x), OddCell | Mismatch)]


def shown_cells(table: Table, positions: Any, names: list[str]) -> np.ndarray:
    """Return rows by columns of typed values, with each unreadable cell as it was written."""
    values = table.frame.iloc[positions][names].to_numpy(object, copy=True)
    gaps = pd.isna(values)
    for at in np.flatnonzero(gaps.any(axis=0)):
        if (column := table.columns.get(names[at])) and column.kind != "text":
            rows = np.flatnonzero(gaps[:, at])
            saved = table.cells[names[at]].iloc[positions].iloc[rows]
            unreadable = are_unreadable(saved, column.missing)
            values[rows[unreadable], at] = saved[unreadable].astype("str")
    return values


def _varies(values: pd.Series) -> bool:
    return bool(values.min() < values.max() or 0 < values.count() < len(values))
