"""One person's handle on a project."""

from collections.abc import Hashable
from pathlib import Path

import pandas as pd

from workbench.ensembles import explain
from workbench.errors import WorkbenchError
from workbench.model import Version
from workbench.state.ensemble import Ensemble
from workbench.state.history import History
from workbench.state.labels import Labels
from workbench.state.project import Project
from workbench.state.ranker import Ranker
from workbench.state.review import Review
from workbench.state.rows import positions_of
from workbench.state.rules import Rules
from workbench.state.selection import Selection
from workbench.state.versions import Versions
from workbench.state.weights import Weights
from workbench.tables import Table


class Workspace:
    """A shared project, with one person's name, selection, review card and undo history."""

    def __init__(self, project: Project, author: str | None = None) -> None:
        self.project = project
        self.history = History(project.store)
        # Made first, so that it has followed a refit by the time that other watchers hear of it.
        self.selection = Selection(project.store)
        self.ensemble = Ensemble(project.store, project.refits)
        self.labels = Labels(self.history, self.ensemble, author)
        self.weights = Weights(self.history)
        self.ranker = Ranker(self.history)
        self.rules = Rules(self.labels)
        self.versions = Versions(project.store)
        self.review = Review(self.labels, self.selection, project.claims)

    @property
    def table(self) -> Table:
        return self.project.table

    @property
    def scores(self) -> pd.Series:
        """Each row's score. Higher is more anomalous, and they follow the labels."""
        return self.ranker.scores

    def suggest(self, count: int = 5, explore: float = 0.2) -> pd.Index:
        """Return the next unlabelled rows to review.

        Parameters
        ----------
        count
            How many rows.
        explore
            The share of them that are chosen for being unlike any reviewed so far.
        """
        return self.table.frame.index[self.review.suggest(count, explore)]

    def explain(self, row: Hashable) -> pd.DataFrame:
        """Return, by column, a row's `value`, the `expected` one and its `share` of the score.

        Parameters
        ----------
        row
            The index label of one row of the table.
        """
        if not isinstance(row, Hashable):
            raise WorkbenchError(
                f"explain takes the name of one row of the table, not a {type(row).__name__}. "
                "For new rows, the column `reason` of score(new) says why."
            )
        now = self.project.now
        frame = now.table.frame
        return explain(now.fit.model, frame.iloc[positions_of(frame.index, [row])], now.weights)

    def results(self, *, typed: bool = False) -> pd.DataFrame:
        """Return the table's columns as they were saved, then those that `score` gives.

        Parameters
        ----------
        typed
            Turn a text file's columns into numbers or dates, where that alters no cell.
        """
        return self.project.results(typed=typed)

    def undo(self) -> str:
        """Take back your last action on labels, kinds, rules, weights or flags, or your last skip.

        What someone else has changed since stays. Returns the action's name, or "" if none is left.
        """
        step = self.history.undo()
        self.review.bring_back(step)
        return "" if step is None else step.title

    def freeze(self, name: str) -> Version:
        """Keep the model as it is now under a name, for `score(new, version=name)`."""
        return self.versions.freeze(name, self.labels.author)

    def save(
        self, path: str | Path | None = None, *, overwrite: bool = False, autosave: bool = False
    ) -> Path:
        """Write the project file, and return its path.

        Parameters
        ----------
        path
            By default, where the project was last saved or loaded.
        overwrite
            Replace a file even if it holds work that this project lacks.
        autosave
            Save every later change as it is made.
        """
        return self.project.saver.save(path, overwrite=overwrite, automatic=autosave)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self.table.name!r}: {len(self.table.frame):,} rows, "
            f"{len(self.ensemble.fit.ids)} components, {len(self.labels):,} labels>"
        )
