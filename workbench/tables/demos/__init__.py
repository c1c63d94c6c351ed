"""The tables that come with the package."""

from pathlib import Path
from typing import Any

from workbench.tables.demos.synthetic import transactions

DEMO_OPTIONS: dict[str, dict[str, Any]] = {
    "transactions": {"truth": "fraud"},
    "breast-cancer": {"truth": "Class", "anomalies": ["malignant"]},
    "glass": {"truth": "Type", "anomalies": [5]},
}
DEMOS = tuple(DEMO_OPTIONS)


def is_demo(source: Any) -> bool:
    """A file of the same name comes first."""
    return isinstance(source, str) and source in DEMOS and not Path(source).is_file()


def demo_source(name: str) -> Any:
    if name == "transactions":
        return transactions()
    package = Path(__file__).parents[2]
    installed = package / "data"  # a checkout has it beside the package
    return (installed if installed.is_dir() else package.parent / "data") / f"{name}.csv"
