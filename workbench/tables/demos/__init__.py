"""The tables that come with the package."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.tables.demos.raw import payments, sensors
from workbench.tables.demos.synthetic import transactions

DEMO_OPTIONS: dict[str, dict[str, Any]] = {
    "transactions": {"truth": "fraud"},
    "payments": {"truth": "fraud"},
    "sensors": {"truth": "fault"},
    "breast-cancer": {"truth": "Class", "anomalies": ["malignant"]},
    "glass": {"truth": "Type", "anomalies": [5]},
}
DEMOS = tuple(DEMO_OPTIONS)
_GENERATED: dict[str, Callable[[], Any]] = {
    "transactions": transactions,
    "payments": payments,
    "sensors": sensors,
}


def is_demo(source: Any) -> bool:
    """Tell whether a source names a demo, and no file of the same name."""
    return isinstance(source, str) and source in DEMOS and not Path(source).is_file()


def demo_source(name: str) -> Any:
    if name in _GENERATED:
        return _GENERATED[name]()
    package = Path(__file__).parents[2]
    installed = package / "data"  # a checkout has it beside the package
    return (installed if installed.is_dir() else package.parent / "data") / f"{name}.csv"
