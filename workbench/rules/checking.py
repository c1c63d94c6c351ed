"""From conditions as people write them to conditions that fit a table."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from workbench.conditions.condition import (
    COMPARISONS,
    GAP_TESTS,
    MEMBERSHIPS,
    OPERATORS,
    WEEKDAYS,
    Condition,
    levels_of,
)
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.rules.simplify import simplified
from workbench.rules.wording import shown
from workbench.tables import Table

SYNONYMS = {"==": "in", "=": "in", "!=": "not in"}
OPERATORS_BY_ROLE = {
    "numeric": (*COMPARISONS, *MEMBERSHIPS, *GAP_TESTS),
    "categorical": (*MEMBERSHIPS, *GAP_TESTS),
    "datetime": tuple(each for each in OPERATORS if each not in MEMBERSHIPS),
}


def checked(conditions: Iterable[Sequence[Any]], table: Table) -> list[Condition]:
    """(column, operator, value) triples, with values of the column's own type, simplified."""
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
        raise WorkbenchError(f"Rules use only scored columns, and {column!r} has the role {role}.")
    return OPERATORS_BY_ROLE[role]


def levels_for(condition: Condition, table: Table) -> list[Any]:
    """The values that an "in" can choose from; none for numbers."""
    if condition.part == "weekday":
        return list(WEEKDAYS)
    cells = table.frame[condition.column]
    return levels_of(cells.cat.categories).tolist() if cells.dtype == "category" else []


def _checked(parts: Sequence[Any], table: Table) -> Condition:
    if not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
        raise WorkbenchError(f"A condition is (column, operator, value), not {parts!r}.")
    column, operator, value = Condition(*parts)
    condition = Condition(str(column), SYNONYMS.get(operator, operator))
    if condition.operator not in (allowed := operators_for(condition.column, table)):
        raise WorkbenchError(f"{column!r} cannot take {operator!r}. Use: {', '.join(allowed)}.")
    if condition.test in GAP_TESTS:
        return condition
    role = table.roles[condition.column]
    if condition.test in COMPARISONS:
        read = _moment if role == "datetime" and not condition.part else _number
        return condition._replace(value=read(value, column))
    values = value if pd.api.types.is_list_like(value) else [value]
    if role == "numeric":
        values = [_number(each, column) for each in values]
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


def _moment(value: Any, column: str) -> str:
    stamp = pd.to_datetime(str(value), format="ISO8601", errors="coerce")
    if pd.isna(stamp):
        raise WorkbenchError(f"{column!r} needs a date such as 2025-03-31 18:00, not {value!r}.")
    return stamp.tz_localize(None).round("us").isoformat(sep=" ")


def _level(value: Any, levels: list[Any], condition: Condition) -> Any:
    """The table's own spelling of a value. Text that the table lacks may still come later."""
    text = shown(value).strip()
    for fold in (str, str.casefold):
        for level in levels:
            if fold(shown(level)) == fold(text):
                return level
    if condition.part or not text or not all(isinstance(level, str) for level in levels):
        raise WorkbenchError(f"{value!r} is not a value that {condition.column!r} can have.")
    return text
