"""The exports against `predict`, on files as each program's own loader reads them."""

import csv
import re
import shutil
import sqlite3
import subprocess
from contextlib import chdir, closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from workbench.rules import Rule, RuleSet, checked
from workbench.rules.export import to_pandas, to_query, to_sql
from workbench.tables import read_table

UNSURE = "cannot be sure"
ERRORS = (sqlite3.Error, duckdb.Error, KeyError)
FILLER = "desk"


def write(path, cells, header="x"):
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((cell, "abc"[at % 3]) for at, cell in enumerate(cells))
        csv.writer(file, lineterminator="\n").writerows([(header, FILLER), *rows])
    return path


def in_sqlite(path, query):
    """The file is loaded by the sqlite3 shell where there is one, and else in the same way."""
    stored = path.with_suffix(".db")
    stored.unlink(missing_ok=True)
    with closing(sqlite3.connect(stored)) as database:
        if shell := shutil.which("sqlite3"):
            subprocess.run([shell, stored, f".import --csv '{path}' march"], check=True)
        else:
            as_text(path).to_sql("march", database, index=False)
        return [row[-1] for row in database.execute(query)]


def in_duckdb(path, query):
    with chdir(path.parent), closing(duckdb.connect(config={"threads": 1})) as database:
        database.read_csv(str(path), header=True).create("march")
        return [row[-1] for row in database.execute(query).fetchall()]


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


class Exported:
    """Rules on the first column of a fitted file, one for each condition and kind."""

    def __init__(self, folder, cells, conditions, header="x", **options):
        self.folder, self.header = folder, header
        (folder / "april").mkdir(exist_ok=True)
        self.table = table = read_table(write(folder / "march.csv", cells, header), **options)
        name = table.frame.columns[0]
        self.rules = RuleSet(
            tuple(
                Rule(str(at), f"kind {at}", checked([(name, *each)], table))
                for at, each in enumerate(conditions)
            )
        )
        # The expression must leave SQLite's shallow parser room for the query around it.
        self.sql = f"SELECT kind FROM (SELECT {to_sql(self.rules, table)} AS kind FROM march)"
        self.queries = {each: to_query(self.rules, table, each) for each in ("sqlite", "duckdb")}
        self.code = to_pandas(self.rules, table)

    def run(self, way, cells):
        path = write(self.folder / "april/march.csv", cells, self.header)
        ways = {
            "sqlite": lambda: in_sqlite(path, self.sql),
            "sqlite query": lambda: in_sqlite(path, self.queries["sqlite"]),
            "duckdb": lambda: in_duckdb(path, self.sql),
            "duckdb query": lambda: in_duckdb(path, self.queries["duckdb"]),
            "pandas": lambda: eval(self.code, {}, {"pd": pd, "df": pd.read_csv(path)}).tolist(),
            "pandas text": lambda: eval(self.code, {}, {"pd": pd, "df": as_text(path)}).tolist(),
        }
        return ways[way]()

    def predict(self, cells):
        path = write(self.folder / "april/march.csv", cells, self.header)
        return self.rules.predict(self.table.reading.read(path).frame).tolist()

    def by_frozen_reading(self, cells):
        """As `predict`, but the cells cannot change the decimal mark or the day order."""
        frame = pd.DataFrame({"x": cells, FILLER: "a"}, dtype="str")
        return self.rules.predict(self.table.reading.retype(frame)).tolist()

    def check(self, cells, *ways):
        expected = self.predict(cells)
        assert len(set(expected)) > 1
        for way in ways or WAYS:
            found = zip(cells, self.run(way, cells), expected, strict=True)
            assert not [each for each in found if each[1] != each[2]], way

    def check_unsure(self, cells, *ways):
        for way in ways:
            with pytest.raises(ERRORS, match=UNSURE):
                self.run(way, cells)


