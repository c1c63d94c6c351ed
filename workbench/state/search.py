"""Finding rows by the text of their cells, or by their labels."""

import numpy as np
import pandas as pd

from workbench.conditions.moments import are_times_of_day
from workbench.state.label_records import ANOMALY, NORMAL, Records
from workbench.state.rows import mask_of
from workbench.state.snapshot import Snapshot

LABEL_FIELDS = ("label", "kind", "note", "author")


def label_field(labels: Records, name: str) -> np.ndarray:
    """Return one of `LABEL_FIELDS` as text, for each label."""
    return np.where(labels.anomalous, ANOMALY, NORMAL) if name == "label" else getattr(labels, name)


def rows_with_text(now: Snapshot, text: str) -> np.ndarray:
    """Return a mask of the rows with the text in their name, a cell or their label's fields.

    In a column of numbers, only the very number counts.
    """
    frame, labels = now.table.frame, now.present
    found = _holds(frame.index.to_flat_index().to_series(), text)
    for name in now.table.roles:
        found |= _holds(frame[name], text)
    for name in LABEL_FIELDS:
        found[labels.position] |= _holds(pd.Series(label_field(labels, name), dtype="str"), text)
    return found


def rows_labelled(now: Snapshot, field: str, value: str | None = None) -> np.ndarray:
    """Return a mask of the rows whose label has this value in a field; with None, any value."""
    labels = now.present
    chosen = slice(None) if value is None else label_field(labels, field) == value
    return mask_of(labels.position[chosen], len(now.table))


def _holds(cells: pd.Series, text: str) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        number = np.asarray(pd.to_numeric(text, errors="coerce")).item()
        return (cells == number).to_numpy(bool, na_value=False, copy=True)
    codes, values = pd.factorize(cells)
    texts = pd.Index(values).astype("str")
    if pd.api.types.is_datetime64_any_dtype(cells) and are_times_of_day(cells):
        texts = pd.DatetimeIndex(values).strftime("%H:%M:%S")
    return np.append(texts.str.contains(text, case=False, regex=False), False)[codes]
