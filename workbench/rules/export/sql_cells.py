"""SQL that reads numbers and dates from their saved text, as `read_table` did.

It uses only what SQLite and DuckDB have in common, and holds whether or not the database has
already parsed the column. Each formula is tried in SQLite on every spelling in the table, and the
few that it gets wrong, such as stray words, are listed as exceptions.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.rules.export.literals import as_text, identifier, literal
from workbench.rules.export.saved import Saved
from workbench.tables.dates import COUNTS, MONTHS

MOST_EXCEPTIONS = 200
SPREADSHEET_1970 = 25_569
DIGITS = "0123456789"


def number_sql(saved: Saved) -> str:
    """The column as a number, or NULL."""
    name, text = identifier(saved.column.name), as_text(saved.column.name)
    if saved.column.kind == "boolean":
        words = "WHEN 'true' THEN 1 WHEN '1' THEN 1 WHEN '1.0' THEN 1"
        words += " WHEN 'false' THEN 0 WHEN '0' THEN 0 WHEN '0.0' THEN 0"
        return f"CASE LOWER(TRIM({text})) {words} END"
    number = f"CAST({name} AS DOUBLE)" if saved.is_narrow else name
    if saved.is_text:
        number = _parsed_number(saved)
    elif saved.has_infinities:
        number = f"CASE WHEN ABS({name}) < 1.7e308 THEN {number} END"
    for code in saved.codes:
        number = f"NULLIF({number}, {literal(code)})"
    if not saved.is_text:
        return number
    values = saved.spellings.astype(float)
    # SQLite's parser can be one bit out.
    return _exact(
        saved, [number], values, lambda got: np.isclose(got.astype(float), values, 1e-15, 0)
    )


def stamp_sql(saved: Saved) -> str:
    """The column as text that starts like 2025-03-31 18:00:00, or NULL."""
    text = as_text(saved.column.name)
    values = saved.spellings.astype("datetime64[us]")
    width = 26 if values.dt.microsecond.any() else 19
    iso = f"REPLACE(SUBSTR({text}, 1, {width}), 'T', ' ')"
    if saved.cells.dtype.kind == "M" and not saved.column.missing:
        return iso
    start = f"CASE WHEN {text} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' THEN {iso}"
    formulas = [f"{start} {other}END" for other in ("", *_other_layouts(saved))]

    def agrees(got: pd.Series) -> np.ndarray:
        padded = got.where(got.str.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:.*)?", na=False))
        return pd.to_datetime(padded, format="ISO8601", errors="coerce").to_numpy() == values

    return _exact(saved, formulas, values, agrees)


def seconds_sql(saved: Saved) -> str | None:
    """Seconds since 1970, if the dates are saved as Unix time or a spreadsheet's day numbers."""
    if saved.cells.dtype.kind == "M":
        return None
    counts = pd.to_numeric(saved.spellings.dropna().index, errors="coerce").to_numpy(float)
    for low, high, micros in COUNTS.values():
        if len(counts) and np.all((low <= counts) & (counts < high)):
            origin = SPREADSHEET_1970 if micros > 1e6 else 0
            count = _parsed_number(saved) if saved.is_text else identifier(saved.column.name)
            count = f"CASE WHEN {count} BETWEEN {literal(low)} AND {literal(high)} THEN {count} END"
            return f"ROUND(({count} - {literal(origin)}) * {micros / 1e6:e}, 3)"
    return None


def _parsed_number(saved: Saved) -> str:
    name, column = identifier(saved.column.name), saved.column
    text = bare = as_text(column.name)
    read = "\n".join(saved.spellings.dropna().index.str.strip(" "))
    marks = set(re.findall(r"[^\d\n.,eE+-]", read.replace(column.unit, "")))
    swaps = {column.unit: ""} if column.unit else {}
    swaps |= {mark: "-" if mark in "(−–" else "" for mark in sorted(marks)}
    swaps |= {".": "", ",": "."} if column.decimal == "," else {",": ""} if "," in read else {}
    for old, new in swaps.items():
        bare = f"REPLACE({bare}, {literal(old)}, {literal(new)})"
    numeric = f"TRIM({bare}, ' +-.eE{DIGITS}') = '' AND {text} GLOB '*[0-9]*'"
    stored = f"CAST({name} AS DOUBLE)"
    if not swaps:
        return f"CASE WHEN {numeric} THEN {stored} END"
    parsed = f"LOWER(TYPEOF({name})) NOT IN ('text', 'varchar') THEN {stored}"
    return f"CASE WHEN {parsed} WHEN {numeric} THEN CAST({bare} AS DOUBLE) END"


