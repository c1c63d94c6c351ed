"""What is being compared: the components, or the detectors that they belong to."""

from dataclasses import dataclass

import numpy as np

from workbench.context import FAMILIES
from workbench.ensembles import Fit, detector_scores


@dataclass(frozen=True, eq=False)
class Lineup:
    fit: Fit
    names: tuple[str, ...]
    scores: np.ndarray  # rows by names
    members: np.ndarray  # names by components: whether the name stands for the component

    @classmethod
    def of(cls, fit: Fit, *, by_detector: bool = False) -> "Lineup":
        if not by_detector:
            return cls(fit, fit.ids, fit.scores, np.eye(len(fit.ids), dtype=bool))
        names, scores = detector_scores(fit)
        members = [[each.detector == name for each in fit.components] for name in names]
        return cls(fit, tuple(names), scores, np.array(members))

    def ids(self, places: np.ndarray | list[int]) -> list[str]:
        """The components that the names at these places stand for."""
        return [self.fit.ids[at] for at in np.flatnonzero(self.members[places].any(axis=0))]

    def within(self, ids: list[str]) -> np.ndarray:
        """Whether all of each name's components are among `ids`."""
        return ~(self.members @ ~np.isin(self.fit.ids, ids))

    def healthy(self) -> np.ndarray:
        """Return whether each name has a sound component that is expected to agree with others."""
        judged = zip(self.fit.components, self.fit.health, strict=True)
        sound = [not health.degenerate and each.detector not in FAMILIES for each, health in judged]
        return self.members @ np.array(sound)