WAYS = ("sqlite", "sqlite query", "duckdb", "duckdb query", "pandas", "pandas text")
ON_NUMBERS = [("is missing",), *((">", edge) for edge in (1e5, 2000, 300, 12.5, 0, -50, -1000))]
ON_DATES = [
    ("is missing",),
    ("hour <", 3),
    ("hour >=", 21),
    ("weekday in", ["Sunday", "Tuesday"]),
    ("<", "2024-02-29 12:30:30"),
    ("weekday not in", ["Friday", "Monday"]),
]
WITH_COMMAS = str.maketrans(",.", ".,")
NUMBER_STYLES = {
    "plain": "{:.2f}".format,
    "dollars": "${:,.2f}".format,
    "accounts": lambda x: f"({-x:,.2f})" if x < 0 else f"{x:,.2f}",
    "ledger": lambda x: f"{abs(x):,.2f}{'-' * (x < 0)}".translate(WITH_COMMAS),
    "euros": lambda x: f"{x:,.2f} €".replace(",", "\xa0").replace(".", ","),
    "swiss": lambda x: f"CHF {x:,.2f}".replace(",", "'"),
    "weights": "{:.1f} kg".format,
    "shares": "{:+.1f}%".format,
    "science": "{:.4e}".format,
}
STRAYS = ["", "n/a", "400-600", ">5000", "1x0.50", "65+", "--5", "1.2.3", "inf", "-", "5 lb", "()"]


def amounts(seed, largest):
    random = np.random.default_rng(seed)
    return (random.choice([-1, 1, 1], 150) * largest ** random.random(150)).tolist()


def moments(seed, start, days):
    seconds = np.sort(np.random.default_rng(seed).integers(days * 86_400, size=150))
    return pd.Timestamp(start) + pd.to_timedelta(seconds, "s")


def mutants(cells, alphabet, seed, count):
    """The cells with a character or two put in, changed or left out."""
    random = np.random.default_rng(seed)
    for cell in random.choice(cells, count).tolist():
        for _ in range(random.integers(1, 3)):
            at = random.integers(len(cell) + 1)
            cell = cell[:at] + random.choice(["", *alphabet]) + cell[at + random.integers(2) :]
        yield cell


def check_never_silently_wrong(exported, cells):
    """Each cell alone gets the kind that the frozen reading gives it, or stops the query."""
    expected, answered = exported.by_frozen_reading(cells), []
    with closing(sqlite3.connect(":memory:")) as database:
        query = exported.sql.replace("FROM march", "FROM (SELECT ? AS x)")
        for cell, kind in zip(cells, expected, strict=True):
            try:
                assert database.execute(query, [cell]).fetchone() == (kind,), cell
                answered.append((cell, kind))
            except sqlite3.OperationalError as error:
                assert UNSURE in str(error)
    assert len(answered) > len(cells) / 10
    cells = [cell for cell, _ in answered]
    assert list(zip(cells, exported.run("duckdb query", cells), strict=True)) == answered


@pytest.mark.parametrize("style", NUMBER_STYLES)
def test_numbers_unlike_the_fitted_ones(tmp_path, style):
    spell = NUMBER_STYLES[style]
    exported = Exported(tmp_path, [spell(abs(each)) for each in amounts(0, 900)], ON_NUMBERS)
    april = list(map(spell, amounts(1, 1e7)))
    exported.check([*april, *STRAYS, "-999", "-9999.0", " 7 ", "777.77-"])
    exported.check(april, "duckdb", "pandas")
    changed = list(mutants(april, "0019.,-+() '$€e%kR", 2, 600))
    check_never_silently_wrong(exported, changed)
    assert exported.run("pandas text", changed) == exported.by_frozen_reading(changed)


def test_hand_worked_amounts(tmp_path):
    fitted = [f"${each}.25" for each in range(100, 200)]
    exported = Exported(tmp_path, fitted, [(">", 300), ("<", 0), ("is missing",)])
    cells = ["$1,250.00", "777.77-", "400-600", "$12.00", "$1,23,456.00", "12,5"]
    for way in WAYS:
        assert exported.run(way, cells) == [
            *("kind 0", "kind 1", "kind 2", "normal", "kind 0", "normal")
        ]


