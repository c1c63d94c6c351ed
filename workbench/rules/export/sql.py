"""Rules as SQL that uses only what SQLite and DuckDB have in common.

A formula reads each column's cells as the reader does. It comes with tests for the cells that it
might get wrong, and those stop the query. There are no subqueries, with which DuckDB would
return the rows of a long table in another order.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.conditions.condition import COMPARISONS, CONTAINS, GAP_TESTS, WEEKDAYS, Condition
from workbench.conditions.wording import in_words
from workbench.errors import WorkbenchError
from workbench.rules.export import derived
from workbench.rules.export.literals import (
    Formula,
    as_text,
    failure,
    first_of,
    identifier,
    listed,
    literal,
)
from workbench.rules.export.saved import Saved, deciding_conditions
from workbench.rules.export.sql_categories import as_named, category_formula
from workbench.rules.export.sql_dates import DAY, HOUR, date_formula, microseconds
from workbench.rules.export.sql_numbers import boolean_formula, number_formula
from workbench.rules.ruleset import NORMAL, RuleSet
from workbench.tables import Table

DIALECTS = ("sqlite", "duckdb")
MOST_EXCEPTIONS = 200
FORMULAS: dict[str, Callable[[Saved, str], Formula]] = {
    "number": number_formula,
    "boolean": boolean_formula,
    "date": date_formula,
    "time": date_formula,
    "text": category_formula,
}


def to_sql(rules: RuleSet, table: Table, *, typed: bool = False) -> str:
    """Return a CASE expression for tables written like `table`, or if `typed`, like its frame."""
    columns, checks = {}, []
    for name, saved in Saved.used_by(rules, table).items():
        header = name if typed else saved.header
        # SQLite takes an unknown name in double quotes for a string, so the query checks for that.
        # Where a real cell can equal the name, it needs backticks, which DuckDB 1 does not know.
        if header in saved.column.levels:
            cell = identifier(header, "`")
        else:
            cell = _in_both(header, header if typed else _in_duckdb(saved, table))
            checks.append((f"{as_text(cell)} = {literal(header)}", failure("no such column", cell)))
        columns[name] = _Column(saved, table, cell, typed)
        checks += columns[name].checks
    case = _case(rules, table, columns, checks)
    derived.check_depth(case, deciding_conditions(rules), table)
    return case


def to_query(rules: RuleSet, table: Table, dialect: str, *, typed: bool = False) -> str:
    """Return a SELECT that adds each row's kind to the file, or to a table named after it.

    Unless `typed`, it also adds a working column for each column that the rules use.
    """
    if dialect not in DIALECTS:
        raise WorkbenchError(f"The dialect is {' or '.join(DIALECTS)}, not {dialect!r}.")
    columns, readings, taken = {}, [], {name.lower() for name in table.roles}

    def new_column(name: str) -> str:
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        return identifier(name)

    for name, saved in Saved.used_by(rules, table).items():
        header = _in_duckdb(saved, table) if dialect == "duckdb" else saved.header
        # With the table's name before it, SQLite cannot take an unknown name for a string.
        cell = f"t.{identifier(name if typed else header)}"
        column = columns[name] = _Column(saved, table, cell, typed)
        if not typed:
            # DuckDB would turn a long list in the first test into a join, which reorders rows.
            reading = first_of([(f"{cell} IS NULL", "NULL"), *column.checks], column.value)
            column.value = new_column(f"{name} read")
            readings.append(f",\n  {reading} AS {column.value}")
    file = Path(table.name)
    source = identifier(file.stem or "rows")
    if dialect == "duckdb" and not typed and file.suffix.lower() in (".csv", ".tsv", ".txt"):
        # As text, DuckDB guesses neither the order of a date nor the decimal mark.
        source = f"read_csv({literal(file.name)}, header = true, all_varchar = true)"
    kinds = f"SELECT *, {_case(rules, table, columns, [])} AS {new_column('kind')}"
    if not readings:
        return f"{kinds}\nFROM {source} AS t;"
    rows = identifier(f"rows of {file.stem}")
    read = f"  -- The rest reads the cells.\n  SELECT *{''.join(readings)}\n  FROM {rows} AS t"
    return f"WITH {rows} AS (SELECT * FROM {source})\n{kinds}\nFROM (\n{read}\n) AS t;"


def _case(
    rules: RuleSet, table: Table, columns: dict[str, "_Column"], checks: list[tuple[str, str]]
) -> str:
    values = {name: column.value for name, column in columns.items()}
    cells = {name: column.cell for name, column in columns.items()}
    typed = any(column.typed for column in columns.values())

    def test(condition: Condition) -> str:
        if condition.column in columns:
            return columns[condition.column].test(condition)
        return _test(derived.as_sql(condition.column, table, values, cells, typed), condition)

    cases = checks + [
        ("\n   AND ".join(map(test, rule.conditions)), literal(rule.kind))
        for rule in rules
        if rule.decides
    ]
    normal = literal(NORMAL)
    whens = (f"  WHEN {test}\n    THEN {then}" for test, then in cases or [("1 = 0", normal)])
    return "\n".join(["CASE", *whens, f"  ELSE {normal}", "END"])


class _Column:
    """One column in SQL: its value, and the tests that stop the query, each with its error."""

    def __init__(self, saved: Saved, table: Table, cell: str, typed: bool) -> None:
        name = saved.column.name
        if (first := next(each for each in table.roles if each.lower() == name.lower())) != name:
            raise WorkbenchError(f"SQL cannot tell the column {name!r} from {first!r}. Rename one.")
        self.saved, self.typed, self.value = saved, typed, cell
        self.cell = cell
        self.checks: list[tuple[str, str]] = []
        if not typed and not saved.is_prose:
            self.value, doubt = _exact_on_fitted_cells(saved, cell)
            advice = "Load the column as text, or clean it and export typed SQL"
            message = f"The rules cannot be sure of a cell in {name}. {advice}"
            self.checks.append((doubt, failure(message, cell)))
        elif saved.is_date:
            width = 19 if saved.column.zone else 26  # An offset would follow the seconds.
            self.value = f"REPLACE(SUBSTR({as_text(cell)}, 1, {width}), 'T', ' ')"

    def test(self, condition: Condition) -> str:
        if condition.test in GAP_TESTS:
            return _test(self.value, condition)
        subject, convert = self._part(condition.part)
        test = _test(subject, condition, convert)
        if self.saved.is_date and not self.typed:  # The words hold no text of the user's.
            test += f" /* {in_words([condition._replace(column='the time')])} */"
        return test

    def _part(self, part: str) -> tuple[str, Callable[[Any], Any]]:
        """What to test, and how to convert a value to test it against."""
        value = self.value
        if not self.saved.is_date:
            return value, lambda each: each
        if not self.typed:
            if not part:
                return value, microseconds
            # Division is whole in SQLite only, and FLOOR is not in every build of it.
            cycle, unit = (DAY, HOUR) if part == "hour" else (7 * DAY, DAY)
            whole = f"ROUND(({value}) % {cycle} / {unit}e0 - 0.4999999999999)"
            return whole, float if part == "hour" else WEEKDAYS.index
        if part == "hour":
            return f"CAST('0' || SUBSTR({value}, 12, 2) AS INTEGER)", float
        if part == "weekday":
            weekday = f"STRFTIME('%w', DATE(SUBSTR({value}, 1, 10)))"
            return weekday, lambda day: str((WEEKDAYS.index(day) + 1) % 7)
        # Without their closing zeros, stamps of any precision sort as text.
        return f"RTRIM({value}, '0:. ')", lambda moment: str(pd.Timestamp(moment)).rstrip("0:. ")


def _test(subject: str, condition: Condition, convert: Callable[[Any], Any] = lambda x: x) -> str:
    test, value = condition.test, condition.value
    if test in GAP_TESTS:
        return f"{subject} IS {'NULL' if test == 'is missing' else 'NOT NULL'}"
    if test == CONTAINS:
        return f"INSTR({as_text(subject)}, {literal(value)}) > 0"
    if test in COMPARISONS:
        return f"{subject} {test} {literal(convert(value))}"
    return f"{subject} {test.upper()} {listed(map(convert, value))}"


def _in_duckdb(saved: Saved, table: Table) -> str:
    """Return a column's name in DuckDB, which drops the spaces around a text file's headers."""
    return saved.header.strip(" \xa0") if saved.column.name in table.headers else saved.header


def _in_both(in_sqlite: str, in_duckdb: str) -> str:
    """Return SQL for a column with two names. Only DuckDB nests comments, so each sees its own."""
    if in_sqlite == in_duckdb or any(mark in in_sqlite for mark in ("\n", "\r", "/*", "*/")):
        return identifier(in_sqlite)
    return f"/* /* */ {identifier(in_sqlite)} -- */ {identifier(in_duckdb)}\n"


def _exact_on_fitted_cells(saved: Saved, cell: str) -> tuple[str, str]:
    """Return SQL for a column's value and for doubtful cells, with misread fitted cells listed."""
    name = saved.column.name
    if saved.cells.stored_as == "m":
        raise WorkbenchError(f"Load {name!r} as seconds, and export with to_sql(typed=True).")
    formula = FORMULAS[saved.column.kind]
    failed = pd.Series()
    if saved.is_text:
        # Cells that differ only in their digits mostly fare alike, so a few stand for the rest.
        spellings, trial = saved.spellings, formula(saved, "cell")
        shapes = spellings.str.replace("[0-9]", "9", regex=True)
        is_gap = saved.read(spellings).isna().to_numpy()
        tried = spellings.groupby([shapes, is_gap]).cumcount() < MOST_EXCEPTIONS
        failing = shapes[spellings.isin(_failures(saved, trial, spellings[tried]).index)]
        failed = _failures(saved, trial, spellings[shapes.isin(failing)])
    if len(failed) > MOST_EXCEPTIONS:
        raise WorkbenchError(
            f"SQL cannot read {name!r} as it is written ({failed.index[0]!r}). Clean the column"
            " first, and export with to_sql(typed=True)."
        )
    value, doubts = formula(saved, cell)
    doubt = "\n    OR ".join(f"({each})" for each in doubts)
    if not len(failed):
        return value, doubt
    cases = ((literal(spelling), literal(right)) for spelling, right in failed.items())
    value = first_of(cases, value, subject=as_text(cell))
    return value, f"{as_text(cell)} NOT IN {listed(failed.index)} AND ({doubt})"


def _failures(saved: Saved, formula: Formula, cells: pd.Series) -> pd.Series:
    """The right values of the cells that the formula doubts or misreads in SQLite."""
    right = saved.read(cells)
    if saved.is_date:
        moments = [None if pd.isna(each) else microseconds(each) for each in right]
        right = pd.Series(moments, right.index, object)
    elif saved.column.kind == "text":
        right = as_named(saved, right)
    query = f"SELECT {formula.value}, ({') OR ('.join(formula.doubts)}) FROM cells"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE cells (cell TEXT)")
        database.executemany("INSERT INTO cells VALUES (?)", zip(cells.tolist()))
        found = database.execute(query).fetchall()

    def agree(got: Any, expected: Any) -> bool:
        if got is None or pd.isna(expected):
            return got is None and pd.isna(expected)
        if saved.is_date and not saved.days_matter:
            return got % DAY == expected % DAY
        # SQLite's parser can be one bit out.
        is_float = isinstance(expected, float)
        return abs(got - expected) <= 1e-15 * abs(expected) if is_float else got == expected

    pairs = zip(found, right.tolist(), strict=True)
    return right[np.array([doubted or not agree(got, x) for (got, doubted), x in pairs], bool)]