def _other_layouts(saved: Saved) -> Iterator[str]:
    """A WHEN clause for each order in which the runs of digits in a cell might stand."""
    text, written = as_text(saved.column.name), "\n".join(saved.spellings.dropna().index)
    between = literal("".join(sorted(set(written) - set(f"{DIGITS}\n"))))
    month_name = _month_name(text, written.lower())
    if month_name:  # later cells may hold letters that these do not
        between = literal(
            "".join(sorted({*between[1:-1], *"".join(MONTHS), *"".join(MONTHS).upper()}))
        )

    def run(place: int, width: int = 2) -> str:
        rest = f"LTRIM({text}, {between})"
        for _ in range(place):
            rest = f"LTRIM(LTRIM({rest}, '{DIGITS}'), {between})"
        return f"SUBSTR('00' || RTRIM(SUBSTR({rest}, 1, {width}), {between}), -{width})"

    def clock(place: int) -> str:
        hour = run(place)
        if re.search(r"\d ?[ap]\.?m", written.lower()):
            afternoon = f"CASE WHEN LOWER({text}) GLOB '*[0-9 ]p*m*' THEN 12 ELSE 0 END"
            hour = f"SUBSTR(CAST(100 + CAST({hour} AS INTEGER) % 12 + {afternoon} AS TEXT), 2)"
        return f"{hour} || ':' || {run(place + 1)} || ':' || {run(place + 2)}"

    def clause(*parts: str) -> str:
        return f"WHEN {text} GLOB '*[0-9]*' THEN {' || '.join(parts)} "

    if saved.column.kind == "time":
        yield clause("'1970-01-01 '", clock(0))
        return
    by_numbers = ("dmy" if saved.column.order == "dmy" else "mdy", "ymd")
    for order in (*by_numbers, *(("dy", "yd") if month_name else ())):
        short = run(order.index("y"))
        rest = ["'-'", run(order.index("m")) if "m" in order else month_name, "'-'"]
        rest += [run(order.index("d")), "' '", clock(len(order))]
        yield clause(run(order.index("y"), 4), *rest)
        yield clause(f"CASE WHEN {short} < '69' THEN '20' ELSE '19' END", short, *rest)
    yield clause(
        f"SUBSTR({text}, 1, 4) || '-' || SUBSTR({text}, 5, 2) || '-' || SUBSTR({text}, 7, 2)"
    )


def _month_name(text: str, written: str) -> str:
    """The month's number from its English name, or from a name in another language that was met."""
    met = set(re.findall(r"[^\W\d]+", written))
    if met.isdisjoint(" ".join(MONTHS).split()):
        return ""
    cases = (
        f"WHEN LOWER({text}) LIKE '%{name}%' THEN '{number:02}'"
        for number, names in enumerate(MONTHS, 1)
        for name in names.split()
        if name == names[:3] or (name in met and not name.startswith(names[:3]))
    )
    return f"CASE {' '.join(cases)} END"


def _exact(
    saved: Saved,
    formulas: list[str],
    values: pd.Series,
    agrees: Callable[[pd.Series], np.ndarray],
) -> str:
    """The first formula that needs the fewest exceptions to give `values`, with those."""
    name, tried = saved.column.name, []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE cells ({identifier(name)} TEXT)")
        database.executemany("INSERT INTO cells VALUES (?)", zip(values.index.tolist()))
        for formula in formulas:
            found = [cell for (cell,) in database.execute(f"SELECT {formula} FROM cells")]
            got = pd.Series(found, values.index, object)
            wrong = values[~(agrees(got) | (got.isna() & values.isna()))]
            tried.append((wrong, formula))
            if wrong.isna().all():
                break
    wrong, formula = min(tried, key=lambda each: each[0].count())
    if len(wrong) > MOST_EXCEPTIONS:
        raise WorkbenchError(
            f"SQL cannot read {name!r} as it is written ({wrong.index[0]!r}). Load the column as"
            " numbers or timestamps, and export with to_sql(typed=True)."
        )
    cases = (f"WHEN {literal(cell)} THEN {literal(value)}" for cell, value in wrong.items())
    return f"CASE {as_text(name)} {' '.join(cases)} ELSE {formula} END" if len(wrong) else formula
