"""The spellings of a column's categories."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.tables.notes import Note, listed, quoted
from workbench.tables.values.columns import Cells, Column, level_keys
from workbench.tables.values.text import MISSING, is_among, matches, tidy


def with_levels(column: Column, cells: Cells) -> tuple[Column, Note | None]:
    """Fix each category's commonest spelling, and tell if others were merged with it."""
    if column.kind != "text" or column.role not in ("categorical", "truth"):
        return column, None
    shown = tidy(cells.spellings, "NFC")
    gaps = is_among(shown, MISSING) & ~_only_look_missing(shown) | is_among(shown, cells.code_words)
    keys = level_keys(shown, column.keep_case)
    found = pd.DataFrame(
        {"shown": shown.to_pandas(), "key": keys.to_pandas(), "count": cells.counts}
    )
    found = found[~gaps].sort_values(["count", "shown"], ascending=[False, True])
    found = found.drop_duplicates("shown")
    merged = found[found.duplicated("key")]
    column = replace(column, levels=tuple(found["shown"].drop(merged.index).tolist()))
    if not len(merged):
        return column, None
    alike = found["shown"][found["key"] == merged["key"].iloc[0]]
    text = (
        f"In {quoted(column.name)}, spellings such as {listed(alike, 3)} are one category."
        " If letter case matters, give keep_case=True (--keep-case)."
    )
    return column, Note(text, {"keep_case": True}, "Keep letter case apart")


def _only_look_missing(shown: pa.Array) -> np.ndarray:
    """ "NA" among many two-letter codes is Namibia, and "-" beside "+" is a sign."""
    letters = matches(shown, r"^[A-Z][A-Za-z]$")
    among_codes = letters & (letters.sum() >= max(5, 0.8 * len(shown)))
    return among_codes | matches(shown, "^-$") & matches(shown, r"^\+$").any()
