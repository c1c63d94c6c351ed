"""Names, values and the few functions from which the SQL is put together."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from workbench.conditions.wording import shown
from workbench.errors import WorkbenchError

DIGITS = "0123456789"
SPACES = " \t\xa0"


class Formula(NamedTuple):
    """SQL that reads one column's cells."""

    value: str
    """What the reader makes of a cell, with NULL for a gap."""
    doubts: list[str]
    """Tests for the cells on which `value` might differ from the reader."""


def identifier(name: str, mark: str = '"') -> str:
    return _quoted(name, mark)


def literal(value: Any) -> str:
    if pd.isna(value):
        return "NULL"
    if isinstance(value, str | pd.Timestamp):
        return _quoted(str(value), "'")
    if type(value) is int:
        return str(value)
    digits = shown(float(value))
    # Without an exponent DuckDB reads a DECIMAL, and rounds a long one on its way to a DOUBLE.
    return f"{digits}e0" if len(digits) > 15 and "e" not in digits else digits


def listed(values: Iterable[Any]) -> str:
    return f"({', '.join(dict.fromkeys(map(literal, values)))})"


def as_text(cell: str) -> str:
    return f"CAST({cell} AS TEXT)"


def trimmed(text: str, characters: str = SPACES, function: str = "TRIM") -> str:
    return f"{function}({text}, {literal(''.join(dict.fromkeys(characters)))})"


def replaced(text: str, swaps: Iterable[tuple[str, str]]) -> str:
    for old, new in swaps:
        if old != new:
            text = f"REPLACE({text}, {literal(old)}, {literal(new)})"
    return text


def fits(text: str, *patterns: str) -> str:
    """Whether the text matches any of these GLOB patterns, in which # stands for a digit."""
    tests = [f"{text} GLOB {literal(each.replace('#', '[0-9]'))}" for each in patterns]
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


def first_of(cases: Iterable[tuple[str, Any]], otherwise: Any = None, subject: str = "") -> str:
    """A CASE expression. With a `subject`, the cases are its values, and else they are tests."""
    whens = " ".join(f"WHEN {when} THEN {then}" for when, then in cases)
    if not whens:
        return str(otherwise)
    ending = "" if otherwise is None else f" ELSE {otherwise}"
    return f"CASE {subject and subject + ' '}{whens}{ending} END"


def holds_fraction(cell: str) -> str:
    """Whether the database stores the cell as a number that need not be whole."""
    return f"SUBSTR(TYPEOF({cell}), 1, 5) IN ('real', 'DOUBL', 'FLOAT', 'DECIM')"


def has_lookalike(text: str, known: str = "") -> str:
    """Whether the first unknown character is one that the reader folds and SQL cannot.

    These are line breaks, rare spaces, ligatures, full-width forms, and bytes that are not UTF-8.
    """
    rest = trimmed(text, "".join(map(chr, range(32, 127))) + SPACES + known, "LTRIM")
    codes = 10, 13, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFFFD
    return f"(UNICODE({rest}) IN {listed(codes)} OR UNICODE({rest}) BETWEEN 64256 AND 65439)"


def failure(message: str, cell: str) -> str:
    """SQL that stops the query and shows a cell. Both databases quote a bad JSON path."""
    path = f"{literal(f'$ {message}: ')} || {as_text(cell)}"
    return f"CASE WHEN JSON_EXTRACT('{{}}', {path}) IS NULL THEN NULL END"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise WorkbenchError(f"SQL cannot hold the NUL character in {text!r}.")
    return mark + text.replace(mark, 2 * mark) + mark
