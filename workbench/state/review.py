"""One person's review queue."""

import numpy as np

from workbench.feedback import build_queue
from workbench.state.labels import Labels
from workbench.state.part import Part
from workbench.state.ranking import Ranker
from workbench.state.selection import Selection


class Review(Part):
    """Which rows to look at next, and which this person has skipped."""

    def __init__(self, ranker: Ranker, labels: Labels, selection: Selection) -> None:
        super().__init__()
        self._ranker, self._labels, self._selection = ranker, labels, selection
        self.focus: int | None = None  # the position of the row on the card

    def suggest(self, count: int, explore: float) -> np.ndarray:
        now = self._ranker.current()
        return build_queue(
            now.learner, now.scores, now.base, now.judgements, count, explore
        ).positions
