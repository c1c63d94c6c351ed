"""Conditions in words."""

import re
from collections.abc import Iterable
from typing import Any

from workbench.conditions.condition import CONTAINS, GAP_TESTS, MEMBERSHIPS, Condition

_TIME_OF_DAY = re.compile(r"1970-01-01 (\d\d:\d\d)(?::00|(:\d\d(?:\.\d+)?))?")
# Written in full, these two may be real dates, as in `born < 1970-01-01 00:00:00`.
_MIDNIGHTS = {"1970-01-01 00:00:00": "00:00", "1970-01-02 00:00:00": "24:00"}


def in_words(conditions: Iterable[Condition]) -> str:
    """Return conditions as text, such as `amount > 500 and country is none of (France, Spain)`."""
    conditions = list(conditions)
    clocks = {each.column for each in conditions if any(map(_time_of_day, _values(each)))}
    return " and ".join(_phrase(each, each.column in clocks) for each in conditions) or "any row"


def shown(value: Any) -> str:
    """Return a value as people write it: 500 for 500.0, and a time of day without its date."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return _time_of_day(value) or str(value)


def _time_of_day(value: Any) -> str:
    """Return the time of a moment on the day that holds times of day, and "" for other values."""
    if (text := str(value)) not in _MIDNIGHTS and (found := _TIME_OF_DAY.fullmatch(text)):
        return "".join(found.groups(""))
    return _MIDNIGHTS.get(f"{text}:00", "")


def _values(condition: Condition) -> Iterable[Any]:
    return condition.value if condition.test in MEMBERSHIPS else [condition.value]


def _phrase(condition: Condition, is_clock: bool) -> str:
    subject = f"{condition.part} of {condition.column}" if condition.part else condition.column
    if condition.test in GAP_TESTS:
        return f"{subject} {condition.test}"
    if condition.test == CONTAINS:
        return f"{subject} contains {condition.value!r}"
    texts = map(shown, _values(condition))
    values = ", ".join(_MIDNIGHTS.get(text, text) if is_clock else text for text in texts)
    if condition.test not in MEMBERSHIPS:
        return f"{subject} {condition.test} {values}"
    if len(condition.value) == 1:
        return f"{subject} {'is' if condition.test == 'in' else 'is not'} {values}"
    return f"{subject} is {'one' if condition.test == 'in' else 'none'} of ({values})"