def test_a_mark_that_was_never_proved_is_not_guessed(tmp_path):
    exported = Exported(tmp_path, [str(each % 80 * 11) for each in range(200)], [(">", 300)])
    exported.check(["12.5", "400.25", "7"])
    exported.check_unsure(["45.000", "12,5"], *WAYS)


def test_thousands_that_a_loader_took_for_decimals(tmp_path):
    fitted = [f"{each}.{each * 7:03}" for each in range(1, 99)]
    exported = Exported(tmp_path, [*fitted, *fitted, "12,5"], [(">", 30_000)], decimal=",")
    exported.check(["45.000", "2.000"], "sqlite", "duckdb query", "pandas text")
    exported.check_unsure(["45.000", "2.000"], "duckdb", "pandas")


@pytest.mark.parametrize(
    "layout",
    [
        "{0:%Y-%m-%d %H:%M:%S}",
        "{0:%Y-%m-%dT%H:%M:%S}.250Z",
        "{0.day}/{0.month}/{0:%Y} {0.hour}:{0:%M}",
        "{0:%d.%m.%Y}",
        "{0:%m/%d/%y %I:%M %p}",
        "{0:%y/%m/%d %H:%M:%S}",
        "{0:%d-%b-%Y %H:%M}",
        "{0:%a}, {0:%B} {0.day}, {0:%Y %H:%M:%S}",
        "{0:%Y-%m-%d-%H.%M.%S}.000000",
        "{0:%Y.%m.%d.}",
    ],
)
def test_dates_unlike_the_fitted_ones(tmp_path, layout):
    exported = Exported(tmp_path, list(map(layout.format, moments(0, "2023-11-01", 60))), ON_DATES)
    april = list(map(layout.format, moments(1, "2023-12-20", 500)))
    leap_day = layout.format(pd.Timestamp("2024-02-29 10:00"))
    impossible = [leap_day.replace("29", "30"), leap_day.replace("24", "23"), "2025-02-30"]
    exported.check([*april, leap_day, *impossible, "", "pending", "400-600", "2025-03-02"])
    changed = mutants(april, "00112359/-.: ", 2, 600)
    # The reader takes the year 0024 for 24 or for 2024, depending on the column's other cells.
    check_never_silently_wrong(exported, [x for x in changed if not re.search(r"\b00\d\d\b", x)])


@pytest.mark.parametrize("condition", ON_DATES[:5])
def test_a_single_test_of_a_date(tmp_path, condition):
    """The SQL leaves out the parts of a date that no rule needs."""
    fitted = moments(0, "2024-01-01", 60).append(moments(1, "2024-03-01", 60))
    exported = Exported(tmp_path, fitted.strftime("%d/%m/%Y %H:%M:%S"), [condition])
    exported.check([*moments(2, "2024-02-01", 90).strftime("%d/%m/%Y %H:%M:%S"), "31/04/2024"])


def test_an_order_that_was_never_proved_is_not_guessed(tmp_path):
    exported = Exported(tmp_path, moments(0, "2025-01-01", 60).strftime("%Y-%m-%d"), ON_DATES)
    exported.check_unsure(["07.04.2025", "08.04.2025"], *set(WAYS) - {"duckdb"})


def test_dates_that_duckdb_has_parsed(tmp_path):
    days, tuesdays = moments(0, "2025-01-01", 60), [("weekday in", ["Tuesday"])]
    exported = Exported(tmp_path, days.strftime("%m/%d/%Y"), tuesdays)
    exported.check(["03/04/2025", "03/05/2025", "03/17/2025"])
    exported.check(["03/04/2025", "03/05/2025"], "sqlite", "duckdb query", "pandas")
    exported = Exported(tmp_path, days.strftime("%d/%m/%y"), tuesdays)
    exported.check(["04/03/25", "17/03/25"], "sqlite", "duckdb query", "pandas")
    exported.check_unsure(["04/03/25", "17/03/25"], "duckdb")


