"""What the reader tells the user about a table."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

from workbench.serialised import Serialised


class Note(str):
    """One sentence or two, perhaps with a fix: `table.with_options(**note.fix)` applies it."""

    fix: dict[str, Any]
    fix_label: str

    def __new__(cls, text: str, fix: Mapping[str, Any] | None = None, fix_label: str = "") -> Self:
        note = super().__new__(cls, text)
        note.fix = dict(fix or {})
        note.fix_label = fix_label
        return note

    @property
    def advises_fix(self) -> bool:
        """Whether the fix is probably needed, and not just the way to overrule a choice."""
        return bool(self.fix.keys() & {"missing", "ignore"})

    @property
    def finding(self) -> str:
        """Without the closing advice on keywords and flags, for where there are buttons instead."""
        return re.sub(r"(?<=\.) (To|If|Else|For) (?:(?!\. [A-Z]).)*--[^)]*\)\.$", "", self)

    def serialise(self) -> Serialised:
        return {"text": str(self), "fix": self.fix, "fix_label": self.fix_label}


def listed(names: Iterable[object], most: int = 5) -> str:
    """'a', 'b' and 3 more."""
    shown = [quoted(name) for name in names]
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(value: object) -> str:
    """A user's value on one short line."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if not isinstance(value, str):
        return str(value)
    return repr(value if len(value) <= 60 else value[:59] + "…")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
