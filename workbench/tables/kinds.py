"""What each column holds, and how its numbers, dates and categories are written."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.columns import Cells, Column, Kind, level_keys
from workbench.tables.dates import Dates, from_numbers, times
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.numbers import Numerals, other_mark
from workbench.tables.options import Options
from workbench.tables.text import MISSING, in_one_piece, is_among, matches, spread, tidy

DECIMAL_OPTION = "decimal='.' or ',' (--decimal)"
ORDER_OPTION = "dayfirst=True or False (--dayfirst, --monthfirst)"
DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha", "dob"}
TIME_WORDS = {"time", "ts", "at", "epoch", "day", "dt", "created", "updated", "posted", "when"}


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
        if np.isnat(Column(name, "date").values(cells)[0]).all():
            raise WorkbenchError(
                f"{quoted(name)} cannot be a datetime: none of its cells is a date."
            )
        return "date"
    if role in ("categorical", "truth") and kind == "number" and cells.numbers is None:
        return kind if (cells.numerals.found == cells.written).all() else "text"
    return "text" if role == "categorical" and kind in ("date", "time") else kind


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
    sample = words.take(spread(len(words), 200))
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
    if cells.stored_as != "O" or matches(cells.text[:20], r"^-?\d+\.\d").sum() > 10:
        return False
    sample = in_one_piece(cells.sample.text).drop_null()
    sample = tidy(sample.take(spread(len(sample), 2000)))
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
    unread = np.isnat(from_numbers(numbers[spread(len(numbers), 2000)]))
    return bool(low > earliest and high < stretch * low and unread.mean() < 0.05)


def settle_spellings(
    columns: list[Column],
    cells: dict[str, Cells],
    options: Options,
    separator: str | None,
    notes: list[Note],
) -> list[Column]:
    """A column settles its own decimal mark and day order if it can; else the rest of the table."""
    numbers = [c.name for c in columns if c.kind == "number" and cells[c.name].stored_as == "O"]
    dates = [c.name for c in columns if c.kind == "date" and _has_written_dates(cells[c.name])]
    marks = _decimal_marks({name: cells[name] for name in numbers}, options, separator, notes)
    orders = _day_orders({name: cells[name] for name in dates}, options, notes)
    settled = []
    for column in columns:
        own = cells[column.name]
        unit = own.numerals.usual_unit() if column.name in marks and own.numbers is None else ""
        zone = getattr(own.series.dtype, "tz", None)
        settled.append(
            replace(
                column,
                decimal=marks.get(column.name, options.decimal or "."),
                unit=unit,
                dayfirst=orders.get(column.name, bool(options.dayfirst)),
                zone=zone and _zone_name(zone),
                missing=tuple(_code(code, column.kind, own) for code in own.codes),
                keep_case=options.keep_case,
            )
        )
    return settled


def with_levels(column: Column, cells: Cells, notes: list[Note]) -> Column:
    """Fix each category's commonest spelling."""
    shown = tidy(cells.spellings, "NFC")
    gaps = is_among(shown, MISSING) & ~_only_look_missing(shown) | is_among(shown, cells.code_words)
    keys = level_keys(shown, column.keep_case)
    found = pd.DataFrame(
        {"shown": shown.to_pandas(), "key": keys.to_pandas(), "count": cells.counts}
    )
    found = found[~gaps].sort_values(["count", "shown"], ascending=[False, True])
    found = found.drop_duplicates("shown")
    merged = found[found.duplicated("key")]
    if len(merged):
        alike = found["shown"][found["key"] == merged["key"].iloc[0]]
        text = (
            f"In {quoted(column.name)}, spellings such as {listed(alike, 3)} are one category."
            " If letter case matters, give keep_case=True (--keep-case)."
        )
        notes.append(Note(text, {"keep_case": True}, "Keep letter case apart"))
    return replace(column, levels=tuple(found["shown"].drop(merged.index).tolist()))


def _only_look_missing(shown: pa.Array) -> np.ndarray:
    """ "NA" among many two-letter codes is Namibia, and "-" beside "+" is a sign."""
    letters = matches(shown, r"^[A-Z][A-Za-z]$")
    among_codes = letters & (letters.sum() >= max(5, 0.8 * len(shown)))
    return among_codes | matches(shown, "^-$") & matches(shown, r"^\+$").any()


def _code(code: object, kind: Kind, cells: Cells) -> object:
    if kind == "number":
        with suppress(ValueError):
            if np.isfinite(number := float(str(code))):
                return number
    return code


def _zone_name(zone: object) -> str:
    return pa.lib.tzinfo_to_string(zone)


