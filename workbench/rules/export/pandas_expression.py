"""Rules as one pandas expression, which first reads the columns of `df` as the reader does."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product

import pandas as pd

from workbench.conditions.condition import COMPARISONS, CONTAINS, Condition
from workbench.rules.export import derived
from workbench.rules.export.date_shapes import MONTH_NAME, WEEKDAY, fitted_counts, fitted_shapes
from workbench.rules.export.saved import Saved
from workbench.rules.ruleset import NORMAL, RuleSet
from workbench.tables import Table
from workbench.tables.values.columns import FALSE, TRUE
from workbench.tables.values.dates import PIVOT
from workbench.tables.values.numbers import CURRENCY, DIGITS_BY_MARK, NUMBER_PARTS, other_mark

LOST_TO_PANDAS = ("None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>")
"""Words that `pd.read_csv` takes for gaps."""
SPACES = " \t\r\n\xa0\u200b\u3000\ufeff"
AS_TEXT = "Load the file with dtype=str, keep_default_na=False."
BY_READER = "Let df be bench.table.reading.read(file).frame."
OFFSET = r"(?i)(?<=:\d\d)(\.\d+)? ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"
ISO = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
END_OF_DAY = r"(?<![\d:])24(?=:00(?::00)?$)"
ISO_SHAPE = r"99-9-9([ t]9:9(:9(\.9)?)?)?"
UNCATEGORISED = "(c.astype(object) if c.dtype == 'category' else c).infer_objects()"


def to_pandas(rules: RuleSet, table: Table) -> str:
    """Return an expression in `pd` and a frame `df` that gives a Series of kinds."""
    normal = f"pd.Series({NORMAL!r}, index=df.index)"
    used = Saved.used_by(rules, table)
    if not used:
        return normal
    columns = "".join(f"    {name!r}: {_column(saved)},\n" for name, saved in used.items())
    cases = "".join(
        "    ({},\n     {!r}),\n".format(
            "\n     & ".join(_test(each, table, used) for each in rule.conditions), rule.kind
        )
        for rule in rules
        if rule.decides
    )
    read = f"pd.DataFrame({{\n{columns}}})"
    return f"(lambda df, pd: {normal}.case_when([\n{cases}]))({read}, pd)"


def _test(condition: Condition, table: Table, used: dict[str, Saved]) -> str:
    name, test, value = condition.column, condition.test, condition.value
    cells = f"df[{name!r}]" if name in used else derived.as_pandas(name, table)
    if test == CONTAINS:
        return f"{cells}.astype('str').str.contains({value!r}, regex=False)"
    if name in used and used[name].is_date and test.endswith("in") and not condition.part:
        cells += ".map(str, na_action='ignore')"
    cells += {"": "", "hour": ".dt.hour", "weekday": ".dt.day_name()"}[condition.part]
    if test in COMPARISONS:
        return f"({cells} {test} {value!r})"
    among = f"{cells}.isin({list(value or ())!r})"
    return {
        "in": among,
        "not in": f"~{among} & {cells}.notna()",
        "is missing": f"{cells}.isna()",
        "is not missing": f"{cells}.notna()",
    }[test]


def _column(saved: Saved) -> str:
    """The column under the file's name or the table's, read into the values that rules test."""
    name, header = saved.column.name, saved.header
    key = repr(name) if header == name else f"{header!r} if {header!r} in df else {name!r}"
    kinds = {"text": _categories, "number": _numbers, "boolean": _booleans}
    steps = [] if saved.is_prose else kinds.get(saved.column.kind, _dates)(saved)
    return f"df[{key}]" + "".join(f"\n        .pipe(lambda c, pd=pd: {step})" for step in steps)


def _unless(doubtful: str, saved: Saved, advice: str, result: str = "c") -> str:
    """Return code that gives `result`, or raises by a failed look-up if any cell is doubtful."""
    message = f"The rules cannot be sure how to read {saved.column.name!r}. {advice}"
    return f"({{}}[{message!r}] if ({doubtful}).any() else {result})"


def _text(form: str = "NFKC") -> str:
    return f"c.astype('str').str.normalize({form!r}).str.strip({SPACES!r})"


def _booleans(saved: Saved) -> list[str]:
    truths = {each: float(each in TRUE) for each in sorted((TRUE | FALSE) - saved.cells.code_words)}
    words = f"{_text()}.str.lower().str.removesuffix('.0' if c.dtype.kind == 'f' else ' ')"
    return [f"{words}.map({truths!r}).astype(float)"]


def _categories(saved: Saved) -> list[str]:
    column = saved.column
    like_gaps = saved.levels_like_gaps() if saved.gaps_matter else []
    known = [each for each in [*saved.named_levels, *like_gaps] if each in column.levels]
    levels = pd.Series(list(dict.fromkeys([*column.levels, *saved.named_levels])), dtype="str")
    steps = []

    # `pd.read_csv` takes "None" for a gap. That can be undone only where it is the one kind of gap.
    words = [*saved.spellings, *saved.named_levels]
    lost_levels = saved.read(each for each in LOST_TO_PANDAS if each in words).dropna()
    if lost := [x for x, y in lost_levels.items() if saved.gaps_matter or y in saved.named_levels]:
        doubt = f"c.isna() & (c.dtype != 'category') & ~c.isin({lost!r}).any()"
        is_only_gap = len(lost_levels) == 1 and not (saved.has_gaps or saved.tests_gaps)
        found = f"c.astype(object).mask({doubt}, {lost[0]!r})"
        steps.append(found if is_only_gap else _unless(doubt, saved, AS_TEXT))
    numbers = pd.to_numeric(levels, errors="coerce").astype(float)
    named = numbers[levels.isin(saved.named_levels)].dropna()
    if len(named):
        twins = named[named.isin(numbers[numbers.duplicated()])].tolist()
        spelled = f"c.map({dict(zip(named.tolist(), levels[named.index], strict=True))!r})"
        spelled = _unless(f"c.isin({twins!r})", saved, AS_TEXT, f"{spelled}.astype('str')")
        steps.append(f"{spelled}.fillna(c.astype('str')) if c.dtype.kind in 'iuf' else c")

    key = (
        r"c.str.normalize('NFKC').str.replace(r'\s+', ' ', regex=True)"
        r".str.replace(r'([^\d.])\.$', r'\1', regex=True)"
        """.str.replace('[‘’]', "'", regex=True).str.replace('[–—]', '-', regex=True)"""
    ) + ("" if column.keep_case else ".str.lower()")
    unseen = f"c.mask(c.str.lower().isin({saved.gap_words!r}))" if saved.gaps_matter else "c"
    by_key = {saved.key(level): level for level in known}
    # A rule may name an unseen category that is only another spelling of a known one.
    by_key |= {
        saved.key(x): y for x, y in saved.read(saved.named_levels).dropna().items() if x != y
    }
    return [*steps, _text("NFC"), f"{key}.map({by_key!r}).astype('str').fillna({unseen})"]


@cache
def _currency_signs() -> str:
    signs = map(chr, range(0x10000))
    return "".join(sign for sign in signs if unicodedata.category(sign) == "Sc")


def _for_python(pattern: str, unit: str) -> str:
    """One of the reader's patterns, without the Unicode classes that Python's `re` lacks."""
    letters = "A-Za-z" + "".join(each for each in unit + unit.upper() if each.isalpha())
    pattern = pattern.replace(r"\p{Sc}]", f"{_currency_signs()}]").replace("LETTERS", letters)
    return pattern.replace(r"\p{Sc}", f"[{_currency_signs()}]")


def _numbers(saved: Saved) -> list[str]:
    column, mark = saved.column, saved.column.decimal or "."
    text = f"{_text()}.str.replace('[−–]', '-', regex=True).str.replace('’', \"'\")"
    parts = f"{text}.str.extract({_for_python(NUMBER_PARTS, column.unit)!r}).fillna('')"

    def size(mark: str) -> str:
        digits = f"p.digits.where(p.digits.str.match({DIGITS_BY_MARK[mark]!r}) & p.digits.ne(''))"
        bare = f"""{digits}.str.replace("[{other_mark(mark)}' ]", '', regex=True)"""
        return f"{bare}.str.replace(',', '.').astype(float)"

    usual, other = size(mark), size(other_mark(mark))
    sign = "(p.open + p.sign + p.inner + p.close).map({'': 1, '+': 1, '-': -1, '()': -1})"
    units = "(p.before + p.after).str.strip()"
    if column.unit:
        in_unit = f"{units}.str.lower().isin(['', {column.unit.lower()!r}])"
    else:
        in_unit = f"{units}.str.fullmatch({_for_python(f'(?:%|{CURRENCY}|)', '')!r})"
    value = f"({sign}\n            * {usual}.fillna({other})\n            ).where({in_unit})"
    if column.holds_fractions:
        value = f"{value} / {units}.eq('%').map({{True: 100, False: 1}})"
    if column.decimal is None:
        either = r"[1-9]\d{0,2}[.,]\d{3}" if saved.is_text else r"[1-9]\d{0,2},\d{3}"
        value = _unless(f"p.digits.str.fullmatch({either!r})", saved, BY_READER, value)
    stored = "c.dt.total_seconds() if c.dtype.kind == 'm' else c.astype(float)"
    steps = [
        UNCATEGORISED,
        f"({stored}) if c.dtype.kind in 'biufm' else {parts}\n            .pipe(lambda p: {value})",
        "c.astype(float).where(c.abs() < float('inf'))",
        *([f"c.mask(c.isin({saved.codes!r}))"] if saved.codes else []),
    ]
    if saved.has_thousands_like_decimals:
        doubt = "c.abs().between(1, 1000).any() & ~c.abs().gt(1000).any() & c.notna()"
        steps.insert(1, f"{_unless(doubt, saved, AS_TEXT)} if c.dtype.kind == 'f' else c")
    return steps


def _formats(shape: str, fields: str) -> Iterator[str]:
    """The formats for `pd.to_datetime` that a shape stands for, with short and with long names."""
    clock = ["I" if re.search(r"[ap]m", shape) else "H", *"MSf"]
    for month, weekday in product("bB", "aA"):
        directives = iter([*fields.replace("M", month), *clock])
        parts = re.split(rf"(9+|{MONTH_NAME})", re.sub(rf"^{WEEKDAY}", "\0", shape))
        parts[1::2] = (f"%{next(directives, '%')}" for _ in parts[1::2])
        yield re.sub("[ap]m", "%p", "".join(parts)).replace("\0", f"%{weekday}")


def _on_clock(saved: Saved) -> str:
    """Return code that puts the instants `i`, whose wall clock is `t`, on the column's clock."""
    zone, local = saved.column.zone, saved.column.local_zone
    moved, on_local = (f"i.dt.tz_convert({x!r}).dt.tz_localize(None)" for x in (zone, local))
    return f"{moved}.mask({on_local} == t, t)" if local else moved


