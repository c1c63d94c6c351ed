"""The labels, as the arrays that learners read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.ensembles import Fit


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
        """Return labels given one by one and without kinds. With no arguments, there are none."""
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


def fingerprints(fit: Fit, positions: np.ndarray) -> np.ndarray:
    """Return a hash for each row, equal for rows that the model cannot tell apart."""
    space = fit.space.take(positions)
    bits = np.hstack([(space.values + 0).view(np.uint32), space.codes.view(np.uint32)])
    odd = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    return bits @ odd
