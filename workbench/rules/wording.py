"""Conditions in words."""

from collections.abc import Iterable
from typing import Any

from workbench.conditions.condition import GAP_TESTS, MEMBERSHIPS, Condition


def in_words(conditions: Iterable[Condition]) -> str:
    """For example: `amount > 500 and country is none of (France, Spain)`."""
    return " and ".join(map(_phrase, conditions)) or "any row"


def shown(value: Any) -> str:
    """A value as people write it, with nothing lost: 500, not 500.0."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def _phrase(condition: Condition) -> str:
    subject = f"{condition.part} of {condition.column}" if condition.part else condition.column
    if condition.test in GAP_TESTS:
        return f"{subject} {condition.test}"
    if condition.test not in MEMBERSHIPS:
        return f"{subject} {condition.test} {shown(condition.value)}"
    values = ", ".join(map(shown, condition.value))
    if len(condition.value) == 1:
        return f"{subject} {'is' if condition.test == 'in' else 'is not'} {values}"
    return f"{subject} is {'one' if condition.test == 'in' else 'none'} of ({values})"
