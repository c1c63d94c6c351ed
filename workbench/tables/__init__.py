"""Files to typed frames, with a role for each column and a key for each row."""

from workbench.tables.carrying import read_again
from workbench.tables.conventions import Survey
from workbench.tables.demos import DEMOS, is_demo
from workbench.tables.demos.synthetic import transactions
from workbench.tables.files import Upload
from workbench.tables.files.parquet import Piece, parquet_pieces
from workbench.tables.findings import Strays
from workbench.tables.lossless import lossless_types, with_types
from workbench.tables.notes import Note
from workbench.tables.options import ROLES
from workbench.tables.reading import Reading, Rows
from workbench.tables.sample import DASK_SAMPLE_ROWS, is_dask, read_sample
from workbench.tables.sources import read_cells
from workbench.tables.table import Table, read_table

__all__ = [
    "DASK_SAMPLE_ROWS",
    "DEMOS",
    "ROLES",
    "Note",
    "Piece",
    "Reading",
    "Rows",
    "Strays",
    "Survey",
    "Table",
    "Upload",
    "is_dask",
    "is_demo",
    "lossless_types",
    "parquet_pieces",
    "read_again",
    "read_cells",
    "read_sample",
    "read_table",
    "transactions",
    "with_types",
]
