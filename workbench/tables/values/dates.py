"""Dates and times as people write them, each cell under every order of day, month and year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.tables.values.text import matches, only, to_floats

STAMP = "datetime64[us]"
PIVOT = 69
"""As in POSIX, a year of two digits is in the 1900s from this one on."""
ORDERS = ("dmy", "mdy", "ymd")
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
_MARK = r"(?:[-/]|\. ?)"
_DATES = (
    rf"(?P<year>\d{{4}})(?:{_MARK}|年)(?P<month>\d\d?)(?:{_MARK}|月)(?P<day>\d\d?)[.日]?",
    rf"(?P<first>\d\d?){_MARK}(?P<middle>\d\d?){_MARK}(?P<last>\d{{4}}|\d\d)\.?",
    r"(?P<first>\d\d)/(?P<middle>\d\d?)/(?P<last>\d)",  # with points, this is a release number
    rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|[a-z]{1,3}t)?"
    r" ?(?:(?P<sign>[-+])(?P<offset_hours>\d\d)(?::?(?P<offset_minutes>\d\d))?)?"
)
# IST, CST and AST each stand for several zones, so they say nothing.
_HOURS_AHEAD = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2},
    **{"eest": 3, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
_CLOCK = r"^\d\d?(:\d\d|\.\d\d\.\d\d)"  # 18.00 alone is a number

# How a number can stand for a date: the range of plausible values, and microseconds in a unit.
COUNTS = {
    "spreadsheet day numbers": (10_000, 73_000, 86_400e6),
    "Unix seconds": (3e8, 4.1e9, 1e6),
    "Unix milliseconds": (3e11, 4.1e12, 1e3),
    "Unix microseconds": (3e14, 4.1e15, 1.0),
    "Unix nanoseconds": (3e17, 4.1e18, 1e-3),
}
FIRST_UNIX_TIME = COUNTS["Unix seconds"][0]
_SPREADSHEET_EPOCH = 25_569


@dataclass(frozen=True)
class Dates:
    """Text cells read in each of the ORDERS. NaT where that gives no date."""

    by_order: dict[str, np.ndarray]
    """The wall clock, as it is written."""
    offsets: np.ndarray
    """Minutes ahead of UTC; NaN where a cell does not say."""
    short_years: np.ndarray
    """Which cells leave the century out."""

    @classmethod
    def of(cls, text: pa.Array) -> "Dates":
        """`text` has been tidied."""
        by_order = {order: np.full(len(text), "NaT", STAMP) for order in ORDERS}
        offsets, short_years = np.full(len(text), np.nan), np.zeros(len(text), bool)
        places = np.flatnonzero(matches(text, r"\d\D+\d\d|\d{4}|\d/\d"))
        text = pc.utf8_lower(text.take(places))
        for pattern in _DATES:
            if not len(text):
                break
            whole = rf"^{_WEEKDAY}{pattern}(?:(?:[-t:_]|,? +| at ){_TIME})?$"
            parts = pc.extract_regex(text, whole)
            found = parts.is_valid().to_numpy(zero_copy_only=False)
            if not found.any():
                continue
            fields = _fields(parts.filter(found))
            clock = _clock(fields)
            for order, days in _days(fields).items():
                by_order[order][places[found]] = days + clock
            offsets[places[found]] = _offsets(fields)
            year = fields["year" if "year" in fields else "last"]
            short_years[places[found]] = pc.utf8_length(year).to_numpy() <= 2
            text, places = text.filter(~found), places[~found]
        return cls(by_order, offsets, short_years)

    @property
    def found(self) -> np.ndarray:
        """Which cells are a date in any order."""
        return ~np.logical_and.reduce([np.isnat(each) for each in self.by_order.values()])

    @property
    def certain(self) -> np.ndarray:
        """Which cells are the same date in every order, as 2024-01-31 is and 31/01/2024 is not."""
        first, *others = self.by_order.values()
        return np.logical_and.reduce([first == other for other in others])

    def values(self, order: str | None, pivot: int = PIVOT) -> np.ndarray:
        """The cells in one order. Without an order, only the certain ones."""
        values = self.by_order[order or "dmy"].copy()
        if order is None:
            values[~self.certain] = np.datetime64("NaT", "us")
        late = self.short_years & (values >= np.datetime64(str(2000 + pivot), "us"))
        if late.any():
            values[late] = pd.DatetimeIndex(values[late]) - pd.DateOffset(years=100)
        return values

    def pivot(self, order: str | None) -> int:
        """The first short year of the 1900s. Birthdays from 45 to 99 are not cut in two at 69."""
        values = self.values(order)[self.short_years]
        years = np.unique(pd.DatetimeIndex(values[~np.isnat(values)]).year)
        # The century turns in the widest stretch of years that no cell has.
        steps = np.diff(years, append=years[:1] + 100)
        if not len(years) or not 2000 < (after := (years + steps)[steps.argmax()]) < 2000 + PIVOT:
            return PIVOT
        return int(max(after - steps.max() // 2, 2001) - 2000)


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


def _days(fields: dict[str, pa.Array]) -> dict[str, np.ndarray]:
    """The day that the fields of one pattern stand for, in each order."""
    if "year" in fields:
        day = to_floats(fields["day"]) if "day" in fields else np.ones(len(fields["year"]))
        days = _calendar(_years(fields["year"]), _months(fields["month"]), day)
        by_order = dict.fromkeys(ORDERS, days)
        if list(fields)[:3] == ["day", "month", "year"]:  # 23-Jan-01 may also start with its year
            widths = [pc.utf8_length(fields[name]).to_numpy() for name in ("day", "year")]
            year_first = _calendar(
                _years(fields["day"]), _months(fields["month"]), to_floats(fields["year"])
            )
            year_first[widths[0] < 2] = np.datetime64("NaT", "us")
            by_order["ymd"] = np.where(widths[1] == 2, year_first, days)
        return by_order
    first, middle, last = (to_floats(fields[name]) for name in ("first", "middle", "last"))
    first_width, last_width = (pc.utf8_length(fields[x]).to_numpy() for x in ("first", "last"))
    year, no_date = _years(fields["last"]), np.datetime64("NaT", "us")
    year_first = _calendar(_years(fields["first"]), middle, last)
    return {
        "dmy": np.where(last_width > 1, _calendar(year, middle, first), no_date),
        "mdy": np.where(last_width > 1, _calendar(year, first, middle), no_date),
        "ymd": np.where((first_width == 2) & (last_width <= 2), year_first, no_date),
    }


def _years(text: pa.Array) -> np.ndarray:
    years = to_floats(text)
    return years + np.where(years < PIVOT, 2000, 1900) * (pc.utf8_length(text).to_numpy() <= 2)


def _offsets(fields: dict[str, pa.Array]) -> np.ndarray:
    signed = matches(fields["sign"], ".")
    named = pc.index_in(fields["zone"], pa.array(list(_HOURS_AHEAD), fields["zone"].type))
    offsets = 60 * np.array([*_HOURS_AHEAD.values(), np.nan])[named.fill_null(-1).to_numpy()]
    if signed.any():
        hours, minutes = (
            to_floats(pc.utf8_lpad(fields[name], 1, "0"))
            for name in ("offset_hours", "offset_minutes")
        )
        ahead = np.where(matches(fields["sign"], "-"), -1, 1) * (60 * hours + minutes)
        offsets = np.where(signed & (hours < 24), ahead, offsets)
    return offsets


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
