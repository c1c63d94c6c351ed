"""The shortlist of one row's nearest reference rows, which both searches fill.

A shortlist is two arrays, of squared distances and of positions. Each has a second row to sort in,
and the positions have a third for the buckets of a counting sort. Numba does not notice a change
here in the kernels that call this one: delete `__pycache__` after editing.
"""

import numpy as np

from workbench.compute import subkernel

BUCKETS = 64


def shortlist(capacity: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty((2, capacity)), np.empty((3, max(capacity, BUCKETS)), np.uint32)


@subkernel
def keep_nearest(sums: np.ndarray, picks: np.ndarray, count: int, k: int) -> int:
    """Sort the nearest k of `count` candidates to the front, and return how many are kept.

    Of equally distant ones, the earliest in the reference wins. A counting sort, which has no
    branch to mispredict, leaves the insertion sort little to do.
    """
    farthest = 1e-300
    for pick in range(count):
        farthest = sums[0, pick] if sums[0, pick] > farthest else farthest
    scale = (BUCKETS - 1) / farthest
    for bucket in range(BUCKETS):
        picks[2, bucket] = 0
    for pick in range(count):
        picks[2, np.uint32(sums[0, pick] * scale)] += 1
    total = needed = 0
    for bucket in range(BUCKETS):
        picks[2, bucket], total = total, total + picks[2, bucket]
        needed = total if needed < k else needed
    for pick in range(count):
        chosen = np.uint32(sums[0, pick] * scale)
        slot = picks[2, chosen]
        sums[1, slot], picks[1, slot], picks[2, chosen] = sums[0, pick], picks[0, pick], slot + 1
    for pick in range(needed):
        square, position = sums[1, pick], picks[1, pick]
        place = np.uint64(pick if pick < k else k)
        while place:
            before = place - np.uint64(1)
            if sums[0, before] < square or (
                sums[0, before] == square and picks[0, before] < position
            ):
                break
            sums[0, place], picks[0, place] = sums[0, before], picks[0, before]
            place = before
        sums[0, place], picks[0, place] = square, position
    return count if count < k else k
