"""The frozen model that scores any row, and the writing of its results.

`estimator` and `cluster` are imported by name, since they need scikit-learn and Dask.
"""

from workbench.model.frozen import RESULTS, Blend, Model, joined
from workbench.model.output import write_table
from workbench.model.scoring import Report, ScoringWarning, score_file, score_rows
from workbench.model.version import Version

__all__ = [
    "RESULTS",
    "Blend",
    "Model",
    "Report",
    "ScoringWarning",
    "Version",
    "joined",
    "score_file",
    "score_rows",
    "write_table",
]
