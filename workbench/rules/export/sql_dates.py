"""SQL that reads a date from a cell, as microseconds since the start of the year 1, a Monday.

It reads ISO dates and the layouts of the fitted cells. Plain arithmetic does the calendar, since
the two databases share almost no date functions, and DuckDB's stop at a day that does not exist.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, product
from string import ascii_lowercase
from typing import Any

import pandas as pd

from workbench.conditions.condition import WEEKDAYS
from workbench.rules.export.date_shapes import (
    MONTH_NAME,
    SHORTENINGS,
    WEEKDAY,
    fitted_counts,
    fitted_shapes,
)
from workbench.rules.export.literals import (
    DIGITS,
    Formula,
    as_text,
    first_of,
    fits,
    has_lookalike,
    listed,
    literal,
    replaced,
    trimmed,
)
from workbench.rules.export.saved import Saved
from workbench.tables.values.dates import MONTHS, PIVOT

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3_600 * SECOND, 86_400 * SECOND
CLOCKS = ("9:9", "9:9:9", "9:9:9.9")
ZONES = ("", "z", "+9", "-9", "+9:9", "-9:9")
ISO_SHAPES = ("99-9-9", *("99-9-9" + "".join(each) for each in product(" t", CLOCKS, ZONES)))
_OFFSETS = {"*:*[-+][01]#:##": 6, "*:*[-+][01]###": 5, "*:*[-+][01]#": 3}


def microseconds(moment: Any) -> int:
    return (pd.Timestamp(moment).to_pydatetime() - datetime.min) // timedelta(microseconds=1)


def date_formula(saved: Saved, cell: str) -> Formula:
    text = f"LOWER({trimmed(as_text(cell))})"
    layouts = {"": [*CLOCKS]} if saved.column.kind == "time" else {"Ymd": [*ISO_SHAPES]}
    for shape, fields in fitted_shapes(saved).items():
        layouts.setdefault(fields, []).append(shape)
    cases = [
        (_has_shape(saved, text, shapes), _moment(saved, text, fields, shapes))
        for fields, shapes in layouts.items()
    ]
    cases += _counts(saved, text)
    if codes := sorted(saved.cells.code_words):
        cases.insert(0, (f"{text} IN {listed(codes)}", "NULL"))
    like_a_date = ["*####*", "*#[-/.]*#[-/.]*#*", "*#*[a-z][a-z]*##*", "*[a-z]*#*[-/, ]##*"]
    could_be_read = fits(text, *(["#*[:.]##*"] if saved.column.kind == "time" else like_a_date))
    doubts = [
        first_of(((test, "1 = 0") for test, _ in cases), could_be_read),
        has_lookalike(text),
        *_clock_doubts(saved, cell, text),
        *_order_doubts(saved, text, layouts),
        *_loader_doubts(saved, cell, layouts),
    ]
    return Formula(first_of(cases), doubts)


def _has_shape(saved: Saved, text: str, shapes: list[str]) -> str:
    """Whether a cell has one of these shapes, on any day and at any hour."""
    written = "\n".join(shapes)
    swaps = [*((digit, "9") for digit in DIGITS), *SHORTENINGS]
    if re.search(r"9(st|nd|rd|th)", written):
        swaps += [(f"9{ending}", "9th") for ending in ("st", "nd", "rd")]
    swaps += [(each, each.replace("a", "p")) for each in ("am", "a.m") if each in written]
    for old, new in swaps[len(DIGITS) + len(SHORTENINGS) :]:
        written = written.replace(old, new)
    general = text
    if re.search(MONTH_NAME, written):
        word = first_of((f"{text} LIKE '%{name}%'", literal(name)) for name in _month_names(saved))
        general, written = f"REPLACE({text}, {word}, 'M')", re.sub(MONTH_NAME, "M", written)
    general = replaced(general, swaps)
    without_day = [re.sub(f"^{WEEKDAY}", "", each) for each in written.splitlines()]
    if without_day != written.splitlines():
        is_day = f"SUBSTR({text}, 1, 3) IN {listed(day[:3].lower() for day in WEEKDAYS)}"
        general = first_of([(is_day, trimmed(general, ascii_lowercase, "LTRIM"))], general)
    return f"{general} IN {listed(without_day)}"


def _moment(saved: Saved, text: str, fields: str, shapes: list[str]) -> str:
    """The value of a cell that has one of these shapes."""
    has_words = "M" in fields or not all(shape.startswith("9") for shape in shapes)
    between = "".join(sorted(set("".join(shapes) + ascii_lowercase * has_words) - {"9"}))

    def from_run(place: int) -> str:
        """The text from one of its runs of digits on."""
        rest = trimmed(text, between, "LTRIM") if has_words else text
        for _ in range(place):
            rest = trimmed(trimmed(rest, DIGITS, "LTRIM"), between, "LTRIM")
        return rest

    def two_digits(rest: str) -> str:
        return f"SUBSTR('00' || {trimmed(f'SUBSTR({rest}, 1, 2)', between)}, -2)"

    run = {field: from_run(place) for place, field in enumerate(fields.replace("M", ""))}
    # Where the first colon follows the hour, it finds the clock with less nesting than counting.
    runs_to_colon = {len(re.findall("9+", (shape + " 9").split(":")[0])) for shape in shapes}
    if runs_to_colon == {len(run) + 1}:
        padded = f"' ' || {text} || ' 0:00'"
        colon = f"INSTR({padded}, ':')"
        hour = trimmed(f"SUBSTR({padded}, {colon} - 2, 2)", between + " ")
        time = _time(saved, hour, f"SUBSTR({padded}, {colon})")
    else:
        clock = from_run(len(run))
        time = _time(saved, two_digits(clock), trimmed(clock, DIGITS, "LTRIM"))
    if not fields:
        return f"{microseconds('1970-01-01')} + {time}"
    if "Y" in run:
        year = f"SUBSTR({run['Y']}, 1, 4)"
    else:
        short = f"SUBSTR({run['y']}, 1, 2)"
        year = f"(CASE WHEN {short} < '{saved.column.pivot:02}' THEN '20' ELSE '19' END || {short})"
    month = two_digits(run["m"]) if "m" in run else _month(saved, text)
    day = two_digits(run["d"]) if "d" in run else "'01'"
    moment = f"{time} + {_midnight(saved, year, month, day)}"
    if (ahead := _fixed_offset(saved.column.zone)) is not None:
        shift = f"COALESCE({ahead} - {_offset(text)}, 0)"
        if saved.column.local_zone:
            shift = first_of([(_is_on_clock_of(saved.column.local_zone, text), 0)], shift)
        moment += f" + {shift} * {MINUTE}"
    return moment


def _whole(digits: str) -> str:
    return f"CAST({digits} AS BIGINT)"


def _midnight(saved: Saved, year: str, month: str, day: str) -> str:
    """The start of a day, or NULL if the calendar has no such day."""
    starts = pd.date_range("2001-01-01", periods=12, freq="MS")
    before = first_of(((f"'{each:%m}'", each.day_of_year - 1) for each in starts), subject=month)
    longest = first_of(((f"'{each:%m}'", each.days_in_month) for each in starts), subject=month)
    number = _whole(year)
    # Counted from March, a year has its leap day last. ROUND floors alike in both databases.
    past = f"({number} - CAST({month} < '03' AS INTEGER))"
    leaps = " ".join(
        f"{sign} ROUND({past} / {every}.0 - 0.499)"
        for sign, every in (("+", 4), ("-", 100), ("+", 400))
    )
    is_leap = f"{number} % CASE WHEN {fits(year, '??00')} THEN 400 ELSE 4 END = 0"
    exists = f"{_whole(day)} BETWEEN 1 AND {longest} OR ({month} || {day} = '0229' AND {is_leap})"
    days = f"365 * ({number} - 1) {leaps} + {before} + {_whole(day)} - 1"
    # Where only the hour matters, any day will do.
    start = f"{_whole(days)} * {DAY}" if saved.days_matter else DAY
    return first_of([(f"NOT {fits(year, '####')}", "NULL"), (exists, start)])


def _time(saved: Saved, hour: str, rest: str) -> str:
    """The time of day, from its hour and the text after it; NULL if no clock shows it."""
    hours = _whole(hour)
    if saved.is_text and saved.spellings.str.contains(r"(?i)\d ?[ap]\.?m\b").any():
        halves = (
            (fits(rest, f"*{half}*m*"), f"{hours} % 12 + {12 * at}") for at, half in enumerate("ap")
        )
        hours = first_of(halves, hours)
    seconds = f"{_whole(f'SUBSTR({rest}, 5, 2)')} * {SECOND}"
    if saved.fractions_matter:
        after = f"SUBSTR({rest}, 8)"
        digits = f"SUBSTR({after}, 1, LENGTH({after}) - LENGTH({trimmed(after, DIGITS, 'LTRIM')}))"
        fraction = _whole(f"SUBSTR({digits} || '000000', 1, 6)")
        seconds = f"{first_of([(fits(rest, '??????[.,]#*'), fraction)], 0)} + {seconds}"
    has_seconds = fits(rest, "???[:.][0-5]#*", "???[:.]60*")
    seconds = first_of([(has_seconds, seconds), (f"NOT {fits(rest, '???[:.]*')}", 0)])
    time = f"{seconds} + {_whole(f'SUBSTR({rest}, 2, 2)')} * {MINUTE} + {hours} * {HOUR}"
    is_shown = f"{hours} < 24 OR ({hour} = '24' AND NOT {fits(f'SUBSTR({rest}, 1, 6)', '*[1-9]*')})"
    return first_of([(f"{rest} = ''", 0), (f"{fits(rest, '?[0-5]#*')} AND ({is_shown})", time)])


def _month_names(saved: Saved) -> dict[str, str]:
    """Each month's two digits, by its English and its fitted names, the longest first."""
    met = set(saved.spellings.str.lower().str.extract(f"({MONTH_NAME})")[0].dropna())
    english = pd.date_range("2001-01-01", periods=12, freq="MS").month_name().str.lower()
    numbers = {
        name: f"{number:02}"
        for number, names in enumerate(MONTHS, 1)
        for name in names.split()
        if name in met or name in (names[:3], english[number - 1])
    }
    return dict(sorted(numbers.items(), key=lambda item: -len(item[0])))


