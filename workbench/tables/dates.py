"""Dates and times as people write them. Each cell is read alone, whatever its neighbours are.

A time keeps its wall clock and loses its offset, since the hour of the day is what is scored.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.tables.text import matches, only, to_floats

STAMP = "datetime64[us]"
MONTHS = (
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär märz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_NAME = r"(?P<month>[a-zäéû]{3,10})\.?"
_DATES = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    rf"(?P<either>)(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]{_YEAR}",
    rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:z|utc|gmt|[a-z]{1,3}t)? ?(?:[-+]\d\d(?::?\d\d)?)?"
)
_CLOCK = r"^\d\d?(:\d\d|\.\d\d\.\d\d)"  # 18.00 alone is a number

# How a number can stand for a date: the range of plausible values, and microseconds in a unit.
COUNTS = {
    "spreadsheet day numbers": (10_000, 73_000, 86_400e6),
    "Unix seconds": (3e8, 4.1e9, 1e6),
    "Unix milliseconds": (3e11, 4.1e12, 1e3),
    "Unix microseconds": (3e14, 4.1e15, 1.0),
    "Unix nanoseconds": (3e17, 4.1e18, 1e-3),
}
_SPREADSHEET_EPOCH = 25_569


@dataclass(frozen=True)
class Dates:
    """Text cells read day first (True) and month first (False). NaT where that gives no date."""

    by_order: dict[bool, np.ndarray]

    @classmethod
    def of(cls, text: pa.Array) -> "Dates":
        """`text` has been tidied."""
        by_order = {order: np.full(len(text), "NaT", STAMP) for order in (True, False)}
        places = np.flatnonzero(matches(text, r"\d\D+\d\d|\d{4}"))
        text = pc.utf8_lower(text.take(places))
        for pattern in _DATES:
            if not len(text):
                break
            parts = pc.extract_regex(text, rf"^{_WEEKDAY}{pattern}(?:(?:t|,? +|:| at ){_TIME})?$")
            found = parts.is_valid().to_numpy(zero_copy_only=False)
            if not found.any():
                continue
            fields = _fields(parts.filter(found))
            year, month = to_floats(fields["year"]), _months(fields["month"])
            year += np.select([year < 69, year < 100], [2000, 1900])
            day = to_floats(fields["day"]) if "day" in fields else np.ones(len(year))
            clock = _clock(fields)
            by_order[False][places[found]] = written = _calendar(year, month, day) + clock
            swapped = _calendar(year, day, month) + clock if "either" in fields else written
            by_order[True][places[found]] = swapped
            text, places = text.filter(~found), places[~found]
        return cls(by_order)

    @property
    def found(self) -> np.ndarray:
        return ~(np.isnat(self.by_order[True]) & np.isnat(self.by_order[False]))

    @property
    def ambiguous(self) -> np.ndarray:
        """Cells such as 01/02/2024."""
        return abs(self.by_order[True] - self.by_order[False]) > np.timedelta64(0, "us")

    def needing(self, dayfirst: bool) -> np.ndarray:
        """Cells that are dates only in this order."""
        return ~np.isnat(self.by_order[dayfirst]) & np.isnat(self.by_order[not dayfirst])

    def values(self, dayfirst: bool) -> np.ndarray:
        """`dayfirst` settles the ambiguous cells."""
        values = self.by_order[dayfirst]
        return np.where(np.isnat(values), self.by_order[not dayfirst], values)

    def steadier_order(self) -> bool:
        """The order that leaves no long hole: swapping day and month tears a calendar apart."""
        holes = {
            order: np.diff(np.unique(values[~np.isnat(values)]).view(np.int64)).max(initial=0)
            for order, values in self.by_order.items()
        }
        return bool(holes[True] <= holes[False])


def times(text: pa.Array) -> np.ndarray:
    """Times of day, placed on 1 January 1970."""
    text = pc.utf8_lower(text)
    parts = pc.extract_regex(only(text, matches(text, _CLOCK)), rf"^{_TIME}$")
    found = parts.is_valid().to_numpy(zero_copy_only=False)
    values = np.full(len(text), "NaT", STAMP)
    values[found] = np.datetime64(0, "us") + _clock(_fields(parts.filter(found)))
    return values


def from_numbers(numbers: np.ndarray) -> np.ndarray:
    """20240131, a spreadsheet's day number or Unix time. Their plausible ranges do not overlap."""
    values = np.full(len(numbers), "NaT", STAMP)
    compact = (numbers >= 1800_00_00) & (numbers < 2200_00_00)
    digits = numbers[compact]
    values[compact] = _calendar(digits // 10_000, digits // 100 % 100, digits % 100)
    for low, high, unit in COUNTS.values():
        inside = (numbers >= low) & (numbers < high)
        micros = (numbers[inside] - (_SPREADSHEET_EPOCH if low < 1e5 else 0)) * unit
        values[inside] = micros.round(-3).astype(np.int64).view(STAMP)
    return values


def _fields(parts: pa.StructArray) -> dict[str, pa.Array]:
    return dict(zip(parts.type.names, parts.flatten(), strict=True))


def _months(text: pa.Array) -> np.ndarray:
    encoded = text.dictionary_encode()
    names = encoded.dictionary.to_pylist()
    numbers = [float(name if name.isdigit() else _MONTH_NUMBERS.get(name, 0)) for name in names]
    return np.array(numbers)[encoded.indices.to_numpy()]


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).view("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(real, days.astype(STAMP), np.datetime64("NaT", "us"))


def _clock(fields: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, second = (
        to_floats(pc.utf8_lpad(fields[name], 1, "0")) for name in ("hour", "minute", "second")
    )
    micros = to_floats(pc.utf8_rpad(pc.utf8_slice_codeunits(fields["fraction"], 0, 6), 6, "0"))
    twelve_hour = matches(fields["half"], ".")
    hour = np.where(twelve_hour, hour % 12 + 12 * matches(fields["half"], "p"), hour)
    seconds = hour * 3600 + minute * 60 + second
    real = (seconds <= 86_400) & (minute < 60) & (second <= 60)
    return np.where(real, seconds * 1e6 + micros, np.nan).astype("timedelta64[us]")
