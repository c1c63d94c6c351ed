"""How far components agree: Kendall's tau-b, and the overlap of their top rows."""

from dataclasses import dataclass

import numpy as np

SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Agreement:
    tau: np.ndarray
    average_tau: np.ndarray
    overlap: np.ndarray
    top_rows: np.ndarray
    top_ranks: np.ndarray
    rows_used: int
    sampled: bool


def kendall_tau(a: np.ndarray, b: np.ndarray) -> float:
    from scipy.stats import kendalltau

    return float(np.nan_to_num(kendalltau(a, b).statistic)) if len(a) > 1 else 0.0


def agreement(
    scores: np.ndarray,
    rows: np.ndarray | None = None,
    *,
    top: int = 20,
    exact: bool = False,
    seed: int = 0,
) -> Agreement:
    rows = np.arange(len(scores)) if rows is None else rows
    values, m = scores[rows], scores.shape[1]
    sampled = not exact and len(rows) > SAMPLE_ROWS
    sample = values
    if sampled:
        sample = values[np.random.default_rng(seed).choice(len(rows), SAMPLE_ROWS, replace=False)]
    tau = np.eye(m)
    for a, b in zip(*np.triu_indices(m, 1), strict=True):
        tau[a, b] = tau[b, a] = kendall_tau(sample[:, a], sample[:, b])
    order = np.argsort(-values, axis=0, kind="stable")
    best = order[:top].T
    ranks = np.argsort(order, axis=0)[best]
    overlap = (ranks < top).sum(axis=1) / max(1, best.shape[1])
    average = (tau.sum(axis=1) - 1) / max(1, m - 1)
    return Agreement(tau, average, overlap, rows[best], ranks, len(sample), sampled)
