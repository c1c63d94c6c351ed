"""Reads text such as `quality >= 8 and color in ("red", "rose")`. It is parsed, never run."""

import ast
import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from workbench.conditions.combinations import AllOf, AnyOf, ColumnComparison, Not, Predicate
from workbench.conditions.condition import CONTAINS, DATE_PARTS, Condition
from workbench.conditions.moments import CLOCK
from workbench.errors import WorkbenchError

ADVICE = (
    "Compare columns with values of their own type, as in:"
    " quality >= 8 and color in ('red', 'rose') and pH is not missing"
)
EQUALITIES = {"==": "in", "=": "in", "!=": "not in"}

_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MIRRORED = str.maketrans("<>", "><")
_SYNONYMS = {"=": "==", "&": " and ", "|": " or ", "<>": "!=", "~": " not ", "≥": ">=", "≤": "<="}

ColumnFinder = Callable[[str, list[str]], str]


class ParseError(WorkbenchError):
    """Text that is not in the syntax of filters."""


def parse(text: str, frame: pd.DataFrame, find_column: ColumnFinder) -> Predicate:
    """Return the conditions that a text states. Their `mask(frame)` tells which rows pass.

    Parameters
    ----------
    text
        Comparisons, `in (...)`, `contains` and `is missing`, joined by `and`, `or` and `not`.
    frame
        A typed frame. The names of its columns need no quotes, even with spaces or signs in them.
    find_column
        Given a name as it was typed and all the names, returns the one that is meant, or raises.
    """
    try:
        return _Parser(frame, find_column).parse(text)
    except WorkbenchError:
        raise
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError):
        raise ParseError(f"Cannot read the conditions. {ADVICE}") from None


class _Parser:
    """Swaps each column's name for an identifier, so that Python's grammar can read the text."""

    def __init__(self, frame: pd.DataFrame, find_column: ColumnFinder) -> None:
        self._find = lambda name: find_column(name, list(frame.columns))
        dates = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
        # A subject is what a condition tests: a column, and a part of its dates or "".
        self._by_name = {f"{part} of {name}": (name, part) for name in dates for part in DATE_PARTS}
        self._by_name |= {name: (name, "") for name in frame.columns if not name.isdigit()}
        self._by_identifier: dict[str, tuple[str, str]] = {}

    def parse(self, text: str) -> Predicate:
        names = sorted((name for name in self._by_name if name in text), key=len, reverse=True)
        tokens = (
            r"""(?P<quoted>"[^"]*"|'[^']*')|`(?P<ticked>[^`]*)`"""
            rf"|(?<!\w)(?P<name>{'|'.join(map(re.escape, names)) or '(?!)'})(?!\w)"
            rf"|(?P<clock>{CLOCK})|[<>!=]=|<>|[=&|~≥≤]|\w+"
        )
        source = re.sub(tokens, self._as_python, text.strip())
        return self._predicate(ast.parse(source.strip(), mode="eval").body)

    def _as_python(self, token: re.Match[str]) -> str:
        if token["ticked"] or token["name"]:
            subject = self._by_name.get(token["name"]) or (self._find(token["ticked"]), "")
            self._by_identifier[identifier := f"_column_{token.start()}"] = subject
            return identifier
        if token[0].lower() == CONTAINS:
            return "@"
        if token["clock"]:
            return repr(token[0])
        if token[0].lower() in ("and", "or", "not", "in", "is"):
            return token[0].lower()
        return _SYNONYMS.get(token[0], token[0])

    def _predicate(self, node: ast.expr) -> Predicate:
        match node:
            case ast.BoolOp(op=join, values=parts):
                joined = AllOf if isinstance(join, ast.And) else AnyOf
                return joined(list(map(self._predicate, parts)))
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return Not(self._predicate(part))
            case ast.BinOp(left=subject, op=ast.MatMult(), right=ast.Constant(value=str(text))):
                return Condition(self._subject(subject)[0], CONTAINS, text)
            case ast.Compare(left=first, ops=tests, comparators=rest):
                links = list(map(self._comparison, [first, *rest], tests, rest))
                return AllOf(links) if len(links) > 1 else links[0]
        raise SyntaxError

    def _comparison(self, left: ast.expr, test: ast.cmpop, right: ast.expr) -> Predicate:
        if not isinstance(left, ast.Name):  # As in 8 <= quality.
            return self._condition(right, _SIGNS[type(test)].translate(_MIRRORED), left)
        if isinstance(test, ast.Is | ast.IsNot):
            if str(self._value(right)).lower() not in ("missing", "null", "none"):
                raise SyntaxError
            operator = "is missing" if isinstance(test, ast.Is) else "is not missing"
            return Condition(self._subject(left)[0], operator)
        if isinstance(test, ast.In | ast.NotIn):
            values = right.elts if isinstance(right, ast.Tuple | ast.List) else [right]
            return self._condition(left, "in" if isinstance(test, ast.In) else "not in", *values)
        if isinstance(right, ast.Name) and right.id in self._by_identifier:
            (column, part), (other, other_part) = self._subject(left), self._subject(right)
            if part or other_part:
                raise SyntaxError
            return ColumnComparison(column, _SIGNS[type(test)], other)
        return self._condition(left, _SIGNS[type(test)], right)

    def _condition(self, subject: ast.expr, test: str, *nodes: ast.expr) -> Condition:
        (column, part), test = self._subject(subject), EQUALITIES.get(test, test)
        values = tuple(map(self._value, nodes))
        value = values if test.endswith("in") else values[0]
        return Condition(column, f"{part} {test}".lstrip(), value)

    def _subject(self, node: ast.expr) -> tuple[str, str]:
        if not isinstance(node, ast.Name):
            raise SyntaxError
        return self._by_identifier.get(node.id) or (self._find(node.id), "")

    def _value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id not in self._by_identifier:  # An unquoted word.
            return {"true": True, "false": False}.get(node.id.lower(), node.id)
        if not isinstance(value := ast.literal_eval(node), str | int | float | None):
            raise SyntaxError
        return value
