"""Names and values in SQL."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.rules.wording import shown


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(value: Any) -> str:
    if pd.isna(value):
        return "NULL"
    if isinstance(value, str | pd.Timestamp):
        return _quoted(str(value), "'")
    digits = shown(float(value))
    # Without an exponent DuckDB reads a DECIMAL, and rounds a long one on its way to a DOUBLE.
    return f"{digits}e0" if len(digits) > 15 and "e" not in digits else digits


def listed(literals: Iterable[str]) -> str:
    return f"({', '.join(dict.fromkeys(literals))})"


def as_text(name: str) -> str:
    return f"CAST({identifier(name)} AS TEXT)"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise WorkbenchError(f"SQL cannot hold the NUL character in {text!r}.")
    return mark + text.replace(mark, 2 * mark) + mark
