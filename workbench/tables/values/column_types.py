"""What each column holds: numbers, dates, times, flags or text."""

import re

import numpy as np

from workbench.errors import WorkbenchError
from workbench.sampling import sample_rows
from workbench.tables.notes import quoted
from workbench.tables.values.columns import Cells, Column, Kind
from workbench.tables.values.dates import Dates, from_numbers, times
from workbench.tables.values.numbers import Numerals
from workbench.tables.values.text import MISSING, in_one_piece, is_among, matches, tidy

DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha", "dob"}
TIME_WORDS = {"time", "ts", "at", "epoch", "day", "dt", "created", "updated", "posted", "when"}
_FRACTION = re.compile(r"-?\d+\.\d", re.ASCII)


def name_words(name: str) -> list[str]:
    """ "customerID" and "Customer id" both give customer, id."""
    return re.findall(r"[^\W\d_]+|\d+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def find_kind(name: str, cells: Cells, role: str | None) -> Kind:
    """`role` is the user's choice, if there is one."""
    kind = _natural_kind(name, cells, role)
    if role == "numeric" and kind != "boolean":
        if kind != "number" and cells.numbers is None and not cells.numerals.found.any():
            raise WorkbenchError(
                f"{quoted(name)} cannot be numeric: none of its cells is a number."
            )
        return "number"
    if role == "datetime" and kind not in ("date", "time"):
        dated = cells.dates.found.any()
        if not dated and np.isnat(Column(name, "date").values(cells)[0]).all():
            raise WorkbenchError(
                f"{quoted(name)} cannot be a datetime: none of its cells is a date."
            )
        return "date"
    if role in ("categorical", "entity", "truth") and kind == "number" and cells.numbers is None:
        return kind if (cells.numerals.found == cells.written).all() else "text"
    return "text" if role in ("categorical", "entity") and kind in ("date", "time") else kind


def _natural_kind(name: str, cells: Cells, role: str | None) -> Kind:
    if cells.stored_as in "bM":
        return "boolean" if cells.stored_as == "b" else "date"
    if cells.numbers is not None:
        if role is None and _stand_for_dates(name, cells.numbers):
            return "date"
        return "text" if _are_codes(cells) else "number"
    if cells.iso_dates is not None:
        return "date"
    words = cells.enough_to_judge.words.drop_null()
    if not len(words):
        return "text" if cells.counts[~is_among(tidy(cells.spellings), MISSING)].any() else "number"
    if is_among(words, frozenset({"true", "false"})).all():
        return "boolean"
    sample = words.take(sample_rows(len(words), 200))
    enough = 1 if len(words) <= 200 else 60
    if matches(sample, r"\d").sum() < enough:
        return "text"
    if Numerals.of(sample).found.sum() >= enough:
        values = cells.numerals.values(".", cells.numerals.usual_unit())
        if _mostly(np.isfinite(values), cells) and not _are_codes(cells):
            return "date" if role is None and _stand_for_dates(name, values) else "number"
    timed = ~np.isnat(times(sample))
    dated = Dates.of(sample).found
    if timed.sum() > dated.sum() and _mostly(~np.isnat(times(cells.words)), cells):
        return "time"
    return "date" if dated.sum() >= enough and _mostly(cells.dates.found, cells) else "text"


def _mostly(read: np.ndarray, cells: Cells) -> bool:
    """Are the spellings that were not `read` strays, rather than the column's own kind of value?"""
    strays = cells.written & ~read
    good, bad = cells.counts[read].sum(), cells.counts[strays].sum()
    return bool(good >= 9 * bad or read.sum() >= 4 * strays.sum() or good > bad == 1)


def _are_codes(cells: Cells) -> bool:
    """Digits that are not a quantity: padded with zeros, or too long for a float."""
    if cells.stored_as in "iu":
        assert cells.numbers is not None
        return bool((np.abs(cells.numbers) >= 2**53).mean() > 0.5)
    if cells.stored_as != "O" or sum(bool(_FRACTION.match(cell)) for cell in cells.glance) > 10:
        return False
    sample = in_one_piece(cells.sample.text).drop_null()
    sample = tidy(sample.take(sample_rows(len(sample), 2000)))
    sample = sample.filter(matches(sample, r"\d"))
    if not len(sample) or matches(sample, r"^\d+$").mean() < 0.9:
        return False
    padded = matches(sample, r"^0\d\d")
    one_width = len({len(cell) for cell in sample.to_pylist()}) == 1 if padded.any() else False
    return bool(one_width or padded.mean() > 0.2 or matches(sample, r"^\d{16}").mean() > 0.5)


def _stand_for_dates(name: str, numbers: np.ndarray) -> bool:
    words = name_words(name)
    dated = bool(DATE_WORDS.intersection(words)) and "to" not in words  # as in "sales to date"
    if not dated and not (words and words[-1] in TIME_WORDS):
        return False
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return False
    low, high = np.quantile(numbers, [0.02, 0.98], method="nearest")
    # "time" may well be a duration: under such a name, day numbers must be recent and close.
    earliest, stretch = (20_000, 2) if dated or low > 1e7 else (36_000, 1.15)
    unread = np.isnat(from_numbers(numbers[sample_rows(len(numbers), 2000)]))
    return bool(low > earliest and high < stretch * low and unread.mean() < 0.05)
