"""Values as people read them."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd


def cell_text(value: Any) -> str:
    """Return a value as it was written. Only a number with the tail of a computation is rounded."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return _number_text(float(str(value)))  # by way of text, a float32 gains no digits
    if isinstance(value, pd.Timestamp):
        if value.date() == date(1970, 1, 1):  # where a column of times of day stands
            return f"{value:%H:%M:%S}".removesuffix(":00")
        return f"{value:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")
    return str(value)


def _number_text(value: float) -> str:
    if not abs(value) < 1e15:
        return f"{value:.6g}"
    if float(f"{value:.12g}") == value:
        return f"{value:.15g}"
    to_cents = len(f"{abs(value):.0f}") + 2
    return f"{value:.{min(max(to_cents, 6), 15)}g}"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
