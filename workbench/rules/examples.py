"""The weighted sample of rows that rules are learnt from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.context import describing_columns
from workbench.feedback import Judgements
from workbench.rules.grid import Grid
from workbench.rules.kinds import Kinds
from workbench.tables import Table

SURE_ROWS = 1000
"""This many of the most suspicious rows are always drawn; the r-th has a chance of this over r."""
CALM_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows that each stand for `weights` rows of the table."""

    frame: pd.DataFrame
    columns: list[str]
    """Those that learnt rules may use."""
    positions: np.ndarray
    weights: np.ndarray
    chances: np.ndarray
    """Of being an anomaly: 0 or 1 where labelled."""
    kinds: np.ndarray
    """The kind that each row has, or would have if it were an anomaly."""
    labelled: np.ndarray

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.frame[self.columns], self.chances)


class Sampler:
    """Draws every suspicious row and a share of the others, so the sample grows slowly."""

    def __init__(
        self,
        table: Table,
        values: np.ndarray,
        judgements: Judgements,
        kinds: Kinds,
        suspicion: np.ndarray,
        seed: int,
    ) -> None:
        self.frame, self._columns = table.frame, describing_columns(table)
        self.values, self.judgements, self.kinds = values, judgements, kinds
        self.seed, rows = seed, len(values)
        self._lots = np.random.default_rng(seed).random(rows)
        self._odds = np.empty(rows)
        self._odds[np.argsort(-suspicion)] = SURE_ROWS / np.arange(1, rows + 1) + CALM_ROWS / rows
        self.favour(judgements.positions[judgements.single])
        self.favour(judgements.positions[~judgements.single])
        for kind in range(len(kinds.names)):
            self.favour(kinds.positions[kinds.members == kind], 100)

    def favour(self, positions: np.ndarray, count: int = SURE_ROWS) -> bool:
        """Draw about `count` of these rows, or all of them. Tells whether that adds any row."""
        odds, lots = self._odds[positions], self._lots[positions]
        self._odds[positions] = raised = np.maximum(odds, count / max(len(positions), 1))
        return bool(np.any((odds <= lots) & (lots < raised)))

    def draw(self, chances: np.ndarray) -> Examples:
        """Return the sampled rows. `chances` is for the whole table, and labels overrule them."""
        positions = np.flatnonzero(self._lots < self._odds)
        drawn = pd.Index(positions)
        label = pd.Index(self.judgements.positions).get_indexer(drawn)
        member = pd.Index(self.kinds.positions).get_indexer(drawn)
        nearest = self.kinds.centres.nearest(self.values[positions])
        return Examples(
            self.frame.take(positions),
            self._columns,
            positions,
            weights=1 / self._odds[positions].clip(max=1),
            chances=np.where(label < 0, chances[positions], self.judgements.anomalous[label]),
            kinds=np.where(member < 0, nearest, self.kinds.members[member]),
            labelled=label >= 0,
        )
