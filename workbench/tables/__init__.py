"""Files to frames, roles, and frames to feature matrices."""

from workbench.tables.encoder import Encoded, Encoder, Feature
from workbench.tables.notes import Note
from workbench.tables.synthetic import transactions
from workbench.tables.table import DEMOS, Reading, Rows, Table, read_table

__all__ = [
    "DEMOS",
    "Encoded",
    "Encoder",
    "Feature",
    "Note",
    "Reading",
    "Rows",
    "Table",
    "read_table",
    "transactions",
]
