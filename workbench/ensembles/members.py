"""Members: components once they are fitted, and how they score rows together."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench import detectors
from workbench.compute import map_blocks
from workbench.detectors import Detector, NeighbourDetector, NeighbourIndex
from workbench.detectors.blocks import multiply
from workbench.ensembles.components import BUILT_IN, SCORE_COLUMN, Component
from workbench.ensembles.scaling import Space
from workbench.ensembles.subspaces import feature_positions, rotation
from workbench.errors import WorkbenchError
from workbench.plain import Plain

_BLOCK_ROWS = 8_000
_FLOAT32_LIMIT = 1e38


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted component. A column of scores has no detector."""

    component: Component
    detector: Detector | None
    features: np.ndarray
    """Positions in the space of the features that it sees."""
    directions: np.ndarray | None = None
    """With rotated bagging: (features, directions)."""

    @property
    def scores_new_rows(self) -> bool:
        return self.detector is not None and self.detector.scores_new_rows

    @property
    def subspace(self) -> bytes:
        """Equal for members that see the same numbers."""
        return self.features.tobytes() + np.asarray(self.directions, float).tobytes()

    def see(self, values: np.ndarray) -> np.ndarray:
        return _see(values, self.features, self.directions)

    def to_plain(self) -> Plain:
        return {
            "component": self.component.to_plain(),
            "detector": self.detector and self.detector.to_plain(),
            "features": self.features,
            "directions": self.directions,
        }

    @classmethod
    def from_plain(cls, plain: Plain) -> "Member":
        detector = plain["detector"] and detectors.detector_from_plain(plain["detector"])
        component = Component.from_plain(plain["component"])
        return cls(component, detector, plain["features"], plain["directions"])


def fit_member(
    component: Component, space: Space, reference: np.ndarray, indexes: dict[bytes, NeighbourIndex]
) -> Member:
    """Fit on the rows at `reference`. `indexes` keeps neighbour indexes for others to share."""
    features = feature_positions(space, component.columns)
    if component.detector == SCORE_COLUMN:
        return Member(component, None, features)
    rotated = component.bagging == "rotated"
    directions = rotation(len(features), component.seed) if rotated else None
    rows = _see(space.values[reference], features, directions)
    member = Member(component, _unfitted(component, rows), features, directions)
    if isinstance(member.detector, NeighbourDetector):
        key = member.subspace + reference.tobytes()
        if key not in indexes:
            indexes[key] = NeighbourIndex(rows)
        member.detector.fit(indexes[key])
    elif member.detector is not None:
        member.detector.fit(rows)
    return member


def raw_scores(
    members: Sequence[Member], values: np.ndarray, scored: Callable[[int], None] | None = None
) -> np.ndarray:
    """float32 (rows, members), before normalising. `scored` hears of each block's size."""
    raw = np.empty((len(values), len(members)), np.float32, order="F")
    groups = defaultdict(list)
    for place, member in enumerate(members):
        groups[member.subspace].append(place)

    def fill(block: slice) -> None:
        for places in groups.values():
            rows = members[places[0]].see(values[block])
            group: list[Any] = [members[place].detector for place in places]
            for place, scores in zip(places, detectors.score_together(group, rows).T, strict=True):
                raw[block, place] = _on_a_useful_scale(members[place].component.detector, scores)
        if scored:
            scored(block.stop - block.start)

    map_blocks(fill, len(values), int(np.clip(len(values) // 4 + 1, 500, _BLOCK_ROWS)))
    return raw


def given_scores(component: Component, index: pd.Index) -> np.ndarray:
    """A score column's values, matched to the table's rows by index label."""
    scores = component.source
    if scores is None:
        raise WorkbenchError("Its scores were made elsewhere, for other rows: add it again.")
    if not scores.index.is_unique:
        raise WorkbenchError("Its index repeats, so its scores cannot be matched to rows.")
    values = pd.to_numeric(scores.reindex(index), errors="coerce").to_numpy(float, na_value=np.nan)
    if gaps := int((~np.isfinite(values)).sum()):
        raise WorkbenchError(f"It has no finite score for {gaps:,} of the table's rows.")
    return _on_a_useful_scale(SCORE_COLUMN, values - np.median(values)).astype(np.float32)


def _see(values: np.ndarray, features: np.ndarray, directions: np.ndarray | None) -> np.ndarray:
    rows = values.take(features, axis=1)
    if directions is None:
        return rows
    return multiply(directions.T, np.array(rows.T, float, order="C")).T


def _unfitted(component: Component, rows: np.ndarray) -> Detector:
    name, params = component.detector, dict(component.params)
    if name not in BUILT_IN:
        source = name if component.source is None else component.source
        return detectors.PyODDetector(source, params, component.seed)
    detector: Detector
    if name == "ocsvm":
        params["gamma"] = params["gamma"] / rows.shape[1]
        detector = detectors.OCSVM()
    elif name == "rcov":
        detector = detectors.RobustCovariance(shrinkage=0.01, random_state=component.seed)
    elif name == "iforest":
        detector = detectors.IsolationForest(random_state=component.seed)
    else:
        detector = getattr(detectors, name.upper())()
    return detector.set_params(**params)


def _on_a_useful_scale(detector: str, scores: np.ndarray) -> np.ndarray:
    """The same order, growing about as a distance does."""
    if detector == "abod":
        scores = (1e-100 - scores) ** -0.25
    elif detector == "rcov":
        scores = np.sqrt(scores)
    return scores.clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT)
