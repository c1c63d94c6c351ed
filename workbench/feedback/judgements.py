"""The labels, as the arrays that learners read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Judgements:
    """Labelled rows, in the order in which they were labelled.

    `single` marks rows judged one by one or imported, as opposed to swept up by a brush or a rule.
    """

    positions: np.ndarray
    anomalous: np.ndarray
    single: np.ndarray
    kinds: np.ndarray

    @classmethod
    def of(
        cls,
        positions: Sequence[int] | np.ndarray = (),
        anomalous: Sequence[bool] | np.ndarray = (),
    ) -> "Judgements":
        """Rows judged one by one, without kinds. With no arguments, no labels."""
        count = len(positions)
        return cls(
            np.asarray(positions, dtype=np.int64),
            np.asarray(anomalous, dtype=bool),
            np.ones(count, dtype=bool),
            np.full(count, "", dtype=object),
        )

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, which: np.ndarray | slice) -> "Judgements":
        return Judgements(
            self.positions[which], self.anomalous[which], self.single[which], self.kinds[which]
        )

    def by_position(self) -> "Judgements":
        """In row order, so that what is learnt does not depend on the order of labelling."""
        return self.take(np.argsort(self.positions))
