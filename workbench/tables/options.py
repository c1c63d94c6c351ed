"""The user's choices about how a table is read."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, Self

import numpy as np

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.tables.notes import listed, quoted

ROLES = ("numeric", "categorical", "datetime", "entity", "id", "text", "truth", "ignored")
SCORED_ROLES = ROLES[:3]
EVERY_COLUMN = ""
CONVENTION_OPTIONS = ("decimal", "dayfirst", "yearfirst")
_BY_COLUMN = ("roles", "missing", "not_missing")
AUTOMATIC = ""
"""Puts an option that was given back to being worked out."""


@dataclass(frozen=True)
class FileOptions:
    """How to get cells out of a file. None means "work it out"."""

    sheet: str | int | None = None
    header: int | None = None
    """The header's line or sheet row, from 1; 0 if there is none."""
    separator: str | None = None
    encoding: str | None = None

    def updated(self, **given: Any) -> Self:
        given = {name: value for name, value in given.items() if value is not None}
        parsers = {"header": _header, "separator": _separator}
        for name, value in given.items():
            given[name] = (
                None if value == AUTOMATIC else parsers.get(name, lambda same: same)(value)
            )
        return replace(self, **given)

    def taking(self, keywords: dict[str, Any]) -> Self:
        """Updated with those of `keywords` that are file options, which are taken out of them."""
        return self.updated(**{name: keywords.pop(name, None) for name in vars(self)})


@dataclass(frozen=True)
class Options:
    """What to make of the cells. It may also name columns that the table once had."""

    roles: dict[str, str] = field(default_factory=dict)
    anomalies: list[Any] = field(default_factory=list)
    missing: dict[str, list[Any]] = field(default_factory=dict)
    not_missing: dict[str, list[Any]] = field(default_factory=dict)
    where: str = ""
    decimal: str | None = None
    dayfirst: bool | None = None
    yearfirst: bool | None = None
    keep_case: bool = False
    time: str | bool | None = None
    """The column that orders the rows; False for none, and None to find it."""
    entities: list[str] | None = None
    """The columns that say whose row it is; None to find them."""
    context: bool | None = None
    """False to derive no columns."""
    derived: dict[str, str | bool] = field(default_factory=dict)
    """By name: the user's formula, or False for a derived column that is switched off."""

    def updated(
        self,
        columns: list[str],
        *,
        truth: Any = None,
        ignore: Any = None,
        roles: Mapping[Any, str] | None = None,
        anomalies: Any = None,
        missing: Any = None,
        not_missing: Any = None,
        time: Any = None,
        entities: Any = None,
        derived: Mapping[str, str | bool] | None = None,
        **simple: Any,
    ) -> Self:
        """These options with more on top. Roles and missing codes add up; the rest replace."""
        changes = {name: value for name, value in simple.items() if value is not None}
        changes |= {name: None for name in CONVENTION_OPTIONS if changes.get(name) == AUTOMATIC}
        check_decimal(changes.get("decimal"))
        given = _roles(columns, truth, ignore, roles or {})
        earlier = self.roles
        if "truth" in given.values():
            earlier = {name: role.replace("truth", "ignored") for name, role in earlier.items()}
        changes["roles"] = earlier | given
        if anomalies := _values(anomalies):
            changes["anomalies"] = anomalies
        elif _truths(changes["roles"]) != _truths(self.roles):
            changes["anomalies"] = []
        changes["missing"] = _by_column(columns, self.missing, missing)
        changes["not_missing"] = _by_column(columns, self.not_missing, not_missing)
        if time is not None:
            is_found = time is True or time == AUTOMATIC
            changes["time"] = None if is_found else time is not False and _time(time, columns)
        if entities is not None:
            named = [find_column(name, columns) for name in _values(entities) if name != AUTOMATIC]
            changes["entities"] = None if _values(entities) == [AUTOMATIC] else named
        changes["derived"] = _derived(self.derived, derived or {})
        return replace(self, **changes)

    def renamed_for(self, columns: list[str]) -> Self:
        """The same choices, under the names that their columns have now, if they are there."""

        def now(name: str) -> str:
            with suppress(UnknownNameError):
                return name and find_column(name, columns)
            return name

        held = {name: getattr(self, name) for name in _BY_COLUMN}
        changes: dict[str, Any] = {
            x: dict(zip(map(now, y), y.values(), strict=True)) for x, y in held.items()
        }
        changes["time"] = now(self.time) if isinstance(self.time, str) else self.time
        changes["entities"] = self.entities and list(map(now, self.entities))
        return replace(self, **changes)

    def limited_to(self, columns: Collection[str]) -> Self:
        """Without the choices on columns that are absent."""
        present = {EVERY_COLUMN, *columns}
        changes: dict[str, Any] = {
            name: {x: y for x, y in getattr(self, name).items() if x in present}
            for name in _BY_COLUMN
        }
        if _truths(changes["roles"]) != _truths(self.roles):
            changes["anomalies"] = []
        if isinstance(self.time, str) and self.time not in present:
            changes["time"] = None
        changes["entities"] = self.entities and [name for name in self.entities if name in present]
        return replace(self, **changes)

    @property
    def chosen_roles(self) -> dict[str, str]:
        """The roles that were given, also by naming the time and the entities."""
        named = dict.fromkeys(self.entities or (), "entity")
        if isinstance(self.time, str):
            named[self.time] = "datetime"
        return named | self.roles

    def missing_in(self, column: str) -> list[Any]:
        return [*self.missing.get(EVERY_COLUMN, ()), *self.missing.get(column, ())]

    def numbers_in(self, column: str) -> set[float]:
        """The values that look like codes for "missing", but that the user says are numbers."""
        given = [*self.not_missing.get(EVERY_COLUMN, ()), *self.not_missing.get(column, ())]
        try:
            return set(map(float, given))
        except ValueError:
            raise WorkbenchError(f"not_missing takes numbers, not {listed(given)}.") from None


