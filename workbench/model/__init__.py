"""The frozen model that scores any row, and the writing of its results.

`estimator` and `cluster` are imported by name, since they need scikit-learn and Dask.
"""

from workbench.model.frozen import Blend, Model, joined, results_in
from workbench.model.output import write_table
from workbench.model.scoring import Report, ScoringWarning, score_file, score_rows
from workbench.model.version import Version

__all__ = [
    "Blend",
    "Model",
    "Report",
    "ScoringWarning",
    "Version",
    "joined",
    "results_in",
    "score_file",
    "score_rows",
    "write_table",
]
