"""How a table writes its numbers, dates and categories."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.columns import Cells, Column, Kind, level_keys
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.numbers import Numerals, other_mark
from workbench.tables.options import Options
from workbench.tables.text import MISSING, is_among, matches, tidy

_DECIMAL_OPTION = "decimal='.' or ',' (--decimal)"
_ORDER_OPTION = "dayfirst=True or False (--dayfirst, --monthfirst)"
_NEEDS_POINT = re.compile(r"\.(\d{0,2}|\d{4,}|.*[eE].*)$|^-?(0?|\d{4,})\.")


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


def refuse_other_spelling(column: Column, cells: Cells, given: dict[str, Any]) -> None:
    """Cells that allow two readings follow the fitted table, unless this file plainly does not."""
    if cells.stored_as != "O":
        return
    if column.kind == "number" and "decimal" not in given:
        if column.decimal == "." and cells.numbers is not None:
            return
        marks, example = _mark_votes(cells)
        usual, other = marks[column.decimal], marks[other_mark(column.decimal)]
        difference, option = f"the decimal mark {other_mark(column.decimal)!r}", _DECIMAL_OPTION
    elif column.kind == "date" and "dayfirst" not in given and cells.iso_dates is None:
        orders, example = _order_votes(cells)
        usual, other = orders[column.dayfirst], orders[not column.dayfirst]
        difference, option = f"the {'month' if column.dayfirst else 'day'} first", _ORDER_OPTION
    else:
        return
    if example and other > usual:
        raise WorkbenchError(
            f"Unlike the fitted table, {quoted(column.name)} is written with {difference}, so"
            f" {quoted(example)} could be misread. Give {option}."
        )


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


def _mark_votes(cells: Cells) -> tuple[dict[str, int], str | None]:
    """How many cells need each decimal mark, and a cell that could be read with either."""
    numerals = cells.numerals
    votes = {mark: int(cells.counts[numerals.needing(mark)].sum()) for mark in ".,"}
    return votes, cells.example(numerals.ambiguous) if numerals.ambiguous.any() else None


def _quick_mark_votes(cells: Cells) -> tuple[dict[str, int], str | None]:
    """Spares parsing a column of plain numbers again: its first cells mostly settle it."""
    if cells.numbers is not None:
        head = cells.text[:1000].drop_null()
        if any(map(_NEEDS_POINT.search, cells.glance)) or matches(head, _NEEDS_POINT.pattern).any():
            return {".": len(cells.series), ",": 0}, None
        if not matches(head, r"\.").any() and not (cells.numbers > np.floor(cells.numbers)).any():
            return {".": 0, ",": 0}, None
    return _mark_votes(cells)


def _order_votes(cells: Cells) -> tuple[dict[bool, int], str | None]:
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
                f" either. Give {_DECIMAL_OPTION}."
            )
        if name in marks or not example or mark:
            marks.setdefault(name, mark or ".")
            continue
        if separator == ";" and not (cells[name].numerals.ambiguous == cells[name].written).all():
            raise WorkbenchError(
                f"In {quoted(name)}, {quoted(example)} could be a decimal or a number of thousands."
                f" Give {_DECIMAL_OPTION}."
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
    polls = {name: _order_votes(own) for name, own in cells.items()}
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
                f" could be either. Give {_ORDER_OPTION}."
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
