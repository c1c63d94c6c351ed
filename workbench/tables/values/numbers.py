"""Numbers as people write them: 1,234.5 and 1.234,5, $2.00, 75%, (300), 12 kg."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.tables.values.text import letters, matches, only, to_floats, to_mask

PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
CURRENCY = r"(?:[A-Z]{1,2})?\p{Sc}|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|Rs\.?) ?"
NUMBER_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r" ?(?P<after>[%‰\p{Sc}]|°[LETTERS]?|[LETTERS][LETTERS/]*[23]?\.?)?(?P<close>[-)])?$"
)
# Groups of three, or the Indian lakh and crore: 12,34,567.
_GROUPED = r"\d*|[1-9]\d{0,2}(?:[G' ]\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3}"
DIGITS_BY_MARK = {
    mark: rf"^(?:{_GROUPED.replace('G', group)})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?$"
    for mark, group in ((".", ","), (",", r"\."))
}


@dataclass(frozen=True)
class Numerals:
    """Text cells read under both decimal marks. NaN where a cell is no number under that mark."""

    by_mark: dict[str, np.ndarray]
    units: pa.Array
    """What stands beside the digits, such as "$" or "kg"; "" if nothing does."""

    @classmethod
    def of(cls, text: pa.Array) -> "Numerals":
        """`text` has been tidied."""
        by_mark = {mark: np.full(len(text), np.nan) for mark in ".,"}
        rest = np.ones(len(text), bool)
        for mark, values in by_mark.items():  # most cells need no grammar
            simple = matches(text, rf"^-?(\d+|\d+[{mark}](\d\d?|\d{{4,}})|0[{mark}]\d+)$")
            values[simple] = to_floats(pc.replace_substring(text.filter(simple), ",", "."))
            rest &= ~simple
        units = pa.repeat(pa.scalar("", text.type), len(text))
        rest &= matches(text, r"^\W*[A-Z]{0,3}s?\W*\d")  # the grammar is slow to compile
        if rest.any():
            parsed = cls._parsed(text.filter(rest))
            for mark, values in by_mark.items():
                values[rest] = parsed.by_mark[mark]
            units = pc.replace_with_mask(units, pa.array(rest), parsed.units)
        return cls(by_mark, units)

    @classmethod
    def _parsed(cls, text: pa.Array) -> "Numerals":
        for fancy, simple in (("[−–]", "-"), ("’", "'")):
            text = pc.replace_substring_regex(text, fancy, simple)
        parts = pc.extract_regex(text, NUMBER_PARTS.replace("LETTERS", letters(text)))
        opening, sign, before, inner, digits, after, close = parts.flatten()
        marks = joined(opening, sign, inner, close)
        signs = np.select(
            [matches(marks, r"^\+?$"), matches(marks, r"^(-|\(\))$")], [1, -1], np.nan
        )
        by_mark = {}
        for mark, pattern in DIGITS_BY_MARK.items():
            bare = pc.replace_substring_regex(digits, rf"[^\d{mark}eE+-]", "")
            bare = pc.replace_substring(bare, ",", ".")
            by_mark[mark] = signs * to_floats(only(bare, matches(digits, pattern)))
        return cls(by_mark, pc.utf8_trim_whitespace(joined(before, after)))

    @property
    def found(self) -> np.ndarray:
        return np.isfinite(self.by_mark["."]) | np.isfinite(self.by_mark[","])

    @property
    def ambiguous(self) -> np.ndarray:
        """Cells such as 1,234."""
        return np.isfinite(self.by_mark["."] + self.by_mark[","]) & (
            self.by_mark["."] != self.by_mark[","]
        )

    def usual_unit(self) -> str:
        """The unit on at least half the numbers, or else the commonest symbol."""
        units = self.units.filter(self.found)
        counts = {row["values"]: row["counts"] for row in units.value_counts().to_pylist()}
        counts.pop("", None)
        unit = max(sorted(counts), key=counts.__getitem__, default="")
        return unit if unit and (2 * counts[unit] >= len(units) or not unit[-1].isalnum()) else ""

    def values(self, mark: str, unit: str) -> np.ndarray:
        """`mark` settles the ambiguous cells. A cell in another unit is not a value."""
        values = self.by_mark[mark]
        values = np.where(np.isnan(values), self.by_mark[other_mark(mark)], values)
        fits = matches(self.units, "^$" if unit else rf"^(%|{CURRENCY}|)$")
        fits = fits | to_mask(pc.equal(pc.utf8_lower(self.units), unit.lower()))
        return np.where(fits & np.isfinite(values), values, np.nan)


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def joined(*texts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*texts, pa.scalar("", texts[0].type))
