"""Row keys: a hash of a row's source cells, plus its occurrence number among equal rows.

Labels are stored under these keys, so the arithmetic here must never change. A cell hashes by its
value, not its dtype: 7, 7.0 and "7" are equal, and a gap adds nothing. Cells are salted with their
column's name and summed, so the order of the columns does not matter either.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.compute import map_threads
from workbench.tables.options import folded
from workbench.tables.values.numbers import PLAIN
from workbench.tables.values.text import (
    as_text,
    cast_plainly,
    distinct,
    in_one_piece,
    is_among,
    matches,
    only,
    to_floats,
    to_mask,
    utf8_of,
)

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
EXACT_FROM = 2.0**27
BLOCK = 2**11
# What programs read as a gap and write back otherwise. Not the reader's list, which may grow.
GAPS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", "\\n"})
ISO_DATE = r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([ T][0-2]\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"


def row_keys(cells: pd.DataFrame) -> np.ndarray:
    salts = _hash_bytes(pa.array([folded(name) for name in cells], pa.large_string()))
    columns = [column for _, column in cells.items()]

    def salted(place: int) -> np.ndarray:
        hashes, places = _hash_cells(columns[place])
        return np.where(hashes == 0, 0, _mix(hashes ^ salts[place]))[places]

    rows = np.zeros(len(cells), np.uint64)
    for start in range(0, len(columns), 8):
        for hashes in map_threads(salted, range(len(columns))[start : start + 8]):
            rows += hashes
    return _mix(rows + GOLDEN * _occurrences(rows))


def carried_keys(keys: np.ndarray, old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Return the keys that rows of `old` have in `new`, which may have gained or lost columns."""
    gained, lost = set(new) > set(old), set(new) < set(old)
    if not len(keys) or not (gained or lost):
        return keys
    shared = list(old if gained else new)
    in_new = pd.Index(row_keys(new[shared])).get_indexer(row_keys(old[shared]))
    if lost and (in_new < 0).any():  # with fewer columns, other rows could pass for the same
        return keys
    at = np.append(in_new, -1)[pd.Index(row_keys(old)).get_indexer(keys)]
    return np.where(at >= 0, row_keys(new)[at], keys)


def value_hashes(cells: pd.Series) -> np.ndarray:
    """Return a uint64 for each cell that depends on its value and not its dtype; 0 for a gap."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = value_hashes(pd.Series(cells.cat.categories))
        return np.append(levels, np.uint64(0))[cells.cat.codes]
    if not len(cells):
        return np.zeros(0, np.uint64)
    hashes, places = _hash_cells(cells)
    return hashes[places]


def combined_hashes(*hashes: np.ndarray) -> np.ndarray:
    """Return one uint64 for each row of several 64-bit columns, whose order matters."""
    combined = np.zeros(len(hashes[0]), np.uint64)
    for each in hashes:
        combined = _mix(combined + GOLDEN + each.view(np.uint64))
    return combined


def _occurrences(hashes: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return np.zeros(len(hashes), np.uint64)
    return pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)


def _hash_cells(cells: pd.Series) -> tuple[np.ndarray, np.ndarray | slice]:
    """Hashes, with 0 for a gap, and where each cell's is among them."""
    each = slice(None)
    if cells.dtype.kind == "M":
        return _hash_dates(cells.dt.tz_localize(None).to_numpy("datetime64[us]")), each
    if cells.dtype.kind in "iuf":
        numbers = cells.to_numpy(float, na_value=np.nan)
        if cells.dtype.kind == "f" or not (np.abs(numbers) >= 2**53).any():
            return _hash_numbers(numbers), each
    text = in_one_piece(as_text(cells))
    head = text[: max(1000, len(text) // 50)]
    if len(head.unique()) > 0.8 * len(head):
        return _hash_text(text), each
    spellings, places = distinct(text)
    return np.append(_hash_text(spellings), np.uint64(0)), places


def _hash_text(text: pa.Array) -> np.ndarray:
    numbers = cast_plainly(text, pa.float64())
    if numbers is not None and not _are_codes(text, numbers).any():
        return _hash_numbers(numbers)
    text = pc.utf8_trim_whitespace(text.fill_null(""))
    wordy = ~matches(text, r"(?i)^([-+.\d]|inf|.{0,5}$)")  # surely no number, date, flag or gap
    hashes = np.zeros(len(text), np.uint64)
    hashes[wordy] = _hash_bytes(text.filter(wordy))
    if not wordy.all():
        hashes[~wordy] = _hash_by_value(text.filter(~wordy))
    return hashes


def _hash_by_value(text: pa.Array) -> np.ndarray:
    hashes = _hash_bytes(
        pc.if_else(is_among(text, frozenset({"true", "false"})), pc.utf8_lower(text), text)
    )
    numbers = to_floats(only(text, matches(text, PLAIN + r"|^(?i)[-+]?inf(inity)?$")))
    numeric = ~np.isnan(numbers) & ~_are_codes(text, numbers)
    hashes[numeric] = _hash_numbers(numbers[numeric])
    dated = matches(text, ISO_DATE)
    if dated.any():
        written = text.filter(dated)
        stamps = cast_plainly(written, pa.timestamp("us"))
        if stamps is None:  # 30 February: only that cell stays text
            stamps = pd.to_datetime(written.to_pandas(), format="ISO8601", errors="coerce")
            stamps = stamps.to_numpy("datetime64[us]")
        hashes[dated] = np.where(np.isnat(stamps), hashes[dated], _hash_dates(stamps))
    hashes[is_among(text, GAPS)] = 0
    return hashes


def _are_codes(text: pa.Array, numbers: np.ndarray) -> np.ndarray:
    """Digits that a float would not keep: leading zeros and very long ids."""
    suspects = to_mask(pc.starts_with(text, "0")) & (numbers >= 1) | (np.abs(numbers) >= 2**53)
    return suspects & matches(text, r"^-?\d+$") if suspects.any() else suspects


def _hash_numbers(numbers: np.ndarray) -> np.ndarray:
    # Spreadsheets and CSV parsers disturb a float's last digits, so only the first 11 count. Large
    # values are kept whole: there the last digits tell ids and timestamps apart.
    bits = (numbers + 0.0).view(np.uint64)
    rounded = (bits + np.uint64(0x8000)) & ~np.uint64(0xFFFF)
    hashes = _mix(np.where(np.abs(numbers) < EXACT_FROM, rounded, bits) + GOLDEN)
    hashes[np.isnan(numbers)] = 0
    return hashes


def _hash_dates(stamps: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(stamps), 0, _mix(stamps.view(np.uint64) - GOLDEN))


def _hash_bytes(text: pa.Array) -> np.ndarray:
    """The sum over a string's UTF-8 bytes of a hash of the byte and its place."""
    hashes = np.zeros(len(text), np.uint64)
    for start in range(0, len(text), BLOCK):
        content, edges = utf8_of(text[start : start + BLOCK])
        places = np.arange(len(content)) - np.repeat(edges[:-1], np.diff(edges))
        terms = _mix((places * 256 + content).view(np.uint64) + GOLDEN)
        sums = np.append(np.uint64(0), terms.cumsum())
        hashes[start : start + BLOCK] = np.diff(sums[edges])
    return hashes


def _mix(values: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    values = values ^ (values >> 30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> 27
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> 31
    return values
