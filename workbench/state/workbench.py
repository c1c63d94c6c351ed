"""One person's handle on a project."""

import warnings
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pandas as pd

from workbench.ensembles import explain
from workbench.errors import WorkbenchError
from workbench.model import Report, ScoringWarning, Version, score_rows
from workbench.progress import Progress, progress_bar
from workbench.state.labels import Labels
from workbench.state.opening import load_project, new_project
from workbench.state.project import Project
from workbench.state.review import Review
from workbench.state.rows import positions_of
from workbench.state.selection import Selection
from workbench.storage import is_project
from workbench.tables import Table, is_dask

if TYPE_CHECKING:
    from workbench.export import Export
    from workbench.views.app import App


class Workbench:
    """Fit an ensemble on a table, then review, label, describe and score its anomalies.

    `source` is a file, a demo's name, a Table, a DataFrame or a 2-D array, or the `project` of
    another Workbench to work on it together. `reading` is passed to `read_table`, for instance
    `truth="fraud"` or `ignore=["zip"]`. With `sample`, only that many random rows of a file are
    held and fitted; of a Dask DataFrame, 200,000 by default.
    """

    def __init__(
        self,
        source: Any = "transactions",
        *,
        components: Sequence[Any] | None = None,
        bagging: str | None = None,
        preset: str | None = None,
        normaliser: str | None = None,
        seed: int = 0,
        sample: int | None = None,
        author: str | None = None,
        progress: Progress | bool = True,
        **reading: Any,
    ) -> None:
        if is_project(source):
            raise WorkbenchError(f"{source} is a project: open it with workbench.load.")
        if not isinstance(source, Project):
            fitting = {"components": components, "bagging": bagging, "preset": preset}
            options = reading | fitting | {"normaliser": normaliser, "seed": seed, "sample": sample}
            with progress_bar(enabled=progress is True) as bar:
                source = new_project(source, options, progress if callable(progress) else bar)
        self.project: Project = source
        self.ensemble, self.weights = self.project.ensemble, self.project.weights
        self.ranker, self.rules = self.project.ranker, self.project.rules
        self.versions = self.project.versions
        self.labels = Labels(self.project.labels, author, self.ensemble)
        self.selection = Selection(self.ensemble)
        self.review = Review(self.ranker, self.labels, self.selection)

    @property
    def table(self) -> Table:
        return self.project.table

    @property
    def scores(self) -> pd.Series:
        """Higher is more anomalous. They follow the labels."""
        now = self.ranker.current()
        return pd.Series(now.scores, now.fit.table.frame.index, name="score", copy=True)

    def suggest(self, count: int = 5, explore: float = 0.2) -> pd.Index:
        """The next unlabelled rows to review; a share `explore` are unlike any reviewed so far."""
        return self.table.frame.index[self.review.suggest(count, explore)]

    def explain(self, row: Hashable) -> pd.DataFrame:
        """By column: the row's value, what similar rows have, and its share of the score."""
        now = self.ranker.current()
        frame = now.fit.table.frame
        return explain(now.fit.model, frame.iloc[positions_of(frame.index, [row])], now.weights)

    def results(self, *, typed: bool = False) -> pd.DataFrame:
        """The table's columns as they were saved, then those of `score`.

        With `typed`, a text file's columns become numbers or dates where that alters no cell.
        """
        return self.project.results(typed=typed)

    def score(
        self, new: Any, *, version: str | None = None, keep: str = "extra", **file_options: Any
    ) -> pd.DataFrame:
        """Score, percentile, flag, kind, rule and reason for the rows of a file, frame or array.

        Before those come the input's columns that the fitted table lacked, or with `keep`, "all"
        or "none" of them. `version` names a frozen model. Drift and unreadable cells are told as
        warnings, and in `attrs["notes"]`. A Dask DataFrame is scored lazily.
        """
        chosen = self.project.version(version)
        if is_dask(new):
            from workbench.model.cluster import score_lazily

            _warn(chosen.notes)
            return score_lazily(chosen.model, new, keep)
        rows, report = chosen.model.reading.read(new, **file_options), Report(chosen.model)
        scored, seen = score_rows(chosen.model, rows, keep)
        report.add(seen, rows.notes)
        scored.attrs = {"version": chosen.title, "notes": chosen.notes + report.notes}
        _warn(scored.attrs["notes"])
        return scored

    def freeze(self, name: str) -> Version:
        """Keep the model as it is now under a name, for `score(new, version=name)`."""
        return self.project.freeze(name, self.labels.author)

    def save(
        self, path: str | Path | None = None, *, overwrite: bool = False, autosave: bool = False
    ) -> Path:
        """Write the project file, by default where it was last saved or loaded.

        A file that holds work which this project lacks is replaced only with `overwrite`. With
        `autosave`, every later change is saved as it is made.
        """
        return self.project.saver.save(path, overwrite=overwrite, automatic=autosave)

    def export(self, path: str | Path | BinaryIO, *, max_rows: int | None = None) -> "Export":
        """Write the standalone app: one HTML file that needs neither Python nor a network."""
        from workbench.export import write_export

        return write_export(self, path, max_rows=max_rows)

    def view(self, page: str = "Explore") -> "App":
        """The app, as a Panel object."""
        from workbench.views.app import App

        return App(self, page=page)

    def pane(self, name: str, **layout: Any) -> Any:
        """One pane, such as "scatter" or "glyph-matrix", linked to all others on this bench."""
        from workbench.views.notebook import pane

        return pane(self, name, **layout)

    def __panel__(self) -> Any:
        return self.view()

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        from workbench.views.notebook import mimebundle

        return mimebundle(self, include, exclude)

    def __repr__(self) -> str:
        return (
            f"<Workbench {self.table.name!r}: {len(self.table.frame):,} rows, "
            f"{len(self.ensemble.fit.ids)} components, {len(self.labels):,} labels>"
        )


def load(path: str | Path, *, author: str | None = None, autosave: bool = False) -> Workbench:
    """Open a project file. With `autosave`, every change is saved to it as it is made."""
    project = load_project(path, autosave=autosave)
    _warn(project.notes)
    return Workbench(project, author=author)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, ScoringWarning, stacklevel=3)
