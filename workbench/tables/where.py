"""Row filters such as `quality >= 8 and color in ("red", "rose")`. They are parsed, never run."""

import ast
import operator
import re
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.notes import quoted
from workbench.tables.options import find_column

COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
JOINS = {ast.And: operator.and_, ast.Or: operator.or_}
SYNONYMS = {"=": "==", "&": " and ", "|": " or ", "<>": "!=", "~": " not ", "≥": ">=", "≤": "<="}


def rows_where(frame: pd.DataFrame, condition: str) -> np.ndarray:
    """Which rows meet the condition. A gap meets no comparison, only `is missing`."""
    try:
        return _Filter(frame).mask(condition)
    except WorkbenchError:
        raise
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError):
        raise WorkbenchError(
            f"Cannot apply the filter {quoted(condition)}. Compare columns with values of their"
            " own type, as in: quality >= 8 and color in ('red', 'rose') and pH is not missing"
        ) from None


class _Filter:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._columns = list(frame.columns)

    def mask(self, condition: str) -> np.ndarray:
        # Names with spaces or signs need no quoting; a name that is a number needs backticks.
        names = sorted((name for name in self._columns if not name.isdigit()), key=len)[::-1]
        known = "|".join(re.escape(name) for name in names if name in condition) or "(?!)"
        tokens = (
            rf"""("[^"]*"|'[^']*')|`([^`]*)`|(?<!\w)({known})(?!\w)|([<>!=]=|<>|[=&|~≥≤]|\w+)"""
        )
        source = re.sub(tokens, self._as_python, condition.strip())
        return self._test(ast.parse(source.strip(), mode="eval").body)

    def _as_python(self, match: re.Match[str]) -> str:
        text, ticked, known, other = match.groups()
        if ticked or known:
            return f"_column_{self._columns.index(find_column(ticked or known, self._columns))}"
        if other and other.lower() in ("and", "or", "not", "in", "is"):
            return other.lower()
        return text or SYNONYMS.get(other, other)

    def _test(self, node: ast.expr) -> np.ndarray:
        match node:
            case ast.BoolOp(op=join, values=parts):
                return reduce(JOINS[type(join)], map(self._test, parts))
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return ~self._test(part)
            case ast.Compare(left=first, ops=tests, comparators=rest):
                pairs = map(self._compare, [first, *rest], tests, rest)
                return reduce(operator.and_, pairs)
        raise SyntaxError

    def _compare(self, left: ast.expr, test: ast.cmpop, right: ast.expr) -> np.ndarray:
        if not isinstance(left, ast.Name):  # 8 <= quality
            cells = self._cells(right)
            met = COMPARISONS[type(test)](self._value(left), cells)
        elif isinstance(test, ast.Is | ast.IsNot):
            if str(self._value(right)).lower() not in ("missing", "null", "none"):
                raise SyntaxError
            return self._cells(left).isna().to_numpy() == isinstance(test, ast.Is)
        elif isinstance(test, ast.In | ast.NotIn):
            cells, values = self._cells(left), self._value(right)
            met = cells.isin(values if isinstance(values, list) else [values])
            met = met == isinstance(test, ast.In)
        else:
            cells = self._cells(left)
            met = COMPARISONS[type(test)](cells, self._value(right))
        return (met & cells.notna()).to_numpy(bool, na_value=False)

    def _cells(self, node: ast.expr) -> pd.Series:
        if not isinstance(node, ast.Name):
            raise SyntaxError
        place = node.id.removeprefix("_column_")
        name = self._columns[int(place)] if place != node.id else find_column(place, self._columns)
        cells = self._frame[name]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return pd.Series(np.asarray(cells), cells.index)
        return cells

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=word):  # another column, or a word without quotes
                if word.startswith("_column_"):
                    return self._cells(node)
                return {"true": True, "false": False}.get(word.lower(), word)
            case ast.Tuple(elts=values) | ast.List(elts=values):
                return [self._value(value) for value in values]
        return ast.literal_eval(node)
