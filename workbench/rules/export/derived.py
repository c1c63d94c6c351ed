"""Derived columns in SQL and in pandas, for the rules that test them.

Formulas and small groups go to both. The history of events goes to SQL as window functions, which
see the rows of the queried table. Every other derived column is refused by name.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import pandas as pd

from workbench.conditions.condition import Condition
from workbench.context import ContextTable, Derived
from workbench.context.clock import UNITS
from workbench.context.formula import Formula, Tree
from workbench.context.group import AgainstGroup
from workbench.context.history.events import InWindow, SinceLast
from workbench.errors import WorkbenchError
from workbench.rules.export.literals import as_text, first_of, literal, trimmed
from workbench.tables import Table
from workbench.tables.keys import value_hashes
from workbench.tables.values.text import MISSING

MOST_GROUPS = 200

_SQL = {
    "/": "({} / NULLIF({}, 0))",
    "abs": "ABS({})",
    "log": "CASE WHEN {0} > 0 THEN LN({0}) END",
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
} | {sign: f"({{}} {sign} {{}})" for sign in "+-*"}
_PANDAS = {
    "/": "({} / {}).pipe(lambda c: c.where(c.abs() < float('inf')))",
    "abs": "{}.abs()",
    "log": "{}.pipe(lambda c: c.where(c > 0).apply('log'))",
    "sqrt": "{}.pipe(lambda c: c.where(c >= 0) ** 0.5)",
} | {sign: f"({{}} {sign} {{}})" for sign in "+-*"}


def source_conditions(conditions: Iterable[Condition], table: Table) -> list[Condition]:
    """Return conditions that make the export read all that the tested derived columns need."""
    names = dict.fromkeys(each.column for each in conditions if each.column not in table.columns)
    return [source for name in names for source in _sources(_column(name, table), table)]


def as_sql(
    name: str, table: Table, values: dict[str, str], cells: dict[str, str], typed: bool
) -> str:
    """Return SQL for a derived column, given SQL for its sources' `values` and `cells`."""
    column = _column(name, table)
    if isinstance(column, Formula):
        numbers = {source: f"CAST({values[source]} AS DOUBLE)" for source in column.sources}
        return _written(column.tree, numbers, "{!r}", _SQL, column, "SQL")
    if isinstance(column, AgainstGroup):
        centre, spread = (
            first_of(((literal(x), literal(y)) for x, y in each.items()), None, values[column.key])
            for each in _by_group(column, table)
        )
        own = f"CAST({values[column.sources[0]]} AS DOUBLE)"
        return f"({own} / {centre})" if column.as_ratio else f"(({own} - {centre}) / {spread})"
    if typed or not isinstance(column, SinceLast | InWindow):
        raise _refusal(column, "typed SQL" if typed else "SQL")
    return _window(column, table, values, cells)


def check_depth(case: str, conditions: Iterable[Condition], table: Table) -> None:
    """Refuse a CASE expression that its derived columns nest too deeply for SQLite's parser."""
    for name in [each.column for each in conditions if each.column not in table.columns][:1]:
        try:
            with closing(sqlite3.connect(":memory:")) as database:
                database.execute(f"SELECT {case}")
        except sqlite3.OperationalError as error:  # at least, as there is no table
            if "overflow" in str(error):
                raise WorkbenchError(
                    f"A rule on the derived column {name!r} cannot be exported as one expression,"
                    " which would nest too deeply. Export a whole query, with to_query."
                ) from None


def as_pandas(name: str, table: Table) -> str:
    """Return an expression for a derived column, on a frame `df` of its sources' values."""
    column = _column(name, table)
    numbers = {source: f"df[{source!r}].astype(float)" for source in column.sources}
    if isinstance(column, Formula):
        return _written(
            column.tree, numbers, "pd.Series({!r}, df.index)", _PANDAS, column, "pandas"
        )
    if not isinstance(column, AgainstGroup):
        raise _refusal(column, "pandas")
    centre, spread = (
        f"df[{column.key!r}].map({each!r}).astype(float)" for each in _by_group(column, table)
    )
    own = numbers[column.sources[0]]
    return f"({own} / {centre})" if column.as_ratio else f"(({own} - {centre}) / {spread})"