def _dates(saved: Saved) -> list[str]:
    zone, is_time = saved.column.zone, saved.column.kind == "time"
    shapes = {"9:9": "", "9:9:9": "", "9:9:9.9": ""} if is_time else {}
    for shape, fields in fitted_shapes(saved).items():
        shapes[re.sub(r"(:9(\.9)?) ?(z|utc|gmt|[-+][9:]+)$", r"\1", shape)] = fields
    shapes = {
        shape: fields for shape, fields in shapes.items() if not re.fullmatch(ISO_SHAPE, shape)
    }
    formats = dict.fromkeys(each for item in shapes.items() for each in _formats(*item))
    read = f"pd.to_datetime(w.where(w.str.fullmatch({ISO!r})), format='ISO8601', errors='coerce')"
    read += ".astype('datetime64[us]')"
    for each in formats:
        dates = f"pd.to_datetime(w, format={each!r}, errors='coerce')"
        if "%y" in each and saved.column.pivot != PIVOT:
            late = f"t.dt.year >= {2000 + saved.column.pivot}"
            dates += f".pipe(lambda t: t.mask({late}, t - pd.DateOffset(years=100)))"
        read += f"\n            .fillna({dates})"
    counts, has_compact = fitted_counts(saved)
    if has_compact:
        read += (
            ".fillna(pd.to_datetime(w.str.removesuffix('.0'), format='%Y%m%d', errors='coerce'))"
        )
    if is_time:
        read += ".pipe(lambda t: t - t.dt.normalize() + pd.Timestamp(0))"
    elif zone:
        hhmm = f"c.str.extract({OFFSET!r})[1].str.replace('(?i)z|utc|gmt', '+00', regex=True)"
        hhmm += ".str.replace(':', '').str.pad(5, 'right', '0').astype(float)"
        minutes = f"{hhmm}.map(lambda hhmm: hhmm - 40 * int(hhmm / 100), na_action='ignore')"
        instant = f"(t - pd.to_timedelta({minutes}, unit='m')).dt.tz_localize('UTC')"
        read += f".pipe(lambda t: {instant}.pipe(lambda i: {_on_clock(saved)}).fillna(t))"
    for count in counts:
        number = f"pd.to_numeric(w, errors='coerce').where(lambda n: n.between{count[:2]!r})"
        moment = f"({number} * {count.unit / 1000!r}).round()"
        moment = f"pd.to_datetime({moment}, unit='ms', origin={count.origin!r})"
        if zone and count.is_unix:
            moment += f".dt.tz_localize('UTC').dt.tz_convert({zone!r}).dt.tz_localize(None)"
        read += f"\n            .fillna({moment})"

    # An unread cell is a gap if it would be read with other digits, or is nothing like a date.
    sane = r"w.str.replace(r'\b\d\d?\b', '11', regex=True)"
    tries = (f" & pd.to_datetime({sane}, format={x!r}, errors='coerce').isna()" for x in formats)
    like_a_date = r"^\d\d?[:.]\d\d" if is_time else r"\d{4}|\d\D+\d+\D+\d|\d.*[A-Za-z]{3}.*\d\d"
    doubt = f"t.isna() & w.str.contains({like_a_date!r}) & ~w.str.fullmatch({ISO!r})"
    doubt += "".join(tries)
    for each in (x for x in formats if saved.days_matter and re.match("%[dm].%[dm]", x)):
        swapped = f"{each[3:5]}{each[2]}{each[:2]}{each[5:]}"  # a file in the other order
        doubt = (
            f"({doubt}) | t.isna() & pd.to_datetime(w, format={swapped!r}, errors='coerce').notna()"
        )
    read += f"\n            .pipe(lambda t: {_unless(doubt, saved, BY_READER, 't')})"
    gaps = sorted(saved.cells.code_words)
    text = f"{_text()}.pipe(lambda c: c.mask(c.str.lower().isin({gaps!r})))" if gaps else _text()
    wall = f"c.str.replace({OFFSET!r}, r'\\1', regex=True)"
    # pandas does not know 24:00, the end of a day.
    days_on = f"pd.to_timedelta({wall}.str.contains({END_OF_DAY!r}).astype(int), unit='D')"
    wall += f".str.replace({END_OF_DAY!r}, '00', regex=True)"
    stored = "c.dt.tz_localize(None)"
    if zone:
        stored += f".pipe(lambda t, i=c: {_on_clock(saved)} if c.dt.tz else t)"
    return [
        UNCATEGORISED,
        f"{stored} if c.dtype.kind == 'M' else {text}"
        f"\n            .pipe(lambda c: {wall}.pipe(lambda w: {read}) + {days_on})",
    ]
