"""SQL that tells which of the categories named by the rules a cell spells."""

import unicodedata

import pandas as pd

from workbench.rules.export.literals import (
    Formula,
    as_text,
    first_of,
    has_lookalike,
    holds_fraction,
    listed,
    literal,
    replaced,
    trimmed,
)
from workbench.rules.export.saved import Saved

OTHER = ""
"""Stands for every category that no rule names."""
TRUTHS = {"true": ("true", "yes", "t"), "false": ("false", "no", "f")}
"""DuckDB loads a column of these words as booleans."""


def as_named(saved: Saved, levels: pd.Series) -> pd.Series:
    """Categories as `category_formula` gives them."""
    kept = levels.isin(saved.named_levels) | (levels.isna() & saved.gaps_matter)
    return levels.astype(object).where(kept, OTHER)


def category_formula(saved: Saved, cell: str) -> Formula:
    column, text = saved.column, trimmed(as_text(cell))
    like_gaps = saved.levels_like_gaps() if saved.gaps_matter else []
    levels = saved.read([*saved.named_levels, *like_gaps]).dropna().drop_duplicates()
    named = as_named(saved, levels)
    keys = {level: saved.key(level) for level in levels if level in column.levels}
    letters = "".join(keys.values())
    swaps = [("\t", " "), ("\xa0", " "), ("   ", " "), ("  ", " "), ("  ", " ")]
    swaps += [("‘", "'"), ("’", "'"), ("–", "-"), ("—", "-")]
    key = replaced(text, (swap for swap in swaps if swap[1] in letters))
    key = key if column.keep_case else f"LOWER({key})"

    cases = [
        (_spells(key, keys[level], column.keep_case), literal(name))
        if level in keys
        else (f"{text} = {literal(level)}", literal(name))
        for level, name in zip(levels, named, strict=True)
    ]
    if saved.gaps_matter:
        cases.append((f"{cell} IS NULL OR LOWER({text}) IN {listed(saved.gap_words)}", "NULL"))
    doubts = [has_lookalike(text, letters + letters.upper())]
    if " " in letters:
        doubts.append(f"{key} LIKE '%  %'")
    parsed = []
    for test, candidates in _parsed_by_loaders(saved, cell, levels.tolist()).items():
        names = set(as_named(saved, pd.Series(candidates)))
        if len(names) == 1:
            parsed.append((test, literal(names.pop())))
        else:
            doubts.append(test)
    if any(":" in level or "/" in level for level in levels):
        doubts.append(f"SUBSTR(TYPEOF({cell}), 1, 4) IN ('DATE', 'TIME')")
    return Formula(first_of([*parsed, *cases], literal(OTHER)), doubts)


def _spells(text: str, key: str, keep_case: bool) -> str:
    """Whether the text is this key, with or without a full stop, in either Unicode form."""
    keys = [key] if key[-1:].isdigit() or key.endswith(".") else [key, f"{key}."]
    test = f"{text} IN {listed([*keys, *(unicodedata.normalize('NFD', each) for each in keys)])}"
    if keep_case or all(each.isascii() or each == each.upper() for each in key):
        return test
    # SQLite lowers only ASCII. DuckDB needs no pattern, and would match it byte by byte.
    patterns = ("".join(map(_either_case, each)) for each in keys)
    globs = " OR ".join(f"{text} GLOB {literal(pattern)}" for pattern in patterns)
    return f"{test} OR (TYPEOF('') = 'text' AND ({globs}))"


def _either_case(letter: str) -> str:
    if not letter.isascii() and len(letter.upper()) == 1:
        return f"[{letter}{letter.upper()}]"
    return f"[{letter}]" if letter in "*?[" else letter


def _parsed_by_loaders(saved: Saved, cell: str, levels: list[str]) -> dict[str, list[str]]:
    """Tests for a boolean or a number, each with the categories that it may have been made from."""
    everything = pd.Series(list(dict.fromkeys([*saved.column.levels, *levels])), dtype="str")
    found = {}
    for truth, words in TRUTHS.items():
        if len(alike := everything[everything.str.lower().isin(words)]):
            found[f"TYPEOF({cell}) = 'BOOLEAN' AND {as_text(cell)} = '{truth}'"] = alike.tolist()
    numbers = pd.to_numeric(everything, errors="coerce").astype(float)
    is_number = f"({holds_fraction(cell)} OR TYPEOF({cell}) IN ('integer', 'BIGINT'))"
    for number in numbers[everything.isin(levels) & (numbers.abs() < 2**53)]:
        stored = first_of([(is_number, f"CAST({cell} AS DOUBLE)")])
        found[f"{stored} = {literal(number)}"] = everything[numbers == number].tolist()
    return found
