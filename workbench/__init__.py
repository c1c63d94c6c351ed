"""Find, understand and keep catching the anomalies in a table that has no labels."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.api import Workbench, load
    from workbench.errors import WorkbenchError
    from workbench.model.estimator import EnsembleDetector
    from workbench.tables import Table, read_table

__all__ = ["EnsembleDetector", "Table", "Workbench", "WorkbenchError", "load", "read_table"]

# A container's user may have no home at all. Bokeh then fails to import, and Numba unpickles from
# a folder named "~" in the working directory, which may be shared. Both accept a missing folder.
if os.name == "posix" and os.path.expanduser("~") == "~":  # noqa: PTH111 (Path's own raises)
    os.environ["HOME"] = "/nonexistent"

# Imported on first use, so that `workbench --help` does not wait for the numeric stack.
_HOMES = {
    "EnsembleDetector": "workbench.model.estimator",
    "Table": "workbench.tables",
    "Workbench": "workbench.api",
    "WorkbenchError": "workbench.errors",
    "load": "workbench.api",
    "read_table": "workbench.tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
