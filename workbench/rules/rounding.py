"""Rounds the thresholds of rules to numbers that people would have chosen."""

import math

import numpy as np

MARGIN = 0.2
"""The share of the free range, at each end, that a threshold keeps clear of."""


def round_threshold(
    values: np.ndarray, gains: np.ndarray, labelled: np.ndarray, tolerance: float
) -> float | None:
    """Return a round t for which rows with value > t gain within `tolerance` of the most possible.

    Rounding never moves t past a labelled row. None if the values are all the same.
    """
    distinct, group = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return None
    # Entry i is for the thresholds from distinct[i] up to distinct[i + 1].
    totals = -np.bincount(group, gains).cumsum()[:-1]
    best = int(totals.argmax())
    labels_below = np.bincount(group, labelled).cumsum()[:-1]
    barred = (totals < totals[best] - tolerance) | (labels_below != labels_below[best])
    first = np.flatnonzero(barred[:best]).max(initial=-1) + 1
    last = best + np.flatnonzero(barred[best:]).min(initial=len(totals) - best)
    low, high = float(distinct[first]), float(distinct[last])
    margin = MARGIN * (high - low)
    if np.all(distinct == np.round(distinct)):
        return roundest(low + math.floor(margin), high - 1 - math.floor(margin))
    return roundest(low + margin, high - margin)


def roundest(low: float, high: float) -> float:
    """Return the number from `low` to `high` with the fewest digits; in a tie, the most central."""
    if low <= 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        fives = round(round(2 * middle, digits) / 2, digits + 1)
        for candidate in (round(middle, digits), fives):
            if low <= candidate <= high:
                return candidate
    return low
