"""A map of the rows: metric MDS of some landmarks, from which every row is placed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.compute import kernel, one_blas_thread
from workbench.detectors.blocks import LANES, map_columns
from workbench.detectors.copies import first_copies
from workbench.errors import WorkbenchError
from workbench.serialised import Serialised

MARGIN = 1.0
"""All space outside the bulk of the rows is drawn in a ring this many bulk radii wide."""
PLACING_STEPS = 12
STRIDE = 1.7
"""Stress falls for any step up to twice Guttman's; a longer one needs fewer."""
BLUR = 0.1
"""Rows are placed as if this many radii off the plane, or each anchor would clear a hole."""
SAMPLE_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Projection:
    """Rows beyond `radius` from `centre` are pulled in, in order, so none can flatten the map."""

    centre: np.ndarray
    radius: float
    landmarks: np.ndarray
    """float32 (landmarks, features), pulled in and in units of `radius`."""
    anchors: np.ndarray
    """float32 (landmarks, 2): where they lie, in the same units."""
    stress: float
    """Kruskal's stress-1 of a sample of the pulled-in rows: 0 is a faithful map."""

    def place(self, values: np.ndarray) -> np.ndarray:
        """float32 (rows, 2). A row lands on the same spot whether it was fitted or is new."""
        if values.ndim != 2 or values.shape[1] != len(self.centre):
            raise WorkbenchError(
                f"The map has {len(self.centre)} features, not {values.shape[1:]}."
            )

        def place_block(columns: np.ndarray) -> np.ndarray:
            targets = _distances(_pull_in(columns, self.centre, self.radius), self.landmarks, BLUR)
            xy = _single(self.anchors[targets.argmin(axis=0)].T)
            _settle(targets, self.anchors, BLUR, PLACING_STEPS, xy)
            return xy.T * np.float32(self.radius)

        return np.ascontiguousarray(map_columns(place_block, values))

    def serialise(self) -> Serialised:
        return dict(vars(self))

    @classmethod
    def deserialise(cls, serialised: Serialised) -> Self:
        arrays = {name: np.array(serialised[name]) for name in ("centre", "landmarks", "anchors")}
        if arrays["landmarks"].shape != (len(arrays["anchors"]), len(arrays["centre"])):
            raise WorkbenchError("The saved map is damaged.")
        return cls(radius=serialised["radius"], stress=serialised["stress"], **arrays)