def _has_written_dates(cells: Cells) -> bool:
    return cells.stored_as == "O" and cells.numbers is None and cells.iso_dates is None


def mark_votes(cells: Cells) -> tuple[dict[str, int], str | None]:
    """How many cells need each decimal mark, and a cell that could be read with either."""
    numerals = cells.numerals
    votes = {mark: int(cells.counts[numerals.needing(mark)].sum()) for mark in ".,"}
    return votes, cells.example(numerals.ambiguous) if numerals.ambiguous.any() else None


def _quick_mark_votes(cells: Cells) -> tuple[dict[str, int], str | None]:
    """Spares parsing a column of plain numbers again: its first cells mostly settle it."""
    if cells.numbers is not None:
        head = cells.text[:1000].drop_null()
        if matches(head, r"\.(\d{0,2}|\d{4,}|.*[eE].*)$|^-?(0?|\d{4,})\.").any():
            return {".": len(cells.series), ",": 0}, None
        if not matches(head, r"\.").any() and not (cells.numbers > np.floor(cells.numbers)).any():
            return {".": 0, ",": 0}, None
    return mark_votes(cells)


def order_votes(cells: Cells) -> tuple[dict[bool, int], str | None]:
    """How many cells need the day first or the month first, and one that allows either."""
    dates = cells.dates
    votes = {order: int(cells.counts[dates.needing(order)].sum()) for order in (True, False)}
    return votes, cells.example(dates.ambiguous) if dates.ambiguous.any() else None


def _decimal_marks(
    cells: dict[str, Cells], options: Options, separator: str | None, notes: list[Note]
) -> dict[str, str]:
    if options.decimal:
        return dict.fromkeys(cells, options.decimal)
    polls = {name: _quick_mark_votes(own) for name, own in cells.items()}
    marks = {
        name: max(votes, key=votes.__getitem__)
        for name, (votes, _) in polls.items()
        if any(votes.values())
    }
    usual = set(marks.values())
    mark = usual.pop() if len(usual) == 1 else None
    assumed = []
    for name, (votes, example) in polls.items():
        if example and min(votes.values()) > 0.1 * max(votes.values()):
            raise WorkbenchError(
                f"{quoted(name)} mixes decimal points and commas, so {quoted(example)} could be"
                f" either. Give {DECIMAL_OPTION}."
            )
        if name in marks or not example or mark:
            marks.setdefault(name, mark or ".")
            continue
        if separator == ";" and not (cells[name].numerals.ambiguous == cells[name].written).all():
            raise WorkbenchError(
                f"In {quoted(name)}, {quoted(example)} could be a decimal or a number of thousands."
                f" Give {DECIMAL_OPTION}."
            )
        marks[name] = "," if separator == ";" and "," in example else "."
        if "," in example or separator == ";":
            assumed.append((name, example))
    if assumed:
        name, example = assumed[0]
        value = Numerals.of(tidy(pa.array([example]))).by_mark[marks[name]][0]
        other = other_mark(marks[name])
        text = (
            f"In {listed(name for name, _ in assumed)}, numbers such as {quoted(example)} were read"
            f" as {value:.15g}. If that is wrong, give decimal={other!r} (--decimal {other})."
        )
        notes.append(Note(text, {"decimal": other}, f"Use {other!r} as the decimal mark"))
    return marks


def _day_orders(cells: dict[str, Cells], options: Options, notes: list[Note]) -> dict[str, bool]:
    if options.dayfirst is not None:
        return dict.fromkeys(cells, options.dayfirst)
    polls = {name: order_votes(own) for name, own in cells.items()}
    orders = {
        name: votes[True] > votes[False]
        for name, (votes, _) in polls.items()
        if any(votes.values())
    }
    usual = set(orders.values())
    for name, (votes, example) in polls.items():
        if example and min(votes.values()) > 0.1 * max(votes.values()):
            raise WorkbenchError(
                f"{quoted(name)} has both day-first and month-first dates, so {quoted(example)}"
                f" could be either. Give {ORDER_OPTION}."
            )
        if name in orders or not example or len(usual) == 1:
            orders.setdefault(name, True in usual)
            continue
        orders[name] = dayfirst = "." in example[:3] or cells[name].dates.steadier_order()
        first, other = ("day", "month") if dayfirst else ("month", "day")
        text = (
            f"In {quoted(name)}, dates such as {quoted(example)} could be read either way, and were"
            f" read {first} first. If that is wrong, give dayfirst={not dayfirst} (--{other}first)."
        )
        notes.append(Note(text, {"dayfirst": not dayfirst}, f"Read the {other} first"))
    return orders
