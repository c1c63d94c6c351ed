import csv
import json
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from workbench.errors import WorkbenchError
from workbench.rules import Rule, RuleSet, checked
from workbench.rules.export import to_pandas, to_sql
from workbench.tables import read_table

ROWS = 240
AWKWARD = """a "b" 'c'); DROP TABLE t; --"""
TOWNS = ["O'Hare", 'the "Loop"', "Évry", "x\\y%", "None"]


def readings(seed):
    random = np.random.default_rng(seed)

    def holed(values):
        return pd.Series(values).mask(random.random(ROWS) < 0.1)

    return pd.DataFrame(
        {
            AWKWARD: holed(random.choice([0.1, 0.3, 0.1 + 0.2, -2.5, 7], ROWS)),
            "narrow": random.choice([0.1, 0.2, 0.7], ROWS).astype(np.float32),
            "sensor": holed(random.choice([-200, 3, 9, 10, 1250.5, np.inf], ROWS)),
            "town": holed(random.choice([*TOWNS, *TOWNS, " o'hare ", "ÉVRY", "?"], ROWS)),
            "paid": holed(random.random(ROWS) < 0.5).astype("boolean"),
            "member": random.choice(["Yes", "No"], ROWS),
            "grade": holed(random.choice([1, 2, 30], ROWS)),
            "when": holed(
                pd.Timestamp("2024-09-20")
                + pd.to_timedelta(random.integers(900, size=ROWS) + 600 * seed, "h")
            ),
        }
    )


OPTIONS = {"missing": {"sensor": [-200]}, "roles": {"grade": "categorical", "narrow": "numeric"}}
ON_DATES = [
    ("when", "hour <", 12),
    ("when", "weekday in", ["Sunday", "Monday"]),
    ("when", "weekday not in", ["Friday"]),
    ("when", "is missing"),
    *(
        ("when", test, moment)
        for test in ("<", ">")
        for moment in ("2024-10-20", "2024-10-20 10:00")
    ),
]
CONDITIONS = [
    *((AWKWARD, test, value) for test in ("<", "<=", ">", ">=") for value in (0.1, 0.3, 0.1 + 0.2)),
    ("narrow", ">", 0.1),
    ("sensor", "<=", 9),
    ("sensor", ">", 9),
    ("sensor", "not in", [3]),
    *(
        (column, test)
        for column in ("sensor", "town", "paid")
        for test in ("is missing", "is not missing")
    ),
    *(("town", test, [town]) for test in ("in", "not in") for town in [*TOWNS, "Unheard-of"]),
    ("paid", "in", [True]),
    ("paid", "not in", [True]),
    ("member", "in", ["yes"]),
    ("grade", "not in", [1, 30]),
    *ON_DATES,
]


def rule_sets(table, conditions):
    """Each condition alone, and then several rules that overlap."""
    each = [checked([condition], table) for condition in conditions]
    yield from (RuleSet((Rule("1", AWKWARD, conditions),)) for conditions in each)
    pairs = zip(each[::3], each[::-2], strict=False)
    yield RuleSet(
        tuple(
            Rule(str(at), f"kind {at}", a + b, enabled=at != 1) for at, (a, b) in enumerate(pairs)
        )
    )
    yield RuleSet()


def in_sqlite(frame):
    database = sqlite3.connect(":memory:")
    frame.to_sql("t", database, index=False)
    return database


def in_duckdb(frame_or_path, **options):
    database = duckdb.connect(config={"threads": 1})
    if isinstance(frame_or_path, pd.DataFrame):
        database.from_df(frame_or_path).create("t")
    else:
        database.read_csv(str(frame_or_path), header=True, **options).create("t")
    return database