def project(
    values: np.ndarray, extremeness: np.ndarray, seed: int = 0
) -> tuple[Projection, np.ndarray]:
    """Map the rows of `values`. Those highest in `extremeness` are among the landmarks."""
    size, width = values.shape
    sample = np.random.default_rng(seed).choice(size, min(size, SAMPLE_ROWS), replace=False)
    centre = np.median(values[sample], axis=0).astype(float)
    radius = _bulk_radius(values[sample] - centre)

    # Placing costs rows x landmarks, so a large table gets fewer.
    count = int(np.clip(4e9 / (size * (width + 10 * PLACING_STEPS)), 144, 600))
    most = np.argpartition(-extremeness, min(size, count) - 1)[:count]
    most = most[np.lexsort((most, -extremeness[most]))]
    rows = np.concatenate([_distinct(values[most])[: count // 12], values[sample]])
    columns = _pull_in(_distinct(rows)[:count].T, centre, radius)
    anchors = mds(_pairwise(columns)).astype(np.float32)
    projection = Projection(centre, radius, _single(columns.T), anchors, stress=0.0)
    xy = projection.place(values)
    some = sample[-600:]
    true = _pairwise(_pull_in(values[some].T, centre, radius))
    drawn = _pairwise(_single(xy[some].T / radius))
    stress = np.sqrt(np.square(drawn - true).sum() / max(np.square(true).sum(), 1e-30))
    return replace(projection, stress=float(stress)), xy


def mds(distances: np.ndarray) -> np.ndarray:
    """(n, 2) points whose distances are near the given ones: SMACOF from the classical solution."""
    scale = float(np.max(distances, initial=0))
    if scale == 0:
        return np.zeros((len(distances), 2))
    targets = _single(distances / scale)
    xy = _single(_classical(targets).T)
    for _ in range(150):
        before = xy.copy()
        _settle(targets, _single(before.T), 1e-10, 1, xy)
        xy -= xy.mean(axis=1, keepdims=True)
        if np.square(xy - before).sum() < 1e-8 * np.square(xy).sum():
            break
    return np.ascontiguousarray(xy.T, float) * scale


def _classical(distances: np.ndarray) -> np.ndarray:
    """Torgerson's scaling, with the leading eigenvectors found by subspace iteration."""
    squares = np.square(distances, dtype=float)
    product = np.random.default_rng(0).normal(size=(len(squares), min(len(squares), 12)))
    with one_blas_thread():
        for _ in range(6):
            basis = np.linalg.qr(product)[0]
            product = squares @ (basis - basis.mean(axis=0)) / -2
            product -= product.mean(axis=0)
        variances, vectors = np.linalg.eigh(basis.T @ product)
        return (basis @ vectors * np.sqrt(variances.clip(0)))[:, [-1, -2]]


def _bulk_radius(offsets: np.ndarray) -> float:
    radii = np.linalg.norm(offsets, axis=1)
    if not radii.any():
        return 1.0
    median, most = np.quantile(radii[radii > 0], [0.5, 0.95], method="lower")
    return float(min(1.75 * most, 7 * median))


def _pull_in(columns: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    """Offsets from the centre in radii, with lengths from 1 to infinity mapped into the margin."""
    offsets = _single(((columns - centre[:, None]) / radius).clip(-1e15, 1e15))
    lengths = _distances(offsets, np.zeros((1, len(centre)), np.float32))[0].clip(1)
    offsets *= (1 + MARGIN * (lengths - 1) / (MARGIN + lengths - 1)) / lengths
    return offsets


def _distinct(rows: np.ndarray) -> np.ndarray:
    return rows[np.sort(first_copies(rows)[1])]


def _single(values: np.ndarray) -> np.ndarray:
    """The one type and layout for which the kernels are compiled."""
    return np.ascontiguousarray(values, np.float32)


def _distances(columns: np.ndarray, landmarks: np.ndarray, blur: float = 0.0) -> np.ndarray:
    """float32 (landmarks, rows)."""
    squares = np.full((len(landmarks), columns.shape[1]), blur**2, np.float32)
    _add_squares(columns, landmarks, squares)
    return np.sqrt(squares, out=squares)


def _pairwise(columns: np.ndarray) -> np.ndarray:
    return _distances(columns, _single(columns.T))


def _settle(
    targets: np.ndarray, anchors: np.ndarray, blur: float, steps: int, xy: np.ndarray
) -> None:
    _guttman(targets, anchors, np.float32(blur**2), steps, np.empty((2, LANES), np.float32), xy)


@kernel
def _add_squares(columns: np.ndarray, landmarks: np.ndarray, squares: np.ndarray) -> None:
    for landmark in range(len(landmarks)):
        for column in range(len(columns)):
            value = landmarks[landmark, column]
            for row in range(columns.shape[1]):
                gap = columns[column, row] - value
                squares[landmark, row] += gap * gap


@kernel
def _guttman(
    targets: np.ndarray,
    anchors: np.ndarray,
    height: np.float32,
    steps: int,
    pulls: np.ndarray,
    xy: np.ndarray,
) -> None:
    """Move each point so that its distances to the fixed anchors come nearer their targets."""
    start, size = 0, xy.shape[1]
    rate = np.float32(STRIDE / len(anchors))
    while start < size:
        lanes = LANES if start + LANES < size else size - start
        for _ in range(steps):
            for lane in range(lanes):
                pulls[0, lane] = pulls[1, lane] = 0
            for anchor in range(len(anchors)):
                x, y = anchors[anchor, 0], anchors[anchor, 1]
                for lane in range(lanes):
                    row = np.uint64(start + lane)
                    dx, dy = xy[0, row] - x, xy[1, row] - y
                    distance = np.sqrt(dx * dx + dy * dy + height)
                    push = targets[anchor, row] / distance - np.float32(1)
                    pulls[0, lane] += push * dx
                    pulls[1, lane] += push * dy
            for lane in range(lanes):
                xy[0, start + lane] += rate * pulls[0, lane]
                xy[1, start + lane] += rate * pulls[1, lane]
        start += LANES
