"""One person's handle on a project."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.ensembles import explain, fit_ensemble
from workbench.progress import Progress, progress_bar
from workbench.state.labels import Labels
from workbench.state.project import Project
from workbench.state.review import Review
from workbench.state.rows import positions_of
from workbench.state.selection import Selection
from workbench.tables import Table, read_table

if TYPE_CHECKING:
    from workbench.views.app import App


class Workbench:
    """Fit an ensemble on a table, then review, label, describe and score its anomalies.

    `source` is a file, a demo's name, a Table, a DataFrame or a 2-D array, or the `project` of
    another Workbench to work on it together. `reading` is passed to `read_table`, for instance
    `truth="fraud"` or `ignore=["zip"]`.
    """

    def __init__(
        self,
        source: Any = "transactions",
        *,
        components: Sequence[Any] | None = None,
        bagging: str | None = None,
        preset: str | None = None,
        normaliser: str = "robust",
        seed: int = 0,
        author: str | None = None,
        progress: Progress | bool = True,
        **reading: Any,
    ) -> None:
        if not isinstance(source, Project):
            with progress_bar(enabled=progress is True) as bar:
                report = progress if callable(progress) else bar
                report(0.0, "Reading the table")
                fit = fit_ensemble(
                    read_table(source, **reading),
                    components,
                    bagging=bagging,
                    preset=preset,
                    normaliser=normaliser,
                    seed=seed,
                    progress=report,
                )
            source = Project(fit)
        self.project: Project = source
        self.ensemble, self.weights = self.project.ensemble, self.project.weights
        self.ranker, self.rules = self.project.ranker, self.project.rules
        self.labels = Labels(self.project.labels, author)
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

    def view(self, page: str = "Explore") -> "App":
        """The app, as a Panel object."""
        from workbench.views.app import App

        return App(self, page=page)

    def __repr__(self) -> str:
        return (
            f"<Workbench {self.table.name!r}: {len(self.table.frame):,} rows, "
            f"{len(self.ensemble.fit.ids)} components, {len(self.labels):,} labels>"
        )
