"""Checks conditions that people wrote against a table, and gives their values its types."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from workbench.conditions.combinations import AllOf, AnyOf, ColumnComparison, Not, Predicate
from workbench.conditions.condition import (
    COMPARISONS,
    CONTAINS,
    GAP_TESTS,
    MEMBERSHIPS,
    OPERATORS,
    WEEKDAYS,
    Condition,
    levels_of,
)
from workbench.conditions.moments import are_times_of_day, with_day
from workbench.conditions.parsing import EQUALITIES, parse
from workbench.conditions.simplify import simplified
from workbench.conditions.wording import shown
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.tables import Table
from workbench.tables.options import find_column

OPERATORS_BY_ROLE = {
    "numeric": (*COMPARISONS, *MEMBERSHIPS, *GAP_TESTS),
    "categorical": (*MEMBERSHIPS, *GAP_TESTS),
    "datetime": tuple(each for each in OPERATORS if each not in (*MEMBERSHIPS, CONTAINS)),
    "entity": (*MEMBERSHIPS, *GAP_TESTS),
    "text": (CONTAINS,),
}
REFUSALS = {
    AnyOf: "A rule cannot hold 'or'. Use in (...), or add a rule for each side.",
    Not: "A rule cannot hold 'not' before a test. Write the opposite test, such as <= or not in.",
    ColumnComparison: "A rule compares a column with a value, not with another column.",
}


def checked(conditions: str | Iterable[Sequence[Any]], table: Table) -> list[Condition]:
    """Return a rule's conditions, simplified and with values of each column's own type.

    Parameters
    ----------
    conditions
        (column, operator, value) triples, or tests joined by `and` in the syntax of `where=`.
    table
        The table whose scored columns they test.
    """
    if isinstance(conditions, str):
        conditions = _conjunction(parse(conditions, table.frame, find_column), table)
    found = simplified(_checked(each, table) for each in conditions)
    if not found:
        raise WorkbenchError("A rule needs at least one condition.")
    for condition in found:
        if condition.test in MEMBERSHIPS and not condition.value:
            raise WorkbenchError(f"The rule leaves no value for {condition.column!r}.")
    return found


def operators_for(column: str, table: Table) -> tuple[str, ...]:
    if column not in table.roles:
        raise UnknownNameError(f"The table has no column {column!r}.")
    if (role := table.roles[column]) not in OPERATORS_BY_ROLE:
        raise WorkbenchError(f"Rules cannot use {column!r}, which has the role {role}.")
    return OPERATORS_BY_ROLE[role]


def levels_for(condition: Condition, table: Table) -> list[Any]:
    """Return the values that an "in" can choose from; none for numbers."""
    if condition.part == "weekday":
        return list(WEEKDAYS)
    cells = table.frame[condition.column]
    return levels_of(cells.cat.categories).tolist() if cells.dtype == "category" else []


def _conjunction(predicate: Predicate, table: Table) -> Iterator[Condition]:
    """Yield the conditions that must all hold, or refuse what is not such a list."""
    match predicate:
        case AllOf(parts):
            for part in parts:
                yield from _conjunction(part, table)
        case Condition(column, "in" | "hour in", [value]) if table.roles[column] == "datetime":
            # A rule has no lists of dates or hours, so to equal one is to lie between two bounds.
            for sign in (">=", "<="):
                yield Condition(column, f"{predicate.part} {sign}".lstrip(), value)
        case Condition():
            yield predicate
        case _:
            raise WorkbenchError(REFUSALS[type(predicate)])


def _checked(parts: Sequence[Any], table: Table) -> Condition:
    if not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
        raise WorkbenchError(f"A condition is (column, operator, value), not {parts!r}.")
    column, operator, value = Condition(*parts)
    condition = Condition(str(column), EQUALITIES.get(operator, operator))
    if condition.operator not in (allowed := operators_for(condition.column, table)):
        raise WorkbenchError(f"{column!r} cannot take {operator!r}. Use: {', '.join(allowed)}.")
    if condition.test in GAP_TESTS:
        return condition
    if condition.test == CONTAINS:
        if not isinstance(value, str) or not value:
            raise WorkbenchError(f"The condition on {column!r} needs some text, not {value!r}.")
        return condition._replace(value=value)
    role, cells = table.roles[condition.column], table.frame[condition.column]
    if condition.test in COMPARISONS:
        is_moment = role == "datetime" and not condition.part
        value = _threshold(value, cells) if is_moment else _number(value, column)
        return condition._replace(value=value)
    values = value if pd.api.types.is_list_like(value) else [value]
    if role == "numeric":
        values = [_number(each, column) for each in values]
    elif role == "entity" and cells.cat.categories.dtype.kind in "if":
        # A watch list may name a card that has no rows yet.
        numbers = (_number(each, column) for each in values)
        values = [int(each) if each.is_integer() else each for each in numbers]
    elif role == "categorical" and cells.cat.categories.dtype.kind == "M":
        dates = cells.cat.categories.to_series(name=column)
        values = [_moment(each, dates) for each in values]
    else:
        levels = levels_for(condition, table)
        values = [_level(each, levels, condition) for each in values]
    return condition._replace(value=tuple(dict.fromkeys(values)))


def _number(value: Any, column: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise WorkbenchError(f"The condition on {column!r} needs a number, not {value!r}.")


def _threshold(value: Any, cells: pd.Series) -> str:
    """Return a bound as ISO text. A time of day drops zero seconds, which marks midnight as one."""
    text = _moment(value, cells)
    return text.removesuffix(":00") if are_times_of_day(cells) else text


def _moment(value: Any, cells: pd.Series) -> str:
    stamp = pd.to_datetime(str(with_day(value, cells)), format="ISO8601", errors="coerce")
    if pd.isna(stamp):
        example = "time such as" if are_times_of_day(cells) else "date such as 2025-03-31"
        raise WorkbenchError(f"{cells.name!r} needs a {example} 18:00, not {value!r}.")
    return stamp.tz_localize(None).round("us").isoformat(sep=" ")


def _level(value: Any, levels: list[Any], condition: Condition) -> Any:
    """Return the table's spelling of a value. Text that the table lacks may still come later."""
    text = shown(value).strip()
    for fold in (str, str.casefold):
        for level in levels:
            if fold(shown(level)) == fold(text):
                return level
    if condition.part or not text or not all(isinstance(level, str) for level in levels):
        raise WorkbenchError(f"{value!r} is not a value that {condition.column!r} can have.")
    return text
