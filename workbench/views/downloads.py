"""The files that the header offers."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, TypeAlias

from workbench.model.output import write_table
from workbench.state.workspace import Workspace

Exporter: TypeAlias = Callable[[Workspace, BytesIO], object]
"""Writes a file, and may return what the user should be told about it."""


class Download(NamedTuple):
    title: str
    ending: str
    write: Exporter

    def make(self, bench: Workspace) -> tuple[str, bytes, str]:
        """Return the file's name, its content, and a message about it."""
        name, file = f"{Path(bench.table.name).stem}{self.ending}", BytesIO()
        told = self.write(bench, file)
        return name, file.getvalue(), str(told or f"Downloaded {name}.")


def downloads(export_app: Exporter) -> dict[str, Download]:
    return {
        "scores": Download("Scores (CSV)", "-scores.csv", _write_scores),
        "labels": Download("Labels (CSV)", "-labels.csv", _write_labels),
        "app": Download("Standalone app (HTML)", ".html", export_app),
    }


def _write_scores(bench: Workspace, file: BytesIO) -> None:
    write_table(bench.results(), file)


def _write_labels(bench: Workspace, file: BytesIO) -> None:
    write_table(bench.labels.to_download(), file)
