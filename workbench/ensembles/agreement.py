"""How far components agree: Kendall's tau-b, and the overlap of their top rows."""

from dataclasses import dataclass

import numpy as np

from workbench.compute import kernel, map_threads
from workbench.errors import WorkbenchError
from workbench.sampling import sample_rows

SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Agreement:
    """The agreement of m components on some rows. Of rows that tie, the earliest ranks first."""

    tau: np.ndarray
    """(m, m) tau-b; 0 between a component whose scores all tie and any other."""
    average_tau: np.ndarray
    """(m,) the mean over the other components."""
    overlap: np.ndarray
    """(m, m) the share of their top rows that two components have in common. Always exact."""
    top_rows: np.ndarray
    """(m, top) positions, most anomalous first; fewer if there are fewer rows. Always exact."""
    top_ranks: np.ndarray
    """(m, top, m) each of those rows' rank under each component, from 0. If `sampled`, ranks
    beyond `top` may be estimates."""
    rows_used: int
    """How many rows `tau` comes from."""
    sampled: bool


def agreement(
    scores: np.ndarray,
    rows: np.ndarray | None = None,
    *,
    top: int = 20,
    exact: bool = False,
    seed: int = 0,
) -> Agreement:
    """Compare the columns of `scores` on the positions `rows`, or on all rows.

    Unless `exact`, tau comes from a seeded sample of `SAMPLE_ROWS` when there are more.
    """
    if top < 1:
        raise WorkbenchError(f"top must be at least 1, not {top}.")
    chosen = np.full(len(scores), rows is None)
    if rows is not None:
        chosen[rows] = True
    sample = np.flatnonzero(chosen)
    size, top = len(sample), min(top, len(sample))
    if sampled := not exact and size > max(SAMPLE_ROWS, top):
        sample = sample[sample_rows(size, max(SAMPLE_ROWS, top), seed)]
    components = range(scores.shape[1])
    rankings = [_Ranking(scores[:, place][sample]) for place in components]
    if sampled:
        leaders = map_threads(
            lambda c: _leaders(scores[:, c], chosen, rankings[c], top), components
        )
    else:
        leaders = [sample[ranking.order] for ranking in rankings]
    top_rows = np.array([positions[:top] for positions in leaders])
    ranks = np.empty((*top_rows.shape, len(components)), np.int64)
    for c in components if top else ():
        estimates = _estimated_ranks(top_rows, scores[:, c], sample[rankings[c].order], size)
        ranks[:, :, c] = _ranks(top_rows, leaders[c], estimates)
    tau = _tau_matrix(rankings)
    return Agreement(
        tau=tau,
        average_tau=(tau.sum(axis=1) - 1) / max(1, len(tau) - 1),
        overlap=(ranks < top).sum(axis=1) / max(1, top),
        top_rows=top_rows,
        top_ranks=ranks,
        rows_used=len(sample),
        sampled=sampled,
    )


def kendall_tau(a: np.ndarray, b: np.ndarray) -> float:
    """Tau-b of two score vectors, or 0 if either is constant."""
    if len(a) != len(b):
        raise WorkbenchError(f"Cannot compare {len(a)} scores with {len(b)}.")
    return _Ranking(np.asarray(a)).tau(_Ranking(np.asarray(b)))


class _Ranking:
    """`levels` numbers the distinct values, and `order` lists their places, from the highest."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        _, self.levels, counts = np.unique(-values, return_inverse=True, return_counts=True)
        self.order = np.sort(self.levels * len(values) + np.arange(len(values))) % max(
            1, len(values)
        )
        self.untied_pairs = (len(values) ** 2 - int(counts @ counts)) / 2

    def tau(self, other: "_Ranking") -> float:
        if not self.untied_pairs or not other.untied_pairs:
            return 0.0
        counters = np.zeros((2, len(self.order) + 1), np.int32)
        balance = _concordance(self.order, self.levels, other.levels, counters)
        return balance / (self.untied_pairs * other.untied_pairs) ** 0.5


def _tau_matrix(rankings: list[_Ranking]) -> np.ndarray:
    tau = np.eye(len(rankings))

    def fill(a: int) -> None:
        tau[a, :a] = tau[:a, a] = [rankings[a].tau(other) for other in rankings[:a]]

    map_threads(fill, range(len(rankings)))
    return tau


def _leaders(column: np.ndarray, chosen: np.ndarray, sample: _Ranking, top: int) -> np.ndarray:
    """At least `top` of the chosen rows, from the highest down, found without sorting them all."""
    # The sample's fifth highest is nearly always low enough in a large table; its top-th always is.
    hopeful = [4] if np.count_nonzero(chosen) > 2 * top * len(sample.values) else []
    for limit in sample.values[sample.order[[*hopeful, top - 1]]]:
        above = np.flatnonzero((column > limit) & chosen)
        above = above[_Ranking(column[above]).order]
        if len(above) >= top:
            return above
    return np.concatenate([above, np.flatnonzero((column == limit) & chosen)[: top - len(above)]])


def _estimated_ranks(
    rows: np.ndarray, column: np.ndarray, ordered: np.ndarray, size: int
) -> np.ndarray:
    """Ranks among `size` rows, from an `ordered` sample of them."""
    # Complex numbers sort by their real part and then the other: by score, then by position.
    before = np.searchsorted(1j * ordered - column[ordered], 1j * rows - column[rows])
    return np.minimum(before * size // len(ordered), size - 1)


def _ranks(rows: np.ndarray, leaders: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Each row's place among the leaders, or else its estimate."""
    by_position = np.argsort(leaders)
    places = by_position[np.searchsorted(leaders[by_position], rows).clip(max=len(leaders) - 1)]
    return np.where(leaders[places] == rows, places, estimates.clip(len(leaders)))


@kernel
def _concordance(order: np.ndarray, a: np.ndarray, b: np.ndarray, counters: np.ndarray) -> int:
    """Concordant minus discordant pairs, in O(n log n).

    Rows are taken in the `order` of level a. `counters` holds the levels b of those with a lower
    a, as a Fenwick tree and as plain counts.
    """
    balance = counted = 0
    for place in range(len(order)):
        row = np.uint64(order[place])
        while a[np.uint64(order[counted])] < a[row]:
            node = b[np.uint64(order[counted])] + 1
            counters[1, np.uint64(node)] += 1
            while node < counters.shape[1]:
                counters[0, np.uint64(node)] += 1
                node += node & -node
            counted += 1
        lower, node = 0, b[row]
        while node:
            lower += counters[0, np.uint64(node)]
            node &= node - 1
        balance += 2 * lower + counters[1, np.uint64(b[row] + 1)] - counted
    return balance