def as_imported(path):
    """All text, with gaps as empty strings: what the sqlite3 shell's .import makes."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return in_sqlite(pd.DataFrame(rows, columns=header))


def check_sql(table, conditions, source, *databases, **options):
    frame = table.reading.read(source).frame
    cases = [
        (to_sql(r, table, **options), r.predict(frame).tolist())
        for r in rule_sets(table, conditions)
    ]
    assert sum(len(set(expected)) > 1 for _, expected in cases) >= 0.7 * len(conditions)
    for database in databases:
        with closing(database):
            for sql, expected in cases:
                assert [
                    kind for (kind,) in database.execute(f"SELECT {sql} FROM t").fetchall()
                ] == expected, sql


def test_sql_on_a_raw_frame():
    table, new = read_table(readings(0), **OPTIONS), readings(1)
    check_sql(table, CONDITIONS, new, in_sqlite(new), in_duckdb(new))


def test_typed_sql_on_the_typed_frame():
    table = read_table(readings(0), **OPTIONS)
    frame = table.frame
    check_sql(table, CONDITIONS, frame, in_sqlite(frame), in_duckdb(frame), typed=True)
    rules = RuleSet(
        (Rule("1", "far", checked([("narrow", ">", 5), ("town", "==", "o'hare")], table)),)
    )
    expected = """WHEN "narrow" > 5 AND "town" IN ('O''Hare') THEN 'far' ELSE 'normal' END"""
    assert expected in " ".join(to_sql(rules, table, typed=True).split())


def test_sql_on_a_file_however_the_database_loads_it(tmp_path):
    fitted, new = tmp_path / "fitted.csv", tmp_path / "new.csv"
    readings(0).to_csv(fitted, index=False)
    readings(1).replace({"sensor": {3: "<5"}, "town": {"x\\y%": "X\\Y%"}}).to_csv(new, index=False)
    by_pandas = pd.read_csv(new, keep_default_na=False, na_values=[""])
    databases = (
        as_imported(new),
        in_sqlite(by_pandas),
        in_duckdb(new),
        in_duckdb(new, all_varchar=True),
    )
    check_sql(read_table(fitted, **OPTIONS), CONDITIONS, new, *databases)


@pytest.mark.parametrize(
    ("date", "number"),
    [
        ("{0.day}/{0.month}/{0:%Y} {0.hour}:{0:%M}", lambda x: f"${x:,.2f}"),
        ("{0:%m/%d/%y %I:%M %p}", lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,"))),
        ("{0:%a}, {0.day} {0:%B %Y %H:%M:%S}", lambda x: f"({-x:.1f})" if x < 0 else f"{x:.1f}"),
        ("{0:%Y-%m-%dT%H:%M:%S}+02:00", lambda x: f"{x:.0f} sec"),
    ],
)
def test_sql_reads_dates_and_numbers_as_they_were_written(tmp_path, date, number):
    paths = tmp_path / "fitted.csv", tmp_path / "new.csv"
    for seed, path in enumerate(paths):
        amounts = map(number, np.random.default_rng(seed).normal(500, 2000, ROWS))
        stamps = readings(seed)["when"].map(date.format, na_action="ignore")
        frame = pd.DataFrame({"when": stamps, "amount": list(amounts), "desk": "north"})
        frame.iloc[5, :2] = "31-31-31", "1-2"
        frame.to_csv(path, index=False)
    conditions = [*ON_DATES, ("amount", "<", -100), ("amount", ">", 1500), ("amount", "is missing")]
    check_sql(
        read_table(paths[0]), conditions, paths[1], as_imported(paths[1]), in_duckdb(paths[1])
    )


def test_sql_on_a_published_file(shared):
    path = shared / "data/as-published/AirQualityUCI.csv"
    table = read_table(path, missing=[-200])
    conditions = [
        ("CO(GT)", "<=", 1.2),
        ("T", "is missing"),
        ("Time", "hour >", 17),
        ("Date", "weekday in", ["Sunday"]),
    ]
    cells = table.cells.iloc[::20]
    check_sql(table, conditions, cells, in_sqlite(cells), in_duckdb(cells))


@pytest.mark.parametrize(("origin", "unit"), [("1970-01-01", "1ms"), ("1899-12-30", "1D")])
def test_sql_reads_dates_saved_as_counts(origin, unit):
    frame = readings(1)[["when", "narrow"]]
    frame["when"] = (frame["when"] - pd.Timestamp(origin)) / pd.Timedelta(unit)
    table = read_table(frame, roles={"when": "datetime"})
    check_sql(table, ON_DATES, frame, in_sqlite(frame), in_duckdb(frame))


def test_dates_in_a_mix_of_layouts():
    days = pd.date_range("2024-01-01", periods=500)
    when = [*days.strftime("%d/%m/%Y %H:%M"), *days.strftime("%Y %b %d")]
    frame = pd.DataFrame({"when": when, "size": np.arange(1000) % 7})
    check_sql(read_table(frame), ON_DATES, frame, in_sqlite(frame), in_duckdb(frame))


def test_a_column_that_sql_cannot_read_is_refused_by_name():
    full_width = str.maketrans("0123456789", "０１２３４５６７８９")
    yen = [f"{each % 400}円".translate(full_width) for each in range(7, 9000, 7)]
    table = read_table(pd.DataFrame({"price": yen, "size": np.arange(len(yen)) % 7}))
    with pytest.raises(WorkbenchError, match="cannot read 'price'"):
        to_sql(next(rule_sets(table, [("price", ">", 100)])), table)


def test_the_pandas_expression_on_raw_and_typed_frames():
    table, raw = read_table(readings(0), **OPTIONS), readings(1).set_axis(range(ROWS, 0, -1))
    typed = table.reading.read(raw).frame
    for rules in rule_sets(table, CONDITIONS):
        code = to_pandas(rules, table)
        for frame in (raw, typed):
            assert (
                eval(code, {"pd": pd, "df": frame}).to_dict() == rules.predict(typed).to_dict()
            ), code


def test_json_holds_the_whole_rules():
    *_, rules, _ = rule_sets(read_table(readings(0), **OPTIONS), CONDITIONS)
    assert RuleSet.deserialise(json.loads(rules.to_json())) == rules
