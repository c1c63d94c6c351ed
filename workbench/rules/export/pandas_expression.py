"""Rules as one pandas expression."""

import numpy as np
import pandas as pd

from workbench.rules.conditions import COMPARISONS, Condition
from workbench.rules.export.saved import Saved
from workbench.rules.ruleset import NORMAL, RuleSet
from workbench.tables import Table


def to_pandas(rules: RuleSet, table: Table) -> str:
    """An expression in `pd` and a frame `df`, for a Series of kinds."""
    cases = [
        "    ({},\n     {!r}),\n".format(
            "\n     & ".join(_test(each, Saved.of(table, each.column)) for each in rule.conditions),
            rule.kind,
        )
        for rule in rules
        if rule.decides
    ]
    normal = f"pd.Series({NORMAL!r}, index=df.index)"
    return f"{normal}.case_when([\n{''.join(cases)}])" if cases else normal


def _test(condition: Condition, saved: Saved) -> str:
    cells, test, value = _cells(saved), condition.test, condition.value
    if saved.column.kind == "text":
        cells, value = _folded(cells, saved, value or ())
    elif saved.column.kind in ("date", "time") and test.endswith("in") and not condition.part:
        cells += ".map(str, na_action='ignore')"
    cells += {"": "", "hour": ".dt.hour", "weekday": ".dt.day_name()"}[condition.part]
    if test in COMPARISONS:
        return f"({cells} {test} {value!r})"
    among = f"{cells}.isin({list(value or ())!r})"
    return {
        "in": among,
        "not in": f"~{among} & {cells}.notna()",
        "is missing": f"{cells}.isna()",
        "is not missing": f"{cells}.notna()",
    }[test]


def _cells(saved: Saved) -> str:
    cells = f"df[{saved.column.name!r}]"
    if saved.column.kind in ("date", "time"):
        stamps = f"pd.to_datetime({cells}, format='ISO8601')"
        return f"{stamps}.dt.tz_localize(None)" if saved.column.zone else stamps
    if saved.column.kind != "number":
        return cells
    if saved.is_text:
        # Text that pandas would misread, such as 1.234,5, is left to raise.
        read = saved.spellings.dropna().astype(float)
        plain = np.allclose(pd.to_numeric(read.index, errors="coerce"), read)
        cells = f"pd.to_numeric({cells}{', errors=' + repr('coerce') if plain else ''})"
    elif saved.cells.dtype not in (np.float64, np.int64):
        cells += ".astype(float)"
    for code in saved.codes:
        cells += f".where(lambda cell: cell != {code!r})"
    if saved.has_infinities:
        cells += ".where(lambda cell: cell.abs() < 1.7e308)"
    return cells


def _folded(cells: str, saved: Saved, levels: tuple[str, ...]) -> tuple[str, list[str]]:
    """The column and the levels' spellings, without stray spaces or case, and with gaps as NaN."""

    def fold(spellings: list[str]) -> list[str]:
        words = (
            each.strip() if saved.column.keep_case else each.strip().lower() for each in spellings
        )
        return list(dict.fromkeys(words))

    cells += ".astype('str').str.strip()" + ("" if saved.column.keep_case else ".str.lower()")
    if gaps := fold(list(saved.spellings.index[saved.spellings.isna()])):
        cells += f".mask(lambda cell: cell.isin({gaps!r}))"
    return cells, fold(saved.spellings_of(levels))
