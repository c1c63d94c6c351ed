"""The files that the header offers."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from workbench.model.output import write_table
from workbench.state.workbench import Workbench


class Download(NamedTuple):
    title: str
    ending: str
    write: Callable[[Workbench, BytesIO], object]  # may return what the user should be told

    def make(self, bench: Workbench) -> tuple[str, bytes, str]:
        """The file's name, its content, and a message about it."""
        name, file = f"{Path(bench.table.name).stem}{self.ending}", BytesIO()
        told = self.write(bench, file)
        return name, file.getvalue(), str(told or f"Downloaded {name}.")


DOWNLOADS = {
    "scores": Download(
        "Scores (CSV)", "-scores.csv", lambda bench, file: write_table(bench.results(), file)
    ),
    "labels": Download(
        "Labels (CSV)",
        "-labels.csv",
        lambda bench, file: write_table(bench.labels.to_download(), file),
    ),
    "app": Download("Standalone app (HTML)", ".html", lambda bench, file: bench.export(file)),
}
