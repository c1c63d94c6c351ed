"""A two-dimensional map of the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.plain import Plain


@dataclass(frozen=True)
class Projection:
    axes: np.ndarray
    stress: float

    def place(self, values: np.ndarray) -> np.ndarray:
        return (np.arcsinh(values) @ self.axes).astype(np.float32)

    def to_plain(self) -> Plain:
        return dict(vars(self))

    @classmethod
    def from_plain(cls, plain: Plain) -> Self:
        return cls(**plain)


def mds(distances: np.ndarray) -> np.ndarray:
    squares = distances**2
    squares = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-squares / 2)
    xy = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :2]
    return np.pad(xy, ((0, 0), (0, 2 - xy.shape[1])))


def project(
    values: np.ndarray, extremeness: np.ndarray, seed: int = 0
) -> tuple[Projection, np.ndarray]:
    sample = np.arcsinh(values[:: max(1, len(values) // 500)])
    axes = np.linalg.svd(sample - sample.mean(0), full_matrices=False)[2][:2].T
    projection = Projection(np.pad(axes, ((0, 0), (0, 2 - axes.shape[1]))), 0.0)
    return projection, projection.place(values)
