"""The centre of each kind of anomaly, and how similar a row is to it."""

from dataclasses import dataclass, field

import numpy as np

from workbench.compute import map_blocks
from workbench.serialised import Serialised

BLOCK_CELLS = 100_000


def tamed(values: np.ndarray) -> np.ndarray:
    """Return scaled features with their tails compressed, so that extreme values are alike."""
    thirds = np.abs(values, dtype=np.float32, order="C") / 3
    # 3 asinh(x / 3), spelt out: `np.arcsinh` is not vectorised, and takes several times as long.
    return np.copysign(3 * np.log(thirds + np.sqrt(thirds * thirds + 1)), values, out=thirds)


@dataclass(frozen=True, eq=False)
class Centres:
    """Named points among the `tamed` features, and the distance at which similarity is 1/e."""

    names: tuple[str, ...] = ()
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    bandwidth: float = 1.0

    def squared_distances(self, values: np.ndarray) -> np.ndarray:
        """Return a (rows, kinds) array of squared distances, given scaled features."""
        squares = np.empty((len(values), len(self.names)), np.float32)
        if self.names and values.shape[1] != self.points.shape[1]:
            raise ValueError("The kinds were found among other features.")

        def measure(block: slice) -> None:
            rows = tamed(values[block])
            for kind, point in enumerate(self.points):
                # Unlike a matrix product, this gives a row the same answer in any batch.
                gaps = rows - point
                squares[block, kind] = np.einsum("ij,ij->i", gaps, gaps)

        if self.names:
            map_blocks(measure, len(values), 1 + BLOCK_CELLS // values.shape[1])
        return squares

    def similarity(self, values: np.ndarray) -> np.ndarray:
        """Return a (rows, kinds) array of the paper's exp(-d^2), with d in bandwidths."""
        return np.exp(self.squared_distances(values) / np.float32(-(self.bandwidth**2)))

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Return the position in `names` of each row's nearest kind."""
        return self.squared_distances(values).argmin(axis=1)

    def serialise(self) -> Serialised:
        return {"names": list(self.names), "points": self.points, "bandwidth": self.bandwidth}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Centres":
        return cls(tuple(serialised["names"]), serialised["points"], serialised["bandwidth"])
