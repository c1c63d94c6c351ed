"""The ways in which a column's dates are written, whatever their digits are."""

import re
from typing import NamedTuple

import pandas as pd

from workbench.rules.export.saved import Saved
from workbench.tables.values.dates import COUNTS, FIRST_UNIX_TIME, MONTHS

SHORTENINGS = (("99", "9"), (":9.999", ":9.9"), (":9.999", ":9.9"), (":9.99", ":9.9"))
"""Applied once every digit is a 9. A fraction of a second of any length then becomes one 9."""
MONTH_NAME = "|".join(sorted(" ".join(MONTHS).split(), key=len, reverse=True))
WEEKDAY = "(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_FIELD = rf"(9+|{MONTH_NAME})"
_DATE = re.compile(rf"\D*?{_FIELD}\D*?{_FIELD}(?:\D*?(9+))?[.日]?")


class Count(NamedTuple):
    """A way to write a date as a number: its range, and so many microseconds from an origin."""

    low: float
    high: float
    unit: float

    @property
    def is_unix(self) -> bool:
        return self.low >= FIRST_UNIX_TIME

    @property
    def origin(self) -> str:
        return "1970-01-01" if self.is_unix else "1899-12-30"


def fitted_counts(saved: Saved) -> tuple[list[Count], bool]:
    """The counts that the fitted cells use, and whether any is written like 20250131."""
    numbers = pd.to_numeric(saved.spellings.head(1000), errors="coerce")
    counts = [Count(*each) for each in COUNTS.values() if numbers.between(*each[:2]).any()]
    return counts, bool(numbers.between(1800_00_00, 2200_00_00).any())


def shape(text: str) -> str:
    """The text in lower case, with a 9 for every one or two digits: 9/9/99 for 31/1/2025."""
    text = re.sub("[0-9]", "9", text.strip().lower())
    for long, short in SHORTENINGS:
        text = text.replace(long, short)
    return text


def fitted_shapes(saved: Saved) -> dict[str, str]:
    """The shapes of the fitted cells that are dates or times, each with its `_fields`.

    Each date also comes alone and with the usual clocks, as later cells may have it.
    """
    spellings = saved.spellings if saved.is_text else saved.spellings.head(0)
    examples = spellings.groupby(spellings.str.replace("[0-9]", "9", regex=True)).head(20)
    found = {}
    for written in sorted(set(map(shape, saved.read(examples).dropna().index))):
        if saved.column.kind == "time":
            found[written] = ""
        elif (date := _DATE.match(written)) and not re.fullmatch(r"9+(\.9+)?", written):
            order = _fields([each for each in date.groups() if each], saved.column.order)
            clocks = ("", " 9:9", " 9:9:9") if "d" in order else ()
            found |= dict.fromkeys([written, *(date[0] + clock for clock in clocks)], order)
    return found


def _fields(written: list[str], order: str | None) -> str:
    """What the parts of a date's shape stand for, as in "dmY".

    Y is a year of four digits and y of two, m a month's number and M its name, and d the day.
    """
    if len(written) == 2:
        return "Ym" if written[0] == "99" else "MY"
    if written[0] == "99":
        return "Ymd" if written[1] == "9" else "YMd"
    named = "yMd" if order == "ymd" and written[2] == "9" else "dMy"
    found = "Mdy" if written[0] != "9" else named if written[1] != "9" else order or "dmy"
    return found.replace("y", "Y") if written[2] == "99" else found
