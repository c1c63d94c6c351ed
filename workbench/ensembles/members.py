"""Members: components once they are fitted, and how they score rows together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from workbench import detectors
from workbench.compute import map_blocks, one_blas_thread
from workbench.context import FAMILIES
from workbench.detectors import Detector, NeighbourDetector, NeighbourIndex
from workbench.detectors.blocks import map_columns, multiply
from workbench.detectors.copies import first_copies
from workbench.ensembles.components import BUILT_IN, Component
from workbench.ensembles.scaling import Space
from workbench.ensembles.subspaces import feature_positions, rotation
from workbench.progress import Progress, silent
from workbench.serialised import Serialised

_BLOCK_CELLS = 400_000
_BLUR = 0.5
_TREES = 64
_FEWEST_ROWS_A_TREE = 16
_BLOCK_ROWS = 8_000
_BLOCKS_A_STEP = 16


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
        turned = b"" if self.directions is None else self.directions.tobytes()
        return self.features.tobytes() + turned

    def see(self, values: np.ndarray) -> np.ndarray:
        """Rows of the space, in this member's subspace."""
        rows, directions = values.take(self.features, axis=1), self.directions
        if directions is None:
            return rows
        return map_columns(lambda columns: multiply(directions.T, columns).T, rows)


def fit_member(
    component: Component, space: Space, reference: np.ndarray, indexes: dict[bytes, NeighbourIndex]
) -> Member:
    """Fit on the rows at `reference`. `indexes` keeps neighbour indexes for others to share."""
    features = feature_positions(space, component.columns)
    directions = rotation(len(features), component.seed) if component.bagging == "rotated" else None
    width = len(features) if directions is None else directions.shape[1]
    detector = _unfitted(component, len(reference), width)
    member = Member(component, detector, features, directions)
    rows = member.see(space.values[reference])
    if isinstance(detector, NeighbourDetector):
        key = member.subspace + reference.tobytes()
        if key not in indexes:
            indexes[key] = NeighbourIndex(rows)
        detector.fit(indexes[key])
    elif component.detector == "rcov":
        detector.fit(_blurred(rows, component.seed))
    else:
        detector.fit(rows)
    return member


def raw_scores(
    members: Sequence[Member], values: np.ndarray, progress: Progress = silent
) -> np.ndarray:
    """float32 (rows, members), before normalising."""
    raw = np.empty((len(values), len(members)), np.float32, order="F")
    ours: dict[bytes, list[int]] = defaultdict(list)
    theirs: list[int] = []
    for place, member in enumerate(members):
        built_in = member.component.detector in (*BUILT_IN, *FAMILIES)
        (ours[member.subspace] if built_in else theirs).append(place)

    def fill(groups: Sequence[list[int]], rows: np.ndarray, out: np.ndarray, block: slice) -> None:
        _, distinct, firsts = first_copies(rows[block])  # copies are scored once
        slots = np.empty(len(firsts), np.intp)
        slots[distinct] = np.arange(len(distinct))
        rows, slots = rows[block][distinct], slots[firsts]
        for places in groups:
            group: list[Any] = [members[place].detector for place in places]
            scores = detectors.score_together(group, members[places[0]].see(rows))
            for place, column in zip(places, scores.T, strict=True):
                squared = members[place].component.detector == "rcov"
                out[block, place] = as_raw(np.sqrt(column) if squared else column)[slots]

    size = max(256, min(len(values) // 8 + 1, _BLOCK_ROWS, _BLOCK_CELLS // values.shape[1]))
    for start in range(0, len(values), size * _BLOCKS_A_STEP):
        progress(start / len(values), "Scoring rows")
        step = slice(start, start + size * _BLOCKS_A_STEP)
        rows, out = values[step], raw[step]
        with one_blas_thread():  # held here, so that each search need not set it again
            map_blocks(partial(fill, list(ours.values()), rows, out), len(rows), size)
        # Other libraries' detectors may not be safe on several threads.
        if theirs:
            fill([[place] for place in theirs], rows, out, slice(None))
    return raw


def as_raw(scores: np.ndarray) -> np.ndarray:
    return scores.clip(-1e38, 1e38).astype(np.float32)


def serialise_members(members: Sequence[Member]) -> Serialised:
    """A reference that several members share is stored once."""
    references: dict[object, np.ndarray] = {}
    plains = []
    for member in members:
        serialised = vars(member) | {"component": member.component.serialise(), "index": None}
        if isinstance(member.detector, NeighbourDetector):
            index = member.detector.index_
            references.setdefault(index.fingerprint, index.reference)
            serialised["index"] = list(references).index(index.fingerprint)
            serialised["detector"] = member.detector.serialise(with_index=False)
        elif member.detector is not None:
            serialised["detector"] = member.detector.serialise()
        plains.append(serialised)
    return {"each": plains, "references": list(references.values())}


def deserialise_members(serialised: Serialised) -> tuple[Member, ...]:
    indexes = dict(enumerate(map(NeighbourIndex, serialised["references"])))

    def restore(each: Serialised) -> Member:
        stored, index = each["detector"], indexes.get(each["index"])
        detector = None if stored is None else detectors.deserialise_detector(stored, index)
        component = Component.deserialise(each["component"])
        return Member(component, detector, each["features"], each["directions"])

    return tuple(map(restore, serialised["each"]))


def _blurred(rows: np.ndarray, seed: int) -> np.ndarray:
    """The rows with noise in each feature that is mostly one value.

    A robust covariance would find no spread there, and take any other value as infinitely far out.
    """
    tied = (rows == np.median(rows, axis=0)).mean(axis=0) > 0.5
    return rows + tied * np.random.default_rng(seed).normal(0, _BLUR, rows.shape)


def _unfitted(component: Component, rows: int, width: int) -> Detector:
    """The component's detector, for a reference of `rows` by `width`."""
    name, params = component.detector, dict(component.params)
    if name in FAMILIES:
        return detectors.Largest().set_params(**params)
    if name not in BUILT_IN:
        source = name if component.source is None else component.source
        return detectors.PyODDetector(source, params, component.seed)
    detector: Detector
    if name == "ocsvm":
        if isinstance(params["gamma"], int | float) and params["gamma"] > 0:
            params["gamma"] /= width  # so that one value suits any number of columns
        detector = detectors.OCSVM(as_distance=True)
    elif name == "rcov":
        # Few rows for each column give a covariance that fits them and no others.
        shrinkage = min(0.5, 1e-4 + (width / rows) ** 2 / 2)
        detector = detectors.RobustCovariance(shrinkage=shrinkage, random_state=component.seed)
    elif name == "iforest":
        share = params["max_samples"]
        if isinstance(share, int | float) and 0 < share <= 1:
            params["max_samples"] = max(_FEWEST_ROWS_A_TREE, round(share * rows))
        detector = detectors.IsolationForest(n_estimators=_TREES, random_state=component.seed)
    elif name == "abod":
        detector = detectors.ABOD(as_distance=True)
    else:
        detector = detectors.KNN() if name == "knn" else detectors.LOF()
    return detector.set_params(**params)
