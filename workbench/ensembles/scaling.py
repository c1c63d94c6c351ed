"""From encoded features in the user's units to the space in which detectors measure."""

from dataclasses import dataclass

import numpy as np

from workbench.compute import kernel, map_blocks
from workbench.plain import Plain
from workbench.tables import Encoded, Feature

LINEAR_RANGE = 50.0
"""Spreads from the centre past which values grow by their logarithm, so that all fit float32."""

_SAMPLE_ROWS = 20_000
_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Space:
    """Rows as the detectors see them."""

    values: np.ndarray
    """float32 (rows, features), scaled."""
    codes: np.ndarray
    """int32 (rows, categorical columns): level numbers, -1 for a level not seen in fitting."""
    features: tuple[Feature, ...]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: np.ndarray | slice) -> "Space":
        return Space(self.values[positions], self.codes[positions], self.features)


@dataclass(frozen=True, eq=False)
class Scaler:
    """Centres each number on its median, and divides by a spread that wild values cannot move."""

    features: tuple[Feature, ...]
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, features: tuple[Feature, ...], values: np.ndarray) -> "Scaler":
        centre, spread = np.zeros(len(features)), np.ones(len(features))
        sample = values[sample_rows(len(values), _SAMPLE_ROWS, seed=0)]
        for position, feature in enumerate(features):
            if feature.kind == "number":
                centre[position], spread[position] = _centre_and_spread(sample[:, position])
        return cls(features, centre, spread)

    def transform(self, encoded: Encoded) -> Space:
        values = np.empty(encoded.values.shape, np.float32)

        def scale(block: slice) -> None:
            rows = np.require(encoded.values[block], np.float64, "CW")
            _scale(rows, self.centre, self.spread, values[block])

        map_blocks(scale, len(values), 1 + _BLOCK_CELLS // len(self.features))
        return Space(values, encoded.codes, self.features)

    def to_plain(self) -> Plain:
        return {"centre": self.centre, "spread": self.spread}

    @classmethod
    def from_plain(cls, plain: Plain, features: tuple[Feature, ...]) -> "Scaler":
        return cls(features, np.array(plain["centre"]), np.array(plain["spread"]))


def sample_rows(rows: int, most: int, seed: int) -> np.ndarray:
    """The sorted positions of a seeded sample, or of all rows if there are at most `most`."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def _centre_and_spread(values: np.ndarray) -> tuple[float, float]:
    low, centre, high = np.quantile(values, [0.01, 0.5, 0.99], method="nearest")
    spread = np.clip(values, low, high).std() if high > low else values.std()
    return centre, spread or 1e-3 * (abs(centre) or 1.0)


@kernel
def _scale(values: np.ndarray, centre: np.ndarray, spread: np.ndarray, out: np.ndarray) -> None:
    for row in range(values.shape[0]):
        for feature in range(values.shape[1]):
            scaled = (values[row, feature] - centre[feature]) / spread[feature]
            size = min(abs(scaled), 1e300)
            if size > LINEAR_RANGE:
                size = LINEAR_RANGE * (1.0 + np.log(size / LINEAR_RANGE))
            out[row, feature] = size if scaled > 0 else -size