def check_decimal(mark: str | None) -> None:
    if mark not in (None, ".", ","):
        raise WorkbenchError(f"The decimal mark is '.' or ',', not {mark!r}.")


def folded(name: str) -> str:
    """A name without what retyping changes: case, spaces and underscores. Row keys depend on it."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(name: Any, columns: list[str]) -> str:
    name = str(name)
    if name in columns:
        return name
    alike = [column for column in columns if folded(column) == folded(name)]
    if len(alike) == 1:
        return alike[0]
    close = get_close_matches(name, columns, n=1)
    hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {listed(columns, 8)}."
    raise UnknownNameError(f"The table has no column {quoted(name)}. {hint}")


def _roles(columns: list[str], truth: Any, ignore: Any, roles: Mapping[Any, str]) -> dict[str, str]:
    given = {find_column(name, columns): "ignored" for name in _values(ignore)}
    for name, role in roles.items():
        if role not in ROLES:
            raise WorkbenchError(f"{quoted(role)} is not a role. The roles are {listed(ROLES, 8)}.")
        given[find_column(name, columns)] = role
    if truth is not None:
        if not np.isscalar(truth):
            raise WorkbenchError(
                "truth is the name of a column: add the values to the table first."
            )
        given[find_column(truth, columns)] = "truth"
    if len(truths := _truths(given)) > 1:
        raise WorkbenchError(f"Only one column can be the truth, not {listed(truths)}.")
    return given


def _time(name: Any, columns: list[str]) -> str:
    if not np.isscalar(name):
        raise WorkbenchError(f"time is the name of one column, not {name!r}.")
    return find_column(name, columns)


def _derived(earlier: dict[str, str | bool], given: Mapping[str, Any]) -> dict[str, str | bool]:
    """Add choices on derived columns. True switches one on again, and False drops a formula."""
    choices = dict(earlier)
    for name, choice in given.items():
        if not isinstance(name, str) or not name.strip() or not isinstance(choice, str | bool):
            raise WorkbenchError(
                f"derived maps a name to a formula, False or True; not {name!r} to {choice!r}."
            )
        has_formula = isinstance(choices.get(name), str)
        if isinstance(choice, str) or not (choice or has_formula):
            choices[name] = choice
        elif choice != has_formula:
            choices.pop(name, None)
    return choices


def _truths(roles: Mapping[str, str]) -> list[str]:
    return [name for name, role in roles.items() if role == "truth"]


def _by_column(columns: list[str], earlier: dict[str, list], given: Any) -> dict[str, list]:
    """A mapping sets each column's codes; codes in a list, perhaps as "column=code", are added."""
    codes = {column: list(values) for column, values in earlier.items()}
    if isinstance(given, Mapping):
        for name, values in given.items():
            codes[name if name == EVERY_COLUMN else find_column(name, columns)] = _values(values)
    else:
        for value in _values(given):
            name, _, code = value.rpartition("=") if isinstance(value, str) else ("", "", value)
            codes.setdefault(name and find_column(name, columns), []).append(code)
    return {column: values for column, values in codes.items() if values}


def _values(given: Any) -> list[Any]:
    """One value or several, as a list of JSON scalars."""
    if given is None:
        return []
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return [value if isinstance(value, int | float) else str(value) for value in values]


def _header(given: Any) -> int:
    text = str(given).strip().lower()
    if text in ("none", "false"):
        return 0
    if not text.isdecimal() or int(text) < 1:
        raise WorkbenchError(f"The header is a row number from 1, or 'none'; not {quoted(given)}.")
    return int(text)


def _separator(given: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise WorkbenchError(f"The separator is one character, 'tab' or 'space'; not {given!r}.")
    return separator
