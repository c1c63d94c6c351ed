"""The scores and flags, and the settings that decide them."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from workbench.ensembles import COMBINATIONS
from workbench.errors import WorkbenchError
from workbench.state.history import History
from workbench.state.ranking import Ranking, Settings
from workbench.state.snapshot import RANKING_INPUTS, Snapshot
from workbench.state.store import Content, State


class Ranker(State[Snapshot]):
    """Gives the scores and flags that follow from the ensemble, the weights and the labels."""

    follows = RANKING_INPUTS

    def __init__(self, history: History) -> None:
        super().__init__(history.store)
        self._history = history

    @Content
    def scores(self, now: Snapshot) -> pd.Series:
        """Each row's score; higher is more anomalous."""
        return pd.Series(now.ranking.scores, now.table.frame.index, name="score", copy=True)

    @Content
    def flags(self, now: Snapshot) -> pd.Series:
        """Whether each row's score reaches the threshold."""
        ranking = now.ranking
        return pd.Series(ranking.scores >= ranking.threshold, now.table.frame.index, name="flag")

    @Content
    def settings(self, now: Snapshot) -> Settings:
        """The combination, the budget, and whether the correction is included."""
        return now.settings

    def current(self) -> Ranking:
        """Return the ranking, which is computed first unless it is `fresh`."""
        return self.store.now.ranking

    @property
    def fresh(self) -> bool:
        return self.store.now.knows("ranking")

    def set_budget(self, rows: int | None) -> None:
        """Flag this many rows, and those that tie with the last.

        With None, 1% of the rows are flagged until the labels can suggest a cut-off.
        """
        if rows is not None and (not isinstance(rows, Integral) or rows < 0):
            raise WorkbenchError(f"A review budget is a whole number of rows, not {rows!r}.")
        self._set("setting the budget", budget=None if rows is None else int(rows))

    def set_combination(self, method: str) -> None:
        """Combine the components by their "weighted" mean, plain "mean" or "maximum"."""
        if method not in COMBINATIONS:
            known = ", ".join(COMBINATIONS)
            raise WorkbenchError(f"There is no combination called {method!r}. There are: {known}.")
        self._set("choosing the combination", combination=method)

    def set_learnt(self, learnt: bool) -> None:
        """Include the correction in the scores, or with False use the weighted ensemble alone."""
        self._set("switching the correction", learnt=bool(learnt))

    def _set(self, title: str, **changes: Any) -> None:
        def change(now: Snapshot) -> Snapshot:
            settings = replace(now.settings, **changes)
            return now if settings == now.settings else now.evolve(settings=settings)

        self._history.commit(title, change)
