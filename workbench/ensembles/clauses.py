"""The clauses of which a reason is made."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from workbench.tables.notes import quoted


def value_clause(column: str, value: object, expected: object, *, unseen: bool) -> str:
    if isinstance(value, pd.Timestamp):
        if value.date() == date(1970, 1, 1):  # where a column of times of day stands
            return f"{column} is {value:%H:%M}"
        return f"{column} is {value:%a %Y-%m-%d %H:%M}".removesuffix(" 00:00")
    stated = f"{column} is {_shown(value, expected)}"
    if unseen:
        return f"{stated} (never seen before)"
    if expected is None or expected == value:
        return stated
    return f"{stated} (expected {_shown(expected, value)})"


def gap_clause(columns: Sequence[str]) -> str:
    if len(columns) == 1:
        return f"{columns[0]} is missing"
    *names, last = columns if len(columns) <= 3 else [*columns[:2], f"{len(columns) - 2} more"]
    return f"{', '.join(names)} and {last} are missing"


def _shown(value: object, beside: object) -> str:
    """A number gets four significant digits, or as many more as tell it from the one `beside`."""
    if not isinstance(value, float):
        return quoted(value)
    other = beside if isinstance(beside, int | float) and beside != value else np.nan
    digits = next((n for n in range(4, 15) if f"{value:.{n}g}" != f"{other:.{n}g}"), 15)
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
