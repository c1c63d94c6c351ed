"""Dividing a row's score among its features."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from workbench.compute import map_blocks
from workbench.detectors import Largest, NeighbourDetector, NeighbourIndex, RobustCovariance
from workbench.detectors.blocks import multiply
from workbench.ensembles.combination import checked_weights
from workbench.ensembles.members import Member, raw_scores
from workbench.ensembles.model import EnsembleModel

_NEIGHBOURS = 10
_BASELINE_ROWS = 32
_BLOCK_ROWS = 2_000
_FLOOR = 0.01
"""Added to each component's score, so that a row which none suspects still has shares."""


class Attribution:
    """Each component hands its part of the score to the features that it finds out of place.

    A family goes by each column's surprise, and robust covariance by each feature's residual given
    the others. All other detectors go by how much further the row is from its neighbours, along
    each feature, than rows usually are.
    """

    def __init__(self, model: EnsembleModel, ordinary: np.ndarray, order: np.ndarray) -> None:
        self._members, self._normalisers = model.members, model.normalisers
        self._ordinary, self._order = ordinary, order
        self._indexes: dict[Hashable, tuple[NeighbourIndex, np.ndarray]] = {}

    def shares(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(rows, features), each row summing to 1. A row's shares do not depend on its batch."""
        weights = checked_weights(weights, len(self._members))
        places = [at for at in np.flatnonzero(weights) if self._members[at].scores_new_rows]
        raw = raw_scores([self._members[at] for at in places], values)
        alike: dict[Hashable, list[tuple[Member, np.ndarray]]] = defaultdict(list)
        for place, scores in zip(places, raw.T, strict=True):
            member, score = self._members[place], self._normalisers[place](scores)
            floor = _FLOOR**4 if isinstance(member.detector, Largest) else _FLOOR
            alike[_kind(member)].append((member, weights[place] * (score.clip(0) + floor)))
        if not alike:  # only scores from elsewhere have weight: all we know is how the row differs
            whole = Member(self._members[0].component, None, self._order)
            alike[None].append((whole, np.ones(len(values))))
        shares = np.zeros(values.shape)

        def fill(block: slice) -> None:
            for group in alike.values():
                member, part = group[0][0], sum(part[block] for _, part in group)
                blame = self._blame(member, values[block]) + 1e-12
                shares[block, member.features] += blame * (part / _row_sums(blame))[:, None]

        map_blocks(fill, len(values), _BLOCK_ROWS)
        return shares / _row_sums(shares[:, self._order])[:, None]

    def _blame(self, member: Member, values: np.ndarray) -> np.ndarray:
        """Return how far out each of a member's features is: (rows, features), on any scale."""
        rows = np.array(member.see(values), float, order="C")
        if isinstance(member.detector, RobustCovariance):
            return _residuals(member, member.detector, rows)
        if isinstance(member.detector, Largest):
            return np.square(np.square(rows))
        kind = _kind(member)
        if kind not in self._indexes:
            if isinstance(member.detector, NeighbourDetector):
                index = member.detector.index_
            else:
                index = NeighbourIndex(member.see(self._ordinary))
            some = index.reference[:: 1 + len(index.reference) // _BASELINE_ROWS].copy()
            self._indexes[kind] = index, _squared_offsets(member, index, some).mean(axis=0)
        index, usual = self._indexes[kind]
        offsets = _squared_offsets(member, index, rows)
        return (offsets - usual).clip(0) + _FLOOR * offsets


def _kind(member: Member) -> Hashable:
    """Return a key that is equal for members that blame the same features."""
    if isinstance(member.detector, RobustCovariance | Largest):
        return member.component.id
    if isinstance(member.detector, NeighbourDetector):
        return member.subspace, member.detector.index_.fingerprint
    return member.subspace


def _residuals(member: Member, detector: RobustCovariance, rows: np.ndarray) -> np.ndarray:
    """Both sides of a broken relation have a large residual; the one further out weighs more."""
    whitening, offsets = detector.whitening_, np.array((rows - detector.location_).T, order="C")
    white = multiply(whitening, offsets)
    if member.directions is not None:
        whitening = multiply(whitening, np.array(member.directions.T, order="C"))
        offsets = multiply(member.directions, offsets)
    squared = np.square(multiply(whitening.T, white)).T / (np.square(whitening).sum(axis=0) + 1e-30)
    return squared * (1 + np.square(offsets.T))


def _squared_offsets(member: Member, index: NeighbourIndex, rows: np.ndarray) -> np.ndarray:
    """The mean squared offset from each row to its neighbours, along each of its features."""
    neighbours = index.query(rows, _NEIGHBOURS).indices
    totals = np.zeros((len(rows), len(member.features)))
    for others in neighbours.T:
        offsets = index.reference.take(others, axis=0)
        offsets -= rows
        if member.directions is not None:  # turned back, from a rotated subspace
            offsets = multiply(member.directions, np.array(offsets.T, order="C")).T
        totals += np.square(offsets, out=offsets)
    return totals / neighbours.shape[1]


def _row_sums(values: np.ndarray) -> np.ndarray:
    """Summed in a fixed order, which `sum` does not promise across shapes."""
    return np.cumsum(values, axis=1)[:, -1]