def _column(name: str, table: Table) -> Derived:
    if not isinstance(table, ContextTable) or name not in table.context.by_name:
        raise WorkbenchError(f"A rule on {name!r} cannot be exported: no file has that column.")
    return table.context.by_name[name]


def _sources(column: Derived, table: Table) -> Iterator[Condition]:
    assert isinstance(table, ContextTable)
    if isinstance(column, AgainstGroup):
        yield Condition(column.key, "in", tuple(_by_group(column, table)[0]))
    elif isinstance(column, SinceLast | InWindow):
        if table.context.time[0] not in table.columns or len(table.context.time) > 1:
            raise _refusal(column, "SQL or pandas")  # its time is an index, or is in two columns
        yield Condition(table.context.time[0], ">", "1970-01-02")
        yield from (Condition(name, "not in", ()) for name in column.entities)
    elif not isinstance(column, Formula):
        raise _refusal(column, "SQL or pandas")
    numbers = (name for name in column.sources if table.roles[name] == "numeric")
    yield from (Condition(name, "is not missing") for name in numbers)


def _by_group(column: AgainstGroup, table: Table) -> tuple[dict[Any, float], ...]:
    """Return the centre and the spread of each group, by its label."""
    if column.by_calendar or len(column.groups) > MOST_GROUPS:
        raise _refusal(column, "SQL or pandas")
    labels = table.frame[column.key].cat.categories
    at = pd.Index(value_hashes(pd.Series(labels))).get_indexer(column.groups)
    if (at < 0).any():  # these are new rows, which lack some of the fitted groups
        raise _refusal(column, "SQL or pandas")
    known = labels[at].tolist()
    return tuple(
        dict(zip(known, x.tolist(), strict=True)) for x in (column.centres, column.spreads)
    )


def _written(
    tree: Tree,
    numbers: dict[str, str],
    constant: str,
    forms: dict[str, str],
    column: Derived,
    language: str,
) -> str:
    """Write a formula with a language's `forms` for its operations."""
    if isinstance(tree, str):
        return numbers[tree]
    if not isinstance(tree, list):
        return constant.format(tree)
    operation, *operands = tree
    if operation == "**" and operands[1] in (2, 3):
        operation, operands = (
            "*",
            [operands[0], ["**", operands[0], 2] if operands[1] == 3 else operands[0]],
        )
    if operation not in forms:
        raise _refusal(column, language)
    parts = (_written(each, numbers, constant, forms, column, language) for each in operands)
    return forms[operation].format(*parts)


def _window(
    column: SinceLast | InWindow, table: Table, values: dict[str, str], cells: dict[str, str]
) -> str:
    """Return a window function. As in the workbench, rows of one time see each other."""
    assert isinstance(table, ContextTable)
    time, keys, needed = values[table.context.time[0]], [], []
    for name in column.entities:
        is_text = table.columns[name].kind == "text"
        keys.append(trimmed(as_text(cells[name])) if is_text else values[name])
        gaps = ", ".join(map(literal, sorted(MISSING)))
        needed.append(
            f"LOWER({keys[-1]}) NOT IN ({gaps})" if is_text else f"{keys[-1]} IS NOT NULL"
        )
    if isinstance(column, SinceLast) and column.amount:
        keys.append(values[column.amount])
        needed.append(f"{keys[-1]} IS NOT NULL")
    over = f"OVER (PARTITION BY {', '.join(keys)} ORDER BY {time}"
    if isinstance(column, InWindow):
        frame = f"{over} RANGE BETWEEN {column.window - 1} PRECEDING AND CURRENT ROW)"
        total = f"ROUND(COALESCE(SUM({values.get(column.amount)}) {frame}, 0), 6)"
        value = total if column.amount else f"COUNT(*) {frame}"
        needed += [f"COUNT(*) {frame} > 1"] if column.amount else []
    else:
        is_tied = f"COUNT(*) {over} RANGE BETWEEN CURRENT ROW AND CURRENT ROW) > 1"
        since = f"({time} - LAG({time}) {over})) / {UNITS[column.unit]}e0"
        value = first_of([(is_tied, 0)], since)
    return first_of([(" AND ".join([f"{time} IS NOT NULL", *needed]), value)])


def _refusal(column: Derived, language: str) -> WorkbenchError:
    return WorkbenchError(
        f"A rule on the derived column {column.name!r} cannot be exported to {language}. Remove"
        " that condition, or apply the rules with `workbench score`."
    )
