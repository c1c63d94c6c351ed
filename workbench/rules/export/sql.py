"""Rules as one SQL expression."""

from collections.abc import Callable
from functools import cached_property

import pandas as pd

from workbench.rules.conditions import COMPARISONS, GAP_TESTS, WEEKDAYS, Condition
from workbench.rules.export.literals import as_text, identifier, listed, literal
from workbench.rules.export.saved import Saved
from workbench.rules.export.sql_cells import number_sql, seconds_sql, stamp_sql
from workbench.rules.ruleset import NORMAL, RuleSet
from workbench.tables import Table

# DuckDB loads a column of these words as booleans.
TRUTH_WORDS = {"yes": "true", "y": "true", "t": "true", "no": "false", "n": "false", "f": "false"}


def to_sql(rules: RuleSet, table: Table, *, typed: bool = False) -> str:
    """A CASE expression for tables that are written like `table`, or if `typed`, like its frame."""
    deciding = [rule for rule in rules if rule.decides]
    names = {condition.column for rule in deciding for condition in rule.conditions}
    columns = {name: _Column(Saved.of(table, name, typed=typed), typed) for name in names}
    cases = [
        "  WHEN {}\n    THEN {}".format(
            "\n   AND ".join(columns[each.column].test(each) for each in rule.conditions),
            literal(rule.kind),
        )
        for rule in deciding
    ]
    normal = literal(NORMAL)
    return "\n".join(
        ["CASE", *(cases or [f"  WHEN 1 = 0 THEN {normal}"]), f"  ELSE {normal}", "END"]
    )


class _Column:
    def __init__(self, saved: Saved, typed: bool) -> None:
        self.saved, self.column, self.typed = saved, saved.column, typed
        self.is_date = self.column.kind in ("date", "time")

    def test(self, condition: Condition) -> str:
        if self.column.kind == "text" and not self.typed:
            return self._category_test(condition)
        if condition.test in GAP_TESTS:
            return f"{self.value} IS {'NULL' if condition.test == 'is missing' else 'NOT NULL'}"
        subject, write = self._date_part(condition.part) if self.is_date else (self.value, literal)
        if condition.test in COMPARISONS:
            return f"{subject} {condition.test} {write(condition.value)}"
        return f"{subject} {condition.test.upper()} {listed(map(write, condition.value))}"

    @cached_property
    def value(self) -> str:
        if self.column.kind == "text":
            return identifier(self.column.name)
        return self.seconds or stamp_sql(self.saved) if self.is_date else number_sql(self.saved)

    @cached_property
    def seconds(self) -> str | None:
        return seconds_sql(self.saved)

    def _date_part(self, part: str) -> tuple[str, Callable[..., str]]:
        """What to test, and how to write a value to test it against."""
        if self.seconds:
            return _part_of_seconds(self.seconds, part)
        if part == "hour":
            return f"CAST('0' || SUBSTR({self.value}, 12, 2) AS INTEGER)", literal
        if part == "weekday":
            weekday = f"STRFTIME('%w', DATE(SUBSTR({self.value}, 1, 10)))"
            return weekday, lambda day: f"'{(WEEKDAYS.index(day) + 1) % 7}'"
        # Without their closing zeros, stamps of any precision sort as text.
        trimmed = f"RTRIM({self.value}, '0:. ')"
        return trimmed, lambda moment: literal(str(pd.Timestamp(moment)).rstrip("0:. "))

    def _category_test(self, condition: Condition) -> str:
        if condition.test == "is missing":
            gap = self._among(self.saved.gap_spellings())
            return f"({identifier(self.column.name)} IS NULL OR {gap})"
        barred = self.saved.gap_spellings() if condition.test != "in" else []
        levels = condition.value or ()
        known = tuple(level for level in levels if level in self.column.levels)
        spellings = [*self.saved.spellings_of(known), *barred]
        if all(level.lower() in TRUTH_WORDS for level in self.column.levels):
            spellings += [TRUTH_WORDS[level.lower()] for level in known]
        tests = [self._among(spellings)] if spellings else []
        if unseen := [literal(level) for level in levels if level not in known]:
            tests.append(f"TRIM({as_text(self.column.name)}) IN {listed(unseen)}")
        either = tests[0] if len(tests) == 1 and not barred else f"({' OR '.join(tests)})"
        return f"NOT {either}" if barred else either

    def _among(self, spellings: list[str]) -> str:
        cell = f"TRIM({as_text(self.column.name)})"
        words = [spelling.strip(" ") for spelling in spellings]
        if self.column.keep_case:
            return f"{cell} IN {listed(map(literal, words))}"
        # SQLite lowers only ASCII, so the database itself lowers the rest, from either case.
        lowered = [
            literal(word.lower()) if word.isascii() else f"LOWER({literal(form)})"
            for word in words
            for form in (word, word.lower(), word.upper())
        ]
        return f"LOWER({cell}) IN {listed(lowered)}"


def _part_of_seconds(seconds: str, part: str) -> tuple[str, Callable[..., str]]:
    # Casts round in DuckDB and truncate in SQLite, and their divisions differ likewise.
    whole = f"CAST(ROUND({seconds} - 0.4999) AS BIGINT)"
    if part == "hour":
        return f"({whole} % 86400 - {whole} % 3600) / 3600", literal
    if part == "weekday":  # 1970 began on a Thursday
        days = f"({whole} % 604800 - {whole} % 86400) / 86400"
        return days, lambda day: str((WEEKDAYS.index(day) - 3) % 7)
    return seconds, lambda moment: literal(pd.Timestamp(moment).timestamp())