def _month(saved: Saved, text: str) -> str:
    names = _month_names(saved)
    needed = (name for name in names if len(name) == 3 or name[:3] not in names)
    return first_of((f"{text} LIKE '%{name}%'", literal(names[name])) for name in needed)


def _counts(saved: Saved, text: str) -> Iterator[tuple[str, str]]:
    """Dates as numbers, in the ways that the fitted cells use: 20250131, Unix time and so on."""
    counts, has_compact = fitted_counts(saved)
    is_number = f"{trimmed(text, DIGITS)} IN ('', '.') AND {fits(text, '#*')}"
    count = first_of([(is_number, f"CAST({text} AS DOUBLE)")])
    if has_compact:
        fields = (f"SUBSTR({text}, {start})" for start in ("1, 4", "5, 2", "7, 2"))
        yield f"{count} BETWEEN 18000000 AND 21999999", _midnight(saved, *fields)
    for each in counts:
        ahead = each.is_unix * MINUTE * (_fixed_offset(saved.column.zone) or 0)
        milliseconds = _whole(f"ROUND({count} * {each.unit / 1000:e})")
        moment = f"{microseconds(each.origin) + ahead} + {milliseconds} * 1000"
        yield f"{count} >= {literal(each.low)} AND {count} < {literal(each.high)}", moment


