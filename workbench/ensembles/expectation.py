"""What ordinary rows have in a column, when they are like a given row in the other columns."""

from typing import Any

import numpy as np

from workbench.compute import kernel, map_blocks, one_blas_thread
from workbench.ensembles.model import EnsembleModel

_SIMILAR_ROWS = 11
_CLUES = 8
_LEAST_RELEVANCE = 0.02
"""What a feature with no linear relation counts for: it may have a curved one."""
_FILLED_SHARE = 1e-3
"""What a missing cell counts for: the value filled in only decides when there is no other clue."""
_BLOCK = 2_000


class Expectation:
    """Likeness is judged on the few features that are most correlated with the column."""

    def __init__(
        self, model: EnsembleModel, ordinary: np.ndarray, order: np.ndarray, column_of: np.ndarray
    ) -> None:
        self._scaled, self._column_of = np.array(ordinary.T, order="C"), column_of
        # A derived column would give away the value that it was derived from.
        is_own = [feature.kind != "derived" for feature in model.encoder.features]
        self._clues, self._relevance = _clues(ordinary, order, column_of, np.array(is_own))
        self._number_at = np.full(len(self._clues), -1)
        self._categories: dict[int, tuple[np.ndarray, list[Any]]] = {}
        encoder, (self._unscaled, codes) = model.encoder, model.ordinary
        for position, feature in enumerate(encoder.features):
            if feature.kind == "number":
                self._number_at[column_of[position]] = position
            elif feature.column in encoder.levels:
                own = codes[:, encoder.code_columns.index(feature.column)]
                self._categories[column_of[position]] = own, [*encoder.levels[feature.column], None]

    def values(
        self, scaled: np.ndarray, gaps: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> list[Any]:
        """For each pair of a row and a column's number: the median, the commonest level or None.

        `gaps` marks the missing cells, by row and column.
        """
        similar = np.zeros((len(rows), min(_SIMILAR_ROWS, self._scaled.shape[1])), np.int64)
        clues = self._clues[columns]
        relevance = self._relevance[columns]
        relevance[gaps[rows[:, None], self._column_of[clues]]] *= _FILLED_SHARE
        own = scaled[rows[:, None], clues]

        def find(block: slice) -> None:
            distances = np.empty(self._scaled.shape[1], np.float32)
            pairs = own[block], clues[block], relevance[block]
            _find_similar(self._scaled, *pairs, distances, similar[block])

        map_blocks(find, len(rows), _BLOCK)
        expected = np.full(len(rows), None)
        positions = self._number_at[columns]
        numeric = positions >= 0
        ordered = np.sort(self._unscaled[similar[numeric], positions[numeric, None]], axis=1)
        expected[numeric] = ordered[:, similar.shape[1] // 2]
        for column in self._categories.keys() & set(columns.tolist()):
            codes, levels = self._categories[column]
            found = codes[similar[columns == column]]
            votes = (found[:, :, None] == found[:, None, :]).sum(axis=2)
            commonest = found[np.arange(len(found)), votes.argmax(axis=1)]
            expected[columns == column] = [levels[code] for code in commonest]
        return expected.tolist()


def _clues(
    ordinary: np.ndarray, order: np.ndarray, column_of: np.ndarray, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each column: features of other columns that tell most about it, and how much they do."""
    values, owners = ordinary[:, order], column_of[order]
    values = values - values.mean(axis=0)
    values /= np.linalg.norm(values, axis=0) + 1e-20
    with one_blas_thread():
        related = np.square(values.T @ values) + np.float32(_LEAST_RELEVANCE)
    relevance = related[np.unique(owners, return_index=True)[1]]
    relevance[owners, np.arange(len(owners))] = 0
    relevance[:, ~usable[order]] = 0
    count = min(_CLUES, len(owners))
    clues = np.sort(np.argpartition(relevance, -count, axis=1)[:, -count:], axis=1)
    return order[clues], np.take_along_axis(relevance, clues, axis=1)


@kernel
def _find_similar(
    ordinary: np.ndarray,
    own: np.ndarray,
    clues: np.ndarray,
    relevance: np.ndarray,
    distances: np.ndarray,
    similar: np.ndarray,
) -> None:
    """Each clue's term levels off, so that a wild value in one does not choose the rows alone."""
    count = similar.shape[1]
    for pair in range(len(own)):
        for row in range(len(distances)):
            distances[row] = 0
        for clue in range(own.shape[1]):
            feature, value, weight = clues[pair, clue], own[pair, clue], relevance[pair, clue]
            for row in range(len(distances)):
                gap = ordinary[feature, row] - value
                distances[row] += weight * (gap * gap) / (np.float32(2) + gap * gap)
        worst = np.float32(np.inf)
        for row in range(len(distances)):
            if distances[row] < worst:
                place = row if row < count else count - 1
                while place and distances[similar[pair, place - 1]] > distances[row]:
                    similar[pair, place] = similar[pair, place - 1]
                    place -= 1
                similar[pair, place] = row
                if row >= count - 1:
                    worst = distances[similar[pair, count - 1]]