def test_short_years_get_the_fitted_century(tmp_path):
    born = pd.date_range("1941", "2006", periods=200).strftime("%m/%d/%y")
    exported = Exported(tmp_path, born, [("<", "1960-01-01"), ("weekday in", ["Monday"])])
    exported.check(list(born[::7]), *set(WAYS) - {"duckdb"})
    exported.check_unsure(list(born[::7]), "duckdb")


def test_a_file_in_the_other_order_stops_the_query(tmp_path):
    exported = Exported(tmp_path, moments(0, "2025-01-01", 60).strftime("%m/%d/%Y"), ON_DATES)
    exported.check_unsure(["05/04/2025", "13/04/2025"], *set(WAYS) - {"duckdb"})


def test_a_year_before_a_months_name_and_percentages_among_shares(tmp_path):
    days = moments(0, "2025-01-01", 60).sort_values().strftime("%y-%b-%d")
    Exported(tmp_path, days, [("<", "2025-02-01")]).check(list(days))
    Exported(tmp_path, ["0.25", "0.9"] * 30, [(">", 0.5)]).check(["75%", "40%", "0.6"])


def test_summer_time_after_a_fitted_winter(tmp_path):
    def spelled(start):
        return list(map(str, pd.date_range(start, periods=90, freq="7h", tz="Europe/Berlin")))

    exported = Exported(tmp_path, spelled("2025-02-01"), ON_DATES)
    cells = [*spelled("2025-04-05"), "2025-02-03 03:30:00+02:00", "2025-04-08 02:30:00+00:00"]
    exported.check(cells, *set(WAYS) - {"duckdb"})


def test_the_end_of_a_day(tmp_path):
    fitted = moments(0, "2025-01-01", 60).strftime("%Y-%m-%d %H:%M")
    exported = Exported(tmp_path, fitted, [("is missing",), ("weekday in", ["Tuesday"])])
    exported.check(["2025-03-03 24:00", "2025-03-04 24:00:00", "2025-03-04 10:24:00", ""])


def test_other_offsets_are_put_on_the_fitted_clock(tmp_path):
    def spelled(times, zone):
        return [each.isoformat() for each in times.tz_localize("UTC").tz_convert(zone)]

    march, april = moments(0, "2024-01-01", 200), moments(1, "2024-02-01", 300)
    exported = Exported(tmp_path, spelled(march, "+05:30"), ON_DATES)
    exported.check([*spelled(april, "America/New_York"), "2024-03-03T23:00:00Z"])
    exported = Exported(tmp_path, spelled(march, "Europe/Berlin"), ON_DATES)
    exported.check(spelled(april, "Europe/Berlin"), "sqlite", "duckdb query", "pandas")
    exported.check(spelled(april, "UTC"), "pandas")
    exported.check_unsure(spelled(april, "UTC"), "sqlite", "duckdb query")


@pytest.mark.parametrize(
    "spell",
    [
        "{:%Y%m%d}".format,
        lambda moment: str(int(moment.timestamp())),
        lambda moment: f"{moment.timestamp() / 86_400 + 25_569:.5f}",
    ],
)
def test_dates_written_as_numbers(tmp_path, spell):
    fitted = list(map(spell, moments(0, "2024-01-01", 60)))
    exported = Exported(tmp_path, fitted, ON_DATES, roles={"x": "datetime"})
    exported.check([*map(spell, moments(1, "2024-02-01", 90)), ""])


def test_duckdb_needs_no_join_that_would_reorder_a_long_table(tmp_path):
    exported = Exported(tmp_path, moments(0, "2025-01-01", 60).strftime("%d/%m/%Y"), ON_DATES)
    for query in (exported.sql, exported.queries["duckdb"]):
        (plan,) = in_duckdb(tmp_path / "march.csv", f"EXPLAIN (FORMAT JSON) {query}")
        assert "PROJECTION" in plan and "JOIN" not in plan


def test_times_of_day(tmp_path):
    spelled = list(moments(0, "2025-01-01", 9).strftime("%H:%M:%S"))
    exported = Exported(tmp_path, spelled, ON_DATES[:3])
    exported.check(spelled)
    exported.check([*spelled, "2:15", "", "later"])


