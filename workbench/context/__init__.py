"""Derived columns: how a row stands beside its group, its history and the rest of its cells."""

from workbench.context.context import Context
from workbench.context.derived import FAMILIES, Derived
from workbench.context.table import (
    ContextTable,
    describing_columns,
    own_columns,
    shown_cells,
    with_context,
)

__all__ = [
    "FAMILIES",
    "Context",
    "ContextTable",
    "Derived",
    "describing_columns",
    "own_columns",
    "shown_cells",
    "with_context",
]