def _offset(text: str) -> str:
    """The minutes by which a cell says that it is ahead of UTC, or NULL."""
    cases = []
    for pattern, length in _OFFSETS.items():
        minutes = _whole(f"SUBSTR({text}, -{length}, 3)") + " * 60"
        if length > 3:
            minutes += " + " + _whole(f"SUBSTR({text}, -{length}, 1) || SUBSTR({text}, -2)")
        cases.append((fits(text, pattern), minutes))
    return first_of([*cases, (fits(text, "*z", "*utc", "*gmt"), "0")])


def _offsets_by_day(zone: str) -> pd.Series:
    """A zone's minutes ahead of UTC on and around each day, by month and day."""
    days = pd.date_range("2000-01-01", "2037-12-31", freq="D", tz="UTC")
    local = days.tz_convert(zone).tz_localize(None)
    minutes = ((local - days.tz_localize(None)) / pd.Timedelta(minutes=1)).astype(int)
    around = [(local + pd.Timedelta(days=shift)) for shift in (-1, 0, 1)]
    return pd.concat(pd.Series(minutes, each.month * 100 + each.day) for each in around)


def _fixed_offset(zone: str | None) -> int | None:
    offsets = _offsets_by_day(zone).unique() if zone else []
    return int(offsets[0]) if len(offsets) == 1 else None


