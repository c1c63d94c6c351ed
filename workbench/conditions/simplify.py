"""Merges conditions into fewer that select the same rows of any table."""

from collections.abc import Iterable

from workbench.conditions.condition import COMPARISONS, CONTAINS, MEMBERSHIPS, Condition


def simplified(conditions: Iterable[Condition]) -> list[Condition]:
    """Return at most one bound on each side and one list for each column, grouped by column."""
    groups: dict[tuple[str, str], list[Condition]] = {}
    for condition in dict.fromkeys(conditions):
        groups.setdefault((condition.column, condition.part), []).append(condition)
    merged = [each for group in groups.values() for each in _merged(group)]
    present = {each.column for each in merged if each.test in (*COMPARISONS, *MEMBERSHIPS)}
    return [c for c in merged if not (c.test == "is not missing" and c.column in present)]


def _merged(group: list[Condition]) -> list[Condition]:
    def tests(*names: str) -> list[Condition]:
        return [each for each in group if each.test in names]

    lower = sorted(tests(">", ">="), key=lambda each: (each.value, each.test == ">"))
    upper = sorted(tests("<", "<="), key=lambda each: (each.value, each.test == "<="))
    barred = tuple(dict.fromkeys(value for each in tests("not in") for value in each.value))
    if allowed := tests("in"):
        common = (v for v in allowed[0].value if all(v in each.value for each in allowed))
        lists = [allowed[0]._replace(value=tuple(v for v in common if v not in barred))]
    else:
        lists = [each._replace(value=barred) for each in tests("not in")[:1]]
    return lower[-1:] + upper[:1] + lists + tests(CONTAINS, "is missing", "is not missing")
