"""The centre of each kind of anomaly, and how similar a row is to it."""

from dataclasses import dataclass, field

import numpy as np

from workbench.compute import kernel, map_blocks
from workbench.plain import Plain

BLOCK_ROWS = 16_384


def tamed(values: np.ndarray) -> np.ndarray:
    """Scaled features with their tails drawn in: far out and further out are one story."""
    return 3 * np.arcsinh(np.divide(values, 3, dtype=np.float32, order="C"))


@dataclass(frozen=True, eq=False)
class Centres:
    """Named points among the `tamed` features, and the distance at which similarity is 1/e."""

    names: tuple[str, ...] = ()
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    bandwidth: float = 1.0

    def squared_distances(self, values: np.ndarray) -> np.ndarray:
        """(rows, kinds), from scaled features."""
        squares = np.empty((len(values), len(self.names)), np.float32)
        if self.names:
            if values.shape[1] != self.points.shape[1]:
                raise ValueError("The kinds were found among other features.")
            points = np.array(self.points, np.float32, order="C")
            map_blocks(
                lambda rows: _squared_distances(tamed(values[rows]), points, squares[rows]),
                len(values),
                BLOCK_ROWS,
            )
        return squares

    def similarity(self, values: np.ndarray) -> np.ndarray:
        """(rows, kinds): the paper's exp(-d^2), with d in bandwidths."""
        return np.exp(self.squared_distances(values) / np.float32(-(self.bandwidth**2)))

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """The position in `names` of each row's nearest kind."""
        return self.squared_distances(values).argmin(axis=1)

    def to_plain(self) -> Plain:
        return {"names": list(self.names), "points": self.points, "bandwidth": self.bandwidth}

    @classmethod
    def from_plain(cls, plain: Plain) -> "Centres":
        return cls(tuple(plain["names"]), plain["points"], plain["bandwidth"])


@kernel
def _squared_distances(values: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    # A plain loop, unlike a matrix product, gives a row the same answer in any batch.
    for row in range(values.shape[0]):
        for point in range(points.shape[0]):
            total = 0.0
            for feature in range(values.shape[1]):
                gap = values[row, feature] - points[point, feature]
                total += gap * gap
            out[row, point] = total
