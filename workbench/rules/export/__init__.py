"""Rules as code for other systems. Names and values only ever appear in it as quoted literals."""

from workbench.rules.export.pandas_expression import to_pandas
from workbench.rules.export.sql import to_query, to_sql

__all__ = ["to_pandas", "to_query", "to_sql"]
