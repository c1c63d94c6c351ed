"""Text cells, held in Arrow: tidying them, and the spellings of "missing"."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)"}
    | {"\\n", "?", "-", "--", "---", "–", "—", ".", "..", "...", "missing", "(blank)", "(empty)"}
)
MISSING_VALUES = MISSING | {"none", "nil", "n/d", "nd", "no data", "not available"}
"""Among numbers and dates. Among categories, "None" is an answer."""


def as_text(cells: pd.Series) -> pa.Array:
    """Any column as strings. Whole numbers have no ".0", however they were stored."""
    if cells.dtype.kind == "f":
        values = cells.to_numpy(float, na_value=np.nan)
        whole = (np.abs(values) < 2**63) & (values == np.rint(values))
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.large_string())
        return pc.if_else(whole, digits, pa.array(values, from_pandas=True).cast(digits.type))
    text = pa.array(cells.astype("str"), pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def distinct(text: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different strings, and each cell's place among them (-1 for a gap)."""
    encoded = text.dictionary_encode()
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()


def tidy(text: pa.Array, form: str = "NFKC") -> pa.Array:
    """Without stray spaces, and in one Unicode form: NFKC also undoes full-width characters."""
    if pc.all(pc.string_is_ascii(text)).as_py() is False:
        normal = [cell and unicodedata.normalize(form, cell) for cell in text.to_pylist()]  # type: ignore[arg-type]
        text = pa.array(normal, text.type)
    return pc.utf8_trim(text, " \t\r\n\0\xa0\u200b\u3000\ufeff")


def is_among(text: pa.Array, words: frozenset[str]) -> np.ndarray:
    return to_mask(pc.is_in(pc.utf8_lower(text), pa.array(list(words), text.type)))


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(text, pattern))


def to_mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def to_floats(text: pa.Array) -> np.ndarray:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def only(text: pa.Array, kept: np.ndarray) -> pa.Array:
    """The same cells, with a gap wherever `kept` is false."""
    return pc.if_else(pa.array(kept), text, None)


def spread(rows: int, count: int) -> np.ndarray:
    """At most `count` positions from all over a table."""
    if rows <= count:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
