"""From encoded features in the user's units to the space in which detectors measure."""

from dataclasses import dataclass

import numpy as np

from workbench.compute import map_blocks, map_threads
from workbench.features import Encoded, Feature
from workbench.sampling import sample_rows
from workbench.serialised import Serialised

_LINEAR_RANGE = 3.0
_WILD_GROWTH = 8.0
_WILD_RANK = 5
_HANDFUL = 20
_LARGEST = 1e307

_SAMPLE_ROWS = 20_000
_BLOCK_CELLS = 100_000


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
    """Centres each number on its median, and divides by a spread that wild values cannot move.

    Past three spreads a value grows by its logarithm, so that a skewed column drowns no other.
    Past the column's `fence`, where even its own tail has ended, it grows faster again.
    """

    features: tuple[Feature, ...]
    centre: np.ndarray
    spread: np.ndarray
    fence: np.ndarray
    """In spreads from the centre."""

    @classmethod
    def fit(cls, features: tuple[Feature, ...], values: np.ndarray) -> "Scaler":
        def measure(position: int) -> tuple[float, float, float]:
            if features[position].kind != "number":
                return 0.0, 1.0, _LARGEST
            return _measure(values[:, position], sample)

        sample = sample_rows(len(values), _SAMPLE_ROWS, seed=0)
        return cls(features, *np.array(map_threads(measure, range(len(features)))).T.copy())

    def transform(self, encoded: Encoded) -> Space:
        values = np.empty(encoded.values.shape, np.float32)

        def scale(block: slice) -> None:
            values[block] = self._scaled(encoded.values[block])

        map_blocks(scale, len(values), 1 + _BLOCK_CELLS // len(self.features))
        return Space(values, encoded.codes, self.features)

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = np.subtract(rows, self.centre, order="C")
            scaled /= self.spread
        cells = scaled.ravel()
        far = np.flatnonzero(np.abs(cells) > _LINEAR_RANGE)
        spreads, fence = np.abs(cells[far]).clip(max=_LARGEST), self.fence[far % len(self.fence)]
        sizes = _LINEAR_RANGE * (1.0 + np.log(spreads / _LINEAR_RANGE))
        sizes += _WILD_GROWTH * np.log(np.maximum(spreads / fence, 1))
        cells[far] = np.copysign(sizes, cells[far])
        return scaled

    def serialise(self) -> Serialised:
        return {"centre": self.centre, "spread": self.spread, "fence": self.fence}

    @classmethod
    def deserialise(cls, serialised: Serialised, features: tuple[Feature, ...]) -> "Scaler":
        return cls(features, **{name: np.array(values) for name, values in serialised.items()})


def _measure(column: np.ndarray, sample: np.ndarray) -> tuple[float, float, float]:
    """A column's centre, spread and fence.

    Only values that differ from the centre set the limits, so a column that is mostly one value
    is measured by the rest.
    """
    values = column[sample]
    centre = float(np.partition(values, len(values) // 2)[len(values) // 2])
    if np.count_nonzero(values != centre) < 100:  # a sample may miss rare values altogether
        values = column
    with np.errstate(over="ignore"):
        offsets = (values - centre).clip(-_LARGEST, _LARGEST)
    sizes = np.sort(np.abs(offsets[offsets != 0]))
    if not len(sizes):  # any change is then wild
        return centre, max(1e-6 * abs(centre), 1e-300) if centre else 1e-6, _LINEAR_RANGE
    # Where only a handful of rows differ at all, even the smaller differences should count.
    level = 0.1 if len(sizes) <= min(_HANDFUL, len(offsets) / 20) else 0.75
    limit = float(sizes[int((len(sizes) - 1) * level)])
    spread = limit * float((offsets.clip(-limit, limit) / limit).std()) or limit
    spread = max(spread, 8 * float(np.spacing(abs(centre))))  # rounding errors are not variation
    tail = float(sizes[-1 - min(_WILD_RANK, len(sizes) // 2)])
    return centre, spread, max(_LINEAR_RANGE, min(2 * tail / spread, _LARGEST))
