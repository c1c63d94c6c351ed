"""How far a review has got, and what it has probably missed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.feedback import Estimate, audit_estimate
from workbench.state.label_records import Records
from workbench.state.ranking import Ranking

RECENT = 20


@dataclass(frozen=True, eq=False, repr=False)
class Tally:
    """The figures that tell a reviewer whether to go on."""

    ranking: Ranking
    records: Records

    def __repr__(self) -> str:
        names = "flagged", "waiting", "expected", "hit_rate", "missed"
        return f"Tally({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @cached_property
    def flagged(self) -> int:
        return int(np.count_nonzero(self._flags))

    @cached_property
    def waiting(self) -> int:
        """Flagged rows that have no label yet."""
        return self.flagged - int(np.count_nonzero(self._flags[self.records.position]))

    @cached_property
    def expected(self) -> Estimate | None:
        """Anomalies among the `waiting` rows, once the labels are enough to say."""
        calibration = self.ranking.calibration
        if calibration is None or not calibration.trusted or not self.waiting:
            return None
        waiting = self._flags.copy()
        waiting[self.records.position] = False
        return calibration.count(self.ranking.relevance.scores[waiting])

    @cached_property
    def hits(self) -> np.ndarray:
        """Whether each row reviewed one by one was an anomaly, oldest first. Copies count once."""
        reviewed = self.records[self.records.source == "single"]
        scores = self.ranking.base[reviewed.position]
        first = np.ones(len(reviewed), bool)
        first[1:] = (scores[1:] != scores[:-1]) | (reviewed.time[1:] != reviewed.time[:-1])
        return reviewed.anomalous[first]

    @property
    def hit_rate(self) -> float | None:
        """The share of anomalies among the last `RECENT` reviews."""
        return float(self.hits[-RECENT:].mean()) if len(self.hits) else None

    @cached_property
    def audited(self) -> np.ndarray:
        """Whether each audited row that the flags would have missed was an anomaly."""
        drawn = self.records[self.records.source == "audit"]
        now = self.ranking
        # A row that its own label lifted over the threshold was missed all the same.
        learnt = now.correction is not None
        scores = now.relevance.held_out(drawn.position) if learnt else now.scores[drawn.position]
        return drawn.anomalous[scores < now.threshold]

    @property
    def missed(self) -> Estimate | None:
        """Anomalies among the rows that are neither flagged nor labelled, going by the audit."""
        if not len(self.audited):
            return None
        rest = len(self._flags) - len(self.records) - self.waiting
        return audit_estimate(int(self.audited.sum()), len(self.audited), rest)

    @cached_property
    def _flags(self) -> np.ndarray:
        return self.ranking.scores >= self.ranking.threshold
