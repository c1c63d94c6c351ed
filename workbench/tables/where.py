"""Applies the row filter, `where=`."""

from contextlib import suppress

import numpy as np
import pandas as pd

from workbench.conditions.parsing import ADVICE, ParseError, parse
from workbench.errors import WorkbenchError
from workbench.tables.keys import row_keys
from workbench.tables.notes import quoted
from workbench.tables.options import find_column


def rows_where(frame: pd.DataFrame, text: str) -> np.ndarray:
    """Return which rows of a typed frame pass a filter."""
    try:
        return parse(text, frame, find_column).mask(frame)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        if isinstance(error, WorkbenchError) and not isinstance(error, ParseError):
            raise
        raise WorkbenchError(f"Cannot apply the filter {quoted(text)}. {ADVICE}") from None


def rows_as_saved(
    frame: pd.DataFrame, text: str, cells: pd.DataFrame, keys: np.ndarray
) -> np.ndarray:
    """Return which rows a stored table had, even if its release read the filter in another way."""
    with suppress(WorkbenchError):
        if (kept := rows_where(frame, text)).sum() == len(keys):
            return kept
    return np.isin(row_keys(cells), keys)