def _clock_doubts(saved: Saved, cell: str, text: str) -> Iterator[str]:
    """Tests for times that are on another clock than the column's, and cannot be converted."""
    zone = saved.column.zone
    yield f"{fits(text, '*:*[-+]*')} AND NOT {fits(text, *_OFFSETS)}"
    if zone is None:  # DuckDB has moved such a time to its session's clock.
        yield f"TYPEOF({cell}) LIKE '%WITH TIME ZONE' AND {cell} IS NOT NULL"
    elif _fixed_offset(zone) is None:
        yield f"{_offset(text)} IS NOT NULL AND NOT {_is_on_clock_of(zone, text)}"


def _is_on_clock_of(zone: str, text: str) -> str:
    """Whether the zone has a cell's offset at that time of year."""
    offsets, day = _offsets_by_day(zone), f"SUBSTR({text}, 6, 2) || SUBSTR({text}, 9, 2)"
    calendar, cases = sorted(set(offsets.index)), []
    for offset in offsets.unique():
        in_use = set(offsets.index[offsets == offset])
        spans = [list(days) for used, days in groupby(calendar, in_use.__contains__) if used]
        tests = (f"{day} BETWEEN '{span[0]:04}' AND '{span[-1]:04}'" for span in spans)
        cases.append((str(offset), f"({' OR '.join(tests)})"))
    return first_of(cases, "1 = 0", subject=_offset(text))


def _order_doubts(saved: Saved, text: str, layouts: dict[str, list[str]]) -> Iterator[str]:
    """Tests for a month past 12 beside a day up to 12, which shows a file in the other order."""
    for fields in {each[:2] for each in layouts if saved.days_matter}:
        if fields in ("dm", "md"):
            past_12, up_to_12 = ("1[3-9]", "2#", "3[01]"), ("[1-9]", "0[1-9]", "1[0-2]")
            pairs = product(*((past_12, up_to_12) if fields[0] == "m" else (up_to_12, past_12)))
            yield fits(text, *(f"{first}[./-]{second}[./-]*" for first, second in pairs))


def _loader_doubts(saved: Saved, cell: str, layouts: dict[str, list[str]]) -> Iterator[str]:
    """Yield tests for dates that DuckDB misreads: it loads 31/01/24 as a day in 2031.

    It also puts 31/01/55 in 2055, whatever the other years are.
    """
    if saved.days_matter and ("dmy" in layouts or saved.column.pivot != PIVOT):
        yield f"SUBSTR(TYPEOF({cell}), 1, 4) IN ('DATE', 'TIME') AND {cell} IS NOT NULL"
