"""From the caller's index labels, and from row keys, to row positions."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError

RowNames: TypeAlias = Hashable | Iterable[Hashable]


def positions_of(index: pd.Index, rows: Any) -> np.ndarray:
    """Return where rows stand, named as in `.loc`: one label, several, or a boolean mask."""
    one_tuple = isinstance(rows, tuple) and isinstance(index, pd.MultiIndex) and rows in index
    if one_tuple or not pd.api.types.is_list_like(rows):
        rows = [rows]
    elif not isinstance(rows, pd.Index | pd.Series | np.ndarray):
        rows = list(rows)
    names = pd.Index(rows)
    if pd.api.types.is_bool_dtype(names):
        return _masked(index, rows)
    positions = index.get_indexer(names)
    if (positions < 0).any():
        absent = names[positions < 0].tolist()
        others = f" (nor are {len(absent) - 1:,} more)" if len(absent) > 1 else ""
        raise UnknownNameError(f"Row {absent[0]!r} is not in this table{others}.")
    return pd.unique(positions)


def _masked(index: pd.Index, mask: RowNames) -> np.ndarray:
    if isinstance(mask, pd.Series):
        return positions_of(index, mask.index[mask.to_numpy(bool, na_value=False)])
    chosen = np.asarray(mask, bool)
    if chosen.shape != (len(index),):
        raise WorkbenchError(f"A mask needs {len(index):,} values, one a row, not {chosen.size:,}.")
    return np.flatnonzero(chosen)


def locate_keys(table_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the position of each row key in a table, or -1 where the table has no such row."""
    present = np.flatnonzero(pd.Index(table_keys).isin(keys))
    found = pd.Index(table_keys[present]).get_indexer(keys)
    return np.append(present, -1)[found]


def mask_of(positions: np.ndarray, rows: int) -> np.ndarray:
    mask = np.zeros(rows, bool)
    mask[positions] = True
    return mask