def test_rules_that_name_a_time_of_day(tmp_path):
    cells = ["00:00", "08:29:59", "08:30", "08:30:01", "18:00", "23:59:59"]
    tests = [("<=", "00:00"), ("<", "8:30"), ("<=", "08:30"), (">=", "6:00 PM")]
    exported = Exported(tmp_path, cells * 5, tests)
    expected = ["kind 0", "kind 1", "kind 2", "normal", "kind 3", "kind 3"]
    assert exported.predict(cells) == expected
    assert str(exported.rules[2]) == "kind 2: x <= 08:30"
    exported.check([*cells, ""])
    with closing(sqlite3.connect(":memory:")) as database:
        exported.table.frame.to_sql("march", database)
        typed = to_sql(exported.rules, exported.table, typed=True)
        assert [kind for (kind,) in database.execute(f"SELECT {typed} FROM march")] == expected * 5


@pytest.mark.parametrize("keep_case", [False, True])
def test_spellings_of_categories(tmp_path, keep_case):
    towns = ["Web", "New York", "Москва", "Évry", "O'Hare", "a*b", "Low"]
    conditions = [*(("in", [each]) for each in [*towns[:-1], "Later"]), ("not in", ["Low"])]
    exported = Exported(tmp_path, towns * 20, [*conditions, ("is missing",)], keep_case=keep_case)
    unseen = ["Later", "later", "Zürich", "東京", "Webshop", "axb", "", "?", "missing"]
    forms = (str.upper, str.lower, str.swapcase, " {}\t".format, "{}.".format, "{}\xa0".format)
    cells = [form(town) for town in towns for form in (str, *forms)]
    exported.check([*cells, *unseen, "New   York", "E\u0301vry", "O’Hare"])
    exported.check(["Ｗｅｂ", "Low"], "pandas")
    exported.check_unsure(["Ｗｅｂ", "Low"], "sqlite", "duckdb")


def test_categories_that_a_loader_parses(tmp_path):
    exported = Exported(tmp_path, ["Yes", "No", "Maybe"] * 30, [("in", ["Yes"])])
    exported.check(["Yes", "No"])
    roles = {"x": "categorical"}
    exported = Exported(
        tmp_path, ["1.10", "2", "A", "B", "C"] * 30, [("in", ["1.10"])], roles=roles
    )
    exported.check(["1.10", "2"])


def test_a_category_that_pandas_takes_for_a_gap(tmp_path):
    exported = Exported(tmp_path, ["None", "Low", "High"] * 30, [("in", ["None"]), ("is missing",)])
    cells = ["None", "Low", ""]
    exported.check(cells, *set(WAYS) - {"pandas"})
    with pytest.raises(KeyError, match="keep_default_na=False"):
        exported.run("pandas", cells)
    Exported(tmp_path, ["None", "Low", "High"] * 30, [("in", ["None"])]).check(["None", "Low"])


@pytest.mark.parametrize("header", ["km ", " two  words", "a\nb", "km\n(all) ", 'a`"b ', "*/ x "])
def test_headers_as_the_file_has_them(tmp_path, header):
    cells = [f"{each}.5" for each in range(100)]
    exported = Exported(tmp_path, cells, [(">", 50)], header)
    # One expression cannot hold both databases' names for these.
    exported.check(cells, *set(WAYS) - ({"duckdb"} if header in ("km\n(all) ", "*/ x ") else set()))


@pytest.mark.parametrize("cells", [["1.5", "2.5", "7"], ["a", "b", "c"], ["x", "b", "c"]])
def test_a_missing_column_is_an_error(tmp_path, cells):
    exported = Exported(tmp_path, cells * 30, [("is not missing",)])
    exported.check([*cells, ""])
    exported.header = "renamed"
    typed = f"SELECT {to_sql(exported.rules, exported.table, typed=True)} FROM march"
    for sql in (exported.sql, typed):
        exported.sql = sql
        for way in WAYS:
            with pytest.raises(ERRORS, match=r"no such column|not found|not have a column|^'x'$"):
                exported.run(way, cells)
