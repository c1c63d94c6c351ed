"""Values as people read them."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd


def cell_text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e6 <= abs(float(value)) < 1e15 else f"{value:.6g}"
    if isinstance(value, pd.Timestamp):
        if value.date() == date(1970, 1, 1):  # where a column of times of day stands
            return f"{value:%H:%M:%S}".removesuffix(":00")
        return f"{value:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")
    return str(value)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
