"""`Workbench` and `load`: the public face, above all the layers that it calls."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.model import Report, ScoringWarning, score_rows
from workbench.progress import Progress, progress_bar
from workbench.state.opening import load_project, new_project
from workbench.state.project import Project
from workbench.state.workspace import Workspace
from workbench.storage import is_project
from workbench.tables import is_dask
from workbench.tables.options import find_column

# Views and the export are imported when they are first used, so that a batch job never loads Panel.
if TYPE_CHECKING:
    import holoviews as hv

    from workbench.export import Export
    from workbench.views.app import App


class Workbench(Workspace):
    """Fit an ensemble on a table, then review, label, describe and score its anomalies.

    Parameters
    ----------
    source
        A file, a demo's name, a Table, a DataFrame or a 2-D array; or the `project` of another
        Workbench, to work on it together.
    components, bagging, preset, normaliser
        The ensemble's detectors, how their columns are drawn, a named recipe for both, and how
        their scores are put on one scale.
    seed
        The same seed gives the same result.
    sample
        Hold and fit only this many random rows. Of a Dask DataFrame, 200,000 by default.
    author
        The name stored with your labels; by default your login name.
    progress
        False hides the bar. A function is called with the share done and the step.
    **reading
        The keywords of `read_table`, such as `truth="fraud"`, `ignore=["zip"]`, `time="paid_at"`,
        `entities=["card"]`, or `context=False` to judge each row on its own values.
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
        super().__init__(source, author)

    @property
    def context(self) -> pd.DataFrame:
        """The derived columns, by row."""
        fit = self.ensemble.fit
        return fit.table.frame[list(fit.context.by_name)]

    def derive(self, name: str, formula: str | bool) -> None:
        """Add a derived column of your own, or switch one off or on, and refit. Labels stay.

        Parameters
        ----------
        name
            The column's name.
        formula
            Arithmetic on numeric columns, such as "amount / items". It is parsed, and never run as
            code. False switches the derived column of that name off, and True on again.
        """
        context = self.ensemble.fit.context
        if isinstance(formula, bool):
            known = [*context.by_name, *context.switched_off, *self.table.choices.derived]
            name = find_column(name, list(dict.fromkeys(known)))
        self.ensemble.set_table(self.table.with_options(derived={name: formula}))

    def score(
        self, new: Any, *, version: str | None = None, keep: str = "extra", **file_options: Any
    ) -> pd.DataFrame:
        """Return the score, percentile, flag, kind, rule and reason of new rows.

        Drift and unreadable cells are told as warnings, and in the result's `attrs["notes"]`.

        Parameters
        ----------
        new
            A file, frame or array like the fitted table. A Dask DataFrame is scored lazily.
        version
            The name of a frozen model; by default the current one.
        keep
            Which of the input's columns come before the results: "all", "none", or the "extra" ones
            that the fitted table lacked.
        **file_options
            How the file is to be read, such as `sheet` or `dayfirst`.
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

    def export(self, path: str | Path | BinaryIO, *, max_rows: int | None = None) -> "Export":
        """Write the standalone app: one HTML file that needs neither Python nor a network.

        Parameters
        ----------
        path
            A file's name, or an open binary file.
        max_rows
            The most rows to put in it. A larger table is sampled.
        """
        return export_app(self, path, max_rows=max_rows)

    def view(self, page: str = "Explore") -> "App":
        """Return the app as a Panel object, open at the named page."""
        from workbench.views.app import App

        return App(self, page=page, export=export_app)

    def pane(self, name: str, **layout: Any) -> Any:
        """Return one pane as a Panel object, linked to all others on this bench.

        Parameters
        ----------
        name
            A pane such as "scatter", "table" or "review", or a page such as "Compare".
        **layout
            Panel's sizing keywords, such as `width` and `height`.
        """
        from workbench.views.notebook import pane

        return pane(self, name, **layout)

    def plot(self, name: str) -> "hv.DynamicMap":
        """Return a pane's figure as a HoloViews `DynamicMap`, linked to this bench.

        It can be overlaid, laid out and restyled. A brush on it changes `selection`, and it
        follows the selection, the labels and the table.

        Parameters
        ----------
        name
            "scatter", "glyph-matrix", "parallel-coordinates" or "timeline".
        """
        from workbench.views.notebook import plot

        return plot(self, name)

    def __panel__(self) -> Any:
        return self.view()

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        from workbench.views.jupyter import notebook_shell

        # In a terminal, None leaves the display to `repr`.
        return notebook_shell() and self.view()._repr_mimebundle_(include, exclude)


def export_app(bench: Workspace, path: str | Path | BinaryIO, **options: Any) -> "Export":
    from workbench.export import write_export

    return write_export(bench, path, **options)


def load(path: str | Path, *, author: str | None = None, autosave: bool = False) -> Workbench:
    """Open a project file.

    Parameters
    ----------
    path
        A file that `save`, the app or `workbench detect --save` wrote.
    author
        The name stored with your labels; by default your login name.
    autosave
        Save every change to the file as it is made.
    """
    project = load_project(path, autosave=autosave)
    _warn(project.notes)
    return Workbench(project, author=author)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, ScoringWarning, stacklevel=3)
