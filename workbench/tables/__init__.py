"""Files to frames, roles, and frames to feature matrices."""

from workbench.tables.demos import DEMOS
from workbench.tables.encoder import Encoded, Encoder, Feature
from workbench.tables.files import Upload
from workbench.tables.notes import Note
from workbench.tables.options import ROLES
from workbench.tables.reading import Reading, Rows
from workbench.tables.sources import read_cells
from workbench.tables.synthetic import transactions
from workbench.tables.table import Table, read_table

__all__ = [
    "DEMOS",
    "ROLES",
    "Encoded",
    "Encoder",
    "Feature",
    "Note",
    "Reading",
    "Rows",
    "Table",
    "Upload",
    "read_cells",
    "read_table",
    "transactions",
]
