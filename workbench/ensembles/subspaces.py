"""Feature bagging: which columns a component sees, and through which directions."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.ensembles.scaling import Space
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.sampling import sample_rows
from workbench.tables.options import folded

BAGGINGS = ("all", "random", "non-redundant", "rotated")
MANUAL = "manual"

_REDUNDANT = 0.7
_LAPLACIAN_ROWS = 500
_LAPLACIAN_NEIGHBOURS = 5


def column_names(space: Space) -> tuple[str, ...]:
    """Return the columns that detectors see by default, in the table's order.

    They are the table's own scored columns, or the derived ones if it has no others.
    """
    own = [feature for feature in space.features if feature.kind != "derived"]
    return tuple(dict.fromkeys(feature.column for feature in own or space.features))


def feature_positions(space: Space, columns: Sequence[str]) -> np.ndarray:
    """The features of `columns`, in an order that does not depend on the table's."""
    wanted = set(columns)
    if unknown := wanted - {feature.column for feature in space.features}:
        raise UnknownNameError(f"{min(unknown)!r} is not one of the scored columns.")
    named = [(_sort_key(f.name), at) for at, f in enumerate(space.features) if f.column in wanted]
    return np.array([position for _, position in sorted(named)], dtype=np.int64)


def check_bagging(method: str) -> None:
    if method not in BAGGINGS:
        raise WorkbenchError(f"Unknown bagging {method!r}: choose {', '.join(BAGGINGS)}.")


def draw_subspaces(space: Space, method: str, count: int, seed: int) -> list[tuple[str, ...]]:
    """`count` sets of columns. The least used columns are drawn first, so that all are covered."""
    check_bagging(method)
    in_order = column_names(space)
    if method in ("all", "rotated") or len(in_order) == 1:
        return [in_order] * count
    names = sorted(in_order, key=_sort_key)
    rng = np.random.default_rng(seed)
    core = _non_redundant_core(space, names) if method == "non-redundant" else []
    uses = np.zeros(len(names))
    uses[core] = -np.inf
    subspaces = []
    for _ in range(count):
        size = rng.integers(max(len(names) // 2, len(core) + 1), len(names))
        drawn = np.argsort(uses + 2 * rng.random(len(names)))[:size]
        uses[drawn] += 1
        chosen = {names[position] for position in drawn}
        subspaces.append(tuple(name for name in in_order if name in chosen))
    return subspaces


def at_most(columns: tuple[str, ...], most: int, seed: int) -> tuple[str, ...]:
    """The columns, or a random `most` of them."""
    names = sorted(columns, key=_sort_key)
    chosen = {names[position] for position in sample_rows(len(names), most, seed)}
    return tuple(name for name in columns if name in chosen)


def rotation(features: int, seed: int) -> np.ndarray:
    """r = 2 + ceil(sqrt(d) / 2) directions of a random orthonormal basis, at most d: (d, r)."""
    directions = min(features, 2 + math.ceil(math.sqrt(features) / 2))
    basis, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(features, directions)))
    return np.ascontiguousarray(basis)


def _sort_key(name: str) -> tuple[str, str]:
    """Random choices go by this order, so neither moving nor respelling a column changes them."""
    return folded(name), name


def _non_redundant_core(space: Space, names: list[str]) -> list[int]:
    """Positions in `names` of the unrelated columns that best follow the rows' neighbourhoods."""
    positions = feature_positions(space, names)
    values = space.values[sample_rows(len(space), _LAPLACIAN_ROWS, seed=0)][:, positions]
    varying = np.ptp(values, axis=0) > 0
    values, positions = values[:, varying].astype(float), positions[varying]
    if len(positions) < 2:
        return []
    kept = _drop_correlated(values)
    ranked = kept[np.argsort(laplacian_scores(values)[kept], kind="stable")]
    columns = list(dict.fromkeys(space.features[at].column for at in positions[ranked]))
    return [names.index(column) for column in columns[: min(len(columns), len(names) - 1) // 2]]


def _drop_correlated(values: np.ndarray) -> np.ndarray:
    """Of each strongly correlated pair, strongest first, drop the one more like all the others."""
    correlation = np.abs(np.corrcoef(values, rowvar=False))
    likeness = correlation.sum(axis=1)
    pairs = np.argwhere(np.triu(correlation, 1) > _REDUNDANT)
    kept = np.ones(len(correlation), bool)
    for first, second in pairs[np.argsort(-correlation[tuple(pairs.T)], kind="stable")]:
        if kept[first] and kept[second]:
            kept[first if likeness[first] > likeness[second] else second] = False
    return np.flatnonzero(kept)


def laplacian_scores(values: np.ndarray) -> np.ndarray:
    """He, Cai and Niyogi's score of each column: low if neighbouring rows have similar values."""
    lengths = np.square(values).sum(axis=1)
    squared = (lengths[:, None] + lengths - 2 * values @ values.T).clip(0)
    bandwidth = squared.mean()
    np.fill_diagonal(squared, np.inf)
    nearest = np.argsort(squared, axis=1, kind="stable")[:, :_LAPLACIAN_NEIGHBOURS]
    linked = np.zeros(squared.shape, bool)
    np.put_along_axis(linked, nearest, True, axis=1)
    similarity = np.where(linked | linked.T, np.exp(-squared / bandwidth), 0.0)
    degree = similarity.sum(axis=1)
    centred = values - degree @ values / degree.sum()
    variance = degree @ np.square(centred)
    return 1 - (centred * (similarity @ centred)).sum(axis=0) / np.maximum(variance, 1e-300)
