"""Arithmetic on columns. A formula is parsed into a tree of a few operations, and never run."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.context.derived import Derived, Inputs
from workbench.errors import WorkbenchError
from workbench.tables.notes import listed, quoted
from workbench.tables.options import find_column

Tree = float | str | list
"""A number, a column's name, or an operation's name followed by its operands."""

OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "abs": np.abs,
    "log": np.log,
    "sqrt": np.sqrt,
}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_LONGEST = 500


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Derived):
    """A column of the user's own."""

    family = "relation"
    text: str
    tree: Tree

    @classmethod
    def parse(cls, name: str, text: str, roles: dict[str, str]) -> "Formula":
        """Read a formula on the numeric columns. A name with spaces goes in backticks or quotes."""
        if name in roles:
            raise WorkbenchError(f"The table already has a column {quoted(name)}.")
        sources: list[str] = []

        def column(written: str) -> str:
            if roles[found := find_column(written, list(roles))] != "numeric":
                raise WorkbenchError(
                    f"The formula for {quoted(name)} needs numbers, but the role of"
                    f" {quoted(found)} is {roles[found]}."
                )
            sources.append(found)
            return found

        try:
            if len(text) > _LONGEST:
                raise SyntaxError
            source = re.sub(r"`([^`]*)`", lambda match: repr(match[1]), text.strip())
            tree = _tree(ast.parse(source, mode="eval").body, column)
        except WorkbenchError:
            raise
        except (SyntaxError, ValueError, OverflowError, RecursionError):
            raise WorkbenchError(
                f"Cannot read the formula {quoted(text)}. Use numbers, columns, brackets and"
                f" {listed(OPERATIONS, 8)}. Put a name with spaces in backticks."
            ) from None
        if not sources:
            raise WorkbenchError(f"The formula {quoted(text)} uses no column.")
        return cls(name=name, sources=list(dict.fromkeys(sources)), text=text.strip(), tree=tree)

    @property
    def meaning(self) -> str:
        return self.text

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        return {self.name: evaluate(self.tree, inputs.numbers)}


def evaluate(tree: Tree, numbers: Callable[[str], Any]) -> Any:
    """Compute a tree. As in SQL, a step that has no finite result leaves a gap."""
    if not isinstance(tree, list):
        return numbers(tree) if isinstance(tree, str) else tree
    operands = [evaluate(operand, numbers) for operand in tree[1:]]
    with np.errstate(all="ignore"):
        result = OPERATIONS[tree[0]](*operands)
        return np.where(np.isfinite(result) & ~np.isnan(sum(operands)), result, np.nan)


def _tree(node: ast.expr, column: Callable[[str], str]) -> Tree:
    match node:
        case ast.Name(id=name) | ast.Constant(value=str(name)):
            return column(name)
        case ast.Constant(value=int(value) | float(value)) if np.isfinite(float(value)):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return ["-", 0.0, _tree(operand, column)]
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _SIGNS:
            return [_SIGNS[type(sign)], _tree(left, column), _tree(right, column)]
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in OPERATIONS:
            return [name, _tree(operand, column)]
    raise SyntaxError
